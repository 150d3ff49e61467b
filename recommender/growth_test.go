package recommender_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
)

func TestOneEpisodeHasACeilingAndAWayDown(t *testing.T) {
	for name, template := range map[string]resources{"at its limit": guaranteed(0.5, gi), "without one": {CPURequest: 0.5, MemoryRequest: gi}} {
		w := apply(t, template, constant(0.3, 500*mi))
		w.run(10*day + 18*time.Hour)
		w.need = constant(16, 500*mi)
		w.run(12 * time.Hour)
		assert.True(t, w.answer().CPU.AtCeiling, name)
		w.need = constant(0.3, 500*mi)
		w.run(2 * week)
		assert.Equal(t, 2.0, w.most.CPURequest, name)
		assert.LessOrEqual(t, w.has().CPURequest, 0.5, name)
	}
}

func TestUsageOnMostDaysPassesTheCeilingOfAContainerWithoutALimit(t *testing.T) {
	w := apply(t, resources{CPURequest: 0.1, MemoryRequest: 100 * mi}, constant(0.1, 100*mi))
	w.run(8 * day)
	w.need = constant(2, 2*gi)
	w.run(3 * day)
	assertSized(t, 2, w.answer().CPU)
	assertSized(t, 2*gi, w.answer().Memory)
}

func TestALimitThatIsNotEnforcedCapsNothing(t *testing.T) {
	w := apply(t, resources{CPURequest: 0.1, CPULimit: 0.2}, constant(3, gi))
	w.edit = func(_ *appliedPod, s *recommender.Sample) { s.CPU.Value = 3 }
	w.run(day)
	assertSized(t, 3, w.answer().CPU)
}

func TestALeakWithoutALimitStopsAtTheCeiling(t *testing.T) {
	w := apply(t, resources{MemoryRequest: 512 * mi}, nil)
	w.need = func(*appliedPod) (float64, float64) { return 1, 300*mi + 500*mi*w.days() }
	w.run(2 * week)
	assert.Equal(t, 2.0*gi, w.most.MemoryRequest)
	assert.True(t, w.answer().Memory.Leaking && w.answer().Memory.AtCeiling)
}

func TestAHeapThatIsSizedAtItsStartDoesNotRatchet(t *testing.T) {
	for _, share := range []float64{0.7, 0.85, 0.9, 0.96} {
		for _, period := range []time.Duration{3 * time.Hour, day, week} {
			t.Run(fmt.Sprint(share, " with a release every ", period), func(t *testing.T) {
				noise := rand.New(rand.NewPCG(1, 2))
				w := apply(t, guaranteed(1, 2*gi), func(p *appliedPod) (float64, float64) {
					return 0.5, share * p.startedWith.MemoryLimit * (1 - 0.03*noise.Float64())
				})
				w.releaseEvery(period, 5*week)
				assert.LessOrEqual(t, w.most.MemoryLimit, 1.35*2*gi)
				assert.LessOrEqual(t, w.has().MemoryLimit, 1.1*2*gi)
				assert.Zero(t, w.kills)
			})
		}
	}
}

func TestAHeapThatIsSizedByItsRequestIsChasedNeitherWay(t *testing.T) {
	for _, share := range []float64{0.5, 0.95, 1.2} {
		w := apply(t, resources{MemoryRequest: 2 * gi}, func(p *appliedPod) (float64, float64) { return 0.5, share * p.startedWith.MemoryRequest })
		w.releaseEvery(2*day, 6*week)
		assert.InEpsilon(t, 2*gi, w.has().MemoryRequest, 0.5, "a share of %v", share)
		assert.True(t, w.answer().Memory.FollowsBound, "a share of %v", share)
	}
}

func TestPageCacheIsNotChased(t *testing.T) {
	for _, fillsIn := range []time.Duration{time.Minute, 6 * time.Hour, 2 * day} {
		for limit, most := range map[float64]float64{8 * gi: gi, 0: 4 * gi} {
			t.Run(fmt.Sprint("to ", limit/gi, "Gi in ", fillsIn), func(t *testing.T) {
				w := apply(t, resources{MemoryRequest: gi, MemoryLimit: limit}, nil)
				w.node, w.need = class(16, 64), func(p *appliedPod) (float64, float64) {
					room := 0.98 * p.has.MemoryLimit
					if limit == 0 {
						room = 60 * gi
					}
					return 1, min(room, 600*mi+max(limit, room)*float64(w.now-p.started)/float64(fillsIn))
				}
				w.run(3 * week)
				assert.Equal(t, most, w.has().MemoryRequest)
				if fillsIn < day && fillsIn > tick && limit > 0 {
					assert.Equal(t, 4.0*gi, w.most.MemoryRequest, "on the way")
				}
				assert.Equal(t, limit, w.has().MemoryLimit)
				assert.True(t, w.answer().Memory.FollowsBound)
			})
		}
	}
}

