package recommender_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/memory"
)

func named(c recommender.Container, pod string) recommender.Container {
	c.Pod = pod
	return c
}

func TestAShortPodsLastMinutesKeepTheirWeight(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{Memory: resourcePolicy{Percentile: 90}}})
	for run := range 7 * 24 {
		minutes, bytes := 2, 100.0*mi
		if run%24 == 3 {
			minutes, bytes = 25, gi
		}
		for minute := range minutes {
			since := time.Duration(run)*time.Hour + time.Duration(minute)*time.Minute
			require.NoError(t, r.Observe(named(web, fmt.Sprint(run)), sample(since, 1, bytes)))
		}
	}
	assert.InEpsilon(t, gi, r.Recommend(web).Memory.Target, 0.02)
}

func TestEveryPodOfALargeWorkloadCounts(t *testing.T) {
	const replicas, rounds = 10_000, 3
	store := memory.New()
	r := loaded(t, store)
	observe := func() {
		for round := range rounds {
			for n := range replicas {
				s := sample(time.Duration(round)*step, 0.2, gi)
				if s.Window = step; n >= replicas*3/10 {
					s.CPU.Value = 1
				}
				require.NoError(t, r.Observe(named(web, fmt.Sprint(n)), s))
			}
		}
	}
	observe()
	assertSized(t, 0.3*0.2+0.7*1, r.Recommend(web).CPU)
	assert.Equal(t, replicas*rounds*step, r.Recommend(web).CPU.History)
	assert.Zero(t, r.Dropped())

	require.NoError(t, r.Save(t.Context()))
	assert.LessOrEqual(t, len(records(t, store)[webKey].Value), storage.MaxValueSize)
	before := replicatest.Answers(r)
	r = loaded(t, store)
	observe()
	assert.Equal(t, before, replicatest.Answers(r), "pods that the record had no room for still count once")
}

func TestPodsThatHaveEndedCrowdOutNobody(t *testing.T) {
	const perMinute, lifetime, minutes = 14, 10, 300
	r := newRecommender(t, recommender.Config{})
	for minute := range minutes {
		for born := max(0, minute-lifetime+1); born <= minute; born++ {
			for n := range perMinute {
				require.NoError(t, r.Observe(named(web, fmt.Sprint(born, "-", n)), sample(time.Duration(minute)*time.Minute, 0.5, 300*mi)))
			}
		}
	}
	assertSized(t, 300*mi, r.Recommend(web).Memory)
	assert.Zero(t, r.Dropped())
}

func TestWeightThatFoldedPodsTakeAwayIsCounted(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{named(web, "a"): steady(0.2, gi)})
	feed(t, r, 0, day, pods{named(web, "a"): steady(0.2, gi)})
	assert.Zero(t, r.Dropped(), "a known pod's repeats are no loss")

	r.Expire(monday.Add(week))
	feed(t, r, 0, day, pods{named(web, "a"): steady(0.2, gi)})
	assert.EqualValues(t, day/step, r.Dropped().Folded)
	assert.Positive(t, r.Dropped().FoldedTime)
}

func TestAPodThatIsNewCountsInTheTimeOfFoldedOnes(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	feed(t, r, 0, day, pods{named(web, "a"): steady(0.2, gi)})
	r.Expire(monday.Add(week))
	require.NoError(t, r.Save(t.Context()))

	r = loaded(t, store)
	feed(t, r, 0, day, pods{named(web, "b"): steady(2, gi)})
	assert.Zero(t, r.Dropped())
	assert.InDelta(t, 2*day, r.Recommend(web).CPU.History, float64(time.Hour))
	assert.EqualValues(t, (day-time.Hour)/step, r.Backfilled())
}

func TestAKillThatHasNoSizeIsCounted(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	kill(t, r, web, day, 0)
	assert.Equal(t, recommender.Dropped{KillsWithoutSize: 1}, r.Dropped())
}

func TestAReadingAboveItsNodeIsDroppedAndCounted(t *testing.T) {
	r, pod := newRecommender(t, recommender.Config{}), replica(logs, class(8, 32), 1)
	feed(t, r, 0, day, pods{pod: steady(1, gi)})
	require.NoError(t, r.Observe(pod, sample(day, 1, 1e15)))
	require.NoError(t, r.Observe(pod, sample(day+step, 800, gi)))
	assert.Equal(t, recommender.Dropped{AboveNode: 2}, r.Dropped())
	assertSized(t, gi, r.Recommend(pod).Memory)
	assertSized(t, 1, r.Recommend(pod).CPU)
}

