package sizer_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

func TestALargeChangeIsMadeInStepsWithACoolDownThatOutlastsTheLeader(t *testing.T) {
	rec := wanting(0.2, 0)
	w := newWorld(t, rec, app("cpu=4", ""))
	pod := w.run()
	w.requireCause(w.reconcile(pod), sizer.ActionResize, sizer.CauseLargestStep)
	assert.Equal(t, "1/0 0/0", sizeOf(pod))

	w.elect()
	w.wait(time.Hour)
	d := w.reconcile(pod)
	w.requireCause(d, sizer.ActionNone, sizer.CauseCoolDown)
	assert.Equal(t, time.Hour, d.RetryAfter)
	for _, want := range []string{"250m/0 0/0", "200m/0 0/0", "200m/0 0/0"} {
		w.wait(2 * time.Hour)
		w.reconcile(pod)
		assert.Equal(t, want, sizeOf(pod))
	}
}

func TestARiseWaitsLessThanAFall(t *testing.T) {
	rec := wanting(0.5, 512)
	w := newWorld(t, rec, app("cpu=1 memory=1Gi", ""))
	pod := w.run()
	w.reconcile(pod)
	*rec = *wanting(1, 256)
	w.wait(29 * time.Minute)
	w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseCoolDown)
	w.wait(time.Minute)
	w.reconcile(pod)
	assert.Equal(t, "1/0 512Mi/0", sizeOf(pod))
}

func TestAStepUpInUsageOnAYoungHistoryTakesOneOrTwoResizes(t *testing.T) {
	for _, before := range []time.Duration{2 * time.Minute, 20 * time.Minute, 2 * time.Hour, 12 * time.Hour} {
		// The window in which the step falls has a part of it.
		for _, first := range []float64{0.02, 0.03, 0.045} {
			for _, coolDown := range []time.Duration{before / 24, 30 * time.Minute} {
				w := newWorld(t, learning(t), app("cpu=18m", ""))
				w.config.Brakes.CoolDown = coolDown
				w.elect()
				pod := w.run()
				w.observe(pod, before, usingCPU(0.015))
				var sizes []string
				for usage := usingCPU(first); w.now.Sub(monday) < 3*before+3*time.Hour; usage = usingCPU(0.045) {
					w.observe(pod, time.Minute, usage)
					if w.reconcile(pod, usage).Action == sizer.ActionResize {
						sizes = append(sizes, sizeOf(pod))
					}
				}
				assert.LessOrEqual(t, len(sizes), 2, "after %v, from %v, cool-down %v: %v", before, first, coolDown, sizes)
				assert.InDelta(t, 55, pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue(), 10, sizes)
			}
		}
	}
}

func TestAContainerThatIsDownIsNeverResized(t *testing.T) {
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	pod := w.run()
	pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
	w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseContainerDown)
	w.restart(pod)
	w.setReady(pod, false)
	w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseStarting)
	w.setReady(pod, true)
	assert.Equal(t, sizer.ActionResize, w.reconcile(pod).Action)
}

func TestResizesInFlightAreCappedAcrossAChangeOfLeader(t *testing.T) {
	for cause, brakes := range map[sizer.Cause]sizer.Brakes{
		sizer.CauseWorkloadCap: {},
		sizer.CauseClusterCap:  {MaxPerWorkload: 10, MaxPerCluster: 2},
	} {
		w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
		w.config.Brakes = brakes
		w.elect()
		first, second, third, fourth := w.run(), w.run(), w.run(), w.run()
		early := w.decide(third)
		w.send(first)
		w.send(second)
		require.ErrorIs(t, w.sizer.Send(t.Context(), &early, w.patcher(third)), sizer.ErrNoTurn)
		w.requireCause(w.send(third), sizer.ActionNone, cause)

		w.elect()
		w.requireCause(w.send(third), sizer.ActionNone, cause)
		w.settle(first)
		w.wait(time.Second)
		assert.Equal(t, sizer.ActionResize, w.send(third).Action)
		w.requireCause(w.send(fourth), sizer.ActionNone, cause)
		w.wait(30 * time.Minute)
		assert.Equal(t, sizer.ActionResize, w.send(fourth).Action, "a resize that is stuck gives up its place")
	}
}

