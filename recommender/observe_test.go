package recommender_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/memory"
)

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	r := newRecommender(t, recommender.Config{Now: func() time.Time { return monday.Add(day) }})
	feed(t, r, 0, time.Hour, pods{web: steady(1, gi)})
	handle, err := r.Handle(web)
	require.NoError(t, err)
	require.NoError(t, handle.Observe(sample(time.Hour, 1, gi)))
	before := replicatest.Answers(r)
	refuse := func(c recommender.Container, s recommender.Sample, want error, cause string) {
		t.Helper()
		err := r.Observe(c, s)
		assert.ErrorIs(t, err, want)
		assert.ErrorContains(t, err, cause)
		if c == web {
			assert.Equal(t, err, handle.Observe(s))
		}
	}
	for _, bad := range []float64{math.NaN(), math.Inf(1), -1, 1e30} {
		refuse(web, sample(day, bad, gi), recommender.ErrInvalidValue, "CPU is")
		refuse(logs, sample(day, 1, bad), recommender.ErrInvalidValue, "memory is")
		refuse(on(web, class(bad, 4)), sample(day, 1, gi), recommender.ErrInvalidValue, "node's CPU")
		assert.ErrorIs(t, r.ObserveOOM(web, recommender.OOMKill{Time: monday, Limit: bad}), recommender.ErrInvalidValue)
		summary := recommender.Summary{From: monday, To: monday, CPU: []recommender.WeightedValue{{Value: 1, Weight: bad}}}
		assert.ErrorIs(t, r.ObserveSummary(web, summary), recommender.ErrInvalidValue)
	}
	refuse(web, sample(day+61*time.Minute, 1, gi), recommender.ErrFutureTime, "2026-01-06T01:01:00Z")
	refuse(web, recommender.Sample{CPU: recommender.Measured(1)}, recommender.ErrInvalidValue, "time")
	refuse(web, recommender.Sample{Time: monday, Window: -1}, recommender.ErrInvalidValue, "window")
	refuse(web, recommender.Sample{Time: monday, Uptime: -time.Second}, recommender.ErrInvalidValue, "uptime -1s")
	refuse(recommender.Container{}, sample(day, 1, gi), recommender.ErrInvalidValue, "no name")
	refuse(on(web, recommender.Node{Class: strings.Repeat("x", 3000)}), sample(day, 1, gi), recommender.ErrInvalidValue, "bytes")
	assert.Equal(t, before, replicatest.Answers(r))
}

func TestASampleWeighsTheTimeThatItCovers(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	for _, tc := range []struct{ at, window, adds time.Duration }{
		{at: 0, adds: time.Minute},
		{at: 10 * time.Minute, adds: 10 * time.Minute},
		{at: 5 * time.Minute},
		{at: 20 * time.Minute, window: 15 * time.Second, adds: 15 * time.Second},
		{at: 21 * time.Minute, window: 5 * time.Minute, adds: 285 * time.Second},
		{at: day, adds: time.Hour},
		{at: 2 * day, window: day, adds: time.Hour},
		{at: -day, window: 5 * time.Minute, adds: 5 * time.Minute},
	} {
		before := r.Recommend(web).CPU.History
		s := sample(tc.at, 1, gi)
		s.Window = tc.window
		require.NoError(t, r.Observe(web, s))
		assert.InDelta(t, tc.adds, r.Recommend(web).CPU.History-before, 1e3, "at %v", tc.at)
	}
}

func TestCPUAndMemoryMayComeApart(t *testing.T) {
	together, apart := newRecommender(t, recommender.Config{}), newRecommender(t, recommender.Config{})
	feed(t, together, 0, day, pods{web: steady(1, gi)})
	for _, s := range []recommender.Sample{{CPU: recommender.Measured(1)}, {Memory: recommender.Measured(gi)}} {
		for since := time.Duration(0); since < day; since += step {
			s.Time = monday.Add(since)
			require.NoError(t, apart.Observe(web, s))
		}
	}
	assert.Equal(t, replicatest.Answers(together), replicatest.Answers(apart))
}

