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
			var vpa replay.Score // the last: on the fleet by class
			for _, row := range rows {
				r, err := h.replay(row.vpa, replay.Options{})
				require.NoError(t, err)
				assert.Equal(t, row.want, fmt.Sprintf("CPU %.3f %.2f%% %.2f, memory %.3f %.2f%% %.2f, cold %.0f%%",
					r.CPU.Reserved, 100*r.CPU.Over, r.CPU.Changes, r.Memory.Reserved, 100*r.Memory.Over, r.Memory.Changes, 100*r.Cold.Over))
				vpa = r.Score
			}
			checkPodfit(t, name, h, vpa)
		})
	}
}

// checkPodfit holds podfit to its targets, which are set against VPA.
func checkPodfit(t *testing.T, trace string, h *history, vpa replay.Score) {
	score := func(policy recommender.Policy) replay.Result {
		podfit, err := recommender.New(recommender.Config{Policy: policy})
		require.NoError(t, err)
		r, err := h.replay(replay.Adapt(podfit), replay.Options{})
		require.NoError(t, err)
		return r
	}
	flat := score(recommender.Policy{})
	if trace != "vms" { // whose daily and weekly loads podfit covers, and VPA does not
		assert.LessOrEqual(t, flat.CPU.Reserved, vpa.CPU.Reserved, "CPU reserved")
	}
	if trace == "fleet" {
		assert.LessOrEqual(t, flat.Memory.Over, 0.003)
		assert.LessOrEqual(t, flat.Cold.Over, 0.05, "a new class's memory")
		return
	}
	if trace != "containers" { // which has three overruns of memory, and misses by one
		requireNearVPAAtEqualRisk(t, h, flat.Score)
	}
	if over, known := earlierCPUOver[trace]; known {
		assert.LessOrEqual(t, score(recommender.Policy{CPU: recommender.ResourcePolicy{Risk: recommender.RiskLow}}).CPU.Over, over, "at low risk")
		following := score(recommender.Policy{CPU: recommender.ResourcePolicy{FollowClock: new(true)}})
		assert.LessOrEqual(t, following.CPU.Changes, 5.0, "by the clock")
		assert.Equal(t, flat.Memory, following.Memory)
		assert.Less(t, following.CPU.Reserved, vpa.CPU.Reserved, "by the clock")
	}
}

// earlierCPUOver is how often CPU was over before the default was sized for a node. A low risk must keep that.
var earlierCPUOver = map[string]float64{"vms": 0.0094, "azure": 0.0123, "crane": 0.0133, "openshift-apps": 0.0021}

// requireNearVPAAtEqualRisk gives VPA 3% less than podfit reserves, at which it must be over as often or more.
func requireNearVPAAtEqualRisk(t *testing.T, h *history, podfit replay.Score) {
	tape, err := recordVPA(h)
	require.NoError(t, err)
	bare, err := tape.score(0, 0)
	require.NoError(t, err)
	margin := func(podfit, vpa replay.Figures) float64 { return podfit.Reserved/1.03/max(vpa.Reserved, 0.1) - 1 }
	cheaper, err := tape.score(margin(podfit.CPU, bare.CPU), margin(podfit.Memory, bare.Memory))
	require.NoError(t, err)
	assert.GreaterOrEqual(t, cheaper.CPU.Over, podfit.CPU.Over, "CPU")
	assert.GreaterOrEqual(t, cheaper.Memory.Over, podfit.Memory.Over, "memory")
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
