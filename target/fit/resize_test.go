package fit_test

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

func running(requests, limits string) *corev1.Pod { return podtest.Run(app(requests, limits)) }

func using(memory string) fit.Options {
	return fit.Options{Usage: map[string]corev1.ResourceList{"app": list("memory=" + memory)}}
}

func TestResize(t *testing.T) {
	const gi = "cpu=1 memory=1Gi"
	daemon := with(running("cpu=1", ""), func(pod *corev1.Pod) { pod.OwnerReferences = podtest.OwnedBy("apps/v1", "DaemonSet", "logs") })
	full := fit.Options{Quotas: quota(list("requests.cpu=6"), list("requests.cpu=3"))}
	runAll(t, fit.Resize, map[string]example{
		"a Burstable pod stays just under one limit": {
			pod: running("cpu=100m memory=100Mi", gi), targets: "cpu=2 memory=2Gi", want: "999m 1Gi / 1 1Gi", cause: fit.CauseQoS},
		"a Burstable init container lets the others reach their limits": {
			pod: podtest.Run(with(app("cpu=100m memory=100Mi", gi), func(pod *corev1.Pod) {
				pod.Spec.InitContainers = []corev1.Container{container("setup", "", "")}
			})), targets: "cpu=2 memory=2Gi", want: "1 1Gi / 1 1Gi"},
		"a Burstable pod under the template's maximum does not ratchet down": {
			pod: running("cpu=250m memory=1Gi", gi), targets: "cpu=2", want: "250m 1Gi / 1 1Gi", cause: fit.CauseQoS,
			policy: both(recommender.ResourcePolicy{Limit: recommender.LimitRequest, LowerLimit: new(true), MaxTemplate: new(true)})},
		"a Guaranteed pod's request and limit rise together": {
			pod: running("", gi), targets: "cpu=2 memory=2Gi", want: "2 2Gi / 2 2Gi"},
		"they stay, since a start may need the limit": {
			pod: running(gi, gi), targets: "cpu=100m memory=400Mi", opts: using("300Mi"), want: "1 1Gi / 1 1Gi", cause: fit.CauseQoS},
		"they fall together if the policy says so": {
			pod: running("", "cpu=500m memory=1Gi"), targets: "cpu=100m memory=400Mi", policy: mayLower, opts: using("300Mi"), want: "100m 400Mi / 100m 400Mi"},
		"a limit is not cut below what is in use": {
			pod: running("memory=1Gi", "memory=1Gi"), targets: "memory=400Mi", policy: equal, opts: using("600Mi"), want: "400Mi / 660Mi", cause: fit.CauseMemoryInUse},
		"a limit is not cut while its use is unknown": {
			pod: running("memory=1Gi", "memory=1Gi"), targets: "memory=400Mi", policy: equal, want: "400Mi / 1Gi", cause: fit.CauseUsageUnknown},
		"a running pod keeps what it holds on a full node": {
			pod: running("cpu=1", ""), targets: "cpu=2", allocatable: "cpu=2", opts: fit.Options{Reserved: list("cpu=1900m")}, want: "1", cause: fit.CauseNode},
		"a container's first request takes only the room that is left": {
			pod:     podtest.Run(podtest.Pod(container("a", "cpu=1", ""), container("b", "", ""))),
			targets: "cpu=1", allocatable: "cpu=1100m", want: "1, 100m", cause: fit.CauseNode},
		"a quota counts only the increase": {
			pod: running("cpu=1", ""), targets: "cpu=9", opts: full, want: "4", cause: fit.CauseQuota},
		"a DaemonSet's pod leaves quota for another": {
			pod: daemon, targets: "cpu=9", opts: full, want: "2", cause: fit.CauseQuota},
		"a shrunk request can grow back to the template": {
			pod: running("cpu=100m", ""), targets: "cpu=2", policy: both(recommender.ResourcePolicy{MaxTemplate: new(true)}),
			opts: fit.Options{Template: &app("cpu=1", "").Spec}, want: "1", cause: fit.CauseTemplate},
		"a finished pod is left alone": {
			pod:     with(running("cpu=1", ""), func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }),
			targets: "cpu=2", want: "1", cause: fit.CauseFinished},
	})
}