func TestASimulationMayStartAtUnixTimeZero(t *testing.T) {
	r, start := newRecommender(t, recommender.Config{}), time.Unix(0, 0).Sub(monday)
	feed(t, r, start, start+day, pods{web: steady(1, gi)})
	got := r.Recommend(web)
	assert.InDelta(t, day, got.CPU.History, float64(step))
	assertSized(t, 1, got.CPU)
	assertSized(t, gi, got.Memory)
}

func TestBackfillAfterLiveSamplesCountsEachIntervalOnce(t *testing.T) {
	use := pods{web: func(since time.Duration) (float64, float64) {
		if since < 2*day+20*time.Hour {
			return 2, 2 * gi
		}
		return 0.1, 100 * mi
	}}
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 3*day-time.Hour, 3*day, use)
	feed(t, r, 0, 3*day, use)
	got := r.Recommend(web)
	assert.InDelta(t, 3*day, got.CPU.History, float64(2*step))
	assertSized(t, 2, got.CPU)
	assertSized(t, 2*gi, got.Memory)
}

func TestPodsMayBeBackfilledOneAfterAnother(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	for n, span := range [][2]time.Duration{{0, day}, {day, 3 * day}, {0, 3 * day}} {
		feed(t, r, span[0], span[1], pods{replica(web, class(4, 16), n): steady(1, gi)})
	}
	assert.InDelta(t, 6*day, r.Recommend(web).CPU.History, float64(3*step))
}

func TestAHigherPeakInCoveredTimeStillCounts(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{web: steady(1, gi)})
	before := r.Recommend(web).Memory.History
	require.NoError(t, r.Observe(web, sample(20*time.Hour, 1, 3*gi)))
	assertSized(t, 3*gi, r.Recommend(web).Memory)
	assert.Equal(t, before, r.Recommend(web).Memory.History)
}

func TestZeroInCoveredTimeDisplacesNoPeak(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	require.NoError(t, r.Observe(web, sample(-day, 1, mi)))
	straddling := sample(day+time.Minute, 1, mi)
	straddling.Window = time.Hour
	require.NoError(t, r.Observe(web, straddling))
	require.NoError(t, r.Observe(web, sample(-day, 1, 3*gi)))
	require.NoError(t, r.Observe(web, sample(day-time.Minute, 1, 0)))
	assertSized(t, 3*gi, r.Recommend(web).Memory)
}

func TestAPodThatMovesFeedsEachClassOnce(t *testing.T) {
	small, large := on(web, class(2, 8)), on(web, class(32, 128))
	store := memory.New()
	r := loaded(t, store)
	history := func() {
		feed(t, r, 0, day, pods{small: steady(0.1, 100*mi)})
		feed(t, r, day, 2*day, pods{large: steady(2, 2*gi)})
		require.NoError(t, r.Save(t.Context()))
	}
	history()
	assertSized(t, 100*mi, r.Recommend(small).Memory)
	assertSized(t, 2*gi, r.Recommend(large).Memory)
	before := records(t, store)
	history()
	assert.Equal(t, before, records(t, store))
}

func TestThousandsOfShortPodsKeepTheRecordSmallAndCountOnce(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	history := func() {
		job := web
		for run := range 3000 {
			job.Pod = fmt.Sprint("run-", run)
			start := time.Duration(run) * time.Hour
			feed(t, r, start, start+3*step, pods{job: steady(1, gi)})
		}
		require.NoError(t, r.Save(t.Context()))
	}
	history()
	before := records(t, store)
	for _, record := range before {
		assert.Less(t, len(record.Value), 96<<10)
	}
	r = loaded(t, store)
	history()
	assert.Equal(t, before, records(t, store))
}

