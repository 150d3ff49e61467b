package sizer_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
		Containers: []recommender.ContainerPolicy{{Name: "new"}},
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

func TestAPolicyThatTheSizerSetGoesWithTheWorkloadsHistory(t *testing.T) {
	rec := learning(t)
	w := newWorld(t, rec, app("cpu=1", ""))
	w.config.Partial = true
	w.elect()
	observe := func(subject *sizer.Subject) { require.NoError(t, subject.Observe(w.now, time.Minute, usingCPU(1))) }
	resolve := func(name string) *sizer.Subject {
		pod := w.run()
		pod.OwnerReferences[0].Name = name
		pod.Annotations = map[string]string{sizer.ModeAnnotation: "report", sizer.PolicyAnnotation: "{keyBy: workload, cpu: {followClock: true}}"}
		return w.subject(pod)
	}
	busy, gone, back, own := resolve("busy"), resolve("gone"), resolve("back"), resolve("own")
	require.NoError(t, rec.SetPolicy(own.Target.Workload, &recommender.Policy{MinHistorySeconds: 7}))
	for _, subject := range []*sizer.Subject{busy, gone, back, own} {
		observe(subject)
	}
	w.wait(1000 * day)
	observe(busy)
	rec.Expire(w.now)
	for i := range 100 {
		observe(resolve(fmt.Sprint("run-", i)))
	}

	require.NoError(t, rec.SetPolicy(recommender.Workload{}, &recommender.Policy{MinHistorySeconds: 9}))
	assert.Equal(t, &recommender.Policy{MinHistorySeconds: 9}, rec.Policy(gone.Target.Workload), "nothing of it is left")
	assert.EqualValues(t, 7, rec.Policy(own.Target.Workload).MinHistorySeconds, "the caller's own policy stays")
	assert.Empty(t, rec.Policy(own.Target.Workload).KeyBy)
	assert.Equal(t, recommender.LevelWorkload, rec.Policy(busy.Target.Workload).KeyBy)
	observe(back)
	assert.Equal(t, recommender.LevelWorkload, rec.Policy(back.Target.Workload).KeyBy, "a subject that was kept sets it again")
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
