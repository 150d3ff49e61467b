package sizer_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer"
)

func TestAZeroConfigCutsNothingWithoutAWeekOfHistory(t *testing.T) {
	s, err := sizer.New(sizer.Config{})
	require.NoError(t, err)
	pod := podtest.Pod(app("cpu=1 memory=2Gi", ""))
	_, err = s.Resolve(t.Context(), pod)
	require.ErrorIs(t, err, sizer.ErrNotOptedIn)

	subject, err := s.ResolveWith(t.Context(), pod, sizer.Settings{Mode: sizer.ModeCreate})
	require.NoError(t, err)
	for hour := range 7*24 + 2 {
		now := monday.Add(time.Duration(hour) * time.Hour)
		require.NoError(t, subject.Observe(now, time.Hour, using(0.1, 40)))
		d, err := subject.Admit(t.Context(), now)
		require.NoError(t, err)
		if hour < 7*24-2 || hour > 7*24 {
			assert.Equal(t, hour > 7*24, d.Patch() != nil, "hour %d", hour)
		}
	}
}

type withoutAutoscalers struct{ sizer.Cluster }

func (c withoutAutoscalers) List(ctx context.Context, scope sizer.Scope, into sizer.ObjectList) error {
	if _, is := into.(*autoscalingv2.HorizontalPodAutoscalerList); is {
		return errors.New("forbidden")
	}
	return c.Cluster.List(ctx, scope, into)
}

func TestWhatIsMissingGivesATypedErrorAndNoChange(t *testing.T) {
	for want, breakIt := range map[error]func(*world){
		sizer.ErrOwnerNotFound:     func(w *world) { w.cluster.Delete(w.set) },
		sizer.ErrNodeNotFound:      func(w *world) { w.cluster.Delete(w.node) },
		sizer.ErrAutoscalerUnknown: func(w *world) { w.config.Cluster = withoutAutoscalers{w.cluster} },
		sizer.ErrNotOptedIn:        func(w *world) { w.set.Annotations[sizer.ModeAnnotation] = "off" },
		sizer.ErrInvalidAnnotation: func(w *world) { w.set.Annotations[sizer.ModeAnnotation] = "always" },
	} {
		w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
		pod := w.run()
		breakIt(w)
		w.elect()
		subject, err := w.sizer.Resolve(t.Context(), pod)
		if err == nil {
			var d sizer.Decision
			d, err = subject.Decide(t.Context(), w.now)
			assert.Zero(t, d)
			assert.NoError(t, w.sizer.Send(t.Context(), &d, w.patcher(pod)))
			assert.NotEmpty(t, d.String())
		}
		assert.ErrorIs(t, err, want)
	}
}

func TestAPartialClusterSizesAPodWithoutItsOwnerAndNode(t *testing.T) {
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	pod := w.run()
	pod.Annotations = w.set.Annotations
	w.config.Cluster, w.config.Partial = nil, true
	w.elect()
	w.admit(pod)
	assert.Equal(t, "500m/0 0/0", sizeOf(pod))
}

func TestOnlyTheModesThatSizeChangeANewPod(t *testing.T) {
	for mode, want := range map[string][2]sizer.Action{
		"report": {}, "restore": {}, "create": {sizer.ActionResize}, "in-place": {sizer.ActionResize, sizer.ActionResize},
	} {
		w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
		w.set.Spec.Template.Annotations = map[string]string{sizer.ModeAnnotation: "off"} // the workload's counts
		w.set.Annotations[sizer.ModeAnnotation] = mode
		assert.Equal(t, want, [2]sizer.Action{w.admit(w.newPod()).Action, w.decide(w.run()).Action}, mode)
	}
}

func TestAGuaranteedPodWithSpareCPUGetsOneAnswerAndNoCallForANewPod(t *testing.T) {
	w := newWorld(t, wanting(0.02, 200), app("cpu=100m memory=200Mi", "cpu=100m memory=200Mi"))
	running := w.run()
	assert.Equal(t, sizer.ActionNone, w.admit(w.newPod()).Action)
	assert.Equal(t, sizer.ActionNone, w.admit(running).Action)
	assert.Equal(t, sizer.ActionNone, w.decide(running, using(0.01, 150)).Action)
}