func TestAnyNumberOfLivePodsFitsARecordAndNoPeakIsMissed(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	for since := step; since < 8*step; since += step {
		for n := range 2000 {
			pod, s := web, sample(since, 1, gi+float64(n/1999)*gi)
			pod.Pod, s.Window = fmt.Sprint(n), time.Second
			require.NoError(t, r.Observe(pod, s))
			kill(t, r, pod, since, mi)
		}
	}
	require.NoError(t, r.Save(t.Context()))
	for _, record := range records(t, store) {
		assert.LessOrEqual(t, len(record.Value), storage.MaxValueSize)
	}
	assertSized(t, 2*gi, r.Recommend(web).Memory)
}

func TestABurstOfPodsDoesNotHideThoseThatFollow(t *testing.T) {
	r, burst := newRecommender(t, recommender.Config{}), pods{}
	for n := range 2000 {
		burst[replica(web, recommender.Node{}, n)] = steady(0.1, gi)
	}
	feed(t, r, 0, 2*step, burst)
	feed(t, r, day, 2*day, pods{web: steady(2, gi)})
	assertSized(t, 2, r.Recommend(web).CPU)
}

func TestBackfillDoesNotPassForThePresent(t *testing.T) {
	for name, tc := range map[string]struct {
		busyFrom, busyTo time.Duration
		want             float64
	}{
		"a rise three hours old":      {22*day - 3*time.Hour, 22 * day, 2},
		"a load that ended weeks ago": {6 * day, 7 * day, 0.2},
	} {
		t.Run(name, func(t *testing.T) {
			use := pods{web: func(since time.Duration) (float64, float64) {
				if since >= tc.busyFrom && since < tc.busyTo {
					return 2, gi
				}
				return 0.2, gi
			}}
			r := newRecommender(t, recommender.Config{})
			feed(t, r, week, 22*day, use)
			feed(t, r, 0, week, use)
			assertSized(t, tc.want, r.Recommend(web).CPU)
		})
	}
}

func TestDaysMayComeInAnyOrder(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	for _, n := range []int{0, 2, 4, 6, 1, 3, 5} {
		feed(t, r, time.Duration(n)*day, time.Duration(n+1)*day, pods{web: steady(1, gi)})
	}
	assert.InDelta(t, week, r.Recommend(web).CPU.History, float64(step))
}

func TestAnExpiredNodeDoesNotBlockItsSiblingsBackfill(t *testing.T) {
	r, sibling := newRecommender(t, recommender.Config{}), replica(logs, class(2, 8), 2)
	feed(t, r, 0, day, pods{replica(logs, class(2, 8), 1): steady(1, gi)})
	feed(t, r, 5*day, 6*day, pods{sibling: steady(1, gi)})
	require.Len(t, r.Expire(monday.Add(6*day)), 1)
	feed(t, r, 0, day, pods{sibling: steady(1, gi)})
	assert.InDelta(t, 3*day, r.Recommend(logs).CPU.History, float64(3*step))
}

func TestTheSeriesCapGivesAnErrorUntilHistoryExpires(t *testing.T) {
	r := newRecommender(t, recommender.Config{MaxSeries: 3})
	feed(t, r, 0, time.Hour, pods{web: steady(1, gi)})
	agent := replica(logs, class(2, 8), 1)
	err := r.Observe(agent, sample(0, 1, gi))
	assert.ErrorIs(t, err, recommender.ErrTooManySeries)
	assert.ErrorContains(t, err, "cap of 3")
	assert.Len(t, r.Series(), 1)
	feed(t, r, time.Hour, day, pods{web: steady(1, gi)})

	r.Expire(monday.Add(40 * day))
	assert.NoError(t, r.Observe(agent, sample(40*day, 1, gi)))
}

