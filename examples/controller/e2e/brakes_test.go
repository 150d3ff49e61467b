package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// resizes counts how often the pods' specs have changed.
func (w *world) resizes(t require.TestingT, namespace, app string) (count int64) {
	for _, pod := range w.pods(t, namespace, client.MatchingLabels{"app": app}) {
		count += pod.Generation - 1
	}
	return count
}

func (w *world) brakesAcrossLeaders(t *testing.T) {
	namespace := w.Namespace(t)
	w.addNode(t, namespace, 16)
	args := []string{"--namespaces=" + namespace, "--cool-down=1h", "--max-step=2", "--max-resizes-per-workload=1"}
	first := w.startReplica(t, args...)
	first.awaitLead(t)
	second := w.startReplica(t, args...)
	web, manual := deployment(namespace, "web", "in-place", "cpu=2 memory=220Mi", ""), deployment(namespace, "manual", "in-place", webRequests, "")
	web.Spec.Replicas = new(int32(3))
	web.Spec.Template.Labels[slowLabel] = "true"
	w.create(t, web, manual)
	w.running(t, namespace, 4)
	byHand := &w.pods(t, namespace, client.MatchingLabels{"app": "manual"})[0]
	patch := `{"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"3"}}}]}}`
	require.NoError(t, w.admin.SubResource("resize").Patch(t.Context(), byHand, client.RawPatch(types.StrategicMergePatchType, []byte(patch))))

	w.metrics.play(t, namespace, steady(webUsage))
	w.awaitEvent(t, namespace, "NotResized", "other pods of the workload")
	w.awaitEvent(t, namespace, "NotResized", "somebody else has resized")
	w.metrics.play(t, namespace, steady(webUsage)) // the last events and the summaries are written meanwhile
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, first.targets(c, namespace), second.targets(c, namespace)) })
	events := w.eventCount(t, namespace)
	require.EqualValues(t, 1, w.resizes(t, namespace, "web"))

	first.Kill()
	second.awaitLead(t)
	w.metrics.play(t, namespace, steady(webUsage))
	assert.EqualValues(t, 1, w.resizes(t, namespace, "web"), "the resize in flight was forgotten")
	assert.EqualValues(t, 1, w.resizes(t, namespace, "manual"), "the resize by hand was undone")
	assert.Equal(t, events, w.eventCount(t, namespace), "the new leader repeated events")

	for _, pod := range w.pods(t, namespace, client.MatchingLabels{"app": "web"}) {
		w.annotate(t, &pod, grantKey, "true")
	}
	eventually(t, func(c *assert.CollectT) { assert.EqualValues(c, 3, w.resizes(c, namespace, "web")) })
	w.metrics.play(t, namespace, steady(webUsage))
	for _, pod := range w.pods(t, namespace, client.MatchingLabels{"app": "web"}) {
		assertRequests(t, &pod, "cpu=1") // one step, and then the cool-down
	}
}

func (s scenario) disruptionBudget(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 8)
	web := deployment(namespace, "web", "in-place", "cpu=100m memory=100Mi", "")
	web.Spec.Replicas = new(int32(3))
	web.Spec.Template.Labels[slowLabel] = "true"
	web.Spec.Template.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{
		{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer}, {ResourceName: corev1.ResourceMemory, RestartPolicy: corev1.RestartContainer},
	}
	// No disruption controller runs, so the budget allows nothing until the test says so.
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: named(namespace, "web", ""), Spec: policyv1.PodDisruptionBudgetSpec{Selector: web.Spec.Selector, MinAvailable: new(intstr.FromInt32(2))},
	}
	s.create(t, budget, web)
	s.running(t, namespace, 3)
	s.metrics.play(t, namespace, steady(webUsage))
	s.awaitEvent(t, namespace, "NotResized", "disruption budget")
	assert.Zero(t, s.resizes(t, namespace, "web"))

	budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: budget.Generation, DisruptionsAllowed: 1}
	require.NoError(t, s.admin.Status().Update(t.Context(), budget))
	s.awaitEvent(t, namespace, "NotResized", "another pod is restarting")
	assert.EqualValues(t, 1, s.resizes(t, namespace, "web"))
}

func (s scenario) horizontalAutoscaler(t *testing.T) {
	namespace := s.Namespace(t)
	_, next := s.runWeb(t, namespace)
	s.metrics.play(t, namespace, steady(webUsage))
	assertSizedFor(t, s.admit(t, next), "cpu=100m", 1.8)

	const utilization = 25
	s.create(t, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: named(namespace, "web", ""), Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}, MaxReplicas: 5,
		Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
			Name: corev1.ResourceCPU, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(utilization))},
		}}},
	}})
	eventually(t, func(c *assert.CollectT) {
		pod := s.admit(c, next)
		assertRequests(c, pod, "cpu=1")
		assertSizedFor(c, pod, "memory=200Mi", 1.8)
	})

	s.annotate(t, deployment(namespace, "web", "", "", ""), policyKey, "cpu: {hpaTargetPercent: 80}") // the HPA's own is lower, and counts
	eventually(t, func(c *assert.CollectT) {
		assertSizedFor(c, s.admit(c, next), fmt.Sprintf("cpu=%dm", 98*100/utilization), 1.25)
	})
}
