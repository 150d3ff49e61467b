package recommender_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
)

func TestNoDataIsAStateAndNotZero(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	assert.Equal(t, recommender.Recommendation{}, r.Recommend(web))
	require.NoError(t, r.Observe(web, recommender.Sample{Time: monday, CPU: recommender.Measured(0)}))
	got := r.Recommend(web)
	assert.Equal(t, 0.001, got.CPU.Target)
	assert.Equal(t, recommender.StatusNoData, got.Memory.Status)
}

func TestSmallAndLargeContainersAreSizedAlike(t *testing.T) {
	for _, need := range []struct{ cores, bytes float64 }{{0.004, 5 * mi}, {0.25, 300 * mi}, {900, 3000 * gi}} {
		r := newRecommender(t, recommender.Config{})
		feed(t, r, 0, day, pods{web: steady(need.cores, need.bytes)})
		got := r.Recommend(web)
		assertSized(t, need.cores, got.CPU)
		assertSized(t, need.bytes, got.Memory)
		assert.Equal(t, recommender.BasisWorkload, got.Memory.Basis)
		assert.InDelta(t, day, got.Memory.History, float64(step))
	}
}

func TestARecurringLoadIsCoveredWhenItReturns(t *testing.T) {
	tests := map[string]struct {
		days  func(weekday time.Duration) bool
		from  time.Duration
		hours int
		seen  time.Duration
	}{
		"office hours":                 {func(d time.Duration) bool { return d < 5 }, 9 * time.Hour, 8, week},
		"an hour each weekday":         {func(d time.Duration) bool { return d < 5 }, 2 * time.Hour, 1, week},
		"an hour off the half hour":    {func(d time.Duration) bool { return d < 5 }, 2*time.Hour + 15*time.Minute, 1, week},
		"two hours each Friday":        {func(d time.Duration) bool { return d == 4 }, 14 * time.Hour, 2, 2 * week},
		"up to midnight each Saturday": {func(d time.Duration) bool { return d == 5 }, 23 * time.Hour, 1, 2 * week},
	}
	for name, tc := range tests {
		t.Run(name, func(t *testing.T) {
			use := func(since time.Duration) (float64, float64) {
				if clock := since % day; tc.days(since%week/day) && clock >= tc.from && clock < tc.from+time.Duration(tc.hours)*time.Hour {
					return 4, 4 * gi
				}
				return 0.1, 200 * mi
			}
			r := newRecommender(t, recommender.Config{})
			feed(t, r, 0, tc.seen, pods{web: use})
			// A pod made at any hour may still be running when the load returns.
			for since := tc.seen; since < tc.seen+2*week; since += time.Hour {
				got := r.Recommend(web)
				require.GreaterOrEqual(t, got.CPU.Target, 4.0, "at %v", since)
				require.GreaterOrEqual(t, got.Memory.Target, 4.0*gi, "at %v", since)
				feed(t, r, since, since+time.Hour, pods{web: use})
			}
		})
	}
}

// The metrics API states a window of some seconds, however seldom it is read.
func TestARecurringLoadIsFoundInSamplesWithShortWindows(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	for since := time.Minute; since < 3*week; since += time.Minute {
		s := sample(since, 0.1, gi)
		if s.Window = 15 * time.Second; since%week < 2*time.Hour {
			s.CPU.Value = 4
		}
		require.NoError(t, r.Observe(web, s))
	}
	assertSized(t, 4, r.Recommend(web).CPU)
	assert.Equal(t, recommender.DriverRecurring, r.Recommend(web).CPU.Driver)
}

// peakAt is quiet but for the given hours of every week.
func peakAt(from time.Duration, hours int, scale float64) usage {
	return func(since time.Duration) (float64, float64) {
		if clock := since%week - from; clock >= 0 && clock < time.Duration(hours)*time.Hour {
			return 2 * scale, 2 * gi * scale
		}
		return 0.2 * scale, 200 * mi * scale
	}
}

