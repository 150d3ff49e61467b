package fit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
)

// These tests feed each answer back, with a real recommender and synthetic usage.

const mi = 1 << 20

func memoryOf(pod *corev1.Pod) (request, limit int64) {
	resources := pod.Spec.Containers[0].Resources
	return resources.Requests.Memory().Value() / mi, resources.Limits.Memory().Value() / mi
}

func usingMi(mebibytes int64) corev1.ResourceList {
	return corev1.ResourceList{"memory": *resource.NewQuantity(mebibytes*mi, resource.BinarySI)}
}

func (c *cluster) resolve(pod *corev1.Pod) *target.Target {
	pod.OwnerReferences = podtest.OwnedBy("apps/v1", "ReplicaSet", "web-1")
	resolved, err := c.resolver.Resolve(c.tb.Context(), pod)
	require.NoError(c.tb, err)
	return &resolved
}

// start returns a running pod, sized at its creation.
func (c *cluster) start(template *corev1.Pod, opts fit.Options) *corev1.Pod {
	pod := template.DeepCopy()
	pod.Name, pod.Status = c.now.String(), corev1.PodStatus{}
	result, err := fit.Pod(pod, c.resolve(pod).Recommend(c.rec, pod), opts)
	require.NoError(c.tb, err)
	result.Apply(&pod.Spec)
	podtest.Run(pod).Status.ContainerStatuses[0].State.Running.StartedAt.Time = c.now
	return pod
}

func (c *cluster) resize(pod *corev1.Pod, opts fit.Options) fit.Result {
	result, err := fit.Resize(pod, c.resolve(pod).Recommend(c.rec, pod), opts)
	require.NoError(c.tb, err)
	if result.Changed() {
		result.Apply(&pod.Spec)
		noteResize(pod, c.now)
	}
	return result
}

// kill restarts the pod's container after an OOM kill.
func (c *cluster) kill(pod *corev1.Pod) {
	c.now = c.now.Add(15 * time.Second)
	status := &pod.Status.ContainerStatuses[0]
	status.LastTerminationState = ended("OOMKilled", c.now)
	status.LastTerminationState.Terminated.StartedAt = status.State.Running.StartedAt
	status.State.Running.StartedAt.Time = c.now
	require.NoError(c.tb, c.resolve(pod).ObserveOOMKills(c.rec, pod))
	c.now = c.now.Add(time.Second)
}

// appliers are the ways in which a caller gets from one pod to the next.
var appliers = map[string]func(c *cluster, template, pod *corev1.Pod) *corev1.Pod{
	"in place": func(c *cluster, _, pod *corev1.Pod) *corev1.Pod {
		c.resize(pod, keepQoS)
		return pod
	},
	"from the template": func(c *cluster, template, _ *corev1.Pod) *corev1.Pod { return c.start(template, keepQoS) },
	"from the last pod": func(c *cluster, _, pod *corev1.Pod) *corev1.Pod { return c.start(pod, keepQoS) },
}

func TestOneKillOfACacheCostsOneStep(t *testing.T) {
	for class, template := range map[string]*corev1.Pod{"Burstable": app("memory=1Gi", "memory=2Gi"), "Guaranteed": app("cpu=1 memory=2Gi", "cpu=1 memory=2Gi")} {
		for name, apply := range appliers {
			t.Run(class+" "+name, func(t *testing.T) {
				c := newCluster(t, recommender.Policy{})
				pod := c.start(template, keepQoS)
				c.run(pod, 1, usingMi(1843))
				c.kill(pod)
				for range 48 {
					pod = apply(c, template, pod)
					_, limit := memoryOf(pod)
					require.Equal(t, int64(2560), limit)
					c.run(pod, 1, usingMi(limit*9/10))
				}
			})
		}
	}
}

func TestHeapThatFollowsItsRequestIsNotChased(t *testing.T) {
	for class, template := range map[string]*corev1.Pod{"Burstable": app("memory=1Gi", ""), "Guaranteed": app("cpu=1 memory=1Gi", "cpu=1 memory=1Gi")} {
		for name, apply := range appliers {
			t.Run(class+" "+name, func(t *testing.T) {
				c := newCluster(t, recommender.Policy{})
				pod := c.start(template, keepQoS)
				for range 14 {
					request, _ := memoryOf(pod)
					require.Less(t, request, int64(2048))
					c.run(pod, 24, usingMi(request*97/100))
					pod = apply(c, template, pod)
				}
				assert.False(t, new(c.resize(pod, keepQoS)).Changed())
			})
		}
	}
}

