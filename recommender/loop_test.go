package recommender_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
)

// loop applies each answer's memory to one pod, whose usage may react.
type loop struct {
	*recommender.Recommender
	t              *testing.T
	now, started   time.Duration
	request, limit float64
	kills          int
}

func newLoop(t *testing.T, request, limit float64) *loop {
	return &loop{Recommender: newRecommender(t, recommender.Config{}), t: t, request: request, limit: limit}
}

func (l *loop) run(length, applyEvery time.Duration, need func() float64) recommender.Estimate {
	for end := l.now + length; l.now < end; {
		l.now += step
		s := sample(l.now, 1, need())
		if l.limit > 0 && s.Memory.Value > l.limit {
			l.kill()
			continue
		}
		s.Uptime, s.MemoryRequest, s.MemoryLimit = l.now-l.started, l.request, l.limit
		require.NoError(l.t, l.Observe(web, s))
		if l.now%applyEvery == 0 {
			l.apply()
		}
	}
	return l.Recommend(web).Memory
}

func (l *loop) kill() {
	kill(l.t, l.Recommender, web, l.now, l.limit)
	l.started = l.now
	l.kills++
	l.apply()
}

func (l *loop) apply() {
	e := l.Recommend(web).Memory
	if e.Status != recommender.StatusReady || e.RaiseOnly && e.Target < l.request {
		return
	}
	l.request = e.Target
	if l.limit > 0 {
		l.limit = max(l.limit, e.OOMLimit, e.Target)
	}
}

func TestACacheThatFillsItsLimitTakesOneStepAfterAKill(t *testing.T) {
	l := newLoop(t, 2*gi, 2*gi)
	cache := func() float64 { return 0.9 * l.limit }
	l.run(day, 1000*day, cache)
	l.kill()
	got := l.run(20*day, step, cache)
	assert.Equal(t, 2.5*gi, l.limit)
	assert.True(t, got.FollowsBound)
}

func TestUsageThatFollowsItsRequestIsChasedNeitherUpNorDown(t *testing.T) {
	for _, share := range []float64{0.97, 0.6} {
		for _, applyEvery := range []time.Duration{step, day} {
			l, noise := newLoop(t, gi, 0), rand.New(rand.NewPCG(1, 2))
			got := l.run(2*week, applyEvery, func() float64 { return share * l.request * (1 - 0.05*noise.Float64()) })
			assert.InDelta(t, gi, l.request, 0.45*gi, "share %v, applied every %v", share, applyEvery)
			assert.True(t, got.FollowsBound)
			assert.Equal(t, recommender.DriverHold, got.Driver)
		}
	}
}

func TestUsageThatIgnoresItsRequestIsNotHeld(t *testing.T) {
	for name, need := range map[string]func(days float64) float64{
		"steady":         func(float64) float64 { return 300 * mi },
		"growing slowly": func(days float64) float64 { return 300 * mi * (1 + 0.02*days) },
	} {
		l := newLoop(t, 2*gi, 0)
		for range 3 * 7 * 4 {
			got := l.run(6*time.Hour, step, func() float64 { return need(float64(l.now) / float64(day)) })
			require.False(t, got.FollowsBound, name)
			assertSized(t, need(float64(l.now)/float64(day)), got)
		}
	}
}

func TestALeakStopsAtTheCeilingAndIsNamed(t *testing.T) {
	l := newLoop(t, 512*mi, gi)
	got := l.run(30*day, day, func() float64 { return 200*mi + 40*mi*(l.now-l.started).Hours() })
	assert.Equal(t, 4.0*gi, l.limit)
	assert.Equal(t, 4.0*gi, got.Ceiling)
	assert.True(t, got.Leaking)
	assert.True(t, got.AtCeiling)
}

func TestADailyCycleIsNoLeak(t *testing.T) {
	l := newLoop(t, gi, 0)
	for range 7 * 24 {
		require.False(t, l.run(time.Hour, day, func() float64 { return gi + 40*mi*min(l.now%day, day-l.now%day).Hours() }).Leaking)
	}
}

func TestTheCeilingFollowsTheTemplateOrThePolicy(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	for n := range 10 {
		kill(t, r, web, time.Duration(n)*time.Minute, max(100*mi, r.Recommend(web).Memory.OOMLimit))
	}
	assert.Equal(t, 400.0*mi, r.Recommend(web).Memory.OOMLimit, "the first limit stands in for the template's")
	for want, q := range map[float64]recommender.Query{
		200 * mi: {Template: recommender.Resources{MemoryLimit: 50 * mi}},
		300 * mi: {Template: recommender.Resources{MemoryRequest: 75 * mi}},
		450 * mi: {Template: recommender.Resources{MemoryLimit: 50 * mi}, Policy: &policy{Memory: resourcePolicy{Max: quantity("450Mi")}}},
	} {
		q.Container = web
		got, err := r.Ask(q)
		require.NoError(t, err)
		assert.Equal(t, want, got.Memory.OOMLimit)
		assert.LessOrEqual(t, got.Memory.Target, want)
		assert.True(t, got.Memory.AtCeiling)
	}
}

func TestATemplateGivesACeilingWithoutAnyHistory(t *testing.T) {
	got, err := newRecommender(t, recommender.Config{}).Ask(recommender.Query{Container: web, Template: recommender.Resources{MemoryLimit: gi}})
	require.NoError(t, err)
	assert.Equal(t, 4.0*gi, got.Memory.Ceiling)
}

