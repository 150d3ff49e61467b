package sizer_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/internal/trim"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer"
)

func TestWhatATemplateReliesOnStays(t *testing.T) {
	reads := func(value string) func(*corev1.PodSpec) {
		return func(spec *corev1.PodSpec) {
			spec.Containers[0].Env = []corev1.EnvVar{{Name: "GOMEMLIMIT", ValueFrom: &corev1.EnvVarSource{ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: value}}}}
		}
	}
	mounts := func(source corev1.VolumeSource) func(*corev1.PodSpec) {
		return func(spec *corev1.PodSpec) {
			spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: source}}
			spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "v"}}
		}
	}
	file := []corev1.DownwardAPIVolumeFile{{ResourceFieldRef: &corev1.ResourceFieldSelector{ContainerName: "app", Resource: "requests.cpu"}}}
	for want, change := range map[string]func(*corev1.PodSpec){
		"500m/0 512Mi/1Gi":    mounts(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}),
		"500m/0 512Mi/2Gi":    reads("limits.memory"),
		"500m/0 1Gi/2Gi":      reads("requests.memory"),
		"1/0 512Mi/1Gi":       mounts(corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: file}}}}}),
		"500m/0 662Mi/1324Mi": mounts(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: new(resource.MustParse("150Mi"))}}),
	} {
		w := newWorld(t, wanting(0.5, 512), app("cpu=1 memory=1Gi", "memory=2Gi"))
		w.set.Annotations[sizer.PolicyAnnotation] = "memory: {limit: ratio}"
		change(&w.set.Spec.Template.Spec)
		created, running := w.newPod(), w.run()
		trim.Object(running)
		w.admit(created)
		w.reconcile(running, using(0.1, 100))
		assert.Equal(t, [2]string{want, want}, [2]string{sizeOf(created), sizeOf(running)})
	}
}

func TestAVolumeInMemoryWithoutABoundKeepsTheTemplatesMemory(t *testing.T) {
	w := newWorld(t, wanting(0, 25), app("memory=500M", ""))
	spec := &w.set.Spec.Template.Spec
	spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}}}
	spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "v"}}
	assert.Equal(t, sizer.ActionNone, w.admit(w.newPod()).Action)
}

func TestAStateThatComesWithATemplateIsIgnored(t *testing.T) {
	for _, state := range []string{"", "for=pod/db-0 "} {
		w := newWorld(t, wanting(0.5, 0), app("cpu=1", "memory=1Gi"))
		w.set.Spec.Template.Annotations = map[string]string{sizer.StateAnnotation: state + "app.template=1/0,16Mi/16Mi app.given=1/0,1024Mi/1024Mi"}
		created, running := w.newPod(), w.run()
		w.admit(created)
		assert.Equal(t, "500m/0 1Gi/1Gi", sizeOf(created))
		w.set.Annotations[sizer.ModeAnnotation] = "restore"
		assert.Equal(t, sizer.ActionNone, w.decide(running, using(0.1, 1)).Action)
	}
}

func TestThePodsOfASizedTemplateKnowItsOwnSize(t *testing.T) {
	rec := wanting(2, 0)
	w := newWorld(t, rec, app("cpu=1", ""))
	subject, err := w.sizer.ResolveTemplate(t.Context(), sizer.Template{APIVersion: "apps/v1", Kind: "StatefulSet", Object: w.set.ObjectMeta, Pod: &w.set.Spec.Template})
	require.NoError(t, err)
	d, err := subject.Admit(t.Context(), w.now)
	require.NoError(t, err)
	d.Apply(&w.set.Spec.Template.ObjectMeta, &w.set.Spec.Template.Spec)
	w.admit(w.newPod())
	assert.Equal(t, 1.0, rec.asked.Template.CPURequest)
}

