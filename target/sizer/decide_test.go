package sizer_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

func warningKinds(d sizer.Decision) (kinds []sizer.WarningKind) {
	for _, warning := range d.Warnings {
		kinds = append(kinds, warning.Kind)
	}
	return kinds
}

func memoryLimit(c *corev1.Container) float64 {
	return c.Resources.Limits.Memory().AsApproximateFloat64() / mi
}

func TestKillsThatGoOnAfterOneStepAskForANewPod(t *testing.T) {
	w := newWorld(t, learning(t), app("memory=100Mi", "memory=100Mi"))
	pod := w.run()
	w.observe(pod, 5*time.Minute, using(0.01, 90))
	w.killAndRestart(pod, time.Second)
	require.Equal(t, sizer.ActionResize, w.reconcile(pod).Action)
	stepped := memoryLimit(&pod.Spec.Containers[0])
	for i := range 30 {
		w.killAndRestart(pod, 3*time.Second)
		if i == 10 {
			w.elect()
		}
		d := w.reconcile(pod)
		w.requireCause(d, sizer.ActionNewPod, sizer.CauseKilledAgain)
		assert.Contains(t, warningKinds(d), sizer.WarningOOMLoop)
	}
	next := w.newPod()
	w.admit(next)
	assert.Greater(t, stepped, 110.0)
	assert.LessOrEqual(t, stepped, 200.0)
	assert.Equal(t, stepped, memoryLimit(&pod.Spec.Containers[0]))
	assert.Equal(t, stepped, memoryLimit(&next.Spec.Containers[0]))
}

func TestARaiseThatHasShownItselfMayBeFollowedByAnother(t *testing.T) {
	w := newWorld(t, learning(t), app("memory=400Mi", "memory=400Mi"))
	pod := w.run()
	w.observe(pod, 5*time.Minute, using(0.01, 390))
	for range 2 {
		before := memoryLimit(&pod.Spec.Containers[0])
		w.killAndRestart(pod, time.Minute)
		w.wait(5 * time.Second)
		require.Equal(t, sizer.ActionResize, w.reconcile(pod).Action)
		require.Greater(t, memoryLimit(&pod.Spec.Containers[0]), before)
		w.observe(pod, 2*time.Minute, using(0.01, 1.1*before))
		w.reconcile(pod, using(0.01, 1.1*before))
	}
}

func TestAnOOMLoopIsWarnedOfInEveryModeAndEndedByANewPod(t *testing.T) {
	for mode, want := range map[string]sizer.Action{"report": sizer.ActionNone, "create": sizer.ActionNewPod, "in-place": sizer.ActionNewPod} {
		for _, name := range []string{"app", "migrate"} {
			w := newWorld(t, learning(t), app("memory=100Mi", "memory=100Mi"))
			w.set.Spec.Template.Spec.InitContainers = []corev1.Container{podtest.Container("migrate", "memory=50Mi", "memory=50Mi")}
			w.set.Annotations[sizer.ModeAnnotation] = mode
			pod := w.run()
			status := &pod.Status.ContainerStatuses[0]
			if name == "migrate" {
				status = &pod.Status.InitContainerStatuses[0]
			}
			w.wait(time.Second)
			w.kill(status)
			first := w.decide(pod)
			assert.NotContains(t, warningKinds(first), sizer.WarningOOMLoop, "one kill is no loop")
			assert.Equal(t, sizer.ActionNone, first.Action, "it is back in a moment")
			w.restart(pod)
			w.wait(10 * time.Second)
			w.kill(status)
			d := w.reconcile(pod)
			assert.Equal(t, want, d.Action, "%s, %s: %v", mode, name, d)
			require.Equal(t, []sizer.WarningKind{sizer.WarningTemplateTooSmall, sizer.WarningOOMLoop}, warningKinds(d))
			assert.Equal(t, name+": it runs out of memory and restarts, over and over", d.Warnings[1].String())

			w.restart(pod)
			w.wait(10 * time.Minute)
			assert.NotContains(t, warningKinds(w.decide(pod)), sizer.WarningOOMLoop, "it has stayed up")
		}
	}
}

