package replay_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
)

var (
	monday = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	web    = recommender.Container{Workload: recommender.Workload{Name: "web"}}
)

func at(hours float64) time.Time { return monday.Add(time.Duration(hours * float64(time.Hour))) }

func both(hours, value float64) recommender.Sample {
	return recommender.Sample{Time: at(hours), CPU: recommender.Measured(value), Memory: recommender.Measured(value)}
}

// scripted answers by the hour, and notes the times of what it is shown.
type scripted struct {
	answer         func(hour int) recommender.Reading
	samples, kills []time.Time
	err            error
}

func always(value float64) *scripted {
	return &scripted{answer: func(int) recommender.Reading { return recommender.Measured(value) }}
}

func (s *scripted) Observe(_ recommender.Container, sample recommender.Sample) error {
	s.samples = append(s.samples, sample.Time)
	return s.err
}

func (s *scripted) ObserveOOM(_ recommender.Container, kill recommender.OOMKill) error {
	s.kills = append(s.kills, kill.Time)
	return s.err
}

func (s *scripted) Targets(_ recommender.Container, at time.Time) replay.Targets {
	answer := s.answer(int(at.Sub(monday).Hours()))
	return replay.Targets{CPU: answer, Memory: answer}
}

type row struct {
	container recommender.Container
	sample    recommender.Sample
}

func run(t require.TestingT, candidate replay.Candidate, rows ...row) (replay.Result, []replay.Decision) {
	var decisions []replay.Decision
	scorer := replay.NewScorer(candidate, replay.Options{OnDecision: func(d replay.Decision) error {
		decisions = append(decisions, d)
		return nil
	}})
	for _, r := range rows {
		require.NoError(t, scorer.Observe(r.container, r.sample))
	}
	result, err := scorer.Finish()
	require.NoError(t, err)
	return result, decisions
}

func TestCPUIsOverBySampleAndMemoryByDay(t *testing.T) {
	result, _ := run(t, always(4),
		row{web, both(0, 100)},
		row{web, both(48, 5)}, row{web, both(48.5, 6)}, row{web, both(71.9, 1)},
		row{web, both(72, 4)}, row{web, both(200, 0)})
	assert.Equal(t, replay.Figures{Samples: 5, Reserved: 20.0 / 16, Over: 2.0 / 5, Short: 3.0 / 16}, result.CPU)
	assert.Equal(t, replay.Figures{Samples: 5, Reserved: 20.0 / 16, Over: 1.0 / 3, Short: 3.0 / 16}, result.Memory)
}

func TestEachWorkloadHasItsOwnWarmUpOf48ClockHours(t *testing.T) {
	late, newPod := recommender.Container{Workload: recommender.Workload{Name: "late"}}, web
	newPod.Pod = "web-2"
	_, decisions := run(t, always(1),
		row{web, both(0.9, 1)}, row{late, both(10, 1)}, row{web, both(47.9, 1)},
		row{newPod, both(48, 1)}, row{late, both(57.9, 1)}, row{late, both(58, 1)})
	require.Len(t, decisions, 2)
	assert.Equal(t, newPod, decisions[0].Container)
	assert.Equal(t, at(48), decisions[0].Time)
	assert.Equal(t, late, decisions[1].Container)
	assert.Equal(t, at(58), decisions[1].Time)
}

func TestOnlyAnAnswerTenPercentFromTheRequestIsAChange(t *testing.T) {
	answers := []float64{100, 109, 91, 110, 120, 98, 0, 0, 1}
	candidate := &scripted{answer: func(hour int) recommender.Reading {
		return recommender.Reading{Value: answers[hour-48], Valid: answers[hour-48] > 0}
	}}
	rows := []row{{web, both(0, 1)}}
	for i := range answers {
		rows = append(rows, row{web, both(float64(48+i), 1)})
	}
	result, decisions := run(t, candidate, rows...)

	var requests []float64
	for i, d := range decisions {
		requests = append(requests, d.CPU.Request)
		assert.Equal(t, candidate.answer(48+i), d.CPU.Target)
	}
	assert.Equal(t, []float64{100, 100, 100, 110, 110, 98, 0, 0, 1}, requests)
	assert.Equal(t, 4.0, result.CPU.Changes)
	assert.Equal(t, 2.0/9, result.CPU.Over, "no answer is a request of zero")
}

