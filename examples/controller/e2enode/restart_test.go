package e2enode

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func restartOnResize(app *appsv1.Deployment) *appsv1.Deployment {
	app.Spec.Template.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{
		{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer},
		{ResourceName: corev1.ResourceMemory, RestartPolicy: corev1.RestartContainer},
	}
	return app
}

func restartsInTurn(s scenario) {
	app := restartOnResize(s.deployment("in-place", "cpu=15m memory=32Mi", "", "-start-for=8s -cpu=25 -memory=24"))
	app.Spec.Replicas = new(int32(3))
	s.create(app, &policyv1.PodDisruptionBudget{
		ObjectMeta: s.meta(""),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: app.Spec.Selector, MinAvailable: new(intstr.FromInt(2))},
	})
	count := func(t require.TestingT, holds func(*corev1.Pod) bool) (n int) {
		for _, pod := range s.pods(t, s.namespace) {
			if holds(&pod) {
				n++
			}
		}
		return n
	}
	eventually(s.t, func(c *assert.CollectT) { assert.Equal(c, 3, count(c, isServing)) })

	done := func(pod *corev1.Pod) bool {
		return s.sizeOf(s.t, pod).CPURequest >= 25 && restarts(pod) > 0 && isServing(pod)
	}
	for deadline := time.Now().Add(patience); count(s.t, done) < 3; time.Sleep(tick) {
		require.GreaterOrEqual(s.t, count(s.t, isServing), 2, "replicas that serve")
		require.True(s.t, time.Now().Before(deadline), "not all replicas were resized")
	}
	for _, pod := range s.pods(s.t, s.namespace) {
		assert.Equal(s.t, 1, restarts(&pod), pod.Name)
	}
}

func noRestartToShrink(s scenario) {
	s.create(restartOnResize(s.deployment("in-place", "cpu=100m memory=128Mi", "", "-cpu=10 -memory=24")))
	pod := s.awaitReady()
	s.awaitTargets()
	assert.Equal(s.t, []size{{CPURequest: 100}}, s.sizes(pod, quiet))
	assert.Zero(s.t, restarts(s.pod(s.t)))

	assert.Less(s.t, s.sizeOf(s.t, s.replacePod()).CPURequest, 50, "a new pod takes the saving")
}