func TestAWeeklyLoadOutlastsADayWithoutSamples(t *testing.T) {
	for _, missed := range []time.Duration{2 * week, 3 * week} {
		r, use := newRecommender(t, recommender.Config{}), pods{web: peakAt(4*day+9*time.Hour, 2, 1)}
		feed(t, r, 0, missed+4*day, use)
		feed(t, r, missed+5*day, 4*week+4*day+8*time.Hour, use)
		assertSized(t, 2, r.Recommend(web).CPU)
		assertSized(t, 2*gi, r.Recommend(web).Memory)
	}
}

func TestARecurringLoadIsFoundInHourlySamples(t *testing.T) {
	r, use := newRecommender(t, recommender.Config{}), peakAt(9*time.Hour, 1, 1)
	for since := time.Duration(0); since < 3*week; since += time.Hour {
		cores, bytes := use(since)
		require.NoError(t, r.Observe(web, sample(since, cores, bytes)))
	}
	assertSized(t, 2, r.Recommend(web).CPU)
}

func TestAWeeklyMemoryPeakOfOneSampleIsCovered(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, 3*week, pods{web: func(since time.Duration) (float64, float64) {
		if since%week == time.Hour {
			return 1, 20 * gi
		}
		return 1, 100 * mi
	}})
	assert.GreaterOrEqual(t, r.Recommend(web).Memory.Target, 20.0*gi)
}

func TestOneShortCPUSpikeDoesNotSetTheRequest(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, 3*day, pods{web: func(since time.Duration) (float64, float64) {
		if since == 2*day+time.Hour {
			return 8, gi
		}
		return 0.2, gi
	}})
	assertSized(t, 0.2, r.Recommend(web).CPU)
}

func TestShortBurstsAreLeftToTheNodeUnlessTheRiskIsLow(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, week, pods{web: bursting(time.Hour, 10*time.Minute, steady(0.2, gi), steady(2, gi))})
	assertSized(t, 0.5, r.Recommend(web).CPU) // the mean
	require.NoError(t, r.SetPolicy(web.Workload, atRisk(recommender.RiskLow)))
	assertSized(t, 2, r.Recommend(web).CPU)
}

func TestTheMarginForAYoungHistoryLeavesTheAnswer(t *testing.T) {
	noise := rand.New(rand.NewPCG(1, 2))
	noisy := pods{web: func(time.Duration) (float64, float64) { return 1, 1000 * mi * (1 - 0.04*noise.Float64()) }}
	fromTheStart, fromAbove := newRecommender(t, recommender.Config{}), newRecommender(t, recommender.Config{})
	feed(t, fromTheStart, 0, time.Hour, noisy)
	young := fromTheStart.Recommend(web).Memory.Target
	feed(t, fromTheStart, time.Hour, 3*week, noisy)
	feed(t, fromAbove, 0, 2*day, pods{web: steady(1, 3*gi)})
	feed(t, fromAbove, 2*day, 3*week, noisy)
	settled := fromTheStart.Recommend(web).Memory.Target
	assert.Greater(t, young, 1.05*settled)
	assert.InEpsilon(t, fromAbove.Recommend(web).Memory.Target, settled, 0.02)
}

func TestOneBusyReplicaInTenIsCovered(t *testing.T) {
	all := pods{replica(web, class(4, 16), 0): steady(2, gi)}
	for n := range 9 {
		all[replica(web, class(4, 16), n+1)] = steady(0.05, 100*mi)
	}
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, all)
	assert.GreaterOrEqual(t, r.Recommend(web).CPU.Target, 2.0)
	assert.GreaterOrEqual(t, r.Recommend(web).Memory.Target, 1.0*gi)
}