func TestAHandleAgreesWithKeysAcrossPoliciesLoadsAndExpiry(t *testing.T) {
	agent := replica(logs, class(2, 8), 1)
	byKey, byHandle := loaded(t, memory.New()), loaded(t, memory.New())
	handle, err := byHandle.Handle(agent)
	require.NoError(t, err)
	assert.Empty(t, byHandle.Series())
	since := time.Duration(0)
	for _, event := range []func(*recommender.Recommender) error{
		func(r *recommender.Recommender) error { return r.Save(t.Context()) },
		func(r *recommender.Recommender) error {
			return r.SetPolicy(logs.Workload, &recommender.Policy{KeyBy: recommender.LevelWorkload})
		},
		func(r *recommender.Recommender) error { return r.SetPolicy(logs.Workload, nil) },
		func(r *recommender.Recommender) error { r.Expire(monday.Add(100 * day)); return nil },
		func(r *recommender.Recommender) error { return r.Load(t.Context()) },
	} {
		for range 20 {
			since += step
			s := sample(since, since.Hours(), since.Hours()*gi/10)
			require.NoError(t, byKey.Observe(agent, s))
			require.NoError(t, handle.Observe(s))
		}
		require.Equal(t, replicatest.Answers(byKey), replicatest.Answers(byHandle))
		require.NoError(t, event(byKey))
		require.NoError(t, event(byHandle))
		require.Equal(t, byKey.Recommend(agent), handle.Recommend())
	}
}

func TestObservingAKnownPodAndRecommendingAllocateNothing(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	agent := replica(logs, class(2, 8), 1)
	feed(t, r, 0, day, pods{agent: steady(1, gi), replica(logs, class(8, 32), 1): steady(3, 3*gi)})
	handle, err := r.Handle(agent)
	require.NoError(t, err)
	since, unseen := day, on(logs, class(96, 384))
	// The count is the whole process's, and the mean of several runs leaves out what the runtime adds now and then.
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		for range 200 {
			since += 2 * step
			if r.Observe(agent, sample(since, 1, gi)) != nil || handle.Observe(sample(since+step, 1, gi)) != nil ||
				!r.Recommend(agent).CPU.Known() || !r.Recommend(unseen).CPU.Known() || !handle.Recommend().CPU.Known() {
				t.Fail()
			}
		}
	}))
}

func TestWorkloadsThatDifferOnlyInKindStayApart(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	kinds := []string{"Deployment", "Rollout", "StatefulSet"}
	ofKind := func(kind string) recommender.Container {
		c := web
		c.Workload.Kind = kind
		return c
	}
	// They expire in the order middle, last, first.
	for i, idleFrom := range []time.Duration{3 * day, day, 2 * day} {
		feed(t, r, 0, idleFrom, pods{ofKind(kinds[i]): steady(1, float64(i+1)*gi)})
	}
	for gone, i := range []int{1, 2, 0} {
		assertSized(t, float64(i+1)*gi, r.Recommend(ofKind(kinds[i])).Memory)
		assert.Len(t, r.Expire(monday.Add(time.Duration(31+gone)*day)), 1)
		assert.False(t, r.Recommend(ofKind(kinds[i])).Memory.Known())
	}
}

func TestKeysAreTheSameFromEverySource(t *testing.T) {
	assert.Equal(t, recommender.NewWorkload("a", "", "Job", "x"), recommender.NewWorkload("a", "batch", "Job", "x"))
	assert.Equal(t, "a/Job.batch.volcano.sh/x", recommender.NewWorkload("a", "batch.volcano.sh", "Job", "x").String())
	assert.Equal(t, "a/MPIJob/x", recommender.NewWorkload("a", "kubeflow.org", "MPIJob", "x").String())
	assert.Equal(t, "a/StaticPod/etcd", recommender.StaticPodWorkload("a", "etcd-n1", "n1").String())

	labels := map[string]string{"beta.kubernetes.io/instance-type": "old", "gpu": "a100"}
	label := func(key string) string { return labels[key] }
	assert.Equal(t, "old", recommender.Classifier{}.Node("n", label, 4, 16*gi).Class)
	labels["node.kubernetes.io/instance-type"] = "new"
	assert.Equal(t, "new", recommender.Classifier{}.Node("n", label, 4, 16*gi).Class)
	assert.Equal(t, "4cpu-16Gi", recommender.Classifier{}.Node("n", nil, 4, 15.7*gi).Class)
	assert.Equal(t, recommender.Node{Name: "n", Class: "a100,", ClassLabels: "gpu,pool"},
		recommender.Classifier{Labels: []string{"gpu", "pool"}}.Node("n", label, 0, 0))
}
