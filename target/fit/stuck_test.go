package fit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

var monday = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// ended returns the state of a run of ten seconds.
func ended(reason string, at time.Time) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		Reason: reason, StartedAt: metav1.NewTime(at.Add(-10 * time.Second)), FinishedAt: metav1.NewTime(at),
	}}
}

func backOff(status *corev1.ContainerStatus, reason string, at time.Time) {
	status.State, status.LastTerminationState = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}}, ended(reason, at)
}

// noteResize does what the API server and the kubelet do with a resize that is in the pod's spec.
func noteResize(pod *corev1.Pod, at time.Time) {
	pod.ManagedFields = []metav1.ManagedFieldsEntry{{Subresource: "resize", Time: &metav1.Time{Time: at}}}
	pod.Status.ContainerStatuses[0].Resources = pod.Spec.Containers[0].Resources.DeepCopy()
}

// refused returns a pod whose last resize, from the first sizes to the second, has met the condition.
func refused(has, wants [2]string, condition corev1.PodCondition) *corev1.Pod {
	pod := running(has[0], has[1])
	pod.Spec.Containers[0] = container("app", wants[0], wants[1])
	condition.Status = corev1.ConditionTrue
	pod.Status.Conditions = []corev1.PodCondition{condition}
	return pod
}

func infeasible(message string) corev1.PodCondition {
	return corev1.PodCondition{Type: corev1.PodResizePending, Reason: corev1.PodReasonInfeasible, Message: message}
}

func TestPartOfAResizeThatCannotBeMadeIsWithdrawn(t *testing.T) {
	const noCPU = "Node didn't have enough capacity: cpu, requested: 64000, capacity: 4000"
	small, large := [2]string{"cpu=1 memory=1Gi"}, [2]string{"cpu=64 memory=2Gi"}
	whole := func(values string) [2]string { return [2]string{values, values} }
	for name, e := range map[string]example{
		"the resource that the kubelet names": {pod: refused(small, large, infeasible(noCPU)), targets: "cpu=64 memory=2Gi", want: "1 2Gi"},
		"the one that the node is short of":   {pod: refused(small, large, infeasible("")), targets: "cpu=64 memory=2Gi", allocatable: "cpu=4", want: "1 2Gi"},
		"both, if neither is known":           {pod: refused(small, large, infeasible("")), targets: "cpu=64 memory=2Gi", want: "1 1Gi"},
		"without history":                     {pod: refused(small, large, infeasible(noCPU)), want: "1 2Gi"},
		"a cut of exclusive cores": {
			pod:     refused(whole("cpu=4 memory=1Gi"), whole("cpu=2 memory=2Gi"), infeasible(`Resize is infeasible for Guaranteed Pods alongside CPU Manager policy "static"`)),
			targets: "cpu=2 memory=2Gi", policy: mayLower, want: "4 2Gi / 4 2Gi"},
		"a cut of a memory limit that keeps failing": {
			pod:     refused(whole("cpu=500m memory=1Gi"), whole("cpu=700m memory=300Mi"), corev1.PodCondition{Type: corev1.PodResizeInProgress, Reason: corev1.PodReasonError}),
			targets: "cpu=700m memory=300Mi", policy: mayLower, opts: using("200Mi"), want: "700m 1Gi / 700m 1Gi"},
	} {
		t.Run(name, func(t *testing.T) {
			e.cause = fit.CauseWithdrawn
			assert.True(t, e.run(t, fit.Resize).Worthwhile)
		})
	}

	stale := refused(small, large, infeasible(noCPU))
	stale.Generation, stale.Status.Conditions[0].ObservedGeneration = 3, 2
	runAll(t, fit.Resize, map[string]example{
		"not a later resize": {pod: stale, want: "64 2Gi"},
		"not what the policy leaves alone": {
			pod: refused(small, large, infeasible(noCPU)), policy: both(recommender.ResourcePolicy{Controlled: new(false)}), want: "64 2Gi"},
	})
}

func TestNeighboursInfeasibleResizeTakesNoRoom(t *testing.T) {
	neighbour := refused([2]string{"cpu=1"}, [2]string{"cpu=64"}, infeasible(""))
	reserved := fit.Reserved([]corev1.Pod{*neighbour}, nil)
	assert.Equal(t, "1", reserved.Cpu().String())

	neighbour.Status.Conditions[0].Reason = corev1.PodReasonDeferred
	reserved = fit.Reserved([]corev1.Pod{*neighbour}, nil)
	assert.Equal(t, "64", reserved.Cpu().String())
}

func TestContainerThatIsDownIsNotResized(t *testing.T) {
	for reason, needsNewPod := range map[string]bool{"OOMKilled": true, "Error": false} {
		pod := running("memory=100Mi", "memory=100Mi")
		backOff(&pod.Status.ContainerStatuses[0], reason, monday)
		result := (&example{pod: pod, targets: "memory=125Mi oom=125Mi", want: "100Mi / 100Mi", cause: fit.CauseContainerDown}).run(t, fit.Resize)
		assert.Equal(t, needsNewPod, result.NeedsNewPod, reason)
	}
}

func TestInitContainerNeedsANewPodOnlyIfThatHelps(t *testing.T) {
	for name, c := range map[string]struct {
		reason, initTargets string
		needsNewPod         bool
	}{
		"in an OOM loop":              {"OOMKilled", "memory=250Mi oom=250Mi", true},
		"done, after an earlier kill": {"Completed", "memory=250Mi oom=250Mi", false},
		"too large, within the total": {"Completed", "memory=10Mi", false},
	} {
		pod := app("memory=1Gi", "")
		pod.Spec.InitContainers = []corev1.Container{container("setup", "memory=200Mi", "memory=200Mi")}
		podtest.Run(pod).Status.InitContainerStatuses[0].State = ended(c.reason, monday)
		result := (&example{pod: pod, initTargets: c.initTargets, want: "1Gi", cause: fit.CauseInitContainerResize}).run(t, fit.Resize)
		assert.False(t, result.Changed(), name)
		assert.Equal(t, c.needsNewPod, result.NeedsNewPod, name)
	}
}

func TestNoNewPodIsNeededThatWouldBeTheSame(t *testing.T) {
	const half = "cpu=500m memory=1Gi"
	for name, e := range map[string]example{
		"it would keep its class": {pod: running(half, half), targets: "cpu=20m", opts: fit.Options{KeepQoS: true}, want: "500m 1Gi / 500m 1Gi"},
		"a quota would hold it":   {pod: running("", ""), targets: "cpu=1", opts: fit.Options{Quotas: quota(list("requests.cpu=1"), list("requests.cpu=1"))}},
	} {
		assert.False(t, e.run(t, fit.Resize).NeedsNewPod, name)
	}
}

func TestPodOnWindowsIsNotResized(t *testing.T) {
	selects, placed := running("cpu=1", ""), running("cpu=1", "")
	selects.Spec.NodeSelector = map[string]string{corev1.LabelOSStable: "windows"}
	(&example{pod: selects, targets: "cpu=2", want: "1", cause: fit.CauseResizeUnsupported}).run(t, fit.Resize)

	advice := advise(placed, "cpu=2")
	advice.Target.OS = "windows"
	result, err := fit.Resize(placed, advice, fit.Options{})
	require.NoError(t, err)
	assert.False(t, result.Changed())
}
