package e2enode

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// assertOneStep is for a container that needs 110Mi and was killed at 100Mi.
func (s scenario) assertOneStep(t require.TestingT, pod *corev1.Pod) {
	assertBetween(t, 111, s.sizeOf(t, pod).MemoryLimit, 200, "the memory limit")
}

// The container is down nearly all the time, when a resize would not reach its cgroup.
func oomLoop(s scenario) {
	s.create(s.deployment("in-place", "cpu=20m memory=100Mi", "memory=100Mi", "-memory=110"))
	eventually(s.t, func(c *assert.CollectT) {
		assert.True(c, s.events(c, "type=Warning,reason=NeedsNewPod") != "" || isServing(s.pod(c)), "the loop goes on unremarked")
	})
	for _, size := range s.sizes(s.pod(s.t), quiet) {
		assert.LessOrEqual(s.t, size.MemoryLimit, 200)
	}
	assert.Positive(s.t, restarts(s.pod(s.t)))

	pod := s.replacePod()
	s.assertOneStep(s.t, pod)
	assert.Zero(s.t, restarts(pod))
}

func oneKill(s scenario) {
	s.create(s.deployment("in-place", "cpu=20m memory=100Mi", "memory=100Mi", "-memory=60"))
	pod := s.awaitReady()
	require.Error(s.t, tell(pod, "/grow/50"))
	eventually(s.t, func(c *assert.CollectT) { s.assertOneStep(c, pod) })

	require.NoError(s.t, tell(s.awaitReady(), "/grow/50"))
	for _, size := range s.sizes(pod, quiet) {
		assertBetween(s.t, 111, size.MemoryLimit, 200, "the memory limit")
	}
	assert.Equal(s.t, 1, restarts(s.pod(s.t)))
}

func initOOMLoop(s scenario) {
	app := s.deployment("create", "cpu=20m memory=20Mi", "memory=50Mi", "-memory=10")
	app.Spec.Template.Spec.InitContainers = []corev1.Container{
		workload("setup", "cpu=20m memory=100Mi", "memory=100Mi", "-memory=110 -run-for=1s"),
	}
	s.create(app)
	s.awaitEvent("type=Warning,reason=OOMLoop")
	time.Sleep(4 * saveInterval) // the other replica's webhook learns of the kills from the store

	pod := s.replacePod()
	s.assertOneStep(s.t, pod)
	assert.Zero(s.t, restarts(pod))
}

func killAfterShrink(s scenario) {
	const guaranteed = "cpu=100m memory=256Mi"
	app := s.deployment("in-place", guaranteed, guaranteed, "-memory=60")
	app.Annotations[policyKey] = "memory: {lowerLimit: true}"
	s.create(app)
	pod := s.awaitReady()
	eventually(s.t, func(c *assert.CollectT) { assert.Less(c, s.sizeOf(c, pod).MemoryLimit, 150) })

	require.Error(s.t, tell(pod, "/grow/100"))
	good := size{CPURequest: 100, CPULimit: 100, MemoryLimit: 256}
	eventually(s.t, func(c *assert.CollectT) { assert.Equal(c, good, s.sizeOf(c, pod)) })
	assert.Equal(s.t, []size{good}, s.sizes(pod, 3*coolDown+quiet), "a fall waits four cool-downs in any case")
	require.NoError(s.t, tell(pod, "/grow/100"))
	assert.Equal(s.t, 1, restarts(s.pod(s.t)))
}

func raisedByHand(s scenario) {
	const guaranteed = "cpu=100m memory=200Mi"
	app := s.deployment("off", guaranteed, guaranteed, "-memory=40")
	app.Annotations[policyKey] = "minHistorySeconds: 86400"
	s.create(app)
	pod := s.awaitReady()
	require.Error(s.t, tell(pod, "/grow/200"))
	eventually(s.t, func(c *assert.CollectT) { assert.Equal(c, 1, restarts(s.pod(c))) })
	s.awaitReady()

	patch := `{"spec": {"containers": [{"name": "app", "resources": {"requests": {"memory": "400Mi"}, "limits": {"memory": "400Mi"}}}]}}`
	_, err := s.Client.CoreV1().Pods(s.namespace).Patch(s.t.Context(), pod.Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "resize")
	require.NoError(s.t, err)
	raised := size{CPURequest: 100, CPULimit: 100, MemoryLimit: 400}
	eventually(s.t, func(c *assert.CollectT) { assert.Equal(c, raised, s.sizeOf(c, pod)) })

	s.setMode(app, "in-place")
	eventually(s.t, func(c *assert.CollectT) { assert.Equal(c, 1, s.status(c).Pods) })
	assert.Equal(s.t, []size{raised}, s.sizes(pod, quiet))
	assert.Equal(s.t, 1, restarts(s.pod(s.t)))
}

// The workload opts in after a start of 180Mi, so podfit sees only the 40Mi that follow.
func unseenStart(requests string) func(scenario) {
	return func(s scenario) {
		app := s.deployment("off", requests, "cpu=100m memory=256Mi", "-start-memory=180 -memory=40")
		s.create(app)
		pod := s.awaitReady()
		s.setMode(app, "in-place")
		s.awaitTargets()
		for _, size := range s.sizes(pod, quiet) {
			assert.Greater(s.t, size.MemoryLimit, 180)
		}
		assert.Zero(s.t, restarts(s.replacePod()))
	}
}