func TestEveryPodIsSizedToLead(t *testing.T) {
	for _, replicas := range []int{3, 20} {
		all := pods{replica(web, class(4, 16), 0): func(since time.Duration) (float64, float64) {
			if inOfficeHours(since) {
				return 2, gi
			}
			return 0.05, gi
		}}
		for n := 1; n < replicas; n++ {
			all[replica(web, class(4, 16), n)] = steady(0.05, gi)
		}
		r := newRecommender(t, recommender.Config{})
		feed(t, r, 0, week+8*time.Hour, all)
		assertSized(t, 2, r.Recommend(web).CPU)
	}
}

func TestALoadOnALongScheduleIsCoveredUntilItIsOverdue(t *testing.T) {
	every := func(gap, drift time.Duration) func(int) time.Time {
		return func(n int) time.Time {
			return monday.Add(3*day - 70*time.Minute + time.Duration(n)*gap + time.Duration(n%2)*drift)
		}
	}
	for name, nth := range map[string]func(int) time.Time{
		"every 14 days":           every(2*week, 0),
		"every 14 days, drifting": every(2*week, 80*time.Minute),
		"weekly, around midnight": every(week, 80*time.Minute),
		"on the first of a month": func(n int) time.Time { return time.Date(2026, time.February+time.Month(n), 1, 2, 0, 0, 0, time.UTC) },
	} {
		t.Run(name, func(t *testing.T) {
			r, now := newRecommender(t, recommender.Config{}), time.Duration(0)
			for n := range 5 {
				start := nth(n).Sub(monday)
				feed(t, r, now, start, pods{web: steady(0.2, 500*mi)})
				if n >= 3 {
					assert.GreaterOrEqual(t, r.Recommend(web).CPU.Target, 3.0)
					assert.GreaterOrEqual(t, r.Recommend(web).Memory.Target, 3000.0*mi)
				}
				now = start + time.Hour
				feed(t, r, start, now, pods{web: steady(3, 3000*mi)})
			}
			feed(t, r, now, nth(5).Sub(monday)+10*day, pods{web: steady(0.2, 500*mi)})
			assertSized(t, 0.2, r.Recommend(web).CPU)
			assertSized(t, 500*mi, r.Recommend(web).Memory)
		})
	}
}

func TestRareShortBurstsAreNotHalfPaidFor(t *testing.T) {
	random, r := rand.New(rand.NewPCG(1, 2)), newRecommender(t, recommender.Config{})
	var used float64
	use := pods{web: func(since time.Duration) (float64, float64) {
		cores := 0.0005
		if random.IntN(150) == 0 {
			cores = 0.13
		}
		if since >= 2*day {
			used += cores * step.Hours()
		}
		return cores, gi
	}}
	feed(t, r, 0, 2*day, use)
	requests, _ := hourly(t, r, 2*day, 2*week, use)
	var reserved float64
	for _, cores := range requests {
		reserved += cores
	}
	assert.Less(t, reserved/used, 3.0)
}

func TestALastingRiseIsFollowedWithinAnHourAndAFallWithinTwoWeeks(t *testing.T) {
	for _, factor := range []float64{1.6, 4, 50} {
		t.Run(fmt.Sprint(factor), func(t *testing.T) {
			low, high := pods{web: steady(0.2, 200*mi)}, pods{web: steady(0.2*factor, 200*mi*factor)}
			r := newRecommender(t, recommender.Config{})
			rise, fall := 3*week, 6*week+20*time.Hour
			feed(t, r, 0, rise, low)
			feed(t, r, rise, rise+time.Hour, high)
			assertSized(t, 0.2*factor, r.Recommend(web).CPU)
			assert.GreaterOrEqual(t, r.Recommend(web).Memory.Target, 200*mi*factor)
			feed(t, r, rise+time.Hour, fall, high)
			feed(t, r, fall, fall+2*week, low)
			assertSized(t, 0.2, r.Recommend(web).CPU)
			assertSized(t, 200*mi, r.Recommend(web).Memory)
		})
	}
}

