package simulate_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

func plain() simulate.Scenario {
	return simulate.Scenario{
		Duration: day,
		Template: recommender.Resources{CPURequest: 1, CPULimit: 2, MemoryRequest: gi, MemoryLimit: 2 * gi},
		Need:     constant(0.5, 512*mi),
	}
}

func TestTheTotalsAreMeansOverTimeOfAllPodsTogether(t *testing.T) {
	s := plain()
	s.Replicas = 3
	assert.Equal(t, simulate.Outcome{
		MostReplicas: 3,
		CPU:          simulate.Totals{Reserved: 3, Used: 1.5, HighestLimit: 2},
		Memory:       simulate.Totals{Reserved: 3 * gi, Used: 1.5 * gi, HighestLimit: 2 * gi},
	}, run(t, s, sizer.ModeOff).Outcome)
}

func TestACPULimitThrottles(t *testing.T) {
	s := plain()
	s.Need = func(m simulate.Moment) simulate.Need {
		if m.Elapsed < 6*time.Hour {
			return simulate.Need{CPU: 5}
		}
		return simulate.Need{CPU: 1}
	}
	o := run(t, s, sizer.ModeOff)
	assert.Equal(t, 0.25, o.Throttled)
	assert.Equal(t, 1.25, o.CPU.Used)
}

func TestAKilledContainerRestartsEverLaterAndIsNotSampled(t *testing.T) {
	s := plain()
	s.Need = constant(0.5, 3*gi)
	o := run(t, s, sizer.ModeReport)
	assert.Equal(t, 6, o.steps[0].Kills, "after waits of 0, 10, 20, 40 and 80 seconds")
	assert.InDelta(t, 288, o.Kills, 5, "then one in five minutes")
	assert.Equal(t, 1.0, o.Down)
	assert.Equal(t, recommender.StatusNoData, o.last().answer.CPU.Status)
	assert.Contains(t, o.Warnings, sizer.WarningOOMLoop)
}

func TestAPeakBetweenSamplesKillsButIsNotObserved(t *testing.T) {
	s := plain()
	s.Need = func(m simulate.Moment) simulate.Need {
		return simulate.Need{Memory: 100 * mi, MemoryPeak: m.Uptime.Hours() / 20 * 2 * gi}
	}
	o := run(t, s, sizer.ModeReport)
	assert.Equal(t, 1, o.Kills)
	assert.Less(t, o.from(19 * time.Hour)[0].answer.Memory.Target, 200.0*mi)
}

func TestWithoutALimitTheNodeKills(t *testing.T) {
	s := simulate.Scenario{Duration: day, Nodes: []simulate.Node{{CPU: 2, Memory: 4 * gi}}}
	s.Need = func(m simulate.Moment) simulate.Need { return simulate.Need{Memory: m.Uptime.Hours() / 5 * 4 * gi} }
	assert.Equal(t, 4, run(t, s, sizer.ModeOff).Kills)
}

func TestInModeCreateASizeAppliesAtTheNextStart(t *testing.T) {
	s := plain()
	s.Lifetime, s.Policy = 20*time.Hour, "minHistorySeconds: 3600"
	o := run(t, s, sizer.ModeCreate)
	assert.Zero(t, o.Resizes)
	assert.Equal(t, s.Lifetime, o.TimeToSettle)
	assert.Equal(t, s.Template, o.from(s.Lifetime)[0].Size)
	assert.Less(t, o.last().Size.MemoryRequest, 700.0*mi)
}

func TestAPodThatFitsNowhereIsDown(t *testing.T) {
	s := plain()
	s.Replicas, s.Policy = 4, "minHistorySeconds: 3600"
	s.Nodes = []simulate.Node{{CPU: 3, Memory: 64 * gi}}
	o := run(t, s, sizer.ModeOff)
	assert.Equal(t, 0.25, o.Down)
	assert.Equal(t, 3.0, o.CPU.Reserved)
	assert.Less(t, run(t, s, sizer.ModeInPlace).Down, 0.1, "smaller requests make room")
}

func TestAResizeWaitsUntilItsNodeHasRoom(t *testing.T) {
	s := plain()
	s.Duration, s.ResizeLag = 2*day, 6*time.Minute
	s.Nodes = []simulate.Node{{CPU: 4, Memory: 64 * gi}}
	s.Template.CPURequest, s.Policy = 0.1, "memory: {controlled: false}"
	// The neighbours take the room while the first resize is on its way, and keep it for ten minutes.
	sent := s.Duration
	s.Neighbours = func(elapsed time.Duration) float64 {
		if elapsed > sent && elapsed <= sent+10*time.Minute {
			return 4
		}
		return 0
	}
	var granted time.Duration
	result, err := simulate.Run(t.Context(), s, simulate.Options{
		OnDecision: func(d simulate.PodDecision) {
			if d.Action == sizer.ActionResize {
				sent = min(sent, d.Elapsed)
			}
		},
		OnStep: func(p simulate.PodStep) {
			if granted == 0 && p.Size.CPURequest > 0.1 {
				granted = p.Elapsed
			}
		},
	})
	require.NoError(t, err)
	assert.Equal(t, sent+20*time.Minute, granted)
	assert.InDelta(t, 2*0.4/(576*0.5), result.CPUUnserved, 1e-9)
}