func TestOneWrongNodeSizeHeals(t *testing.T) {
	seen := []recommender.Node{class(2, 8), class(8, 32), class(16, 64)}
	r, wrong := fleetOf(t, byCores, seen...), replica(logs, seen[2], 1)
	want := r.Recommend(on(logs, class(64, 256))).Memory.Target
	right := pods{wrong: steady(byCores(seen[2])/gi, byCores(seen[2]))}

	wrong.Node.CPU, wrong.Node.Memory = 16_000, 64_000*gi
	require.NoError(t, r.Observe(wrong, sample(2*day, 0.3, byCores(seen[2]))))
	feed(t, r, 2*day+step, 2*day+3*time.Hour, right)
	assert.InEpsilon(t, want, r.Recommend(on(logs, class(64, 256))).Memory.Target, 0.02)
}

func TestAWrongTimeDoesNoLastingHarm(t *testing.T) {
	for name, tc := range map[string]struct{ before, ahead, length time.Duration }{
		"one sample a month ahead":      {3 * day, 32 * day, step},
		"one sample a week ahead":       {3 * day, week, step},
		"an hour of samples, years off": {3 * day, 900 * day, time.Hour},
		"the very first sample":         {0, 900 * day, step},
	} {
		t.Run(name, func(t *testing.T) {
			store := memory.New()
			r := loaded(t, store)
			feed(t, r, 0, tc.before, pods{web: steady(0.2, 400*mi)})
			feed(t, r, tc.before+tc.ahead, tc.before+tc.ahead+tc.length, pods{web: steady(0.2, 400*mi)})
			require.NoError(t, r.Save(t.Context()))

			r = loaded(t, store)
			feed(t, r, tc.before, tc.before+day, pods{web: steady(2, 400*mi)})
			kill(t, r, web, tc.before+day, 512*mi)
			assertSized(t, 2, r.Recommend(web).CPU)
			assert.Equal(t, 640.0*mi, r.Recommend(web).Memory.Target)
			busy, _ := r.Quantile(web, 0.9)
			assert.InEpsilon(t, 2, busy.Value, 0.02)
		})
	}
}

func TestAnythingDatedAYearAheadHeals(t *testing.T) {
	const ahead = 365 * day
	for name, wrong := range map[string]func(*recommender.Recommender, *recommender.Sample){
		"a kill":     func(r *recommender.Recommender, s *recommender.Sample) { kill(t, r, web, ahead, 2*gi); s.Time = monday },
		"a start":    func(_ *recommender.Recommender, s *recommender.Sample) { s.Uptime, s.CPU.Value = time.Minute, 5 },
		"a revision": func(_ *recommender.Recommender, s *recommender.Sample) { s.Revision = "stray" },
		"throttling": func(_ *recommender.Recommender, s *recommender.Sample) { s.CPUThrottled = 1 },
	} {
		t.Run(name, func(t *testing.T) {
			r, s := newRecommender(t, recommender.Config{}), sample(ahead, 1, gi)
			feedRevision(t, r, "v1", 0, day, steady(1, gi))
			wrong(r, &s)
			require.NoError(t, r.Observe(named(web, "v1"), s))
			for since := day; since < 43*day; since += time.Hour {
				s := sample(since, 1, gi)
				if s.Revision, s.Uptime = "v1", since%day+time.Minute; since >= 40*day {
					s.Revision, s.Memory.Value = "v2", 300*mi
				}
				require.NoError(t, r.Observe(web, s))
			}
			got := r.Recommend(web)
			assertSized(t, 300*mi, got.Memory)
			assert.Zero(t, got.Memory.OOMFloor)
			assert.Equal(t, 1.0, got.CPU.StartupPeak)
			assert.False(t, got.CPU.Throttled)
			assert.Len(t, r.Expire(monday.Add(80*day)), 1)
		})
	}
}

func TestWithAClockABackfillAgesNoLiveKill(t *testing.T) {
	r := newRecommender(t, recommender.Config{Now: func() time.Time { return monday.Add(30 * day) }})
	kill(t, r, web, 30*day, gi)
	feed(t, r, 0, 30*day, pods{web: steady(1, 600*mi)})
	assert.Equal(t, 1.25*gi, r.Recommend(web).Memory.OOMFloor)
}

func TestAWrongTimeAtTheEndHidesNoKill(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{web: steady(1, 400*mi)})
	kill(t, r, web, day, 512*mi)
	require.NoError(t, r.Observe(web, sample(100*day, 0.01, mi)))
	assert.Equal(t, 640.0*mi, r.Recommend(web).Memory.Target)
	assertSized(t, 1, r.Recommend(web).CPU)
}

func TestHourlySamplesMeetAMinimumHistoryOnTime(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{MinHistorySeconds: 86400}})
	for since := time.Duration(0); since <= day; since += time.Hour {
		assert.NotEqual(t, recommender.StatusReady, r.Recommend(web).CPU.Status)
		require.NoError(t, r.Observe(web, sample(since, 1, gi)))
	}
	assert.Equal(t, recommender.StatusReady, r.Recommend(web).CPU.Status)
}