func TestABestEffortPodGetsRequestsOnlyAsANewPod(t *testing.T) {
	w := newWorld(t, wanting(0.02, 200), app("", ""))
	w.requireCause(w.decide(w.run()), sizer.ActionNewPod, sizer.CauseNotInPlace)
	pod := w.newPod()
	w.admit(pod)
	assert.Equal(t, "20m/0 200Mi/0", sizeOf(pod))
	assert.Equal(t, "app: cpu request none -> 20m; app: memory request none -> 200Mi. Targets: app: cpu 20m (class, usage), memory 200Mi (class, usage)",
		pod.Annotations[sizer.CreationAnnotation])
}

func TestTheCeilingKeepsToTheSizeThatThePodCameWith(t *testing.T) {
	rec := wanting(0, 400)
	w := newWorld(t, rec, app("memory=100Mi", "memory=200Mi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "memory: {limit: ratio}"
	pod := w.newPod()
	w.admit(pod)
	require.Equal(t, "0/0 400Mi/800Mi", sizeOf(pod))
	w.admit(pod)
	assert.EqualValues(t, 200*mi, rec.asked.Template.MemoryLimit)
	w.set.Spec.Template.Spec.Containers[0] = app("memory=1Gi", "memory=2Gi")
	w.decide(w.start(pod))
	assert.EqualValues(t, 200*mi, rec.asked.Template.MemoryLimit)
}

func TestAPodSizedBeforeItsNodeHadAClassIsCorrectedOnce(t *testing.T) {
	rec := wanting(0, 100)
	w := newWorld(t, rec, app("memory=100Mi", ""))
	w.set.Annotations[sizer.ModeAnnotation] = "create"
	w.set.Spec.Template.Spec.NodeName = "n1"
	labels := w.node.Labels
	w.node.Labels = nil
	pod := w.newPod()
	w.admit(pod)
	w.requireCause(w.reconcile(w.start(pod)), sizer.ActionNone, sizer.CauseMode)

	w.node.Labels = labels
	*rec = *wanting(0, 1054)
	w.requireCause(w.reconcile(pod), sizer.ActionResize, sizer.CauseNodeLabelled)
	twin := w.newPod()
	w.admit(twin)
	assert.Equal(t, sizeOf(twin), sizeOf(pod))
	*rec = *wanting(0, 1400)
	w.wait(day)
	w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseMode)
}

func TestAPodThatCannotBePlacedIsShrunkToTheRoomThatIsLeft(t *testing.T) {
	w := newWorld(t, wanting(7, 0), app("cpu=6", ""))
	w.set.Annotations[sizer.ModeAnnotation] = "create"
	w.run().OwnerReferences = podtest.OwnedBy("apps/v1", "DaemonSet", "agent")
	w.cluster.Set(w.node)
	pod := w.newPod()
	pod.Status.Phase = corev1.PodPending
	w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseNotPlaced)
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
	w.requireCause(w.reconcile(pod), sizer.ActionResize, sizer.CauseUnschedulable)
	assert.Equal(t, "2/0 0/0", sizeOf(pod))
}

func TestAnInitContainerThatHoldsThePodsSizeUpIsNamed(t *testing.T) {
	w := newWorld(t, wanting(3, 300), app("cpu=2 memory=4Gi", ""))
	w.set.Spec.Template.Spec.InitContainers = []corev1.Container{podtest.Container("migrate", "cpu=2 memory=4Gi", "")}
	d := w.admit(w.newPod())
	require.Len(t, d.Constraints, 1, d.String())
	held := d.Constraints[0]
	assert.Equal(t, [3]string{string(fit.CauseLargeInitContainer), "migrate", "memory"}, [3]string{string(held.Cause), held.Container, string(held.Resource)})
}