func TestANeedAboveThePolicysMaximumIsAtTheCeiling(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{web: steady(1, 300*mi)})
	for _, limit := range []float64{0, gi} {
		ask := func(most string) recommender.Recommendation {
			got, err := r.Ask(recommender.Query{
				Container: web, Template: recommender.Resources{MemoryLimit: limit},
				Policy: &policy{CPU: resourcePolicy{Max: quantity("100m")}, Memory: resourcePolicy{Max: quantity(most)}},
			})
			require.NoError(t, err)
			return got
		}
		got := ask("100Mi")
		assert.True(t, got.Memory.AtCeiling)
		assert.Equal(t, 100.0*mi, got.Memory.Target)
		assert.True(t, got.CPU.AtCeiling)
		assert.False(t, ask("500Mi").Memory.AtCeiling)
	}
}

func TestALimitRaisedByHandLiftsTheCeiling(t *testing.T) {
	l := newLoop(t, 100*mi, 100*mi)
	l.run(day, day, func() float64 { return 80 * mi })
	l.request, l.limit = 4*gi, 4*gi
	got := l.run(day, 1000*day, func() float64 { return 2 * gi })
	assertSized(t, 2*gi, got)
	assert.Equal(t, 16.0*gi, got.Ceiling)
	assert.NotContains(t, maps.Collect(got.Adjustments.All()), recommender.BoundCeiling)
}

func TestAKillFarAboveAnyPeakAtMostDoublesTheRequest(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{web: steady(1, 300*mi)})
	kill(t, r, web, day, 16*gi)
	assert.Equal(t, 20.0*gi, r.Recommend(web).Memory.OOMLimit)
	last := 600.0 * mi
	assert.Equal(t, last, r.Recommend(web).Memory.Target)
	for since := day; since < 31*day; since += day {
		feed(t, r, since, since+day, pods{web: steady(1, 300*mi)})
		require.LessOrEqual(t, r.Recommend(web).Memory.Target, last, "it fades without a jump")
		last = r.Recommend(web).Memory.Target
	}
	assertSized(t, 300*mi, r.Recommend(web).Memory)
}

func TestAKillMakesNoLowerValueReady(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{MinHistorySeconds: 86400}})
	kill(t, r, web, 0, 200*mi)
	feed(t, r, step, 3*time.Hour, pods{web: steady(1, 40*mi)})
	got := r.Recommend(web)
	assert.True(t, got.Memory.RaiseOnly)
	assert.Equal(t, 250.0*mi, got.Memory.OOMLimit)
	assert.Equal(t, recommender.StatusInsufficient, got.CPU.Status)
}

func TestLessThanAWeekMayRaiseButNotLower(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, 6*day, pods{web: steady(0.01, 40*mi)})
	got := r.Recommend(web)
	assert.True(t, got.CPU.RaiseOnly && got.Memory.RaiseOnly)
	assertSized(t, 40*mi, got.Memory)
	assert.InDelta(t, 6*day, got.Memory.Observed, float64(step))
	assert.InDelta(t, day, got.Memory.ReadyIn, float64(step))

	feed(t, r, 20*day, 21*day-2*time.Hour, pods{web: steady(0.01, 40*mi)})
	assert.True(t, r.Recommend(web).Memory.RaiseOnly, "a gap is not time seen")
	feed(t, r, 21*day-2*time.Hour, 21*day, pods{web: steady(0.01, 40*mi)})
	got = r.Recommend(web)
	assert.False(t, got.CPU.RaiseOnly || got.Memory.RaiseOnly)
	assert.Zero(t, got.Memory.ReadyIn)
}

func TestNeitherManyPodsNorTheirReplacementShortensTheWait(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{MinHistorySeconds: 3600}})
	for minute := 25; minute < 80; minute++ {
		for n := range 50 {
			s := sample(time.Duration(minute)*time.Minute, 0.01, 40*mi)
			s.Uptime = time.Duration(1+minute%3) * 50 * time.Second
			require.NoError(t, r.Observe(named(web, fmt.Sprint(minute/3, "-", n)), s))
		}
		got := r.Recommend(web).Memory
		require.True(t, got.RaiseOnly || got.Status != recommender.StatusReady, "minute %d", minute)
	}
}

func TestAStartsPeaksStayUntilLaterStartsReplaceThem(t *testing.T) {
	l := newLoop(t, 4*gi, 0)
	run := func(length time.Duration, startBytes float64) float64 {
		l.started = l.now
		return l.run(length, 1000*day, func() float64 {
			if l.now-l.started <= 10*time.Minute {
				return startBytes
			}
			return 1000 * mi
		}).StartupPeak
	}
	assert.Equal(t, 3000.0*mi, run(40*day, 3000*mi))
	assert.Equal(t, 3000.0*mi, run(day, 1200*mi))
	run(day, 1200*mi)
	assert.Equal(t, 1200.0*mi, run(day, 1200*mi))
}

func TestAnAnswerSaysWhenCPUIsThrottled(t *testing.T) {
	for name, s := range map[string]recommender.Sample{"at its limit": {CPULimit: 1}, "by its periods": {CPUThrottled: 0.5}} {
		r := newRecommender(t, recommender.Config{})
		s.Time, s.CPU = monday, recommender.Measured(1)
		require.NoError(t, r.Observe(web, s))
		assert.True(t, r.Recommend(web).CPU.Throttled, name)
		feed(t, r, step, 2*time.Hour, pods{web: steady(0.5, gi)})
		assert.False(t, r.Recommend(web).CPU.Throttled, name)
	}
}