func TestLeakStopsAtTheCeiling(t *testing.T) {
	for name, apply := range appliers {
		t.Run(name, func(t *testing.T) {
			c, template := newCluster(t, recommender.Policy{}), app("memory=512Mi", "memory=1Gi")
			pod := c.start(template, fit.Options{})
			for hour := range 20 * 24 {
				_, limit := memoryOf(pod)
				require.LessOrEqual(t, limit, int64(4096))
				uptime := c.now.Sub(pod.Status.ContainerStatuses[0].State.Running.StartedAt.Time)
				if usage := 200 + 200*int64(uptime.Hours()); usage < limit {
					c.run(pod, 1, usingMi(usage))
				} else {
					c.kill(pod)
				}
				if hour%24 == 23 {
					pod = apply(c, template, pod)
				}
			}
			_, limit := memoryOf(pod)
			assert.Equal(t, int64(4096), limit)
			result := c.resize(pod, fit.Options{})
			assert.True(t, hasCause(&result, fit.CauseCeiling), "%v", result)
		})
	}
}

func TestKillsAfterAResizeThatMissedAskForANewPod(t *testing.T) {
	c, template := newCluster(t, recommender.Policy{}), app("memory=50Mi", "memory=100Mi")
	pod := c.start(template, fit.Options{})
	c.kill(pod)
	c.resize(pod, fit.Options{})
	// The container died again just before the resize landed.
	pod.Status.ContainerStatuses[0].State.Running.StartedAt.Time = c.now.Add(time.Second)
	for range 10 {
		require.NoError(t, c.rec.Observe(c.resolve(pod).Container(pod, "app"), target.NewSample(pod, "app", c.now.Add(5*time.Second), 0, usingMi(95))))
		c.kill(pod)
		result := c.resize(pod, fit.Options{})
		require.True(t, result.NeedsNewPod, "%v", result)
		require.True(t, hasCause(&result, fit.CauseResizeMissed))
	}
	for _, pod := range []*corev1.Pod{pod, c.start(template, fit.Options{})} {
		_, limit := memoryOf(pod)
		assert.Equal(t, int64(125), limit)
	}
}

func TestOldKillDoesNotCutALimitThatWasRaisedByHand(t *testing.T) {
	c := newCluster(t, recommender.Policy{MinHistorySeconds: 24 * 3600, Memory: recommender.ResourcePolicy{LowerLimit: new(true)}})
	pod := running("cpu=100m memory=400Mi", "cpu=100m memory=400Mi")
	pod.Status.ContainerStatuses[0].LastTerminationState = ended("OOMKilled", c.now)
	noteResize(pod, c.now.Add(time.Second))
	c.run(pod, 1, usingMi(40))
	require.NoError(t, c.resolve(pod).ObserveOOMKills(c.rec, pod))
	result := c.resize(pod, using("40Mi"))
	assert.False(t, result.Changed() || result.NeedsNewPod, "%v", result)
}

func TestKillFarAboveAnyPeakRaisesTheRequestLittle(t *testing.T) {
	c, template := newCluster(t, recommender.Policy{}), app("memory=300Mi", "memory=16Gi")
	pod := c.start(template, fit.Options{})
	c.run(pod, 24, usingMi(300))
	c.kill(pod)
	request, limit := memoryOf(c.start(template, fit.Options{}))
	assert.Less(t, request, int64(1024))
	assert.Equal(t, int64(20<<10), limit)
}

func TestNextStartOfAGuaranteedPodSurvives(t *testing.T) {
	for _, lowerLimit := range []*bool{nil, new(true)} {
		c := newCluster(t, recommender.Policy{Memory: recommender.ResourcePolicy{LowerLimit: lowerLimit}})
		template := app("", guaranteed4Gi)
		pod := c.start(template, keepQoS)
		c.now = c.now.Add(5 * time.Minute)
		require.NoError(t, c.rec.Observe(c.resolve(pod).Container(pod, "app"), target.NewSample(pod, "app", c.now, 5*time.Minute, usingMi(3000))))
		c.run(pod, 30*24, usingMi(1000))
		_, limit := memoryOf(c.start(template, keepQoS))
		assert.Greater(t, limit, int64(3000))
		assert.Equal(t, lowerLimit != nil, limit < 4096)
	}
}

func TestMinutesOfHistoryLowerNoRequest(t *testing.T) {
	c, template := newCluster(t, recommender.Policy{}), app("memory=2Gi", "")
	pod := c.start(template, fit.Options{})
	for range 3 {
		c.now = c.now.Add(time.Minute)
		require.NoError(t, c.rec.Observe(c.resolve(pod).Container(pod, "app"), target.NewSample(pod, "app", c.now, time.Minute, usingMi(20))))
	}
	request, _ := memoryOf(c.start(template, fit.Options{}))
	assert.Equal(t, int64(2048), request)
}
