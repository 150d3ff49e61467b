package e2e

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/examples/controller/internal/controller"
)

// asController makes the test binary run as the controller, which saves building a second one.
const asController = "PODFIT_E2E_CONTROLLER"

func TestMain(m *testing.M) {
	if os.Getenv(asController) != "" {
		controller.Main()
		return
	}
	ctrl.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

// replica is one process of the controller.
type replica struct {
	*testbed.Process
	certDir, webhookAddress, metricsAddress string
	// authority verifies the webhook's certificate.
	authority []byte

	// beforeRequest, if set, sees each request on its way to the API server.
	beforeRequest atomic.Pointer[func(*http.Request)]

	mu       sync.Mutex
	requests []apiRequest
}

// apiRequest is one that a replica made to the API server.
type apiRequest struct {
	method, path string
	status       int
}

// startReplica runs the controller as the shipped service account, with the
// shipped arguments and then args, until it is ready.
func (w *world) startReplica(t testing.TB, args ...string) *replica {
	port, health := testbed.FreePort(t), "127.0.0.1:"+testbed.FreePort(t)
	r := &replica{certDir: t.TempDir(), webhookAddress: "127.0.0.1:" + port, metricsAddress: "127.0.0.1:" + testbed.FreePort(t)}
	r.rotateCertificate(t)
	program, err := os.Executable()
	require.NoError(t, err)
	command := exec.CommandContext(context.WithoutCancel(t.Context()), program, slices.Concat(w.args, []string{
		"--kubeconfig=" + testbed.Kubeconfig(t, r.recordRequests(t, w.account)), "--cert-dir=" + r.certDir,
		"--webhook-host=127.0.0.1", "--webhook-port=" + port, "--metrics-address=" + r.metricsAddress, "--health-address=" + health,
		"--min-history=6h", "--sample-interval=100ms", "--save-interval=1s", "--cool-down=250ms",
	}, args)...)
	command.Env = append(os.Environ(), asController+"=1")
	r.Process = testbed.Start(t, command)
	t.Cleanup(func() {
		r.Stop()
		assert.NotContains(t, r.Output(), "DATA RACE")
		assert.NotContains(t, r.Output(), "panic")
		for _, request := range r.made() {
			assert.NotEqual(t, http.StatusForbidden, request.status, "the shipped RBAC refused %v", request)
		}
	})
	r.Await(t, func(context.Context) error { _, err := get("http://" + health + "/readyz"); return err })
	_, err = get("http://" + health + "/healthz")
	require.NoError(t, err)
	return r
}

// startAlone starts a replica that shares no lease and no history, for one namespace.
func (w *world) startAlone(t testing.TB, namespace string, args ...string) *replica {
	return w.startOnFile(t, filepath.Join(t.TempDir(), "podfit.db"), append(args, "--namespaces="+namespace)...)
}

func (w *world) startOnFile(t testing.TB, file string, args ...string) *replica {
	return w.startReplica(t, append(args, "--leader-elect=false", "--storage=bolt", "--bolt-file="+file)...)
}

// recordRequests returns config by way of a proxy, which adds no credentials of its own.
func (r *replica) recordRequests(t testing.TB, config *rest.Config) *rest.Config {
	server, err := url.Parse(config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(config))
	require.NoError(t, err)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // every watch ends in an error when its replica does
	proxy.ModifyResponse = func(response *http.Response) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.requests = append(r.requests, apiRequest{response.Request.Method, response.Request.URL.RequestURI(), response.StatusCode})
		return nil
	}
	front := httptest.NewTLSServer(http.HandlerFunc(func(to http.ResponseWriter, request *http.Request) {
		if see := r.beforeRequest.Load(); see != nil {
			(*see)(request)
		}
		proxy.ServeHTTP(to, request)
	}))
	t.Cleanup(front.Close)
	config = rest.CopyConfig(config)
	config.Host, config.CAData = front.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	return config
}

func (r *replica) made() []apiRequest {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// rotateCertificate issues one from a new authority, and swaps it in as the kubelet does a Secret.
func (r *replica) rotateCertificate(t testing.TB) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	version, data := filepath.Join(r.certDir, rand.Text()), filepath.Join(r.certDir, "..data")
	require.NoError(t, os.Mkdir(version, 0o700))
	for name, content := range map[string][]byte{"tls.crt": certificate, "tls.key": key} {
		require.NoError(t, os.WriteFile(filepath.Join(version, name), content, 0o600))
		if r.authority == nil {
			require.NoError(t, os.Symlink(filepath.Join(data, name), filepath.Join(r.certDir, name)))
		}
	}
	old, _ := os.Readlink(data)
	require.NoError(t, os.Symlink(version, data+".new"))
	require.NoError(t, os.Rename(data+".new", data))
	require.NoError(t, os.RemoveAll(old))
	r.authority = certificate
}

// routeWebhook registers the shipped webhook with the replica's address, and waits until it is called.
func (w *world) routeWebhook(t testing.TB, r *replica) {
	t.Helper()
	webhook := w.webhook.DeepCopy()
	hook := &webhook.Webhooks[0]
	hook.ClientConfig = admissionv1.WebhookClientConfig{URL: new("https://" + r.webhookAddress + *hook.ClientConfig.Service.Path), CABundle: r.authority}
	hook.TimeoutSeconds = new(int32(30)) // a loaded machine must not let a pod slip past
	require.NoError(t, client.IgnoreNotFound(w.admin.Delete(t.Context(), webhook.DeepCopy())))
	w.create(t, webhook)
	const calls = `controller_runtime_webhook_requests_total{code="200"`
	before := r.metricLines(t, calls)
	eventually(t, func(c *assert.CollectT) {
		w.admit(c, barePod("default", "probe", "", ""))
		assert.NotEqual(c, before, r.metricLines(c, calls))
	})
}

// metricLines returns the lines of /metrics that contain all the words.
func (r *replica) metricLines(t require.TestingT, words ...string) []string {
	text, err := get("http://" + r.metricsAddress + "/metrics")
	require.NoError(t, err)
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "#") || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) })
	})
}

func (r *replica) targets(t require.TestingT, namespace string) []string {
	return r.metricLines(t, "podfit_target{", namespace)
}

func (r *replica) awaitLead(t testing.TB) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) { assert.True(c, r.leads()) })
}

func (r *replica) leads() bool { return strings.Contains(r.Output(), "msg=leading") }

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}
