package e2e

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/internal/testenv"
)

// These tell the test, once it runs in its own network, where VPA's parts are.
const vpaProgramVariable, vpaModuleVariable = "PODFIT_E2E_VPA_PROGRAM", "PODFIT_E2E_VPA_MODULE"

// TestVPA runs with VPA's own CRD and admission controller. All usage is synthetic.
func TestVPA(t *testing.T) {
	if os.Getenv(vpaProgramVariable) == "" {
		runInOwnNetwork(t)
		return
	}
	raiseLoopback(t)
	w := newWorld(t)
	w.applyVPAOverlay(t)
	t.Run("without the CRD the controller runs as before", w.withoutVPA)

	w.installVPADefinitions(t, os.Getenv(vpaModuleVariable))
	w.startVPAWebhook(t)
	s := scenario{w, w.startReplica(t)}
	s.leader.awaitLead(t)
	w.routeWebhook(t, s.leader)
	t.Run("answers", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T){
			"a new pod gets podfit's target from VPA's webhook":         s.switchToPodfitAndBack,
			"twin CronJobs without labels keep their own answers":       s.vpaForTwinCronJobs,
			"a wrong target, or one without pods, is said":              s.wrongTargets,
			"checkpoints are imported once, beneath an operator's kind": s.vpaCheckpoints,
			"an import outlives a crash":                                s.importOutlivesACrash,
			"objects that name no recommender are the default's":        s.answerAsDefault,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
		}
	})
}

// runInOwnNetwork repeats the test in a network namespace, because VPA's
// admission controller listens on every address.
func runInOwnNetwork(t *testing.T) {
	testenv.Program(t, "kube-apiserver", "etcd and kubernetes-server from conda-forge")
	program := filepath.Join(t.TempDir(), "admission-controller")
	inCompare(t, "build", "-o", program, "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller")

	self, err := os.Executable()
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), self, "-test.run=^TestVPA$", "-test.v")
	command.Env = append(os.Environ(), vpaProgramVariable+"="+program, vpaModuleVariable+"="+vpaModule(t))
	command.Stdout, command.Stderr = t.Output(), t.Output()
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	err = command.Run()
	if errors.Is(err, syscall.EPERM) && os.Getenv("CI") == "" {
		t.Skip("a network namespace needs root")
	}
	require.NoError(t, err)
}

// inCompare runs the go command in the module that requires VPA, which keeps it out of the controller's.
func inCompare(t testing.TB, args ...string) string {
	command := exec.CommandContext(t.Context(), "go", append([]string{"-C", filepath.Join(testenv.Root(), "examples", "compare")}, args...)...)
	command.Stderr = t.Output()
	output, err := command.Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(output))
}

// vpaModule returns the folder of VPA's source.
func vpaModule(t testing.TB) string {
	const module = "k8s.io/autoscaler/vertical-pod-autoscaler"
	inCompare(t, "mod", "download", module)
	return inCompare(t, "list", "-m", "-f", "{{.Dir}}", module)
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	require.NoError(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	require.NoError(t, err)
	request.SetUint16(unix.IFF_UP)
	require.NoError(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// applyVPAOverlay adds what the overlay has beyond the shipped manifests.
func (w *world) applyVPAOverlay(t *testing.T) {
	const overlay = "../overlays/vpa"
	w.args = append(w.args, shippedController(t, overlay).Args[len(w.args):]...)
	for _, resource := range kustomize(t, overlay) {
		if resource.GetName() == "podfit-vpa" {
			w.create(t, fromYAML(t, resource.MustYaml()))
		}
	}
}

func fromYAML(t require.TestingT, text string) *unstructured.Unstructured {
	object := new(unstructured.Unstructured)
	require.NoError(t, yaml.Unmarshal([]byte(text), object))
	return object
}

func (w *world) installVPADefinitions(t testing.TB, module string) {
	file, err := os.Open(filepath.Join(module, "deploy", "vpa-v1-crd-gen.yaml"))
	require.NoError(t, err)
	defer file.Close()
	for documents := yaml.NewYAMLToJSONDecoder(file); ; {
		definition := new(unstructured.Unstructured)
		err := documents.Decode(definition)
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		w.create(t, definition)
	}
	eventually(t, func(c *assert.CollectT) {
		served, err := w.Client.Discovery().ServerResourcesForGroupVersion("autoscaling.k8s.io/v1")
		require.NoError(c, err)
		assert.Len(c, served.APIResources, 3, "the objects, their status and their checkpoints")
		assert.NoError(c, w.admin.Create(t.Context(), vpaFor(c, "default", "probe", "Deployment/probe", ""), client.DryRunAll))
	})
}

func (w *world) startVPAWebhook(t *testing.T) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	port, metrics := testbed.FreePort(t), "127.0.0.1:"+testbed.FreePort(t)
	webhook := testbed.Start(t, testbed.Command(os.Getenv(vpaProgramVariable),
		"--kubeconfig="+testbed.Kubeconfig(t, w.Config), "--port="+port, "--address="+metrics, "--register-webhook=false",
		"--tls-cert-file="+testbed.WriteFile(t, certificate), "--tls-private-key="+testbed.WriteFile(t, key)))
	w.create(t, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "vpa"},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name:         "vpa.k8s.io",
			ClientConfig: admissionv1.WebhookClientConfig{URL: new("https://127.0.0.1:" + port), CABundle: certificate},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
			SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"}, TimeoutSeconds: new(int32(30)),
		}},
	})
	webhook.Await(t, func(ctx context.Context) error {
		if err := w.admin.Create(ctx, barePod("default", "probe", "", ""), client.DryRunAll); err != nil {
			return err
		}
		if text, err := get("http://" + metrics + "/metrics"); err != nil || !strings.Contains(text, "admission_pods_total") {
			return errors.Join(err, errors.New("it has not been called"))
		}
		return nil
	})
}