func TestNoNewPodIsAskedForThatWouldGetNoMore(t *testing.T) {
	w := newWorld(t, learning(t), app("memory=100Mi", "memory=100Mi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "memory: {limit: keep}"
	pod := w.run()
	w.killAndRestart(pod, time.Second)
	w.wait(time.Second)
	w.kill(&pod.Status.ContainerStatuses[0])
	d := w.decide(pod)
	assert.Equal(t, sizer.ActionNone, d.Action, d.String())
	assert.Contains(t, warningKinds(d), sizer.WarningOOMLoop)
}

func TestWhatNeedsAPersonIsWarnedOf(t *testing.T) {
	rec := wanting(1, 100)
	w := newWorld(t, rec, app("cpu=1 memory=100Mi", "cpu=1"))
	w.set.Annotations[sizer.ModeAnnotation] = "report"
	pod := w.run()
	assert.Empty(t, w.decide(pod, sizer.Usage{Container: "app", CPUThrottled: 0.1}).Warnings)
	assert.Equal(t, []sizer.WarningKind{sizer.WarningThrottled}, warningKinds(w.decide(pod, sizer.Usage{Container: "app", CPUThrottled: 0.4})))
	rec.CPU.Throttled, rec.Memory.Leaking, rec.Memory.AtCeiling = true, true, true
	assert.Equal(t, []sizer.WarningKind{sizer.WarningCeiling, sizer.WarningLeak, sizer.WarningThrottled}, warningKinds(w.decide(pod)))
}

func TestThePartOfAResizeThatIsInfeasibleIsWithdrawn(t *testing.T) {
	w := newWorld(t, wanting(3, 2048), app("cpu=1 memory=1Gi", ""))
	pod := w.run()
	w.send(pod)
	require.Equal(t, "3/0 2Gi/0", sizeOf(pod))
	w.node.Status.Allocatable = podtest.List("cpu=2 memory=32Gi")
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible, ObservedGeneration: pod.Generation,
	})
	w.wait(time.Second)
	w.requireCause(w.send(pod), sizer.ActionResize, sizer.CauseWithdrawn)
	assert.Equal(t, "1/0 2Gi/0", sizeOf(pod))
	assert.NotEqual(t, sizer.ActionResize, w.send(pod).Action, "the condition is about the spec before")

	w.settle(pod)
	w.setReady(pod, true)
	w.wait(time.Hour)
	w.requireCause(w.reconcile(pod), sizer.ActionNewPod, sizer.CauseSetback)
}

func TestAMemoryLimitThatTheKubeletCannotLowerIsWithdrawnAndLeftToANewPod(t *testing.T) {
	w := newWorld(t, wanting(2, 512), app("cpu=1 memory=1Gi", "cpu=1 memory=1Gi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "memory: {lowerLimit: true}"
	pod := w.run()
	w.send(pod, using(1, 300))
	require.Equal(t, "2/2 512Mi/512Mi", sizeOf(pod))
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.PodResizeInProgress, Status: corev1.ConditionTrue, Reason: corev1.PodReasonError,
		ObservedGeneration: 1, // the condition keeps that of an earlier resize
	})
	w.wait(time.Minute)
	w.requireCause(w.reconcile(pod, using(1, 300)), sizer.ActionResize, sizer.CauseWithdrawn)
	assert.Equal(t, "2/2 1Gi/1Gi", sizeOf(pod))
	w.setReady(pod, true)
	w.wait(3 * time.Hour)
	w.requireCause(w.reconcile(pod, using(1, 300)), sizer.ActionNewPod, sizer.CauseSetback)
}

func TestRestoreGivesTheTemplatesSizeBack(t *testing.T) {
	w := newWorld(t, wanting(0.05, 2048), app("cpu=1 memory=1Gi", "memory=1Gi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "memory: {limit: ratio}"
	pod := w.newPod()
	w.admit(pod)
	w.start(pod)
	require.Equal(t, "50m/0 2Gi/2Gi", sizeOf(pod))

	w.set.Annotations[sizer.ModeAnnotation] = "restore"
	w.requireCause(w.reconcile(pod, using(0.01, 1500)), sizer.ActionResize, sizer.CauseRestored)
	assert.Equal(t, "1/0 2Gi/2Gi", sizeOf(pod), "a limit under what is in use would kill")
	w.requireCause(w.reconcile(pod, using(0.01, 1500)), sizer.ActionNewPod, sizer.CauseNotInPlace)
	w.reconcile(pod, using(0.01, 500))
	assert.Equal(t, "1/0 1Gi/1Gi", sizeOf(pod))
	assert.Empty(t, w.reconcile(pod).Reasons)

	w.wait(time.Minute)
	w.resizeByHand(pod, "cpu=2 memory=1Gi", "memory=1Gi")
	w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseResizedByHand)
}

func TestRestoreAsksForANewPodOnceTheNodeHasRefused(t *testing.T) {
	for _, cores := range []float64{1, 4} {
		w := newWorld(t, wanting(cores, 0), app("cpu=2 memory=1Gi", "cpu=2 memory=1Gi"))
		w.set.Annotations[sizer.PolicyAnnotation] = "cpu: {lowerLimit: true}"
		pod := w.newPod()
		w.admit(pod)
		w.start(pod)
		w.set.Annotations[sizer.ModeAnnotation] = "restore"
		w.requireCause(w.send(pod), sizer.ActionResize, sizer.CauseRestored)
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
			Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible,
			Message: `Resize is infeasible for Guaranteed Pods alongside CPU Manager policy "static"`,
		})
		w.wait(time.Second)
		w.requireCause(w.send(pod), sizer.ActionResize, sizer.CauseWithdrawn)
		w.setReady(pod, true)
		w.wait(time.Second)
		w.requireCause(w.send(pod), sizer.ActionNewPod, sizer.CauseNotInPlace)
	}
}