func restarting(container corev1.Container) corev1.Container {
	container.ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceMemory, RestartPolicy: corev1.RestartContainer}}
	return container
}

func TestRestartsComeOneAtATimeWithinTheBudget(t *testing.T) {
	w := newWorld(t, wanting(0, 200), restarting(app("memory=100Mi", "")))
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
	budget.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}}
	w.cluster.Set(budget)
	first, second := w.run(), w.run()
	w.wait(time.Hour)
	w.requireCause(w.send(first), sizer.ActionNone, sizer.CauseDisruptionBudget)

	budget.Status.DisruptionsAllowed = 2
	w.cluster.Set(budget)
	assert.True(t, w.reconcile(first).Restarts)
	w.requireCause(w.send(second), sizer.ActionNone, sizer.CauseRestartUnderWay) // the first still shows as ready
	w.restart(first)
	w.setReady(first, false)
	w.wait(day)
	w.elect()
	w.requireCause(w.send(second), sizer.ActionNone, sizer.CauseRestartUnderWay)
	w.setReady(first, true)
	assert.True(t, w.send(second).Restarts)
}

func TestARestartThatIsDoneHoldsUpNoOtherWhenItsPodIsUnreadyLater(t *testing.T) {
	for _, newLeader := range []bool{false, true} {
		w := newWorld(t, wanting(0, 200), restarting(app("memory=100Mi", "")))
		first, second := w.run(), w.run()
		require.True(t, w.reconcile(first).Restarts)
		w.restart(first)
		w.wait(time.Minute)
		w.reconcile(first)
		w.wait(30 * day)
		w.setReady(first, false)
		if newLeader {
			w.elect()
		}
		assert.True(t, w.send(second).Restarts, "new leader: %v", newLeader)
	}
}

func TestTwoPodsThatAreDownDoNotWaitForEachOthersRestart(t *testing.T) {
	rec := wanting(0, 200)
	w := newWorld(t, rec, restarting(app("memory=100Mi", "")))
	first, second, third := w.run(), w.run(), w.run()
	for _, pod := range []*corev1.Pod{first, second} {
		require.True(t, w.reconcile(pod).Restarts)
		w.restart(pod)
		w.wait(time.Hour)
	}
	w.setReady(first, false) // before any decision has seen it back
	w.setReady(second, false)
	w.elect()
	*rec = *wanting(0, 600)
	assert.True(t, w.send(first).Restarts)
	w.requireCause(w.send(third), sizer.ActionNone, sizer.CauseRestartUnderWay)
}

func TestARestartStaysUnderWayThroughALaterResizeOfItsPod(t *testing.T) {
	rec := wanting(0, 200)
	w := newWorld(t, rec, restarting(app("cpu=100m memory=100Mi", "")))
	first, second := w.run(), w.run()
	require.True(t, w.reconcile(first).Restarts)
	w.restart(first)
	w.setReady(first, false)
	w.wait(time.Hour)
	*rec = *wanting(0.3, 200)
	d := w.reconcile(first)
	require.Equal(t, sizer.ActionResize, d.Action)
	assert.False(t, d.Restarts)
	w.wait(time.Hour)
	w.requireCause(w.send(second), sizer.ActionNone, sizer.CauseRestartUnderWay)
	w.elect()
	w.requireCause(w.send(second), sizer.ActionNone, sizer.CauseRestartUnderWay)
	w.setReady(first, true)
	assert.True(t, w.send(second).Restarts)
}

