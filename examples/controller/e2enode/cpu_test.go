package e2enode

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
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
	// A need is held from the end of each half hour, after which a rise is followed over 45 minutes, not three.
	const period = 30 * time.Minute
	if left := time.Until(time.Now().Truncate(period).Add(period)); left < 4*time.Minute {
		time.Sleep(left)
	}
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

// The first start takes a minute, since it needs 6 s of CPU under a limit of 100m. That holds whole windows of the metrics API, even late ones.
func startupBoost(s scenario) {
	// While all the other scenarios start, the machine holds a start back, and not its limit.
	time.Sleep(time.Minute)
	app := s.deployment("in-place", "cpu=50m memory=32Mi", "cpu=100m", "-start-cpu=6s -cpu=20 -memory=24")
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

// Beside a neighbour that requests 200m and takes all there is, half a second of CPU
// takes 10 s with a request of 10m, and 50 s with the 2m that the pod uses.
func startOnSaturatedNode(s scenario) {
	node := s.ownNode()
	app := s.deployment("off", "cpu=100m memory=32Mi", "", "-start-cpu=500ms -memory=10")
	spec := &app.Spec.Template.Spec
	runOn(spec, node)
	spec.Containers[0].StartupProbe = &corev1.Probe{PeriodSeconds: 1, FailureThreshold: 45}
	spec.Containers[0].StartupProbe.TCPSocket = &corev1.TCPSocketAction{Port: intstr.FromInt(8080)}
	s.create(app)
	s.optInAfterStart(app, "create")
	s.awaitTargets()

	busy := s.startNeighbour(node, "cpu=200m", "-cpu=2000")
	pod := s.replacePod()
	require.NoError(s.t, s.admin.Delete(s.t.Context(), busy))
	s.t.Logf("ready after %v", startTime(pod))
	assertBetween(s.t, 10, s.sizeOf(s.t, pod).CPURequest, 20, "the CPU request")
	assert.Greater(s.t, startTime(pod), 3*time.Second, "the node should have been saturated")
	assert.Zero(s.t, restarts(pod))
}

func limitBeforeAnyStart(s scenario) {
	app := s.deployment("off", "cpu=100m memory=32Mi", "cpu=400m", "-start-cpu=500ms -cpu=4 -memory=10")
	app.Annotations[policyKey] = "cpu: {limit: ratio, lowerLimit: true}"
	s.create(app)
	s.optInAfterStart(app, "create")
	s.awaitTargets()

	pod := s.replacePod()
	size := s.sizeOf(s.t, pod)
	assert.Less(s.t, size.CPURequest, 100)
	assert.Equal(s.t, 400, size.CPULimit)
	assert.Zero(s.t, restarts(pod))
}

// optInAfterStart waits until no reading of metrics-server reaches into the two minutes that count as a start.
func (s scenario) optInAfterStart(app *appsv1.Deployment, mode string) {
	s.awaitReady()
	time.Sleep(2*time.Minute + 40*time.Second)
	s.setMode(app, mode)
}