func TestRestoreAddsNoMemoryLimitUnderWhatIsInUse(t *testing.T) {
	w := newWorld(t, wanting(0, 0), app("memory=128Mi", ""))
	w.set.Annotations[sizer.ModeAnnotation] = "restore"
	pod := w.run()
	pod.Generation++ // as an ephemeral container does
	w.set.Spec.Template.Spec.Containers[0] = app("memory=128Mi", "memory=256Mi")
	w.requireCause(w.reconcile(pod, using(0.1, 1000)), sizer.ActionNewPod, sizer.CauseNotInPlace)
	w.requireCause(w.reconcile(pod), sizer.ActionNewPod, sizer.CauseNotInPlace)
	w.requireCause(w.reconcile(pod, using(0.1, 100)), sizer.ActionResize, sizer.CauseRestored)
	assert.Equal(t, "0/0 128Mi/256Mi", sizeOf(pod))
}

func TestRestoreFindsTheTemplateOfAPodWithoutState(t *testing.T) {
	w := newWorld(t, wanting(0.05, 0), app("cpu=1", ""))
	w.set.Annotations[sizer.ModeAnnotation] = "restore"
	pod := w.run()
	w.resizeByHand(pod, "cpu=50m", "")
	w.reconcile(pod)
	assert.Equal(t, "1/0 0/0", sizeOf(pod))
}

func TestTheStatusShowsTargetsReasonsAndTheSaving(t *testing.T) {
	rec := wanting(0.25, 300)
	rec.CPU.History, rec.Memory.Leaking = 77*time.Hour, true
	w := newWorld(t, rec, app("cpu=1 memory=200Mi", ""))
	pod := w.newPod()
	w.admit(pod)
	d := w.decide(w.start(pod))
	status := d.Status()
	text, err := json.Marshal(status)
	require.NoError(t, err)
	assert.JSONEq(t, `{"containers": [{"name": "app",
		"cpu": {"state": "ready", "target": "250m", "lower": "225m", "upper": "300m", "template": "1", "request": "250m", "saved": "750m",
			"basis": "class", "driver": "usage", "explanation": "set by usage, from 70h or more of history (class)"},
		"memory": {"state": "ready", "target": "300Mi", "lower": "270Mi", "upper": "360Mi", "template": "200Mi", "request": "300Mi", "saved": "-100Mi",
			"basis": "class", "driver": "usage", "explanation": "set by usage, from under an hour of history (class)"}}],
		"warnings": [{"kind": "MemoryLeak", "container": "app", "message": "its memory climbs with its uptime, as a leak does"}]}`, string(text))

	copied := status.DeepCopy()
	assert.Equal(t, &status, copied)
	copied.Containers[0].CPU.Saved.Neg()
	copied.Warnings[0].Container = "other"
	after, err := json.Marshal(status)
	require.NoError(t, err)
	assert.Equal(t, string(text), string(after))
}

type sampleLog struct {
	answers
	samples []recommender.Sample
}

func (l *sampleLog) Observe(_ recommender.Container, s recommender.Sample) error {
	l.samples = append(l.samples, s)
	return nil
}

func TestAKeptSubjectObservesAsANewOneDoes(t *testing.T) {
	log := new(sampleLog)
	w := newWorld(t, log, app("cpu=1", "memory=1Gi"))
	pod := w.run()
	kept := w.subject(pod)
	for step := range 6 {
		if step == 3 {
			w.resizeByHand(pod, "cpu=2", "memory=2Gi")
			w.restart(pod)
			kept.Update(pod)
		}
		require.NoError(t, kept.Observe(w.now, time.Minute, using(0.1, 10)))
		require.NoError(t, w.subject(pod).Observe(w.now, time.Minute, using(0.1, 10)))
		assert.Equal(t, log.samples[2*step+1], log.samples[2*step])
		w.wait(time.Minute)
	}
	assert.Equal(t, 2*time.Minute, log.samples[10].Uptime)
	assert.Equal(t, 2.0, log.samples[10].CPURequest)
}