func TestSomeChangesNeedANewPod(t *testing.T) {
	changed := func(change func(*corev1.Pod)) *corev1.Pod { return with(running("cpu=1", ""), change) }
	for name, e := range map[string]example{
		"BestEffort":                {pod: running("", ""), cause: fit.CauseBestEffort},
		"Guaranteed, limits kept":   {pod: running("", "cpu=500m memory=1Gi"), policy: keep, want: "/ 500m 1Gi", cause: fit.CauseQoS},
		"a newer LimitRange":        {pod: running("cpu=1", ""), opts: perContainer(corev1.LimitRangeItem{Default: list("cpu=2")}), want: "1", cause: fit.CauseLimitRangeDefaults},
		"Windows":                   {pod: changed(func(pod *corev1.Pod) { pod.Spec.OS = &corev1.PodOS{Name: corev1.Windows} }), want: "1", cause: fit.CauseResizeUnsupported},
		"a kubelet without resizes": {pod: changed(func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].Resources = nil }), want: "1", cause: fit.CauseResizeUnsupported},
		"pod-level resources": {
			pod:  changed(func(pod *corev1.Pod) { pod.Spec.Resources = &corev1.ResourceRequirements{Requests: list("cpu=2")} }),
			want: "1", cause: fit.CausePodLevelResize},
	} {
		t.Run(name, func(t *testing.T) {
			e.targets = "cpu=100m"
			result := e.run(t, fit.Resize)
			assert.True(t, result.NeedsNewPod)
			assert.Nil(t, result.Patch())

			result, err := fit.Resize(e.pod, advise(e.pod, ""), e.opts)
			require.NoError(t, err)
			assert.False(t, result.NeedsNewPod, "without data a new pod gains nothing")
		})
	}
}

func TestWhetherAChangeIsWorthwhile(t *testing.T) {
	for name, c := range map[string]struct {
		example
		worthwhile bool
	}{
		"within the range":      {example{pod: running("cpu=110m", ""), targets: "cpu=100m", want: "100m"}, false},
		"above the range":       {example{pod: running("cpu=130m", ""), targets: "cpu=100m", want: "100m"}, true},
		"below the range":       {example{pod: running("cpu=80m", ""), targets: "cpu=100m", want: "100m"}, true},
		"a crumb under a limit": {example{pod: running("cpu=990m", "cpu=1"), targets: "cpu=2", want: "1 / 1"}, false},
		"a small rise after an OOM kill": {
			example{pod: running("memory=100Mi", "memory=100Mi"), targets: "memory=105Mi oom=105Mi", want: "105Mi / 105Mi"}, true},
		"a small cut that lets a Pending pod schedule": {
			example{pod: app("cpu=2", ""), targets: "cpu=2", allocatable: "cpu=1950m", want: "1950m"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			result := c.run(t, fit.Resize)
			assert.Equal(t, c.worthwhile, result.Worthwhile)
			assert.False(t, result.NeedsNewPod)
		})
	}
}

func TestOnlyAnInfeasibleResizeStopsAHigherTarget(t *testing.T) {
	for state, condition := range map[fit.ResizeState]corev1.PodCondition{
		"":                   {Type: corev1.PodResizeInProgress, Status: corev1.ConditionFalse, Reason: corev1.PodReasonError},
		fit.ResizeInProgress: {Type: corev1.PodResizeInProgress, Status: corev1.ConditionTrue},
		fit.ResizeError:      {Type: corev1.PodResizeInProgress, Status: corev1.ConditionTrue, Reason: corev1.PodReasonError},
		fit.ResizeDeferred:   {Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonDeferred},
		fit.ResizeInfeasible: {Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible},
	} {
		pod := running("cpu=1", "")
		pod.Status.Conditions = []corev1.PodCondition{condition}
		higher, err := fit.Resize(pod, advise(pod, "cpu=2"), fit.Options{})
		require.NoError(t, err)
		assert.Equal(t, state, higher.ResizeState)
		assert.Equal(t, state != fit.ResizeInfeasible, higher.Changed(), state)
		assert.Equal(t, state == fit.ResizeInfeasible, higher.NeedsNewPod, state)

		lower, err := fit.Resize(pod, advise(pod, "cpu=500m"), fit.Options{})
		require.NoError(t, err)
		assert.True(t, lower.Worthwhile, state)
	}
}

func TestResizeSaysWhenItRestartsAContainer(t *testing.T) {
	pod := running("cpu=1 memory=1Gi", "")
	pod.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: "memory", RestartPolicy: corev1.RestartContainer}}
	for targets, restarts := range map[string]bool{"cpu=2": false, "memory=2Gi": true} {
		result, err := fit.Resize(pod, advise(pod, targets), fit.Options{})
		require.NoError(t, err)
		assert.Equal(t, restarts, result.Restarts, targets)
	}
}

func TestResizePatchFailsOnAnotherPodOfTheSameName(t *testing.T) {
	pod := running("cpu=1", "")
	pod.UID = "first"
	result, err := fit.Resize(pod, advise(pod, "cpu=2"), fit.Options{})
	require.NoError(t, err)
	assert.Equal(t, "2", patched(t, pod, result.Patch()).Spec.Containers[0].Resources.Requests.Cpu().String())

	pod.UID = "second"
	patch, err := jsonpatch.DecodePatch(result.Patch())
	require.NoError(t, err)
	_, err = patch.Apply([]byte(toJSON(t, pod)))
	assert.ErrorIs(t, err, jsonpatch.ErrTestFailed)
}
