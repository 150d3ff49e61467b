package accuracy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/examples/compare/internal/rival"
	"github.com/podfit/podfit/internal/testenv"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
)

// The figures were first measured with a separate scorer, so they check this one.
func TestVPAScoresItsKnownFiguresAndPodfitItsTargets(t *testing.T) {
	type known struct {
		vpa  *rival.VPA
		want string
	}
	for name, rows := range map[string][]known{
		"vms": {
			{rival.NewVPA(0.15), "CPU 1.705 2.86% 0.81, memory 4.047 8.74% 0.32, cold 0%"},
			{rival.NewVPA(0.30), "CPU 1.926 2.14% 0.80, memory 4.575 4.42% 0.32, cold 0%"},
		},
		"containers": {
			{rival.NewVPA(0.15), "CPU 1.853 0.02% 0.01, memory 1.252 1.09% 0.08, cold 0%"},
		},
		"fleet": {
			{rival.NewVPA(0.15), "CPU 2.267 6.97% 0.49, memory 1.859 5.61% 0.93, cold 47%"},
			{rival.NewVPAByClass(0.15), "CPU 1.886 1.38% 0.39, memory 1.446 0.34% 0.19, cold 47%"},
		},
		"openshift-daemons": {{rival.NewVPA(0.15), "CPU 4.368 0.02% 0.00, memory 1.810 0.16% 0.04, cold 0%"}},
		"openshift-apps":    {{rival.NewVPA(0.15), "CPU 1.916 0.42% 0.06, memory 1.677 0.19% 0.08, cold 0%"}},
		"azure":             {{rival.NewVPA(0.15), "CPU 1.584 3.55% 0.74, memory 0.000 0.00% 0.00, cold 0%"}},
		"crane":             {{rival.NewVPA(0.15), "CPU 1.862 4.37% 1.71, memory 0.000 0.00% 0.00, cold 0%"}},
		"builds":            {{rival.NewVPA(0.15), "CPU 0.000 0.00% 0.00, memory 1.593 2.54% 0.00, cold 0%"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, err := load(t.Context(), testenv.Data(t, name+".csv.gz"), Part{})
			require.NoError(t, err)
			for _, row := range rows {
				r, err := h.replay(row.vpa, replay.Options{})
				require.NoError(t, err)
				assert.Equal(t, row.want, fmt.Sprintf("CPU %.3f %.2f%% %.2f, memory %.3f %.2f%% %.2f, cold %.0f%%",
					r.CPU.Reserved, 100*r.CPU.Over, r.CPU.Changes, r.Memory.Reserved, 100*r.Memory.Over, r.Memory.Changes, 100*r.Cold.Over))
			}
			checkPodfit(t, name, h)
		})
	}
}

// podfitBounds are a little above what podfit scores, so that a change for the worse shows.
var podfitBounds = map[string]struct{ cpu, memory, clock replay.Figures }{
	"vms": {
		cpu:    replay.Figures{Reserved: 2.59, Over: 0.0100, Changes: 0.4},
		memory: replay.Figures{Reserved: 5.40, Over: 0.0260, Changes: 0.3},
		clock:  replay.Figures{Reserved: 2.30, Over: 0.0075, Changes: 5},
	},
	"azure": {
		cpu:   replay.Figures{Reserved: 2.21, Over: 0.0130, Changes: 0.4},
		clock: replay.Figures{Reserved: 2.33, Over: 0.0065, Changes: 5},
	},
	"crane": {
		cpu:   replay.Figures{Reserved: 1.88, Over: 0.0145, Changes: 0.6},
		clock: replay.Figures{Reserved: 1.65, Over: 0.0075, Changes: 5},
	},
	"openshift-apps": {
		cpu:    replay.Figures{Reserved: 2.06, Over: 0.0030, Changes: 0.2},
		memory: replay.Figures{Reserved: 1.77, Over: 0.0030, Changes: 0.1},
	},
	"openshift-daemons": {
		cpu:    replay.Figures{Reserved: 1.65, Over: 0.0010, Changes: 0.1},
		memory: replay.Figures{Reserved: 1.33, Over: 0.0070, Changes: 0.1},
	},
	"builds": {memory: replay.Figures{Reserved: 1.87, Over: 0.0070, Changes: 0.1}},
	"containers": {
		cpu:    replay.Figures{Reserved: 1.35, Over: 0.0010, Changes: 0.2},
		memory: replay.Figures{Reserved: 1.24, Over: 0.0110, Changes: 0.2},
	},
	"fleet": {
		cpu:    replay.Figures{Reserved: 1.99, Over: 0.0080, Changes: 0.4},
		memory: replay.Figures{Reserved: 1.32, Over: 0.0035, Changes: 0.35},
	},
}