func TestADecisionDescribesItsHour(t *testing.T) {
	cpuOnly := func(hours, cores float64) row {
		return row{web, recommender.Sample{Time: at(hours), CPU: recommender.Measured(cores)}}
	}
	result, decisions := run(t, always(4), cpuOnly(0, 9), cpuOnly(48.2, 3), cpuOnly(48.7, 1))
	four := recommender.Measured(4)
	assert.Equal(t, []replay.Decision{{
		Time: at(48), Container: web,
		CPU:    replay.Outcome{Target: four, Request: 4, Mean: recommender.Measured(2), Peak: recommender.Measured(3)},
		Memory: replay.Outcome{Target: four, Request: 4},
	}}, decisions)
	assert.Zero(t, result.Memory, "a missing reading is not a usage of zero")
}

func TestColdIsTheFirstHourOfANodeClass(t *testing.T) {
	on := func(pod, class string) recommender.Container {
		return recommender.Container{Workload: web.Workload, Pod: pod, Node: recommender.Node{Class: class}}
	}
	result, _ := run(t, always(4),
		row{on("a", "old"), both(0, 9)}, row{on("b", "old"), both(50, 9)}, row{on("c", ""), both(50, 9)},
		row{on("a", "new"), both(50.2, 6)}, row{on("d", "new"), both(50.8, 2)}, row{on("e", "new"), both(51, 9)})
	assert.Equal(t, replay.Figures{Samples: 2, Reserved: 1, Over: 0.5, Short: 0.25}, result.Cold)
}

func TestTheMedianWorkloadShowsPaddingThatTheTotalHides(t *testing.T) {
	var rows []row
	for _, hour := range []float64{0, 48} {
		for name, usage := range map[string]float64{"large": 97, "small": 2, "tiny": 1, "idle": 0} {
			rows = append(rows, row{recommender.Container{Workload: recommender.Workload{Name: name}}, both(hour, usage)})
		}
	}
	result, _ := run(t, always(25), rows...)
	assert.Equal(t, 1.0, result.CPU.Reserved)
	assert.Equal(t, replay.Median{CPU: 12.5, Memory: 12.5}, result.Median)
	require.Len(t, result.Workloads, 4)
	assert.Equal(t, "tiny", result.Workloads[3].Workload.Name)
	assert.Equal(t, 25.0, result.Workloads[3].Memory.Reserved)
	_, err := json.Marshal(result)
	assert.NoError(t, err, "an idle workload gives no infinite figure")
}

func TestTheCandidateIsAskedOnceAnHourAndSeesOnlyEarlierHours(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows []row
		questions := map[string]bool{}
		quarter := 0
		for range rapid.IntRange(1, 80).Draw(t, "rows") {
			c := web
			c.Pod = rapid.SampledFrom([]string{"a", "b"}).Draw(t, "pod")
			rows = append(rows, row{c, both(float64(quarter)/4, 1)})
			if quarter/4 >= 48 {
				questions[fmt.Sprint(c.Pod, quarter/4)] = true
			}
			quarter += rapid.SampledFrom([]int{0, 1, 2, 95}).Draw(t, "step")
		}
		candidate, asked := &scripted{}, 0
		candidate.answer = func(hour int) recommender.Reading {
			asked++
			earlier := 0
			for rows[earlier].sample.Time.Before(at(float64(hour))) {
				earlier++
			}
			require.Len(t, candidate.samples, earlier)
			return recommender.Reading{}
		}
		run(t, candidate, rows...)
		require.Len(t, questions, asked)
		require.Len(t, candidate.samples, len(rows))
	})
}