func TestNoiseLeavesTheAnswerNearlyStill(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noisy := pods{web: func(time.Duration) (float64, float64) {
		return 1 + 0.1*random.NormFloat64(), gi * (1 + 0.02*random.NormFloat64())
	}}
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, 3*day, noisy)
	first := r.Recommend(web)
	for since := 3 * day; since < 10*day; since += time.Hour {
		feed(t, r, since, since+time.Hour, noisy)
		require.InEpsilon(t, first.CPU.Target, r.Recommend(web).CPU.Target, 0.1)
		require.InEpsilon(t, first.Memory.Target, r.Recommend(web).Memory.Target, 0.12)
	}
}

func TestAGapIsNotZeroUsageAndCostsNoTrust(t *testing.T) {
	pod := replica(web, class(4, 16), 1)
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, week, pods{pod: steady(1, gi)})
	before := r.Recommend(pod)
	feed(t, r, 4*week, 4*week+4*time.Hour, pods{pod: steady(0.1, 100*mi)})
	after := r.Recommend(pod)
	assert.Equal(t, recommender.BasisClass, after.CPU.Basis)
	assert.Greater(t, after.CPU.History, before.CPU.History)
	assert.GreaterOrEqual(t, after.CPU.Target, 1.0)
	assert.GreaterOrEqual(t, after.Memory.Target, 1.0*gi)
}

func TestJobsSeenOnlyForMomentsAreInsufficientData(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	job := web
	for run := range 50 {
		job.Pod = fmt.Sprint("run-", run)
		require.NoError(t, r.Observe(job, sample(time.Duration(3*run)*time.Hour, 0.01, 5*mi)))
	}
	assert.Equal(t, recommender.StatusInsufficient, r.Recommend(job).Memory.Status)
	for run := range 50 {
		job.Pod = fmt.Sprint("run-", run)
		require.NoError(t, r.Observe(job, sample(time.Duration(3*run)*time.Hour+15*time.Second, 0.01, 5*mi)))
	}
	got := r.Recommend(job).Memory
	assert.Equal(t, recommender.StatusInsufficient, got.Status)
	assert.Less(t, got.Upper, 3*got.Target)
}

func TestTheStartupPeakIsReportedApart(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	for since := time.Minute; since < 2*day; since += time.Minute {
		s := sample(since, 0.015, gi)
		if s.Uptime = since; since == time.Minute {
			s.CPU.Value = 2
		}
		require.NoError(t, r.Observe(web, s))
	}
	assertSized(t, 0.015, r.Recommend(web).CPU)
	assert.Equal(t, 2.0, r.Recommend(web).CPU.StartupPeak)
}

func TestUsagePinnedAtTheLimitIsALowerBound(t *testing.T) {
	target := func(limit float64) float64 {
		r := newRecommender(t, recommender.Config{})
		for since := step; since < day; since += step {
			s := sample(since, 0.5, gi)
			s.CPULimit = limit
			require.NoError(t, r.Observe(web, s))
		}
		return r.Recommend(web).CPU.Target
	}
	assert.Equal(t, target(0), target(2))
	assert.Greater(t, target(0.5), 1.1*target(0))
}

func TestASummaryGivesAnswersAndCountsOnce(t *testing.T) {
	summary := recommender.Summary{
		From: monday, To: monday.Add(week),
		CPU:         []recommender.WeightedValue{{Value: 0.5, Weight: 9}, {Value: 0.6, Weight: 1}},
		MemoryPeaks: []recommender.WeightedValue{{Value: gi, Weight: 1}},
	}
	r := newRecommender(t, recommender.Config{})
	require.NoError(t, r.ObserveSummary(web, summary))
	once := replicatest.Answers(r)
	require.NoError(t, r.ObserveSummary(web, summary))
	assert.Equal(t, once, replicatest.Answers(r))

	pod := replica(web, class(4, 16), 1)
	feed(t, r, week, week+time.Hour, pods{pod: steady(0.05, 100*mi)})
	assert.Greater(t, r.Recommend(pod).Memory.Target, 0.8*gi, "an idle hour does not outweigh a week")
	assertSized(t, 0.6, r.Recommend(web).CPU)
}
