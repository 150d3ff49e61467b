package target_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

const day = 24 * time.Hour

func limitedTo(limits string) *corev1.Pod {
	pod := podOf("apps/v1", "StatefulSet", "db")
	pod.Spec.Containers[0].Resources.Limits = podtest.List(limits)
	return podtest.Run(pod)
}

func killedAt(at time.Time) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", FinishedAt: metav1.NewTime(at)}}
}

// resize changes one limit in the spec, and notes it as the API server does.
func resize(pod *corev1.Pod, at time.Time, name corev1.ResourceName, value string) {
	pod.Spec.Containers[0].Resources.Limits[name] = podtest.List("v=" + value)["v"]
	fields := `{"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{"f:resources":{"f:limits":{"f:` + string(name) + `":{}}}}}}}`
	pod.ManagedFields = []metav1.ManagedFieldsEntry{{Subresource: "resize", Time: &metav1.Time{Time: at}, FieldsV1: &metav1.FieldsV1{Raw: []byte(fields)}}}
	pod.Generation = 2
}

func actuate(pod *corev1.Pod) {
	pod.Status.ContainerStatuses[0].Resources = pod.Spec.Containers[0].Resources.DeepCopy()
}

// missResize raises the limit before the start of the run that was killed.
func missResize(pod *corev1.Pod, at time.Time) {
	resize(pod, at, "memory", "1Gi")
	actuate(pod)
	pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.StartedAt.Time = at.Add(time.Minute)
}

type killLog []recommender.OOMKill

func (*killLog) Observe(recommender.Container, recommender.Sample) error { return nil }

func (l *killLog) ObserveOOM(_ recommender.Container, kill recommender.OOMKill) error {
	*l = append(*l, kill)
	return nil
}

func observeKills(t *testing.T, observer recommender.Observer, pod *corev1.Pod) {
	t.Helper()
	resolved := resolve(t, new(target.Resolver), pod)
	require.NoError(t, resolved.ObserveOOMKills(observer, pod))
}

func TestSampleHasTheUptimeTheRevisionAndTheSizesInForce(t *testing.T) {
	pod := limitedTo("cpu=500m memory=256Mi")
	status := &pod.Status.ContainerStatuses[0]
	status.Resources.Requests = podtest.List("memory=64Mi")
	status.State.Running.StartedAt.Time = start
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{StartedAt: metav1.NewTime(start.Add(-day))}
	resize(pod, start, "memory", "1Gi")

	at := start.Add(time.Hour)
	assert.Equal(t, recommender.Sample{
		Time: at, Window: time.Minute, CPU: recommender.Measured(0), Uptime: time.Hour, CPULimit: 0.5, MemoryLimit: 256 * mi,
		CPURequest: 0.5, MemoryRequest: 64 * mi, Revision: pod.Spec.Containers[0].Image,
	}, target.NewSample(pod, "app", at, time.Minute, podtest.List("cpu=0")))
	assert.Equal(t, day-time.Second, target.NewSample(pod, "app", start.Add(-time.Second), 0, nil).Uptime, "usage from before a restart")
}

