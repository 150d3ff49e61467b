package recommender_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
)

// hourly feeds the pods and returns web's answer after each hour.
func hourly(t *testing.T, r *recommender.Recommender, from, to time.Duration, all pods) (cores, bytes []float64) {
	for since := from; since < to; since += time.Hour {
		feed(t, r, since, since+time.Hour, all)
		got := r.Recommend(web)
		cores, bytes = append(cores, got.CPU.Target), append(bytes, got.Memory.Target)
	}
	return cores, bytes
}

// bursting is at its high for length in every period, from the start of the period.
func bursting(period, length time.Duration, low, high usage) usage {
	return func(since time.Duration) (float64, float64) {
		if since%period < length {
			return high(since)
		}
		return low(since)
	}
}

func inOfficeHours(since time.Duration) bool {
	return since%week < 5*day && since%day >= 9*time.Hour && since%day < 17*time.Hour
}

func TestNoAnswerRisesAfterUsageHasFallen(t *testing.T) {
	for _, risk := range []recommender.Risk{recommender.RiskLow, recommender.RiskNormal, recommender.RiskHigh} {
		for _, fall := range []time.Duration{day, 4*day + 5*time.Hour, 3 * week} {
			for _, share := range []float64{0, 0.2, 0.8} {
				r := newRecommender(t, recommender.Config{Policy: *atRisk(risk)})
				feed(t, r, 0, fall, pods{web: steady(2, 3*gi)})
				before := r.Recommend(web)
				cores, bytes := hourly(t, r, fall, fall+16*day, pods{web: steady(2*share, 3*gi*share)})
				for _, answers := range [][]float64{append([]float64{before.CPU.Target}, cores...), append([]float64{before.Memory.Target}, bytes...)} {
					assert.IsNonIncreasing(t, slices.Compact(answers), "times %v after %v at %s risk", share, fall, risk)
				}
			}
		}
	}
}

func TestABurstThatComesRegularlySettlesOnOneValue(t *testing.T) {
	for _, burst := range []struct {
		period, length time.Duration
		covered        bool
	}{
		{3 * day, time.Hour, true},
		{5 * day, 2 * time.Hour, true},
		{6 * time.Hour, 15 * time.Minute, false},
		{day, 20 * time.Minute, false},
		{2 * day, 10 * time.Minute, false},
	} {
		t.Run(fmt.Sprint(burst.length, " every ", burst.period), func(t *testing.T) {
			r := newRecommender(t, recommender.Config{})
			use := pods{web: bursting(burst.period, burst.length, steady(0.002, gi), steady(0.3, gi))}
			feed(t, r, day/2, 16*day, use)
			cores, _ := hourly(t, r, 16*day, 5*week, use)
			assert.Less(t, slices.Max(cores), 1.1*slices.Min(cores)+0.001, "%v", slices.Compact(slices.Clone(cores)))
			if burst.covered {
				assert.GreaterOrEqual(t, slices.Min(cores), 0.3)
			}
		})
	}
}

func TestAStepOnAYoungHistoryTakesAtMostTwoResizes(t *testing.T) {
	for _, age := range []time.Duration{5 * time.Minute, 40 * time.Minute, 3 * time.Hour, day} {
		r := newRecommender(t, recommender.Config{})
		var request float64
		resizes := 0
		for since := time.Duration(0); since < age+day; since += time.Minute {
			cores := 0.015
			if since >= age {
				cores = 0.045
			}
			require.NoError(t, r.Observe(web, sample(since, cores, gi)))
			if got := r.Recommend(web).CPU; request < got.Lower || request > got.Upper {
				request = got.Target
				if since >= age {
					resizes++
				}
			}
		}
		assert.LessOrEqual(t, resizes, 2, "after %v", age)
		assert.Greater(t, request, 0.045)
	}
}

func TestAnAutoscaledWorkloadKeepsOneRequestThatCarriesItsBusyHours(t *testing.T) {
	for _, request := range []float64{0.05, 0.5, 4} {
		t.Run(fmt.Sprint("from ", request), func(t *testing.T) {
			r := newRecommender(t, recommender.Config{Policy: recommender.Policy{CPU: recommender.ResourcePolicy{HPATargetPercent: 70}}})
			random, replicas := rand.New(rand.NewPCG(1, 2)), 4.0
			var requests []float64
			for since := time.Duration(0); since < 4*week; since += step {
				total := 0.2
				if inOfficeHours(since) {
					total = 4
				}
				for n := range int(replicas) {
					cores := total / replicas * (1 + 0.1*random.NormFloat64())
					require.NoError(t, r.Observe(replica(web, recommender.Node{}, n), sample(since, cores, gi)))
				}
				if ratio := total / replicas / request / 0.7; math.Abs(ratio-1) > 0.1 {
					replicas = min(max(math.Ceil(replicas*ratio), 4), 10)
				}
				if (since+step)%day == 0 {
					request = r.Recommend(web).CPU.Target
					requests = append(requests, request)
				}
			}
			assert.Len(t, slices.Compact(requests[1:]), 1)
			assert.GreaterOrEqual(t, slices.Min(requests[:2]), 0.4)
			assert.LessOrEqual(t, request, 1.6, "four replicas at the target need 1.43")
		})
	}
}