func TestAContainerIsNotRestartedMerelyToShrink(t *testing.T) {
	w := newWorld(t, wanting(0.5, 300), restarting(app("cpu=1 memory=1Gi", "")))
	pod := w.run()
	d := w.reconcile(pod, using(0.1, 100))
	w.requireCause(d, sizer.ActionResize, sizer.CauseNotWorthRestart)
	assert.False(t, d.Restarts)
	assert.Equal(t, "500m/0 1Gi/0", sizeOf(pod))
}

func TestAKillAfterAShrinkBringsTheLastGoodSizeBackForLongerEachTime(t *testing.T) {
	w := newWorld(t, wanting(0, 200), app("cpu=1 memory=400Mi", "cpu=1 memory=400Mi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "memory: {lowerLimit: true}"
	pod := w.run()
	for _, wait := range []time.Duration{day, 2 * day} {
		w.reconcile(pod, using(0.1, 150))
		require.Equal(t, "1/1 200Mi/200Mi", sizeOf(pod))
		w.killAndRestart(pod, 20*time.Minute)
		w.elect()
		w.requireCause(w.reconcile(pod, using(0.1, 150)), sizer.ActionResize, sizer.CauseReverted)
		assert.Equal(t, "1/1 400Mi/400Mi", sizeOf(pod))
		w.wait(wait - time.Minute)
		w.requireCause(w.reconcile(pod, using(0.1, 150)), sizer.ActionNone, sizer.CauseSetback)
		w.wait(time.Minute)
	}
}

func TestAShrinkThatKillsAtOnceIsUndoneAndCountsAtTheLowerLimit(t *testing.T) {
	rec := wanting(0, 74)
	w := newWorld(t, rec, app("cpu=1 memory=256Mi", "cpu=1 memory=256Mi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "memory: {lowerLimit: true}"
	pod := w.run()
	w.wait(time.Hour + 300*time.Millisecond)
	w.send(pod, using(0.1, 50))
	require.Equal(t, "1/1 74Mi/74Mi", sizeOf(pod))
	w.killAndRestart(pod, -300*time.Millisecond) // as a status has it
	w.wait(2 * time.Second)
	w.requireCause(w.reconcile(pod), sizer.ActionResize, sizer.CauseReverted)
	assert.Equal(t, "1/1 256Mi/256Mi", sizeOf(pod))
	assert.EqualValues(t, 74*mi, rec.kills[0].Limit)
}

func TestAShrinkIsWatchedForADayWhateverElseIsResized(t *testing.T) {
	rec := wanting(0, 1100)
	w := newWorld(t, rec, app("cpu=100m memory=4Gi", "memory=4Gi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "memory: {limit: ratio}"
	pod, usage := w.run(), using(0.1, 500)
	w.reconcile(pod, usage)
	for _, cores := range []float64{0.3, 0.6} {
		w.wait(20 * time.Hour)
		rec.CPU = ready(cores)
		require.Equal(t, sizer.ActionResize, w.reconcile(pod, usage).Action)
		w.killAndRestart(pod, time.Hour)
		assert.Equal(t, w.now.Sub(monday) < day, new(w.decide(pod, usage)).Has(sizer.CauseReverted), w.now)
		pod.Status.ContainerStatuses[0].LastTerminationState.Terminated = nil
	}
}

func TestThrottlingAfterAShrinkBringsTheLastGoodSizeBack(t *testing.T) {
	for name, usage := range map[string]sizer.Usage{
		"throttled periods": {Container: "app", CPU: recommender.Measured(0.2), CPUThrottled: 0.5},
		"pinned usage":      using(0.5, 0),
	} {
		w := newWorld(t, wanting(0.25, 0), app("cpu=1", "cpu=2"))
		w.set.Annotations[sizer.PolicyAnnotation] = "cpu: {limit: ratio, lowerLimit: true}"
		pod := w.run()
		w.reconcile(pod)
		require.Equal(t, "250m/500m 0/0", sizeOf(pod), name)
		w.wait(time.Minute)
		assert.Equal(t, sizer.ActionNone, w.reconcile(pod, using(0.2, 0)).Action, name)
		w.requireCause(w.reconcile(pod, usage), sizer.ActionResize, sizer.CauseReverted)
		assert.Equal(t, "1/2 0/0", sizeOf(pod), name)
	}
}

func TestALimitCutThatWasUndoneDoesNotReturnWithARiseOfTheRequest(t *testing.T) {
	for template, want := range map[[2]string][3]string{
		{"cpu=100m", "cpu=2"}:          {"100m/2 0/0", "300m/2 0/0", "300m/300m 0/0"},
		{"memory=128Mi", "memory=2Gi"}: {"0/0 128Mi/2Gi", "0/0 400Mi/2Gi", "0/0 400Mi/400Mi"},
	} {
		rec := wanting(0.3, 0)
		if template[1] == "memory=2Gi" {
			rec = wanting(0, 400)
		}
		w := newWorld(t, rec, app(template[0], template[1]))
		w.set.Annotations[sizer.PolicyAnnotation] = "{cpu: {limit: request, lowerLimit: true}, memory: {limit: request}}"
		pod, calm := w.run(), using(0.2, 300)
		w.reconcile(pod, calm)
		require.Equal(t, want[2], sizeOf(pod))
		w.killAndRestart(pod, time.Minute)
		w.requireCause(w.reconcile(pod, using(0.3, 300)), sizer.ActionResize, sizer.CauseReverted)
		require.Equal(t, want[0], sizeOf(pod))

		w.wait(3 * time.Hour)
		w.requireCause(w.reconcile(pod, calm), sizer.ActionResize, sizer.CauseSetback)
		assert.Equal(t, want[1], sizeOf(pod))
		w.wait(3 * time.Hour)
		w.requireCause(w.reconcile(pod, calm), sizer.ActionNone, sizer.CauseSetback)
		w.wait(day)
		w.reconcile(pod, calm)
		assert.Equal(t, want[2], sizeOf(pod))
	}
}

func TestAPodThatIsNotReadyKeepsItsLimitAsItsRequestRises(t *testing.T) {
	w := newWorld(t, wanting(0, 400), app("memory=128Mi", "memory=2Gi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "memory: {limit: request}"
	pod := w.run()
	w.setReady(pod, false)
	w.requireCause(w.reconcile(pod, using(0.1, 100)), sizer.ActionResize, sizer.CauseStarting)
	assert.Equal(t, "0/0 400Mi/2Gi", sizeOf(pod))
}

func TestAResizeByHandStands(t *testing.T) {
	for _, sizedBefore := range []bool{false, true} {
		w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
		pod := w.run()
		if sizedBefore {
			w.reconcile(pod)
		}
		w.wait(5 * time.Hour)
		w.resizeByHand(pod, "cpu=2", "")
		w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseResizedByHand)
		w.elect()
		w.wait(day - time.Minute)
		w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseResizedByHand)
		w.wait(time.Minute)
		w.reconcile(pod)
		assert.Equal(t, "500m/0 0/0", sizeOf(pod))
	}
}

func TestAPodThatWasShrunkByHandToFindANodeIsNotRaisedAgain(t *testing.T) {
	w := newWorld(t, wanting(4, 0), app("cpu=1", ""))
	pod := w.newPod()
	w.admit(pod)
	pod.UID, pod.Generation = "pending", 1
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
	}}
	w.resizeByHand(pod, "cpu=1", "")
	w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseResizedByHand)
}

func TestPausingStopsEveryChange(t *testing.T) {
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	pod := w.run()
	before := w.decide(pod)
	w.sizer.SetPaused(true)
	require.ErrorIs(t, w.sizer.Send(t.Context(), &before, w.patcher(pod)), sizer.ErrNoTurn)
	w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CausePaused)
	created := w.admit(w.newPod())
	w.requireCause(created, sizer.ActionNone, sizer.CausePaused)
	assert.Nil(t, created.Patch())
	w.sizer.SetPaused(false)
	assert.Equal(t, sizer.ActionResize, w.reconcile(pod).Action)
}

func TestAPodThatKueueManagesIsNeverResized(t *testing.T) {
	for _, label := range []string{"kueue.x-k8s.io/managed", "kueue.x-k8s.io/queue-name", "kueue.x-k8s.io/podset"} {
		w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
		w.set.Spec.Template.Labels[label] = "true"
		w.requireCause(w.reconcile(w.run()), sizer.ActionNone, sizer.CauseKueue)
	}
}

func TestALostAnnotationIsWrittenAgainAndIsNoResizeByHand(t *testing.T) {
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	w.config.Brakes.CoolDown = time.Second
	w.elect()
	pod := w.run()
	stale, d, failure := pod.DeepCopy(), w.decide(pod), errors.New("timeout")
	require.ErrorIs(t, w.sizer.Send(t.Context(), &d, func(ctx context.Context, subresource string, patch []byte) error {
		if subresource == "" {
			return failure
		}
		return w.patcher(pod)(ctx, subresource, patch)
	}), failure)
	w.requireCause(w.decide(stale), sizer.ActionNone, sizer.CauseInFlight)
	w.wait(time.Minute)
	w.reconcile(w.run()) // drops the resizes that are done
	w.reconcile(pod)
	assert.Equal(t, d.Annotations, pod.Annotations)
	assert.Empty(t, w.reconcile(pod).Reasons)
}

func TestARefusedResizeTakesNoPlace(t *testing.T) {
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	for range 3 {
		pod := w.run()
		d := w.decide(pod)
		require.Equal(t, sizer.ActionResize, d.Action)
		w.resizeByHand(pod, "cpu=3", "")
		require.ErrorContains(t, w.sizer.Send(t.Context(), &d, w.patcher(pod)), "/metadata/generation")
		assert.Equal(t, "3/0 0/0", sizeOf(pod))
	}
}

func forbidden() error {
	return apierrors.NewForbidden(corev1.Resource("pods"), "db-0", errors.New("exceeded quota"))
}

// killedAfterAShrink returns a pod whose memory is to go back from 512Mi to 1Gi.
func killedAfterAShrink(t *testing.T, rec *answers) (*world, *corev1.Pod) {
	rec.Memory = ready(512 * mi)
	w := newWorld(t, rec, app("cpu=100m memory=1Gi", "memory=1Gi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "memory: {limit: ratio}"
	pod := w.run()
	w.reconcile(pod, using(0.1, 100))
	w.killAndRestart(pod, 3*time.Hour)
	return w, pod
}

func TestARefusedRevertLetsOtherResizesGoFirstButNoFurtherShrink(t *testing.T) {
	rec := new(answers)
	w, pod := killedAfterAShrink(t, rec)
	*rec = *wanting(0.3, 256)
	w.requireCause(w.sendAndFail(pod, forbidden()), sizer.ActionResize, sizer.CauseReverted)
	w.elect()
	w.wait(time.Minute)
	d := w.reconcile(pod, using(0.1, 100))
	w.requireCause(d, sizer.ActionResize, sizer.CauseSetback)
	assert.Equal(t, "300m/0 512Mi/512Mi", sizeOf(pod))
	w.wait(d.RetryAfter)
	w.requireCause(w.reconcile(pod), sizer.ActionResize, sizer.CauseReverted)
	assert.Equal(t, "300m/0 1Gi/1Gi", sizeOf(pod))
}

func TestARevertIsNotDelayedByAFailureThatPasses(t *testing.T) {
	w, pod := killedAfterAShrink(t, new(answers))
	w.sendAndFail(pod, apierrors.NewTooManyRequests("busy", 1))
	w.sendAndFail(pod, apierrors.NewConflict(corev1.Resource("resourcequotas"), "all", errors.New("modified")))
	stale := w.decide(pod)
	pod.Generation++
	require.Error(t, w.sizer.Send(t.Context(), &stale, w.patcher(pod)))
	w.requireCause(w.reconcile(pod), sizer.ActionResize, sizer.CauseReverted)
}

func TestABoostThatCannotBeGivenBackLetsOtherResizesGoFirst(t *testing.T) {
	w, rec := boosting(t)
	w.set.Annotations[sizer.ModeAnnotation] = "in-place"
	pod := w.newPod()
	w.admit(pod)
	rec.Memory = ready(300 * mi)
	w.requireCause(w.sendAndFail(w.start(pod), forbidden()), sizer.ActionResize, sizer.CauseBoostEnded)
	w.reconcile(pod)
	assert.Equal(t, "600m/600m 300Mi/0", sizeOf(pod))
	w.wait(30 * time.Minute)
	w.requireCause(w.reconcile(pod), sizer.ActionResize, sizer.CauseBoostEnded)
}

func TestAResizeThatTimedOutButWasMadeKeepsItsPlaceAndGetsItsState(t *testing.T) {
	for _, failure := range []error{context.DeadlineExceeded, apierrors.NewTimeoutError("etcd", 0)} {
		w := newWorld(t, wanting(0, 200), restarting(app("memory=100Mi", "")))
		first, second := w.run(), w.run()
		d := w.decide(first)
		require.ErrorIs(t, w.sizer.Send(t.Context(), &d, func(ctx context.Context, subresource string, patch []byte) error {
			return errors.Join(w.patcher(first)(ctx, subresource, patch), failure)
		}), failure)
		w.setReady(first, false)
		w.wait(5 * time.Minute)
		w.requireCause(w.send(second), sizer.ActionNone, sizer.CauseRestartUnderWay)
		w.reconcile(first)
		assert.Equal(t, d.Annotations, first.Annotations)
		assert.Empty(t, w.reconcile(first).Reasons)
	}
}

func TestAResizeThatTimedOutAndWasNotMadeIsSentAgainOrGivesUpItsPlace(t *testing.T) {
	w := newWorld(t, wanting(0, 200), restarting(app("memory=100Mi", "")))
	first, second := w.run(), w.run()
	for range 2 {
		w.sendAndFail(first, context.DeadlineExceeded)
		w.requireCause(w.send(first), sizer.ActionNone, sizer.CauseInFlight)
		w.wait(10 * time.Second)
		w.requireCause(w.send(second), sizer.ActionNone, sizer.CauseRestartUnderWay)
	}
	assert.Empty(t, first.Annotations)
	w.wait(time.Minute)
	assert.True(t, w.send(second).Restarts)
}

func TestAWrongClockOrADamagedStateHoldsNoPodForGood(t *testing.T) {
	for _, state := range []string{
		"{", "app.given=1e-999999999/0,0/0", "app.template=-1/0,0/0", "later=field",
		"resizedAt=2036-01-01T00:00:00Z noCPUFallUntil=2036-01-01T00:00:00Z setbacks=-7",
	} {
		w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
		pod := w.run()
		pod.Annotations = map[string]string{sizer.StateAnnotation: state}
		assert.Equal(t, sizer.ActionResize, w.reconcile(pod).Action, state)
	}
}

func TestInvalidBrakesAndTimesAreRefused(t *testing.T) {
	for _, brakes := range []sizer.Brakes{{CoolDown: -1}, {MaxPerCluster: -1}, {MaxStep: 0.5}, {MaxStep: math.NaN()}, {Hold: math.MaxInt64}} {
		_, err := sizer.New(sizer.Config{Brakes: brakes})
		assert.ErrorIs(t, err, recommender.ErrInvalidValue)
	}
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	_, err := w.subject(w.run()).Decide(t.Context(), time.Time{})
	assert.ErrorIs(t, err, recommender.ErrInvalidValue)
}