func TestWithRSSTheAnswerIsNearItAndTheRestIsNamedAsCache(t *testing.T) {
	w := apply(t, resources{MemoryRequest: 512 * mi}, constant(1, 14000*mi))
	w.edit = func(_ *appliedPod, s *recommender.Sample) { s.RSS = recommender.Measured(300 * mi) }
	w.run(8 * day)
	got := w.answer().Memory
	assertSized(t, 300*mi, got)
	assert.InEpsilon(t, 13700*mi, got.PageCache, 0.01)
	assert.False(t, got.AtCeiling)
}

func TestUsageThatChangesByItselfIsNotSaidToFollowItsBound(t *testing.T) {
	for name, bytes := range map[string]func(days float64) float64{
		"falling in steps": func(days float64) float64 { return []float64{2000, 1400, 1000}[min(2, int(days/20))] * mi },
		"a daily cycle":    func(days float64) float64 { return (1500 + 700*math.Sin(2*math.Pi*days)) * mi },
		"growing":          func(days float64) float64 { return 700 * mi * math.Pow(1.03, days) },
		"warming up":       func(days float64) float64 { return (0.5 + 5.5*min(1, days/5)) * gi },
	} {
		w := apply(t, resources{MemoryRequest: 4 * gi, MemoryLimit: 8 * gi}, nil)
		w.need = func(*appliedPod) (float64, float64) { return 1, bytes(w.days()) }
		for w.now < 60*day {
			w.run(3 * time.Hour)
			got := w.answer().Memory
			require.False(t, got.FollowsBound || got.Leaking, "%s, on day %v: %+v", name, w.days(), got)
		}
	}
}

func TestALimitStaysAheadOfRealGrowthAsFarAsTheCeiling(t *testing.T) {
	for _, daily := range []float64{1.03, 1.08, 1.15} {
		for _, template := range []resources{{MemoryRequest: 512 * mi, MemoryLimit: gi}, guaranteed(1, gi)} {
			w := apply(t, template, nil)
			w.need = func(*appliedPod) (float64, float64) { return 0.5, 700 * mi * math.Pow(daily, w.days()) }
			for 700*mi*math.Pow(daily, w.days()) < 3.9*gi {
				w.run(time.Hour)
			}
			assert.Zero(t, w.kills, "times %v a day", daily)
			assert.Equal(t, 4.0*gi, w.has().MemoryLimit)
			assert.Greater(t, w.has().MemoryRequest, 3.8*gi)
			assert.True(t, w.answer().Memory.AtCeiling)
		}
	}
}

func TestAKillsStepOutlastsReleasesAndQuietWeeks(t *testing.T) {
	w := apply(t, resources{MemoryRequest: 128 * mi, MemoryLimit: 512 * mi}, nil)
	w.need = func(*appliedPod) (float64, float64) {
		if w.now%(16*day) == 10*day {
			return 1, 600 * mi
		}
		return 1, 90 * mi
	}
	w.releaseEvery(week, 20*week)
	assert.Equal(t, 1, w.kills)
}

func TestALimitThatKillsRaisedFallsAfterAReleaseThatNeedsLess(t *testing.T) {
	w := apply(t, guaranteed(1, gi), constant(0.5, 2*gi))
	w.run(2 * week)
	w.release("v2", resources{})
	w.need = constant(0.5, 500*mi)
	w.run(3 * day)
	assert.Equal(t, 1.0*gi, w.has().MemoryLimit)
}

func TestASuspectedKillCountsOnlyNearTheLimit(t *testing.T) {
	for sampled, want := range map[float64]float64{1015 * mi: 1.25 * gi, 20 * mi: 0} {
		r := newRecommender(t, recommender.Config{})
		feed(t, r, 0, time.Hour, pods{web: steady(1, sampled), named(web, "other"): steady(1, 1015*mi)})
		require.NoError(t, r.ObserveOOM(web, recommender.OOMKill{Time: monday.Add(time.Hour), Limit: gi, Suspected: true}))
		assert.Equal(t, want, r.Recommend(web).Memory.OOMLimit)
	}
}

func TestAFurtherKillNeverLowersTheRequest(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{web: steady(1, gi)})
	var requests []float64
	for limit := 2.0 * gi; limit < 8*gi; limit *= 1.25 {
		kill(t, r, web, day+time.Duration(len(requests))*step, limit)
		requests = append(requests, r.Recommend(web).Memory.Target)
	}
	assert.IsNonDecreasing(t, requests)
}