func TestAStartThatItsLimitHeldBackIsBoostedUntilThePodIsReady(t *testing.T) {
	for template, want := range map[[2]string][2]string{
		{"cpu=100m", "cpu=200m"}:                       {"600m/600m 0/0", "50m/200m 0/0"},
		{"cpu=100m", ""}:                               {"200m/0 0/0", "50m/0 0/0"},
		{"cpu=200m memory=1Gi", "cpu=200m memory=1Gi"}: {"600m/600m 1Gi/1Gi", "200m/200m 1Gi/1Gi"},
	} {
		rec := wanting(0.05, 0)
		rec.CPU.StartupPeak = 0.2
		w := newWorld(t, rec, app(template[0], template[1]))
		plain := w.newPod()
		w.admit(plain)
		require.Equal(t, want[1], sizeOf(plain))

		w.set.Annotations[sizer.PolicyAnnotation] = "cpu: {startupBoost: true}"
		pod := w.newPod()
		w.requireCause(w.admit(pod), sizer.ActionResize, sizer.CauseBoost)
		assert.Equal(t, sizer.ActionNone, w.admit(pod).Action, "a webhook is called again")
		w.setReady(w.start(pod), false)
		w.wait(3 * time.Hour)
		w.reconcile(pod)
		assert.Equal(t, want[0], sizeOf(pod))

		w.setReady(pod, true)
		w.elect()
		w.requireCause(w.reconcile(pod), sizer.ActionResize, sizer.CauseBoostEnded)
		w.wait(time.Minute)
		assert.Equal(t, sizer.ActionNone, w.reconcile(pod, using(0.2, 0)).Action, "giving a boost back is no shrink to undo")
		assert.Equal(t, want[1], sizeOf(pod))
	}
}

// boosting is a world whose pods start with 600m of CPU, and then keep 50m.
func boosting(t *testing.T) (*world, *answers) {
	rec := wanting(0.05, 0)
	rec.CPU.StartupPeak = 0.2
	w := newWorld(t, rec, app("cpu=100m memory=100Mi", "cpu=200m"))
	w.set.Spec.Template.Spec.NodeName = "n1"
	w.set.Annotations[sizer.PolicyAnnotation] = "cpu: {startupBoost: true}"
	w.set.Annotations[sizer.ModeAnnotation] = "create"
	return w, rec
}

func TestABoostIsGivenBackAfterTheWebhookWasCalledAgain(t *testing.T) {
	for _, memory := range []string{"100Mi", "200Mi"} {
		w, _ := boosting(t)
		w.node.Labels = nil
		pod := w.newPod()
		w.admit(pod)
		pod.Spec.Containers[0].Resources = app("cpu=600m memory="+memory, "cpu=600m").Resources // by another webhook
		w.admit(pod)
		w.requireCause(w.reconcile(w.start(pod)), sizer.ActionResize, sizer.CauseBoostEnded)
		assert.Equal(t, "50m/200m "+memory+"/0", sizeOf(pod))
	}
}

func TestABoostIsGivenBackUnlessItsCPUWasResizedByHand(t *testing.T) {
	for cpu, want := range map[string]string{"cpu=600m": "50m/200m 200Mi/0", "cpu=700m": "700m/700m 200Mi/0"} {
		w, _ := boosting(t)
		pod := w.newPod()
		w.admit(pod)
		w.setReady(w.start(pod), false)
		w.resizeByHand(pod, cpu+" memory=200Mi", cpu)
		w.reconcile(pod)
		w.setReady(pod, true)
		w.reconcile(pod)
		assert.Equal(t, want, sizeOf(pod))
	}
}

func TestTheCorrectionForAClassLeavesAStartItsBoostAndOutlastsIt(t *testing.T) {
	w, rec := boosting(t)
	labels := w.node.Labels
	w.node.Labels = nil
	pod := w.newPod()
	w.admit(pod)
	w.setReady(w.start(pod), false)
	w.node.Labels = labels
	rec.CPU.Lower, rec.CPU.Target, rec.CPU.Upper = 0.14, 0.15, 0.18
	rec.Memory = ready(300 * mi)
	w.reconcile(pod)
	assert.Equal(t, "600m/600m 300Mi/0", sizeOf(pod), "what it lacks does not wait")
	w.setReady(pod, true)
	for range 3 {
		w.wait(time.Minute)
		w.reconcile(pod)
	}
	assert.Equal(t, "150m/200m 300Mi/0", sizeOf(pod))
	w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseMode)
}

