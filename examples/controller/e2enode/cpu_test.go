package e2enode

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func steadyPod(s scenario) {
	s.create(s.deployment("in-place", "cpu=100m memory=128Mi", "", "-cpu=20 -memory=40"))
	pod := s.awaitReady()
	eventually(s.t, func(c *assert.CollectT) {
		assertBetween(c, 20, s.sizeOf(c, pod).CPURequest, 40, "the CPU request")
		assertBetween(c, 40, memoryRequest(s.pod(c)), 80, "the memory request")
	})

	// A rise may follow one cool-down and a fall four, so watch until both are over.
	// No cgroup v1 file shows a memory request, but every resize counts in the generation.
	time.Sleep(quiet)
	generation := s.pod(s.t).Generation
	assert.Len(s.t, s.sizes(pod, 3*coolDown), 1)
	assert.Equal(s.t, generation, s.pod(s.t).Generation)
	assert.Zero(s.t, restarts(s.pod(s.t)))
}

func memoryRequest(pod *corev1.Pod) int {
	return int(pod.Spec.Containers[0].Resources.Requests.Memory().Value() / mebibyte)
}

func cpuStep(s scenario) {
	s.create(s.deployment("in-place", "cpu=18m memory=32Mi", "", "-cpu=15 -memory=24"))
	pod := s.awaitReady()
	s.awaitTargets()

	require.NoError(s.t, tell(pod, "/cpu/45"))
	sizes := s.sizes(pod, 4*coolDown)
	assertBetween(s.t, 1, len(sizes)-1, 2, "the number of resizes")
	assertBetween(s.t, 40, sizes[len(sizes)-1].CPURequest, 90, "the last CPU request")
	s.t.Log(sizes)
}

func spareCPU(s scenario) {
	const guaranteed = "cpu=100m memory=64Mi"
	s.create(s.deployment("in-place", guaranteed, guaranteed, "-cpu=15 -memory=30"))
	pod := s.awaitReady()
	s.awaitTargets()

	template := size{CPURequest: 100, CPULimit: 100, MemoryLimit: 64}
	assert.Equal(s.t, []size{template}, s.sizes(pod, quiet))
	assert.Empty(s.t, s.events(s.t, "reason=NeedsNewPod"))
	assert.Equal(s.t, template, s.sizeOf(s.t, s.replacePod()))
}

// A request near the usage of 30m would send the HPA, which aims for 60%, up to its maximum.
func withHPA(s scenario) {
	s.create(s.deployment("in-place", "cpu=150m memory=32Mi", "", "-cpu=30 -memory=24"), &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: s.meta(""),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "app"},
			MaxReplicas:    5,
			Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
				Name:   corev1.ResourceCPU,
				Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(60))},
			}}},
		},
	})
	pod := s.awaitReady()
	eventually(s.t, func(c *assert.CollectT) { assert.Less(c, s.sizeOf(c, pod).CPURequest, 150) })

	for _, size := range s.sizes(pod, 2*quiet) {
		assert.GreaterOrEqual(s.t, size.CPURequest, 48)
	}
	hpa, err := s.Client.AutoscalingV2().HorizontalPodAutoscalers(s.namespace).Get(s.t.Context(), "app", metav1.GetOptions{})
	require.NoError(s.t, err)
	assert.NotEmpty(s.t, hpa.Status.CurrentMetrics, "the HPA should be at work")
	assert.Empty(s.t, s.events(s.t, "reason=SuccessfulRescale"))
}

// The first start takes 40 s, since it needs 4 s of CPU under a limit of 100m.
func startupBoost(s scenario) {
	app := s.deployment("in-place", "cpu=50m memory=32Mi", "cpu=100m", "-start-cpu=4s -cpu=20 -memory=24")
	app.Annotations[policyKey] = "cpu: {startupBoost: true}"
	s.create(app)
	slow := startTime(s.awaitReady())
	s.awaitTargets()

	pod := s.replacePod()
	boosted := startTime(pod)
	s.t.Logf("ready after %v, and after %v with the boost", slow, boosted)
	assert.LessOrEqual(s.t, 2*boosted, slow)

	eventually(s.t, func(c *assert.CollectT) {
		size := s.sizeOf(c, pod)
		assert.Equal(c, 100, size.CPULimit)
		assert.LessOrEqual(c, size.CPURequest, 100)
	})
	assert.Zero(s.t, restarts(s.pod(s.t)))
}

// startTime is the time from the start of a ready pod's container until it became ready.
func startTime(pod *corev1.Pod) time.Duration {
	return readySince(pod).Sub(pod.Status.ContainerStatuses[0].State.Running.StartedAt.Time)
}