func TestAnOOMKillReachesTheCandidateAfterItsHourAndIsNotScored(t *testing.T) {
	candidate := always(1)
	scorer := replay.NewScorer(candidate, replay.Options{})
	require.NoError(t, scorer.Observe(web, both(0, 1)))
	require.NoError(t, scorer.ObserveOOM(web, recommender.OOMKill{Time: at(50), Limit: 1}))
	assert.Empty(t, candidate.kills)
	result, err := scorer.Finish()
	require.NoError(t, err)
	assert.Equal(t, []time.Time{at(50)}, candidate.kills)
	assert.Empty(t, result.Workloads)
}

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	scorer := replay.NewScorer(always(2), replay.Options{})
	require.NoError(t, scorer.Observe(web, both(0, 1)))
	require.NoError(t, scorer.Observe(web, both(48.5, 1)))

	assert.ErrorIs(t, scorer.Observe(web, both(48.4, 1)), replay.ErrOutOfOrder)
	assert.ErrorIs(t, scorer.ObserveOOM(web, recommender.OOMKill{Time: at(1)}), replay.ErrOutOfOrder)
	for _, value := range []float64{math.NaN(), math.Inf(1), -1, math.MaxFloat64} {
		assert.ErrorIs(t, scorer.Observe(web, both(99, value)), recommender.ErrInvalidValue)
		assert.ErrorIs(t, scorer.ObserveOOM(web, recommender.OOMKill{Time: at(99), Limit: value}), recommender.ErrInvalidValue)
	}
	assert.ErrorIs(t, scorer.Observe(recommender.Container{}, both(99, 1)), recommender.ErrInvalidValue)
	assert.ErrorIs(t, scorer.Observe(web, recommender.Sample{CPU: recommender.Measured(1)}), recommender.ErrInvalidValue)

	require.NoError(t, scorer.Observe(web, both(49, 1)))
	result, err := scorer.Finish()
	require.NoError(t, err)
	assert.Equal(t, replay.Figures{Samples: 2, Reserved: 2}, result.CPU)
	assert.ErrorContains(t, scorer.Observe(web, both(50, 1)), "finished")
}

func TestAFailingCandidateOrCallbackEndsTheReplay(t *testing.T) {
	failure := errors.New("failure")
	failing := always(1)
	failing.err = failure
	for name, c := range map[string]struct {
		scorer *replay.Scorer
		want   error
	}{
		"observing": {replay.NewScorer(failing, replay.Options{}), failure},
		"answering": {replay.NewScorer(always(math.NaN()), replay.Options{}), recommender.ErrInvalidValue},
		"callback":  {replay.NewScorer(always(1), replay.Options{OnDecision: func(replay.Decision) error { return failure }}), failure},
	} {
		require.NoError(t, c.scorer.Observe(web, both(0, 1)))
		assert.ErrorIs(t, errors.Join(c.scorer.Observe(web, both(48, 1)), c.scorer.Observe(web, both(49, 1))), c.want, name)
		_, err := c.scorer.Finish()
		assert.ErrorIs(t, err, c.want, name)
	}
}

func TestAResourceThatPodfitLeavesAloneIsNoAnswer(t *testing.T) {
	r, err := recommender.New(recommender.Config{Policy: recommender.Policy{CPU: recommender.ResourcePolicy{Controlled: new(false)}}})
	require.NoError(t, err)
	require.NoError(t, r.Observe(web, both(0, 500)))
	want := replay.Targets{Memory: recommender.Measured(r.Recommend(web).Memory.Target)}
	assert.Equal(t, want, replay.Adapt(r).Targets(web, at(1)))
}

type deaf struct{ *scripted }

func (deaf) Observe(recommender.Container, recommender.Sample) error { return nil }

func BenchmarkScorerObserve(b *testing.B) {
	containers := make([]recommender.Container, 150)
	for i := range containers {
		containers[i].Workload.Name = fmt.Sprint("vm-", i)
	}
	scorer := replay.NewScorer(deaf{always(1)}, replay.Options{})
	for i := 0; b.Loop(); i++ {
		if err := scorer.Observe(containers[i%len(containers)], both(float64(i/len(containers))/12, 1)); err != nil {
			b.Fatal(err)
		}
	}
}
