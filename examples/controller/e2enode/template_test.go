package e2enode

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/target/sizer"
)

// The release needs three times the memory of the old template.
func raisedTemplate(s scenario) {
	app := s.deployment("in-place", "cpu=50m memory=128Mi", "memory=128Mi", "-cpu=10 -memory=30")
	app.Annotations[policyKey] = "memory: {limit: request, lowerLimit: true}"
	s.create(app)
	s.awaitReady()
	s.awaitTargets()
	old := s.replacePod()
	require.Less(s.t, s.sizeOf(s.t, old).MemoryLimit, 128)

	s.patch(app, `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "`+workloadImage+`", "args": ["-cpu=10", "-memory=400"],
		"resources": {"requests": {"cpu": "200m", "memory": "768Mi"}, "limits": {"memory": "768Mi"}}}]}}}}`)
	eventually(s.t, func(c *assert.CollectT) { assert.NotEqual(c, old.UID, s.pod(c).UID) })
	pod := s.awaitReady()
	assert.Equal(s.t, size{CPURequest: 200, MemoryLimit: 768}, s.sizeOf(s.t, pod))
	for _, size := range s.sizes(pod, quiet) {
		assert.Greater(s.t, size.MemoryLimit, 400)
	}
	assert.Zero(s.t, restarts(s.pod(s.t)))
}

// runReading returns a pod whose process is told a value of its own, and then the next pod, once the CPU of each is cut.
func (s scenario) runReading(value string) []*corev1.Pod {
	app := s.deployment("in-place", "cpu=100m memory=128Mi", "memory=256Mi", "-cpu=10 -memory=24")
	app.Annotations[policyKey] = "memory: {limit: ratio, lowerLimit: true}"
	app.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{
		{Name: "GOMEMLIMIT", ValueFrom: &corev1.EnvVarSource{ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: value}}},
	}
	s.create(app)
	s.awaitCPUCut(s.awaitReady())
	time.Sleep(quiet)
	resized := s.pod(s.t)
	assert.Zero(s.t, restarts(resized))
	assert.Contains(s.t, s.events(s.t, ""), "resourceFieldRef")
	return []*corev1.Pod{resized, s.replacePod()}
}

// awaitCPUCut shows that a pod whose template requests 100m is being sized.
func (s scenario) awaitCPUCut(pod *corev1.Pod) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) { assert.Less(c, s.sizeOf(c, pod).CPURequest, 50) })
}

func readsItsLimit(s scenario) {
	pods := s.runReading("limits.memory")
	for _, pod := range pods {
		assert.Equal(s.t, "256Mi", pod.Spec.Containers[0].Resources.Limits.Memory().String())
	}
	assert.Equal(s.t, 256, s.sizeOf(s.t, pods[1]).MemoryLimit)
}

func readsItsRequest(s scenario) {
	for _, pod := range s.runReading("requests.memory") {
		assert.Equal(s.t, 128, memoryRequest(pod))
	}
}

// What an earlier run wrote is in the pod's cgroup, but in no container's usage.
func memoryVolume(s scenario) {
	app := s.deployment("off", "cpu=100m memory=256Mi", "", "-cpu=10 -memory=16")
	spec := &app.Spec.Template.Spec
	spec.Volumes = []corev1.Volume{{Name: "volume", VolumeSource: corev1.VolumeSource{
		EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: new(resource.MustParse("160Mi"))},
	}}}
	spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "volume", MountPath: "/volume"}}
	s.create(app)
	pod := s.awaitReady()
	require.NoError(s.t, tell(pod, "/write/150"))
	require.Error(s.t, tell(pod, "/exit/0"))
	eventually(s.t, func(c *assert.CollectT) { assert.Equal(c, 1, restarts(s.pod(c))) })
	s.awaitReady()
	time.Sleep(coolDown) // until metrics-server has forgotten the first run

	s.setMode(app, "in-place")
	s.awaitCPUCut(pod)
	eventually(s.t, func(c *assert.CollectT) { assertBetween(c, 150+16, memoryRequest(s.pod(c)), 240, "the memory request") })
}

// Whoever copies a running pod's manifest into a template copies its state too.
func copiedState(s scenario) {
	app := s.deployment("in-place", "cpu=100m memory=128Mi", "memory=128Mi", "-cpu=10 -memory=40")
	app.Spec.Template.Annotations = map[string]string{sizer.StateAnnotation: "app.template=10m/0,16Mi/16Mi app.given=100m/0,128Mi/128Mi"}
	s.create(app)
	pod := s.awaitReady()
	assert.Equal(s.t, size{CPURequest: 100, MemoryLimit: 128}, s.sizeOf(s.t, pod))
	s.awaitCPUCut(pod)
	status := s.status(s.t)
	assert.Equal(s.t, "128Mi", status.Template.Memory().String())

	pod = s.replacePod()
	assert.Equal(s.t, 128, s.sizeOf(s.t, pod).MemoryLimit)
	assert.Zero(s.t, restarts(pod))
}
