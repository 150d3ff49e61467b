package e2enode

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (s scenario) autoscaler(least, cpuPercent int32) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: s.meta(""), Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "app"},
		MinReplicas:    &least,
		MaxReplicas:    10,
		Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
			Name:   corev1.ResourceCPU,
			Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &cpuPercent},
		}}},
	}}
}

func (s scenario) assertNeverScaled() {
	hpa, err := s.Client.AutoscalingV2().HorizontalPodAutoscalers(s.namespace).Get(s.t.Context(), "app", metav1.GetOptions{})
	require.NoError(s.t, err)
	assert.NotEmpty(s.t, hpa.Status.CurrentMetrics, "the HPA should be at work")
	assert.Empty(s.t, s.events(s.t, "reason=SuccessfulRescale"))
}

func idleUnderHPA(s scenario) {
	app := s.deployment("in-place", "cpu=100m memory=128Mi", "", "-cpu=10 -memory=24")
	app.Spec.Replicas = new(int32(2))
	s.create(app, s.autoscaler(2, 70))
	s.awaitAllReady(2)
	s.awaitTargets()

	pods := s.replacePods()
	assert.Equal(s.t, []size{{CPURequest: 100}}, s.sizes(&pods[0], 2*quiet))
	assert.Less(s.t, memoryRequest(&pods[0]), 64, "what the HPA does not measure is cut")
	s.assertNeverScaled()
}

// A request near the usage of 30m would send the HPA, which aims for 60%, up to its maximum.
func withHPATarget(s scenario) {
	app := s.deployment("in-place", "cpu=150m memory=32Mi", "", "-cpu=30 -memory=24")
	app.Annotations[policyKey] = "cpu: {hpaTargetPercent: 60}"
	s.create(app, s.autoscaler(1, 60))
	pod := s.awaitReady()
	eventually(s.t, func(c *assert.CollectT) { assert.Less(c, s.sizeOf(c, pod).CPURequest, 150) })

	for _, size := range s.sizes(pod, 2*quiet) {
		assert.GreaterOrEqual(s.t, size.CPURequest, 48)
	}
	s.assertNeverScaled()
}
