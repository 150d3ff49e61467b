package sizer_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

func TestAnAnnotationAndAFileAreRefusedInTheSameWords(t *testing.T) {
	for text, want := range map[string]string{
		"memory: {max: 512m}":          "did you mean 512Mi?",
		"memory: {max: 512}":           "did you mean 512Mi?",
		`{"podMinMemory": "2"}`:        "did you mean 2Gi?",
		"cpu:\n  risk: lwo":            `line 2: invalid policy: cpu.risk is "lwo"`,
		"cpu: {maximum: 1}":            `unknown field "cpu.maximum"`,
		"cpu: {min: '1e-999999999'}":   "want a quantity",
		"cpu: {controlled: sometimes}": "wants true or false",
	} {
		w := newWorld(t, learning(t), app("cpu=1", ""))
		w.set.Annotations[sizer.PolicyAnnotation] = text
		_, err := w.sizer.Resolve(t.Context(), w.newPod())
		require.ErrorIs(t, err, sizer.ErrInvalidAnnotation)
		_, fileErr := policyfile.Parse([]byte(text))
		require.ErrorContains(t, fileErr, want)
		assert.ErrorContains(t, err, fileErr.Error())
	}
	_, err := sizer.ParsePolicy(strings.Repeat("#", 17<<10), nil)
	assert.ErrorContains(t, err, "over 16384 bytes")
}

func TestAnAnnotationChangesOnlyTheFieldsThatItNames(t *testing.T) {
	base := &recommender.Policy{
		MinHistorySeconds: 60, CPU: recommender.ResourcePolicy{Risk: recommender.RiskLow},
		Containers: []recommender.ContainerPolicy{{Name: "old", CPU: recommender.ResourcePolicy{Percentile: 90}}},
	}
	before := base.DeepCopy()
	policy, err := sizer.ParsePolicy("cpu: {controlled: no}\ncontainers: [{name: new}]", base)
	require.NoError(t, err)
	assert.Equal(t, &recommender.Policy{
		MinHistorySeconds: 60, CPU: recommender.ResourcePolicy{Risk: recommender.RiskLow, Controlled: new(false)},
		Containers: []recommender.ContainerPolicy{base.Containers[0], {Name: "new"}},
	}, policy)
	assert.Equal(t, before, base)

	policy, err = sizer.ParsePolicy("# nothing yet\n", base)
	require.NoError(t, err)
	assert.Equal(t, base, policy)
}

func TestKeyByPodInAnAnnotationSizesEachPodOnItsOwn(t *testing.T) {
	rec := learning(t)
	w := newWorld(t, rec, app("memory=4Gi", ""))
	w.set.Annotations[sizer.PolicyAnnotation] = "keyBy: pod"
	leader, follower := w.run(), w.run()
	w.observe(leader, 3*day, using(1, 3000))
	w.now = monday
	w.observe(follower, 3*day, using(1, 1000))
	target := func() float64 { return w.decide(follower).Advice.Containers[0].Memory.Target / mi }
	assert.Less(t, target(), 1500.0)

	delete(w.set.Annotations, sizer.PolicyAnnotation)
	assert.Greater(t, target(), 3000.0)
	require.NoError(t, w.subject(follower).Observe(w.now, 0, using(1, 1000)))
	assert.Empty(t, rec.Policy(w.subject(follower).Target.Workload).KeyBy)
}

func TestALaterPolicyForItsNamespaceReachesAnAnnotatedWorkload(t *testing.T) {
	rec := learning(t)
	w := newWorld(t, rec, app("cpu=2", ""))
	w.set.Annotations[sizer.PolicyAnnotation] = "{keyBy: pod, cpu: {followClock: true}}"
	pod := w.run()
	w.observe(pod, 2*day, usingCPU(0.1))

	floor := &recommender.Policy{CPU: recommender.ResourcePolicy{Min: new(resource.MustParse("1"))}}
	require.NoError(t, rec.SetPolicy(recommender.Workload{Namespace: pod.Namespace}, floor))
	assert.InDelta(t, 1, w.decide(pod).Advice.Containers[0].CPU.Target, 1e-9)
}

func TestAKillBeforeTheFirstSampleIsKeptUnderTheAnnotation(t *testing.T) {
	rec := learning(t)
	w := newWorld(t, rec, app("memory=100Mi", "memory=100Mi"))
	w.set.Annotations[sizer.PolicyAnnotation] = "keyBy: pod"
	pod := w.run()
	w.killAndRestart(pod, time.Minute)
	require.NoError(t, w.subject(pod).ObserveStatus())

	assert.True(t, slices.ContainsFunc(rec.Series(), func(s recommender.Series) bool { return s.Level == recommender.LevelPod }), rec.Series())
}

func TestFollowClockInAnAnnotationResizesByTheTimeOfDay(t *testing.T) {
	for _, policy := range []string{"cpu: {followClock: true}", "containers: [{name: app, cpu: {followClock: true}}]"} {
		w := newWorld(t, learning(t), app("cpu=2", ""))
		w.set.Annotations[sizer.PolicyAnnotation] = policy
		pod := w.run()
		subject := w.subject(pod)
		var requests [24]int64
		for range 8 * day / (10 * time.Minute) {
			usage := usingCPU(0.1)
			if hour := w.now.Hour(); hour >= 9 && hour < 17 {
				usage = usingCPU(1.5)
			}
			w.wait(10 * time.Minute)
			require.NoError(t, subject.Observe(w.now, 10*time.Minute, usage))
			w.reconcile(pod, usage)
			subject.Update(pod)
			requests[w.now.Hour()] = pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()
		}
		assert.Less(t, 2*requests[2], requests[12], requests)
		assert.GreaterOrEqual(t, requests[8], int64(1500), "it is raised before the load: %v", requests)

		delete(w.set.Annotations, sizer.PolicyAnnotation)
		assert.GreaterOrEqual(t, w.decide(pod).Advice.Containers[0].CPU.Target, 1.5, "one size for all hours again")
	}
}