func TestOnceSizedPodsAreRefusedTheyGoThroughUnchangedForLongerEachTime(t *testing.T) {
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	w.scaleTo(2)
	w.set.Status.Replicas, w.set.ResourceVersion = 0, "7"
	for _, hold := range []time.Duration{day, 2 * day} {
		for range 3 {
			require.Equal(t, sizer.ActionResize, w.admit(w.newPod()).Action)
			w.wait(30 * time.Second)
		}
		pod := w.newPod()
		w.requireCause(w.admit(pod), sizer.ActionNone, sizer.CauseRefused)
		w.wait(hold - time.Second)
		assert.Equal(t, []sizer.WarningKind{sizer.WarningRefused}, warningKinds(w.admit(w.newPod())))
		d := w.reconcile(w.start(pod))
		assert.Equal(t, []sizer.WarningKind{sizer.WarningRefused}, warningKinds(d))
		assert.Equal(t, "1/0 0/0", sizeOf(pod))
		w.wait(time.Second)
	}
}

func TestPodsThatComeToExistAreNoRefusal(t *testing.T) {
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	w.scaleTo(2)
	for range 10 {
		w.set.Status.Replicas = 1
		w.set.ResourceVersion += "1"
		require.Equal(t, sizer.ActionResize, w.admit(w.newPod()).Action)
		w.wait(time.Minute)
	}
}

func TestAReplicaSetThatCannotCreateGetsItsNextPodUnchanged(t *testing.T) {
	for message, want := range map[string]sizer.Action{"denied by policy": sizer.ActionNone, "exceeded quota: all": sizer.ActionResize} {
		w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
		w.cluster.Set(&appsv1.ReplicaSet{ObjectMeta: w.set.ObjectMeta, Status: appsv1.ReplicaSetStatus{Conditions: []appsv1.ReplicaSetCondition{
			{Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: message},
		}}})
		pod := w.newPod()
		pod.OwnerReferences = podtest.OwnedBy("apps/v1", "ReplicaSet", "db")
		assert.Equal(t, want, w.admit(pod).Action, message)
	}
}

func TestATypoKeepsTheLastGoodSettingsAndIsAWarning(t *testing.T) {
	for key, typo := range map[string]string{sizer.PolicyAnnotation: "memory: {limit: ratoi}", sizer.ModeAnnotation: "inplace"} {
		w := newWorld(t, wanting(0, 400), app("memory=100Mi", "memory=200Mi"))
		w.set.Annotations[sizer.PolicyAnnotation] = "memory: {limit: ratio}"
		running := w.run()
		w.decide(running)
		w.set.Annotations[key] = typo
		pod := w.newPod()
		assert.Contains(t, warningKinds(w.admit(pod)), sizer.WarningInvalidAnnotation)
		assert.Equal(t, "0/0 400Mi/800Mi", sizeOf(pod))
		assert.Contains(t, warningKinds(w.decide(running)), sizer.WarningInvalidAnnotation)
	}
}

func TestANeedThatCannotBeMetIsAWarningInEveryModeAndAtAdmission(t *testing.T) {
	for why, change := range map[string]func(*world){
		"a request may not exceed its limit": func(w *world) { w.set.Spec.Template.Spec.Containers[0] = app("cpu=500m", "cpu=1") },
		"a ResourceQuota allows this pod no more": func(w *world) {
			w.cluster.Set(&corev1.ResourceQuota{ObjectMeta: w.set.ObjectMeta, Spec: corev1.ResourceQuotaSpec{Hard: podtest.List("requests.cpu=2")}})
		},
		"the node has no more room": func(w *world) { w.node.Status.Allocatable = podtest.List("cpu=1 memory=1Gi") },
	} {
		for _, mode := range []string{"report", "create", "in-place", "auto", "restore"} {
			w := newWorld(t, wanting(2, 0), app("cpu=1", ""))
			w.set.Annotations[sizer.ModeAnnotation] = mode
			change(w)
			want := sizer.Warning{Kind: sizer.WarningCapped, Container: "app", Message: "it cannot be given the cpu that it needs: " + why}
			assert.Contains(t, w.admit(w.newPod()).Warnings, want, mode)
			assert.Contains(t, w.decide(w.run()).Warnings, want, mode)
		}
	}
}