func checkPodfit(t *testing.T, trace string, h *history) {
	score := func(policy recommender.Policy) replay.Result {
		podfit, err := recommender.New(recommender.Config{Policy: policy})
		require.NoError(t, err)
		r, err := h.replay(replay.Adapt(podfit), replay.Options{})
		require.NoError(t, err)
		return r
	}
	atMost := func(what string, got, most replay.Figures) {
		assert.LessOrEqual(t, got.Reserved, most.Reserved, "%s reserved", what)
		assert.LessOrEqual(t, got.Over, most.Over, "%s over", what)
		assert.LessOrEqual(t, got.Changes, most.Changes, "%s changes", what)
	}
	bounds, flat := podfitBounds[trace], score(recommender.Policy{})
	atMost("CPU", flat.CPU, bounds.cpu)
	atMost("memory", flat.Memory, bounds.memory)
	if trace == "fleet" {
		atMost("a new class's memory", flat.Cold, replay.Figures{Reserved: 2, Over: 0.05})
	}
	if bounds.clock.Reserved > 0 {
		following := score(recommender.Policy{CPU: recommender.ResourcePolicy{FollowClock: new(true)}})
		atMost("CPU by the clock", following.CPU, bounds.clock)
		assert.Equal(t, flat.Memory, following.Memory)
	}
}

// synthetic returns a part of ten days of noisy usage by 20 workloads.
func synthetic(t *testing.T, part Part) *history {
	h, random := newHistory(part), rand.New(rand.NewPCG(1, 2))
	start := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	for hour := range 240 {
		for w := range 20 {
			require.NoError(t, h.Observe(recommender.Container{Workload: recommender.Workload{Name: fmt.Sprint("w", w)}}, recommender.Sample{
				Time:   start.Add(time.Duration(hour) * time.Hour),
				CPU:    recommender.Measured(0.05 * float64(1+w) * math.Exp(0.5*random.NormFloat64())),
				Memory: recommender.Measured(1e9 * math.Exp(0.5*random.NormFloat64())),
			}))
		}
	}
	return h
}

func scoreVPA(t *testing.T, h *history, margin float64) replay.Result {
	result, err := h.replay(rival.NewVPA(margin), replay.Options{})
	require.NoError(t, err)
	return result
}

func TestRescaledAnswersScoreExactlyAsVPAWithThatMargin(t *testing.T) {
	h := synthetic(t, Part{})
	tape, err := recordVPA(h)
	require.NoError(t, err)
	rescaled, err := tape.score(0.15, 0.85)
	require.NoError(t, err)
	assert.Equal(t, scoreVPA(t, h, 0.15).CPU, rescaled.CPU)
	assert.Equal(t, scoreVPA(t, h, 0.85).Memory, rescaled.Memory)
}

func TestEqualRiskFindsTheLeastMarginForEachResource(t *testing.T) {
	h := synthetic(t, Part{})
	tape, err := recordVPA(h)
	require.NoError(t, err)
	score := replay.Score{CPU: scoreVPA(t, h, 0.2).CPU, Memory: scoreVPA(t, h, 0.5).Memory}
	score.CPU.Reserved *= 0.9

	cpu, memory, err := tape.equalRisk(score)
	require.NoError(t, err)
	require.NotNil(t, cpu)
	require.NotNil(t, memory)
	assert.InDelta(t, 0.2, cpu.Margin, 0.01)
	assert.InDelta(t, 0.1, cpu.Saving, 0.01)
	assert.LessOrEqual(t, memory.VPA.Over, score.Memory.Over)
	assert.Greater(t, scoreVPA(t, h, memory.Margin-0.002).Memory.Over, score.Memory.Over)
}

func TestARiskThatNoMarginMatchesGivesNoSaving(t *testing.T) {
	h := synthetic(t, Part{})
	h.events[len(h.events)-1].sample.Memory.Value = 1e12
	tape, err := recordVPA(h)
	require.NoError(t, err)
	cpu, memory, err := tape.equalRisk(replay.Score{CPU: replay.Figures{Over: 1}, Memory: replay.Figures{Over: 0}})
	require.NoError(t, err)
	assert.Nil(t, cpu)
	assert.Nil(t, memory)
}

func TestPartsDivideATraceBetweenThem(t *testing.T) {
	const day = 24 * time.Hour
	whole := synthetic(t, Part{}).events
	for _, parts := range [][2]Part{{{Group: 1, Of: 2}, {Group: 2, Of: 2}}, {{To: 4 * day}, {From: 4 * day}}} {
		count := map[recommender.Sample]int{}
		for _, part := range parts {
			events := synthetic(t, part).events
			assert.NotEmpty(t, events)
			for _, e := range events {
				count[e.sample]++
			}
		}
		for _, e := range whole {
			require.Equal(t, 1, count[e.sample])
		}
	}
}