func TestTheAutoscalerAimsForItsTargetWithinItsRange(t *testing.T) {
	for total, replicas := range map[float64]float64{0.1: 2, 3: 6, 9: 8} {
		s := plain()
		s.Autoscaler = &simulate.Autoscaler{MinReplicas: 2, MaxReplicas: 8, TargetPercent: 50}
		s.Need = func(m simulate.Moment) simulate.Need { return simulate.Need{CPU: total / float64(m.Replicas)} }
		assert.InDelta(t, replicas, run(t, s, sizer.ModeOff).CPU.Reserved, 0.05)
	}
}

func TestADaemonSetHasAPodForAsLongAsEachNodeExists(t *testing.T) {
	s := plain()
	s.DaemonSet = true
	s.Nodes = []simulate.Node{{CPU: 2, Memory: 8 * gi}, {CPU: 8, Memory: 8 * gi, From: 6 * time.Hour, Until: 12 * time.Hour}}
	s.Need = func(m simulate.Moment) simulate.Need { return simulate.Need{CPU: m.Node.CPU / 8} }
	assert.Equal(t, simulate.Totals{Reserved: 1.25, Used: 0.5, HighestLimit: 2}, run(t, s, sizer.ModeOff).CPU)
}

func TestTheSameSeedGivesTheSameResultAndEveryModeTheSameLoad(t *testing.T) {
	s := builtIn(t, "office-hours")
	s.Duration = 2 * day
	result := func(mode sizer.Mode, seed uint64) simulate.Result {
		r, err := simulate.Run(t.Context(), s, simulate.Options{Mode: mode, Seed: seed})
		require.NoError(t, err)
		return r
	}
	first := result(sizer.ModeInPlace, 1)
	assert.Equal(t, first, result(sizer.ModeInPlace, 1))
	assert.Equal(t, first.CPU.Used, result(sizer.ModeOff, 1).CPU.Used)
	assert.NotEqual(t, first.CPU.Used, result(sizer.ModeInPlace, 2).CPU.Used)
}

func TestAScenarioThatMakesNoSenseGetsAnErrorThatNamesTheCause(t *testing.T) {
	type scenario = simulate.Scenario
	for want, spoil := range map[string]func(*scenario){
		"Need function is missing": func(s *scenario) { s.Need = nil },
		"Need returned {CPU:NaN":   func(s *scenario) { s.Need = constant(math.NaN(), 0) },
		"Memory:-1":                func(s *scenario) { s.Need = constant(0, -1) },
		"Duration is 0s":           func(s *scenario) { s.Duration = 0 },
		"Step is 5ns":              func(s *scenario) { s.Step = 5 },
		"Lifetime is -1h":          func(s *scenario) { s.Lifetime = -time.Hour },
		"ResizeLag is -1s":         func(s *scenario) { s.ResizeLag = -time.Second },
		"request above its limit":  func(s *scenario) { s.Template.CPURequest = 3 },
		"negative, too large":      func(s *scenario) { s.Template.MemoryLimit = math.Inf(1) },
		"512 bytes of memory":      func(s *scenario) { s.Template.MemoryRequest = 512 },
		"-1 Replicas":              func(s *scenario) { s.Replicas = -1 },
		"no Replicas":              func(s *scenario) { s.DaemonSet, s.Replicas = true, 3 },
		"5 to 2 replicas":          func(s *scenario) { s.Autoscaler = &simulate.Autoscaler{MinReplicas: 5, MaxReplicas: 2} },
		"TargetPercent is 0":       func(s *scenario) { s.Autoscaler = &simulate.Autoscaler{MinReplicas: 1, MaxReplicas: 2} },
		"Releases[0] is at 48h":    func(s *scenario) { s.Releases = []simulate.Release{{At: 2 * day, Revision: "v2"}} },
		"has no Revision":          func(s *scenario) { s.Releases = []simulate.Release{{}} },
		"NodeKills[0] is at 48h":   func(s *scenario) { s.NodeKills = []time.Duration{2 * day} },
		"Nodes[0] has 0 cores":     func(s *scenario) { s.Nodes = []simulate.Node{{Memory: gi}} },
		"Nodes[0] never exists":    func(s *scenario) { s.Nodes = []simulate.Node{{CPU: 1, Memory: gi, From: 2, Until: 1}} },
		"fit on none":              func(s *scenario) { s.Nodes = []simulate.Node{{CPU: 0.5, Memory: gi}} },
		"Neighbours returned -1":   func(s *scenario) { s.Neighbours = func(time.Duration) float64 { return -1 } },
		"lwo":                      func(s *scenario) { s.Policy = "cpu: {risk: lwo}" },
	} {
		s := plain()
		spoil(&s)
		_, err := simulate.Run(t.Context(), s, simulate.Options{})
		assert.ErrorIs(t, err, simulate.ErrInvalidScenario, want)
		assert.ErrorContains(t, err, want)
	}
}

type refusing struct {
	*recommender.Recommender
	err error
}

func (r refusing) Observe(recommender.Container, recommender.Sample) error { return r.err }

func TestARunEndsOnTheRecommendersErrorOrTheContexts(t *testing.T) {
	rec, err := recommender.New(recommender.Config{})
	require.NoError(t, err)
	full := errors.New("full")
	_, err = simulate.Run(t.Context(), plain(), simulate.Options{Recommender: refusing{rec, full}})
	assert.ErrorIs(t, err, full)

	ctx, cancel := context.WithCancel(t.Context())
	_, err = simulate.Run(ctx, plain(), simulate.Options{OnStep: func(simulate.PodStep) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)
}
