package e2e

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
)

const (
	patience = 90 * time.Second
	tick     = 100 * time.Millisecond
	// home is the controller's namespace, and the name of its objects.
	home = "podfit"
)

// world is a control plane with the shipped manifests, in which the test plays
// the nodes and the metrics API.
type world struct {
	*testbed.Cluster
	admin client.Client
	// account has the rights of the shipped service account, and no others.
	account *rest.Config
	// args and webhook are as the manifests have them.
	args    []string
	webhook admissionv1.MutatingWebhookConfiguration
	metrics *metricsAPI
	// plugins returns a folder with kubectl-podfit, which its first call builds.
	plugins func() (string, error)
}

func newWorld(t testing.TB) *world {
	w := &world{Cluster: testbed.StartCluster(t)}
	var err error
	w.admin, err = client.New(w.Config, client.Options{FieldValidation: "Strict"})
	require.NoError(t, err)
	folder := t.TempDir()
	w.plugins = sync.OnceValues(func() (string, error) { return folder, buildPlugin(folder) })
	w.applyManifests(t)
	w.account = w.ConfigFor(t, home, home)
	w.metrics = startMetricsAPI(t, w, w.playKubelets(t))
	return w
}

func (w *world) applyManifests(t testing.TB) {
	for _, resource := range kustomize(t, "../config") {
		fields, err := resource.Map()
		require.NoError(t, err)
		object := &unstructured.Unstructured{Object: fields}
		switch object.GetKind() {
		case "Issuer", "Certificate": // the test stands in for cert-manager
		case "MutatingWebhookConfiguration":
			// Nothing routes to a Service here, so routeWebhook creates it with a URL.
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &w.webhook))
			require.NoError(t, w.admin.Create(t.Context(), w.webhook.DeepCopy(), client.DryRunAll))
		default:
			text, err := resource.MarshalJSON()
			require.NoError(t, err)
			require.NoError(t, object.UnmarshalJSON(text))
			require.NoError(t, w.admin.Create(t.Context(), object))
		}
	}
	var deployment appsv1.Deployment
	require.NoError(t, w.admin.Get(t.Context(), client.ObjectKey{Namespace: home, Name: home}, &deployment))
	for _, arg := range deployment.Spec.Template.Spec.Containers[0].Args {
		w.args = append(w.args, strings.ReplaceAll(arg, "$(POD_NAMESPACE)", home))
	}
	// Its pods pass the namespace's security level, but would only take room on the test's nodes.
	eventually(t, func(c *assert.CollectT) { assert.Len(c, w.pods(c, home), 2) })
	require.NoError(t, w.admin.Delete(t.Context(), &deployment))
}

func eventually(t testing.TB, check func(c *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, tick)
}

func (w *world) create(t testing.TB, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		require.NoError(t, w.admin.Create(t.Context(), object))
	}
}

// pods leaves out those that are being deleted.
func (w *world) pods(t require.TestingT, namespace string, options ...client.ListOption) []corev1.Pod {
	var list corev1.PodList
	require.NoError(t, w.admin.List(context.Background(), &list, append(options, client.InNamespace(namespace))...))
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// running waits until the namespace has just that many pods, and all of them run.
func (w *world) running(t testing.TB, namespace string, count int) (pods []corev1.Pod) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		pods = w.pods(c, namespace)
		require.Len(c, pods, count)
		for _, pod := range pods {
			assert.Equal(c, corev1.PodRunning, pod.Status.Phase, "%s: %v", pod.Name, pod.Status.Conditions)
		}
	})
	return pods
}

func (w *world) deletePods(t testing.TB, namespace string) {
	require.NoError(t, w.admin.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace(namespace), client.GracePeriodSeconds(0)))
}

// events returns the messages of a namespace's events that have the reason, a line for each.
func (w *world) events(t require.TestingT, namespace, reason string) string {
	var list corev1.EventList
	require.NoError(t, w.admin.List(context.Background(), &list, client.InNamespace(namespace), client.MatchingFields{"reason": reason}))
	var lines []string
	for _, event := range list.Items {
		lines = append(lines, event.Message)
	}
	return strings.Join(lines, "\n")
}

func (w *world) awaitEvent(t testing.TB, namespace, reason, pattern string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) { assert.Regexp(c, pattern, w.events(c, namespace, reason)) })
}