func TestRestoreCountsWhatIsGrantedAndTakesARefusalForASetback(t *testing.T) {
	w := newWorld(t, wanting(0.25, 0), app("cpu=1", ""))
	deferred, refused := w.newPod(), w.newPod()
	for _, pod := range []*corev1.Pod{deferred, refused} {
		w.admit(pod)
		w.start(pod)
	}
	w.set.Annotations[sizer.ModeAnnotation] = "restore"
	w.send(deferred)
	assert.Equal(t, "750m", new(w.decide(deferred)).Status().Containers[0].CPU.Saved.String())

	w.sendAndFail(refused, forbidden())
	w.requireCause(w.decide(refused), sizer.ActionNewPod, sizer.CauseNotInPlace)
}

func TestAGuaranteedPodGetsNoBoostThatAStaticCPUManagerWouldKeep(t *testing.T) {
	rec := wanting(0.05, 0)
	rec.CPU.StartupPeak = 2
	w := newWorld(t, rec, app("cpu=2 memory=1Gi", "cpu=2 memory=1Gi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "cpu: {startupBoost: true}"
	assert.Equal(t, sizer.ActionNone, w.admit(w.newPod()).Action, "whole cores")

	w.set.Spec.Template.Spec.Containers[0] = app("cpu=1500m memory=1Gi", "cpu=1500m memory=1Gi")
	pod := w.newPod()
	w.requireCause(w.admit(pod), sizer.ActionResize, sizer.CauseBoost)
	w.requireCause(w.send(w.start(pod)), sizer.ActionResize, sizer.CauseBoostEnded)
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible, Message: `CPU Manager policy "static"`,
	})
	w.requireCause(w.send(pod), sizer.ActionResize, sizer.CauseWithdrawn)
	assert.Equal(t, sizer.ActionNone, w.admit(w.newPod()).Action, "after one refusal")
}

func TestAPodThatKueueHasAdmittedIsNeverRaised(t *testing.T) {
	w := newWorld(t, wanting(2, 512), app("cpu=1 memory=1Gi", ""))
	pod := w.newPod()
	pod.Labels["kueue.x-k8s.io/podset"] = "main"
	w.requireCause(w.admit(pod), sizer.ActionResize, sizer.CauseKueue)
	assert.Equal(t, "1/0 512Mi/0", sizeOf(pod))
}

func TestAPodWithAResourceClaimIsNotCappedByNodesThatMayLackTheDevice(t *testing.T) {
	w := newWorld(t, wanting(0, 60<<10), app("memory=16Gi", ""))
	w.set.Spec.Template.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu"}}
	pod := w.newPod()
	w.admit(pod)
	assert.Equal(t, "0/0 60Gi/0", sizeOf(pod))
}

func TestAResizeIsDoneOnANodeThatEnforcesNoCPULimit(t *testing.T) {
	w := newWorld(t, wanting(2, 0), app("cpu=1", "cpu=1"))
	w.set.Annotations[sizer.PolicyAnnotation] = "cpu: {limit: ratio}"
	for range 3 {
		pod := w.run()
		require.Equal(t, sizer.ActionResize, w.reconcile(pod).Action)
		pod.Status.ContainerStatuses[0].Resources.Limits = podtest.List("cpu=1")
	}
}

func TestAKilledContainerThatNeverRestartsCallsForANewPod(t *testing.T) {
	w := newWorld(t, learning(t), app("memory=100Mi", "memory=100Mi"))
	w.set.Spec.Template.Spec.Containers[0].RestartPolicy = new(corev1.ContainerRestartPolicyNever)
	pod := w.run()
	w.wait(time.Minute)
	w.kill(&pod.Status.ContainerStatuses[0])
	w.requireCause(w.decide(pod), sizer.ActionNewPod, sizer.CauseNotInPlace)
}

