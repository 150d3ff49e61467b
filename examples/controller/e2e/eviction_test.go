package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// evictions lists the API server's answers to a replica's evictions.
func (r *replica) evictions() (answers []int) {
	for _, request := range r.made() {
		if strings.Contains(request.path, "/eviction") {
			answers = append(answers, request.status)
		}
	}
	return answers
}

func (w *world) eviction(t *testing.T) {
	namespace := w.Namespace(t)
	w.addNode(t, namespace, 8)
	r := w.startAlone(t, namespace)
	w.routeWebhook(t, r)
	// A pod without requests gets none in place.
	web := deployment(namespace, "web", "in-place", "", "")
	web.Spec.Replicas = new(int32(2))
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: named(namespace, "web", ""), Spec: policyv1.PodDisruptionBudgetSpec{Selector: web.Spec.Selector, MinAvailable: new(intstr.FromInt32(1))},
	}
	w.create(t, budget, web)
	// No disruption controller runs, so the test says what the budget allows.
	allow := func(disruptions int32) {
		var now policyv1.PodDisruptionBudget
		assert.NoError(t, w.admin.Get(t.Context(), client.ObjectKeyFromObject(budget), &now))
		now.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: now.Generation, DisruptionsAllowed: disruptions}
		assert.NoError(t, w.admin.Status().Update(t.Context(), &now))
	}
	sized := func(t require.TestingT) (count int) {
		for _, pod := range w.pods(t, namespace) {
			if pod.Status.Phase == corev1.PodRunning && len(resources(&pod).Requests) > 0 {
				count++
			}
		}
		return count
	}
	allow(1)
	w.running(t, namespace, 2)
	w.metrics.play(t, namespace, steady(webUsage))
	w.awaitEvent(t, namespace, "NeedsNewPod", "only a new pod")
	require.Empty(t, r.evictions(), "in mode in-place")

	// A drain takes the budget's last disruption just ahead of the controller.
	drain := sync.OnceFunc(func() { allow(0) })
	r.beforeRequest.Store(new(func(request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/eviction") {
			drain()
		}
	}))
	w.annotate(t, web, modeKey, "auto")
	w.awaitEvent(t, namespace, "EvictionFailed", "would violate the pod's disruption budget")
	w.awaitEvent(t, namespace, "NeedsNewPod", "a disruption budget allows no")
	assert.NotContains(t, r.evictions(), http.StatusCreated)

	allow(1)
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, 1, sized(c)) })
	w.metrics.play(t, namespace, steady(webUsage))
	assert.Equal(t, 1, sized(t), "the budget allowed one")
	assert.Equal(t, 1.0, r.gauge(t, "podfit_pod_outcomes_total{", "EvictedToResize"))
	eventually(t, func(c *assert.CollectT) {
		assert.Equal(c, 2, strings.Count(w.events(c, namespace, "EvictedToResize"), "evicted"), "one on the pod, and one on the workload")
	})
}