func TestAStartThatWasSeenOnOneClassCountsOnAll(t *testing.T) {
	for _, c := range []recommender.Container{web, logs} {
		r, running := newRecommender(t, recommender.Config{}), replica(c, class(2, 8), 1)
		feed(t, r, 0, day, pods{running: steady(1, 200*mi)})
		assert.True(t, r.Recommend(running).Memory.StartUnseen)
		start := sample(day, 1, 900*mi)
		start.Uptime, start.Failing = time.Minute, true
		require.NoError(t, r.Observe(replica(c, class(4, 16), 1), start))
		assert.False(t, r.Recommend(running).Memory.StartUnseen)
		assert.Greater(t, r.Recommend(running).Memory.Limit, 900.0*mi)
	}
}

func TestAWithdrawnCanaryTakesItsKillsAndItsUsageWithIt(t *testing.T) {
	w := apply(t, guaranteed(1, gi), nil)
	w.need = func(p *appliedPod) (float64, float64) {
		if p.revision == "canary" {
			return 0.5, 600*mi + 2*gi*(w.now-p.started).Hours()
		}
		return 0.5, 600 * mi
	}
	w.run(10 * day)
	w.pods = append(w.pods, w.create("canary", guaranteed(1, gi)))
	w.run(6 * time.Hour)
	require.Greater(t, w.pods[1].has.MemoryLimit, 2.0*gi)
	w.pods = w.pods[:1]
	w.run(3 * day)
	w.releaseEvery(3*day, 3*week)
	assert.Equal(t, 1.0*gi, w.most.MemoryLimit)
}

func TestAStablePodThatNeedsMoreBesideACanaryGetsIt(t *testing.T) {
	w := apply(t, guaranteed(1, gi), constant(0.5, 600*mi))
	w.run(10 * day)
	w.pods = append(w.pods, w.create("canary", guaranteed(1, gi)))
	w.run(day)
	w.need = constant(0.5, 1100*mi)
	w.run(day)
	w.pods = w.pods[:1]
	w.run(3 * week)
	assert.LessOrEqual(t, w.kills, 2)
	assertSized(t, 1100*mi, w.answer().Memory)
}

func TestDaysOffAfterAReleaseAreNoFall(t *testing.T) {
	const released = 3*week + day + 18*time.Hour
	sized := func(revision string) recommender.Recommendation {
		r := newRecommender(t, recommender.Config{})
		feedRevision(t, r, "v1", 0, released, officeHours)
		feedRevision(t, r, revision, released, released+3*day, steady(officeHours(0)))
		return r.Recommend(web)
	}
	with, without := sized("v2"), sized("v1")
	assert.InEpsilon(t, without.CPU.Target, with.CPU.Target, 0.01)
	assert.InEpsilon(t, without.Memory.Target, with.Memory.Target, 0.01)
}

func TestAFallAfterAReleaseIsUndoneIfUsageReturns(t *testing.T) {
	r, use := newRecommender(t, recommender.Config{}), bursting(week, 2*time.Hour, steady(1, gi), steady(4, 4*gi))
	const released = 3*week + day
	feedRevision(t, r, "v1", 0, released, use)
	feedRevision(t, r, "v2", released, released+3*day, steady(0.1, gi/10))
	require.Less(t, r.Recommend(web).CPU.Target, 0.6)
	feedRevision(t, r, "v2", released+3*day, released+3*day+2*time.Hour, use)
	assertSized(t, 4, r.Recommend(web).CPU)
	assertSized(t, 4*gi, r.Recommend(web).Memory)
}

func TestARollbackFindsItsOldSizeUnderTheSamePolicy(t *testing.T) {
	for _, risk := range []recommender.Risk{recommender.RiskLow, recommender.RiskHigh} {
		w := apply(t, resources{CPURequest: 2, MemoryRequest: 2 * gi}, constant(1, 1000*mi))
		w.policy = atRisk(risk)
		w.run(2 * week)
		before := w.answer()
		w.release("v2", resources{})
		w.need = constant(0.2, 200*mi)
		w.run(week)
		w.release("v1", resources{})
		assert.InEpsilon(t, before.Memory.Target, w.has().MemoryRequest, 0.001, risk)
		assert.InEpsilon(t, before.CPU.Target, w.has().CPURequest, 0.001, risk)
	}
}

func TestARequestIsSteadyBesideAnHPAWithAWideTolerance(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{CPU: resourcePolicy{HPATargetPercent: 70}}})
	request, replicas := 0.5, 4.0
	for since := time.Duration(0); since < 4*week; since += tick {
		total := 8 - 6*math.Cos(2*math.Pi*float64(since)/float64(day))
		for n := range int(replicas) {
			require.NoError(t, r.Observe(named(web, fmt.Sprint(n)), sample(since, total/replicas, gi)))
		}
		if ratio := total / replicas / request / 0.7; math.Abs(ratio-1) > 0.3 {
			replicas = max(2, math.Ceil(replicas*ratio))
		}
		if e := r.Recommend(web).CPU; request < e.Lower || (request > e.Upper && !e.RaiseOnly) {
			request = e.Target
		}
	}
	assert.Less(t, request, 1.0)
}
