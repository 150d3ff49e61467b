package e2enode

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
)

// controlPlane is the address of the Service "kubernetes", so pods reach the API server without kube-proxy.
const controlPlane = "10.0.0.1"

// cluster is a control plane, two nodes, metrics-server and the controller.
type cluster struct {
	*testbed.Cluster
	admin         client.Client
	kubeconfig    string
	prometheusURL string

	mu    sync.Mutex
	nodes map[string]node
}

func startCluster(t *testing.T) *cluster {
	if os.Getenv("PODFIT_E2E_CGROUP") == "" {
		t.Skip("real nodes run only inside contain.sh; use make e2e-node")
	}
	log.SetLogger(logr.Discard())
	output, err := exec.Command("ip", "address", "add", controlPlane, "dev", "lo").CombinedOutput()
	require.NoError(t, err, "%s", output)

	certificate, key := selfSigned(t, "aggregator")
	certificatePath := testbed.WriteFile(t, certificate)
	c := &cluster{nodes: map[string]node{}, Cluster: testbed.Setup{
		Host: controlPlane,
		Port: "443",
		APIServerFlags: []string{
			"--enable-aggregator-routing", "--kubelet-preferred-address-types=InternalIP",
			"--proxy-client-cert-file=" + certificatePath, "--proxy-client-key-file=" + testbed.WriteFile(t, key),
			"--client-ca-file=" + certificatePath, "--requestheader-client-ca-file=" + certificatePath,
			"--requestheader-allowed-names=aggregator", "--requestheader-username-headers=X-Remote-User",
			"--requestheader-group-headers=X-Remote-Group", "--requestheader-extra-headers-prefix=X-Remote-Extra-",
		},
		ControllerManagerFlags: []string{
			"--controllers=nodelifecycle,root-ca-cert-publisher,endpoint,endpointslice,endpointslicemirroring,horizontalpodautoscaling,disruption",
			// By default an HPA distrusts the CPU usage of a pod's first minutes.
			"--horizontal-pod-autoscaler-cpu-initialization-period=30s",
		},
	}.StartCluster(t)}
	c.kubeconfig = testbed.Kubeconfig(t, c.Config)
	version, err := c.Client.Discovery().ServerVersion()
	require.NoError(t, err)
	t.Logf("Kubernetes %s", version)
	log.SetLogger(logr.Discard()) // or the first warning of the webhook prints a stack
	c.admin, err = client.New(c.Config, client.Options{FieldValidation: "Strict"})
	require.NoError(t, err)

	for _, n := range []node{c.startNode(t, nil, "workload", "controller"), c.startNode(t, nil, "workload", "controller")} {
		c.awaitNode(t, n)
	}
	c.startMetricsServer(t)
	c.installController(t)
	return c
}

func (c *cluster) startMetricsServer(t *testing.T) {
	server := testbed.Start(t, testbed.Command("metrics-server",
		"--kubeconfig="+c.kubeconfig, "--authentication-kubeconfig="+c.kubeconfig, "--authorization-kubeconfig="+c.kubeconfig,
		"--bind-address="+controlPlane, "--secure-port=4443", "--cert-dir="+t.TempDir(),
		"--kubelet-insecure-tls", "--kubelet-preferred-address-types=InternalIP", "--metric-resolution=15s"))
	for _, manifest := range []string{
		`{apiVersion: v1, kind: Service, metadata: {namespace: kube-system, name: metrics-server}, spec: {ports: [{port: 443}]}}`,
		`{apiVersion: v1, kind: Endpoints, metadata: {namespace: kube-system, name: metrics-server},
		  subsets: [{addresses: [{ip: ` + controlPlane + `}], ports: [{port: 4443}]}]}`,
		`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.metrics.k8s.io},
		  spec: {group: metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100,
		    service: {namespace: kube-system, name: metrics-server}, insecureSkipTLSVerify: true}}`,
	} {
		var object unstructured.Unstructured
		require.NoError(t, yaml.Unmarshal([]byte(manifest), &object))
		require.NoError(t, c.admin.Create(t.Context(), &object))
	}
	server.Await(t, func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/pods").Do(ctx).Error()
	})
}

// selfSigned returns a certificate that serves a client as well as a server, and its key.
func selfSigned(t *testing.T, name string) (certificate, key []byte) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	parsed, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name}, private)
	require.NoError(t, err)
	certificate, err = cert.EncodeCertificates(parsed)
	require.NoError(t, err)
	key, err = keyutil.MarshalPrivateKeyToPEM(private)
	require.NoError(t, err)
	return certificate, key
}