func TestSendRefusesADecisionOfAdmit(t *testing.T) {
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	pod := w.run()
	d, err := w.subject(pod).Admit(t.Context(), w.now)
	require.NoError(t, err)
	require.ErrorIs(t, w.sizer.Send(t.Context(), &d, w.patcher(pod)), recommender.ErrInvalidValue)
	assert.Empty(t, pod.Annotations)
}

func TestAZeroConfigForgetsIdleWorkloadsButNotForOneWrongTime(t *testing.T) {
	s, err := sizer.New(sizer.Config{})
	require.NoError(t, err)
	subject := func(name string) *sizer.Subject {
		pod := podtest.Pod(app("cpu=1", ""))
		pod.Name = name
		subject, err := s.ResolveWith(t.Context(), pod, sizer.Settings{Mode: sizer.ModeReport})
		require.NoError(t, err)
		return subject
	}
	idle, busy := subject("idle"), subject("busy")
	known := func() bool {
		d, err := idle.Admit(t.Context(), monday)
		require.NoError(t, err)
		return d.Advice.Containers[0].CPU.Known()
	}
	require.NoError(t, idle.Observe(monday, time.Hour, usingCPU(1)))
	require.NoError(t, busy.Observe(monday.AddDate(1, 0, 0), time.Hour, usingCPU(1)))
	assert.True(t, known())
	for days := range 35 {
		require.NoError(t, busy.Observe(monday.AddDate(0, 0, days), time.Hour, usingCPU(1)))
	}
	assert.False(t, known())
}

// cutPod returns a pod that a week of low usage has cut to a tenth of its template.
func cutPod(t *testing.T) (*world, *corev1.Pod) {
	w := newWorld(t, learning(t), app("cpu=2 memory=4Gi", ""))
	subject := w.subject(w.run())
	for range 8 * 24 {
		w.wait(time.Hour)
		require.NoError(t, subject.Observe(w.now, time.Hour, using(0.1, 200)))
	}
	pod := w.newPod()
	require.Equal(t, sizer.ActionResize, w.admit(pod).Action)
	return w, w.start(pod)
}

func TestAFailureAfterACutGivesTheWorkloadItsTemplateBack(t *testing.T) {
	exits := func(reason string, code int32, after time.Duration) func(*world, *corev1.Pod) {
		return func(w *world, pod *corev1.Pod) {
			w.killAndRestart(pod, after)
			run := pod.Status.ContainerStatuses[0].LastTerminationState.Terminated
			run.Reason, run.ExitCode = reason, code
		}
	}
	for name, c := range map[string]struct {
		fail        func(*world, *corev1.Pod)
		cpu, memory bool
	}{
		"a kill":         {killed, false, true},
		"a crash loop":   {func(w *world, pod *corev1.Pod) { w.crashLoop(pod) }, true, true},
		"a failed start": {exits("Error", 1, time.Minute), true, true},
		"never ready": {func(w *world, pod *corev1.Pod) {
			w.setReady(pod, false)
			w.observe(pod, time.Hour, using(0.1, 200))
		}, true, true},
		"an eviction": {func(_ *world, pod *corev1.Pod) {
			pod.Status.Phase, pod.Status.Message = corev1.PodFailed, "The node was low on resource: memory. Container app was using 300Mi, request is 232Mi."
		}, false, true},
		"one crash after hours": {exits("Error", 137, 5*time.Hour), false, false},
		"a node's reboot":       {exits("Unknown", 255, time.Minute), false, false},
		"a job that fails":      {all(exits("Error", 1, time.Minute), func(_ *world, pod *corev1.Pod) { pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure }), false, false},
	} {
		w, pod := cutPod(t)
		c.fail(w, pod)
		w.decide(pod)
		next := w.newPod()
		w.admit(next)
		requests := next.Spec.Containers[0].Resources.Requests
		assert.Equal(t, [2]bool{c.cpu, c.memory}, [2]bool{requests.Cpu().String() == "2", requests.Memory().String() == "4Gi"}, "%s: %s", name, sizeOf(next))
	}
}