func TestKillStatesTheLimitThatTheContainerHad(t *testing.T) {
	before, after := start.Add(-day), start.Add(day)
	for name, c := range map[string]struct {
		change func(*corev1.Pod)
		limit  float64
	}{
		"never resized":            {func(*corev1.Pod) {}, 256 * mi},
		"raised before":            {func(pod *corev1.Pod) { resize(pod, before, "memory", "1Gi"); actuate(pod) }, 1024 * mi},
		"raised while it was down": {func(pod *corev1.Pod) { missResize(pod, before) }, 0},
		"raised before the pod started": {func(pod *corev1.Pod) {
			missResize(pod, before)
			pod.Status.StartTime = &metav1.Time{Time: before.Add(time.Second)}
		}, 1024 * mi},
		"a raise still awaited":  {func(pod *corev1.Pod) { resize(pod, after, "memory", "1Gi") }, 256 * mi},
		"raised since":           {func(pod *corev1.Pod) { resize(pod, after, "memory", "1Gi"); actuate(pod) }, 0},
		"only CPU resized since": {func(pod *corev1.Pod) { resize(pod, after, "cpu", "2"); actuate(pod) }, 256 * mi},
		"resized at some time":   {func(pod *corev1.Pod) { pod.Generation = 2 }, 0},
		"being deleted":          {func(pod *corev1.Pod) { pod.Generation, pod.DeletionTimestamp = 2, &metav1.Time{} }, 256 * mi},
		"only the pod has a limit": {func(pod *corev1.Pod) {
			pod.Spec.Resources = &corev1.ResourceRequirements{Limits: podtest.List("memory=2Gi")}
			pod.Spec.Containers[0].Resources.Limits = nil
			actuate(pod)
		}, 2048 * mi},
	} {
		t.Run(name, func(t *testing.T) {
			pod := limitedTo("memory=256Mi")
			pod.Status.ContainerStatuses[0].State.Running.StartedAt.Time = start.Add(time.Second)
			pod.Status.ContainerStatuses[0].LastTerminationState = killedAt(start)
			c.change(pod)
			var kills killLog
			observeKills(t, &kills, pod)
			assert.Equal(t, killLog{{Time: start, Limit: c.limit, Revision: "app"}}, kills)
		})
	}
}

func TestKillsAreReadFromBothStatesAndFromInitContainers(t *testing.T) {
	pod := podOf("apps/v1", "StatefulSet", "db")
	pod.Spec.InitContainers = []corev1.Container{podtest.Sidecar("proxy", "", "memory=32Mi"), podtest.Container("setup", "", "memory=8Mi")}
	podtest.Run(pod)
	for i := range pod.Status.InitContainerStatuses {
		status := &pod.Status.InitContainerStatuses[i]
		status.State, status.LastTerminationState = killedAt(start), killedAt(start)
	}
	app := &pod.Status.ContainerStatuses[0]
	app.State, app.LastTerminationState = killedAt(start.Add(2*time.Hour)), killedAt(start.Add(time.Hour))

	var kills killLog
	observeKills(t, &kills, pod)
	assert.Equal(t, killLog{{Time: start, Limit: 32 * mi, Revision: "app"}, {Time: start, Limit: 8 * mi, Revision: "app"}, {Time: start.Add(time.Hour), Revision: "app"}, {Time: start.Add(2 * time.Hour), Revision: "app"}}, kills)

	app.State.Terminated.Reason, kills = "Error", nil
	observeKills(t, &kills, pod)
	assert.Len(t, kills, 3)
}

func TestOldKillCountsOnceAndAgainstItsOwnLimit(t *testing.T) {
	pod, resolver := limitedTo("memory=256Mi"), new(target.Resolver)
	pod.Status.ContainerStatuses[0].LastTerminationState = killedAt(start)
	resolved := resolve(t, resolver, pod)
	once, always := newRecommender(t), newRecommender(t)
	observeKills(t, once, pod)
	for at := start; at.Before(start.Add(10 * day)); at = at.Add(time.Hour) {
		if at.Equal(start.Add(2 * day)) {
			resize(pod, at, "memory", "1Gi")
			actuate(pod)
		}
		observeKills(t, always, pod)
		for _, rec := range []*recommender.Recommender{once, always} {
			require.NoError(t, rec.Observe(resolved.Container(pod, "app"), target.NewSample(pod, "app", at, time.Hour, podtest.List("memory=100Mi"))))
		}
		require.Equal(t, recommend(t, once, resolver, pod), recommend(t, always, resolver, pod))
	}
	assert.Positive(t, recommend(t, always, resolver, pod).Memory.OOMFloor)
}

