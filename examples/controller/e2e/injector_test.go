package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/podfit/podfit/internal/podtest"
)

// inject adds a container to a namespace's pods that have only one, in a webhook that comes after podfit's.
func (w *world) inject(t *testing.T, namespace string, sidecar corev1.Container) {
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		var pod corev1.Pod
		if assert.NoError(t, json.Unmarshal(request.Object.Raw, &pod)); len(pod.Spec.Containers) > 1 {
			return admission.Allowed("")
		}
		return admission.Patched("", jsonpatch.NewOperation("add", "/spec/containers/-", sidecar))
	})})
	t.Cleanup(server.Close)
	injector := w.webhook.DeepCopy()
	injector.Name = "z-injector"
	hook := &injector.Webhooks[0]
	hook.ReinvocationPolicy, hook.TimeoutSeconds = nil, new(int32(30))
	hook.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	hook.ClientConfig = admissionv1.WebhookClientConfig{URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
	w.create(t, injector)
	eventually(t, func(c *assert.CollectT) {
		assert.Len(c, w.admit(c, barePod(namespace, "probe", "", "")).Spec.Containers, 2)
	})
}

func (s scenario) laterInjector(t *testing.T) {
	namespace, sidecar := s.Namespace(t), podtest.Container("proxy", webRequests, "")
	s.addNode(t, namespace, 8)
	s.inject(t, namespace, sidecar)
	web := deployment(namespace, "web", "create", webRequests, "cpu=2 memory=2Gi")
	web.Annotations[policyKey] = "memory: {limit: ratio}"
	s.create(t, web)
	next := sibling(&s.running(t, namespace, 1)[0], &web.Spec.Template)
	s.metrics.play(t, namespace, steady(webUsage))

	twice := s.admit(t, next)
	require.Len(t, twice.Spec.Containers, 2)
	assert.InDelta(t, 140, twice.Spec.Containers[1].Resources.Requests.Cpu().MilliValue(), 40)
	assert.Contains(t, twice.Annotations[sizedKey], "app: cpu request 1 -> ")

	next = next.DeepCopy()
	next.Spec.Containers = append(next.Spec.Containers, sidecar)
	once := s.admit(t, next)
	for i := range once.Spec.Containers {
		assert.Equal(t, once.Spec.Containers[i].Resources, twice.Spec.Containers[i].Resources)
	}
}