func TestTheCorrectionForAClassRepeatsNoShrinkThatWasUndone(t *testing.T) {
	w := newWorld(t, wanting(0, 200), app("memory=1Gi", "memory=1Gi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "memory: {limit: ratio}"
	w.set.Spec.Template.Spec.NodeName = "n1"
	labels := w.node.Labels
	w.node.Labels = nil
	pod := w.newPod()
	w.admit(pod)
	w.killAndRestart(w.start(pod), time.Minute)
	w.node.Labels = labels
	w.requireCause(w.reconcile(pod), sizer.ActionResize, sizer.CauseReverted)
	w.wait(time.Minute)
	w.requireCause(w.reconcile(pod, using(0.1, 100)), sizer.ActionNone, sizer.CauseSetback)
}

func TestABoostIsLearnedFromStarts(t *testing.T) {
	w := newWorld(t, learning(t), app("cpu=100m", "cpu=100m"))
	w.set.Annotations[sizer.PolicyAnnotation] = "cpu: {startupBoost: true}"
	var limits []int64
	for range 5 {
		pod := w.newPod()
		w.admit(pod)
		limit := pod.Spec.Containers[0].Resources.Limits.Cpu().MilliValue()
		limits = append(limits, limit)
		w.observe(w.start(pod), time.Minute, usingCPU(min(float64(limit)/1000, 0.5)))
		w.observe(pod, time.Minute, usingCPU(0.02))
		w.reconcile(pod)
		w.observe(pod, 6*time.Hour, usingCPU(0.02))
		assert.Equal(t, "100m", pod.Spec.Containers[0].Resources.Limits.Cpu().String())
		w.cluster.Delete(pod)
	}
	assert.GreaterOrEqual(t, limits[1], int64(300), limits)
	assert.Greater(t, limits[2], int64(500), limits)
	assert.Equal(t, limits[3], limits[4], "it settles")
}

func TestOnlyAPodThatCanBeResizedFollowsTheClockOrIsBoosted(t *testing.T) {
	for name, change := range map[string]func(*world, *corev1.PodSpec){
		"":        func(*world, *corev1.PodSpec) {},
		"Kueue":   func(w *world, _ *corev1.PodSpec) { w.set.Labels = map[string]string{"kueue.x-k8s.io/queue-name": "q"} },
		"Windows": func(_ *world, spec *corev1.PodSpec) { spec.OS = &corev1.PodOS{Name: corev1.Windows} },
		"pod-level": func(_ *world, spec *corev1.PodSpec) {
			spec.Resources = &corev1.ResourceRequirements{Requests: podtest.List("cpu=4")}
		},
		"restart": func(_ *world, spec *corev1.PodSpec) {
			spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer}}
		},
		"report": func(w *world, _ *corev1.PodSpec) { w.set.Annotations[sizer.ModeAnnotation] = "report" },
	} {
		rec := wanting(0.5, 0)
		rec.CPU.StartupPeak = 2
		w := newWorld(t, rec, app("cpu=1", ""))
		w.set.Annotations[sizer.PolicyAnnotation] = "cpu: {followClock: true, startupBoost: true}"
		change(w, &w.set.Spec.Template.Spec)
		d := w.admit(w.newPod())
		assert.Equal(t, name == "", d.Has(sizer.CauseBoost), name)
		assert.Equal(t, name == "", rec.asked.Time.Equal(w.now), name)
		w.decide(w.run())
		assert.Equal(t, name == "", rec.asked.Time.Equal(w.now), name)
	}
}

func TestAPodLevelRequestThatTheAPIServerAddsLastCapsNoNewPod(t *testing.T) {
	for kubelet, want := range map[string]float64{"": 1, "v1.36.2": 1, "v1.37.3-eks-4f2": 2} {
		w := newWorld(t, wanting(2, 0), app("cpu=1", ""))
		w.node.Status.NodeInfo.KubeletVersion = kubelet
		w.cluster.Set(w.node)
		w.set.Spec.Template.Spec.Resources = &corev1.ResourceRequirements{Limits: podtest.List("cpu=4")}
		pod := w.run()
		pod.Spec.Resources.Requests = podtest.List("cpu=1")

		successor, err := w.subject(pod).NewPod(t.Context(), w.now)
		require.NoError(t, err)
		assert.InDelta(t, want, successor[0].Resources.Requests.Cpu().AsApproximateFloat64(), 0, kubelet)

		daemons, err := w.sizer.Daemons(t.Context(), w.now, []appsv1.DaemonSet{{ObjectMeta: w.set.ObjectMeta, Spec: appsv1.DaemonSetSpec{Template: w.set.Spec.Template}}}, sizer.Settings{})
		require.NoError(t, err)
		assert.InDelta(t, want, daemons.On(w.node)[0].CPU, 0, kubelet)
	}
}