func TestKillOfAPodThatDiedAtOnceAndIsGoneRaisesItsSuccessor(t *testing.T) {
	rec, dead := newRecommender(t), limitedTo("memory=32Mi")
	dead.DeletionTimestamp, dead.Status.Phase = &metav1.Time{Time: start}, corev1.PodFailed
	dead.Status.ContainerStatuses[0].State = killedAt(start)
	observeKills(t, rec, dead)

	next := recommend(t, rec, new(target.Resolver), podOf("apps/v1", "StatefulSet", "db"))
	assert.Equal(t, recommender.StatusReady, next.Memory.Status)
	assert.Greater(t, next.Memory.Target, float64(32*mi))
	assert.Equal(t, recommender.StatusNoData, next.CPU.Status)
}

func TestTrimmedManagedFieldsStillTellTheLimitAtAKill(t *testing.T) {
	for name, c := range map[string]struct {
		resized bool
		limit   float64
	}{"only its spec changed": {limit: 256 * mi}, "resized since": {resized: true}} {
		t.Run(name, func(t *testing.T) {
			pod := limitedTo("memory=256Mi")
			pod.Generation = 3
			pod.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "OOMKilled", FinishedAt: metav1.NewTime(start)}
			if c.resized {
				resize(pod, start.Add(day), "memory", "1Gi")
				actuate(pod)
			}
			kubelet := metav1.ManagedFieldsEntry{Manager: "kubelet", Subresource: "status"}
			pod.ManagedFields = append(pod.ManagedFields, kubelet)
			target.TrimManagedFields(pod)
			assert.NotContains(t, pod.ManagedFields, kubelet)

			var kills killLog
			observeKills(t, &kills, pod)
			assert.Equal(t, killLog{{Time: start, Limit: c.limit, Revision: "app"}}, kills)
		})
	}
}

func TestSampleStatesNoMemoryLimitThatAResizeMayHaveMissed(t *testing.T) {
	pod := limitedTo("memory=256Mi")
	pod.Status.ContainerStatuses[0].State.Running.StartedAt.Time = start
	pod.Status.ContainerStatuses[0].LastTerminationState = killedAt(start)
	missResize(pod, start.Add(-time.Hour))
	assert.Zero(t, target.NewSample(pod, "app", start.Add(time.Hour), 0, nil).MemoryLimit)

	resize(pod, start.Add(time.Minute), "memory", "1Gi")
	assert.Equal(t, float64(1024*mi), target.NewSample(pod, "app", start.Add(time.Hour), 0, nil).MemoryLimit)
}

func TestEvictionForMemoryCountsAsAPeak(t *testing.T) {
	const (
		low   = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 91332Ki. "
		other = "Container app-proxy was using 9Gi, request is 0, has larger consumption of memory. "
		own   = "Container app was using 2097152Ki, request is 300Mi, has larger consumption of memory. "
	)
	at := metav1.NewTime(start.Add(day + time.Minute))
	byStatus := func(message string) corev1.PodStatus {
		return corev1.PodStatus{Reason: "Evicted", Message: message, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, LastTransitionTime: at}}}
	}
	for name, c := range map[string]struct {
		status corev1.PodStatus
		peak   float64
	}{
		"in the status":    {byStatus(low + other + own), 2048 * mi},
		"in the condition": {corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.DisruptionTarget, Message: low + own, LastTransitionTime: at}}}, 2048 * mi},
		"an old kubelet's": {byStatus("The node was low on resource: memory. Container app was using 2Gi, which exceeds its request of 300Mi. "), 2048 * mi},
		"another's usage":  {byStatus(low + other), 300 * mi},
		"for disk":         {byStatus("The node was low on resource: ephemeral-storage. Container app was using 2Gi, request is 0, has larger consumption of ephemeral-storage. "), 300 * mi},
	} {
		t.Run(name, func(t *testing.T) {
			rec, resolver, pod := newRecommender(t), new(target.Resolver), podOf("apps/v1", "StatefulSet", "db")
			observe(t, rec, resolver, pod, "memory=300Mi")
			pod.Status = c.status
			observeKills(t, rec, pod)
			once := recommend(t, rec, resolver, pod)
			requireSizedFor(t, c.peak, once.Memory)

			observeKills(t, rec, pod)
			assert.Equal(t, once, recommend(t, rec, resolver, pod))
		})
	}
}