func TestSiblingsGoBackToTheTemplateInOneStepWithoutACoolDown(t *testing.T) {
	w, pod := cutPod(t)
	sibling := w.newPod()
	w.admit(sibling)
	w.start(sibling)
	w.crashLoop(pod)
	w.requireCause(w.decide(pod), sizer.ActionNewPod, sizer.CauseFailsAfterCut)
	w.requireCause(w.reconcile(sibling), sizer.ActionResize, sizer.CauseReverted)
	assert.Equal(t, "2/0 4Gi/0", sizeOf(sibling))
}

func TestALimitThatWasRaisedComesDownAsFarAsTheTemplate(t *testing.T) {
	for template, want := range map[[2]string][2]string{
		{"cpu=500m memory=1Gi", "cpu=500m memory=1Gi"}: {"2/2 3Gi/3Gi", "500m/500m 1Gi/1Gi"},
		{"cpu=500m memory=512Mi", "memory=1Gi"}:        {"2/0 2Gi/3Gi", "125m/0 512Mi/1Gi"},
	} {
		rec := wanting(2, 2048)
		rec.Memory.Limit = 3072 * mi
		w := newWorld(t, rec, app(template[0], template[1]))
		pod := w.newPod()
		w.admit(pod)
		require.Equal(t, want[0], sizeOf(w.start(pod)))
		*rec = *wanting(0.125, 512)
		for range 3 {
			w.wait(3 * time.Hour)
			w.reconcile(pod, using(0.1, 400))
		}
		assert.Equal(t, want[1], sizeOf(pod))
	}
}

func TestALimitThatAPersonRaisedStays(t *testing.T) {
	w := newWorld(t, wanting(0, 512), app("memory=512Mi", "memory=1Gi"))
	pod := w.run()
	w.resizeByHand(pod, "memory=512Mi", "memory=8Gi")
	w.wait(2 * day)
	assert.Equal(t, sizer.ActionNone, w.reconcile(pod, using(0.1, 400)).Action)
}

func TestNoLimitFallsWhileNoStartHasBeenSeen(t *testing.T) {
	rec := wanting(0.01, 100)
	rec.CPU.StartUnseen, rec.Memory.StartUnseen = true, true
	w := newWorld(t, rec, app("cpu=100m memory=1Gi", "cpu=400m memory=2Gi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "{cpu: {limit: ratio, lowerLimit: true}, memory: {limit: ratio}}"
	pod := w.newPod()
	w.admit(pod)
	assert.Equal(t, "10m/400m 100Mi/2Gi", sizeOf(pod))
}

func TestOnAFullNodeNoContainerIsShrunkForAnotherToGrow(t *testing.T) {
	w := newWorld(t, advised{advice: &target.Advice{Containers: []target.ContainerAdvice{
		{Name: "app", Recommendation: wanting(3, 0).Recommendation}, {Name: "proxy", Recommendation: wanting(0.5, 0).Recommendation},
	}}}, app("cpu=1", ""), podtest.Container("proxy", "cpu=500m", ""))
	w.crowd("cpu=2")
	pod := w.run()
	w.reconcile(pod)
	assert.Equal(t, [][4]int64{{1500}, {500}}, sizesIn(pod))
}

func TestATemplateIsTheSameWhicheverWayItBecameAFloat(t *testing.T) {
	w := newWorld(t, learning(t), app("cpu=1529m", "cpu=3058m"))
	w.set.Annotations[sizer.PolicyAnnotation] = "minHistorySeconds: 60"
	pod := w.run()
	w.observe(pod, time.Hour, usingCPU(0.5))
	assert.False(t, w.decide(pod).Advice.Containers[0].CPU.NewTemplate)
}
