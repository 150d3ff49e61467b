package sizer_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// starving is a world in mode auto, whose pods need twice what a full node leaves them. An eviction begins a pod's deletion.
func starving(t *testing.T) *world {
	w := newWorld(t, wanting(2, 0), app("cpu=1", ""))
	w.set.Annotations[sizer.ModeAnnotation] = "auto"
	w.scaleTo(3)
	w.crowd("cpu=1")
	w.config.Evict = func(ctx context.Context, eviction *policyv1.Eviction) error {
		pod := new(corev1.Pod)
		require.NoError(t, w.cluster.Get(ctx, eviction.Namespace, eviction.Name, pod))
		require.Equal(t, pod.UID, *eviction.DeleteOptions.Preconditions.UID)
		pod.DeletionTimestamp = new(metav1.NewTime(w.now))
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Reason: "EvictionByEvictionAPI", LastTransitionTime: *pod.DeletionTimestamp}}
		w.cluster.Set(pod)
		return nil
	}
	w.elect()
	return w
}

func TestPodsAreEvictedOneAtATimeAcrossAChangeOfLeader(t *testing.T) {
	w := starving(t)
	first, second := w.run(), w.run()
	w.wait(time.Hour)
	early := w.decide(second)
	require.Equal(t, sizer.ActionEvict, w.send(first).Action)
	require.ErrorIs(t, w.sizer.Send(t.Context(), &early, w.patcher(second)), sizer.ErrNoTurn)
	w.requireCause(w.send(first), sizer.ActionNone, sizer.CauseInFlight)
	w.wait(5 * time.Minute)
	w.requireCause(w.send(second), sizer.ActionNewPod, sizer.CauseRestartUnderWay)
	w.elect()
	w.requireCause(w.send(second), sizer.ActionNewPod, sizer.CauseRestartUnderWay)
	w.cluster.Delete(first)
	assert.Equal(t, sizer.ActionEvict, w.send(second).Action)
}

func TestAReplacementThatIsNoBetterOffWaitsLongerEachTime(t *testing.T) {
	w := starving(t)
	var lives []time.Duration
	for range 5 {
		pod, created := w.run(), w.now
		for w.send(pod).Action != sizer.ActionEvict {
			w.wait(10 * time.Minute)
		}
		lives = append(lives, w.now.Sub(created))
		w.cluster.Delete(pod)
	}
	assert.Equal(t, []time.Duration{0, 30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour}, lives)
}

func TestAnEvictionThatIsRefusedHoldsUpNoOther(t *testing.T) {
	w := starving(t)
	refusal := apierrors.NewTooManyRequests("Cannot evict pod", 10)
	w.config.Evict = func(context.Context, *policyv1.Eviction) error { return refusal }
	w.elect()
	for range 2 {
		pod := w.run()
		d := w.decide(pod)
		require.ErrorIs(t, w.sizer.Send(t.Context(), &d, w.patcher(pod)), refusal)
	}
}

func TestModeAutoWithoutAWayToEvictSaysSo(t *testing.T) {
	w := starving(t)
	w.config.Evict = nil
	w.elect()
	pod := w.run()
	d := w.decide(pod)
	err := w.sizer.Send(t.Context(), &d, w.patcher(pod))
	require.ErrorIs(t, err, recommender.ErrInvalidValue)
	assert.ErrorContains(t, err, "Config.Evict")
}

func TestAPodIsReplacedOnlyToSaveOnceItHasRunForADay(t *testing.T) {
	w := starving(t)
	w.set.Spec.Template.Spec.Containers[0] = app("cpu=4", "")
	w.set.Spec.Template.Spec.OS = &corev1.PodOS{Name: corev1.Windows}
	pod := w.run()
	w.requireCause(w.send(pod), sizer.ActionNewPod, sizer.CauseReplacedLately)
	w.wait(day)
	assert.Equal(t, sizer.ActionEvict, w.send(pod).Action)
}

func TestADaemonIsEvictedForRoomOnlyIfItsSuccessorCanPreempt(t *testing.T) {
	for priority, want := range map[int32]sizer.Action{0: sizer.ActionNewPod, 1000: sizer.ActionEvict} {
		w := starving(t)
		set := &appsv1.DaemonSet{ObjectMeta: w.set.ObjectMeta, Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 3, CurrentNumberScheduled: 3, NumberReady: 3}}
		w.cluster.Set(set)
		pod := w.newPod()
		pod.OwnerReferences, pod.Spec.Priority = podtest.OwnedBy("apps/v1", "DaemonSet", "db"), &priority
		pod.Annotations = map[string]string{sizer.StateAnnotation: "app.template=4/0,0/0 app.given=1/0,0/0"}
		d := w.decide(w.start(pod))
		assert.Equal(t, want, d.Action, d.String())
		assert.Equal(t, []sizer.WarningKind{sizer.WarningUnderProvisioned}, warningKinds(d))
		w.admit(pod)
		assert.Equal(t, "2/0 0/0", sizeOf(pod), "its need, and not the room")
	}
}

func TestAPodThatLacksOnlyCPUStaysWhileItsNodeHasSomeIdle(t *testing.T) {
	w := starving(t)
	pod, usage := w.run(), usingCPU(1.8)
	usage.NodeCPU = recommender.Measured(5)
	w.requireCause(w.decide(pod, usage), sizer.ActionNewPod, sizer.CauseNodeHasIdleCPU)
	usage.NodeCPU = recommender.Measured(7.9)
	assert.Equal(t, sizer.ActionEvict, w.decide(pod, usage).Action)
}
