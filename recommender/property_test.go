package recommender_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/memory"
)

// event is a sample or an OOM kill.
type event struct {
	container recommender.Container
	sample    recommender.Sample
	kill      bool
	run       time.Duration
}

func (e event) apply(t require.TestingT, r recommender.Observer) {
	if e.kill {
		require.NoError(t, r.ObserveOOM(e.container, recommender.OOMKill{Time: e.sample.Time, Limit: max(1, e.sample.Memory.Value)}))
	} else {
		require.NoError(t, r.Observe(e.container, e.sample))
		for s := e.sample; s.Time.Before(e.sample.Time.Add(e.run)); {
			s.Time, s.Window, s.CPU.Value = s.Time.Add(time.Minute), 0, s.CPU.Value*0.9
			require.NoError(t, r.Observe(e.container, s))
		}
	}
}

// events draws history with gaps, stragglers, pods that move and extreme values.
func events(t *rapid.T, failures bool) []event {
	amount := rapid.OneOf(rapid.Float64Range(0, 4), rapid.Float64Range(0, 1<<50))
	nodes := rapid.SampledFrom([]recommender.Node{{}, {Class: "bare"}, class(2, 8), class(8, 16), class(64, 512)})
	gaps := rapid.SampledFrom([]time.Duration{0, time.Second, time.Second, time.Minute, time.Minute, step, step, time.Hour, 9 * time.Hour, 2 * day, -40 * time.Minute, -day})
	var since time.Duration
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) event {
		since += gaps.Draw(t, "gap")
		e := event{
			container: replica(rapid.SampledFrom([]recommender.Container{web, logs}).Draw(t, "workload"), nodes.Draw(t, "node"), rapid.IntRange(0, 1).Draw(t, "n")),
			sample:    sample(since, amount.Draw(t, "cores"), amount.Draw(t, "bytes")),
			kill:      rapid.IntRange(0, 15).Draw(t, "kill") == 15,
		}
		e.container.Pod = fmt.Sprint(rapid.IntRange(0, 3).Draw(t, "pod"))
		e.sample.Window = rapid.SampledFrom([]time.Duration{0, 0, time.Second, step}).Draw(t, "window")
		e.run = rapid.SampledFrom([]time.Duration{0, 0, 0, 3 * time.Minute, 40 * time.Minute}).Draw(t, "run")
		e.sample.Uptime = rapid.SampledFrom([]time.Duration{0, time.Minute, day}).Draw(t, "uptime")
		e.sample.Revision = rapid.SampledFrom([]string{"", "v1", "v1", "v2", "v3"}).Draw(t, "revision")
		e.sample.MemoryRequest = e.sample.Memory.Value * rapid.SampledFrom([]float64{0, 0.5, 1}).Draw(t, "request")
		e.sample.MemoryLimit = e.sample.Memory.Value * rapid.SampledFrom([]float64{0, 1}).Draw(t, "limit")
		e.sample.Template.MemoryRequest = rapid.SampledFrom([]float64{0, gi, gi, 4 * gi}).Draw(t, "template")
		e.sample.RSS = recommender.Measured(e.sample.Memory.Value * rapid.SampledFrom([]float64{0, 0, 0.5}).Draw(t, "rss"))
		e.sample.Failed = failures && rapid.IntRange(0, 10).Draw(t, "failed") == 10
		e.sample.WholeRun = rapid.IntRange(0, 30).Draw(t, "whole run") == 30
		e.sample.CPU.Valid = rapid.IntRange(0, 5).Draw(t, "no cpu") < 5
		return e
	}), 30, 300).Draw(t, "events")
}

func TestStoppingAndReloadingAnywhereGivesTheSameAnswers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, config := events(t, true), recommender.Config{Store: memory.New()}
		nonstop, stopping := newRecommender(t, recommender.Config{}), newRecommender(t, config)
		every := rapid.IntRange(5, 60).Draw(t, "every")
		for i, e := range all {
			e.apply(t, nonstop)
			e.apply(t, stopping)
			if i%3 == 0 {
				stopping.Recommend(e.container)
			}
			if i%every == 0 {
				require.NoError(t, stopping.Save(t.Context()))
				stopping = newRecommender(t, config)
				require.NoError(t, stopping.Load(t.Context()))
			}
		}
		require.Equal(t, replicatest.Answers(nonstop), replicatest.Answers(stopping))
	})
}

func TestObservingTheSameHistoryAgainChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, r := events(t, false), newRecommender(t, recommender.Config{})
		// Of two different samples for one pod and time, either could be the repeat.
		for i := range all {
			all[i].container.Pod += all[i].container.Node.Name
		}
		for _, e := range all {
			e.apply(t, r)
		}
		once := replicatest.Answers(r)
		for _, e := range all {
			e.apply(t, r)
		}
		require.Equal(t, once, replicatest.Answers(r))
	})
}

// splitter observes CPU and memory apart.
type splitter struct{ *recommender.Recommender }

func (r splitter) Observe(c recommender.Container, s recommender.Sample) error {
	cpuOnly, memoryOnly := s, s
	cpuOnly.Memory, memoryOnly.CPU = recommender.Reading{}, recommender.Reading{}
	return errors.Join(r.Recommender.Observe(c, cpuOnly), r.Recommender.Observe(c, memoryOnly))
}

func TestSendingCPUAndMemoryApartGivesTheSameAnswers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		together, apart := newRecommender(t, recommender.Config{}), newRecommender(t, recommender.Config{})
		for _, e := range events(t, false) {
			e.container.Pod += e.container.Node.Name
			e.apply(t, together)
			e.apply(t, splitter{apart})
		}
		require.Equal(t, replicatest.Answers(together), replicatest.Answers(apart))
	})
}

func TestEveryAnswerIsFiniteAndOrdered(t *testing.T) {
	rules := rapid.SampledFrom([]resourcePolicy{
		{}, {Risk: recommender.RiskHigh}, {Risk: recommender.RiskLow, MarginPercent: 1000}, {Percentile: 1}, {HPATargetPercent: 1000},
		{Min: quantity("1T")}, {Max: quantity("1M")}, {MaxNodePercent: 1},
	})
	rapid.Check(t, func(t *rapid.T) {
		r := newRecommender(t, recommender.Config{Policy: policy{CPU: rules.Draw(t, "cpu"), Memory: rules.Draw(t, "memory")}})
		for _, e := range events(t, true) {
			e.apply(t, r)
			for _, node := range []recommender.Node{e.container.Node, class(1e-9, 1e5), class(1e9, 0), class(math.NaN(), -1)} {
				requireOrdered(t, r.Recommend(on(e.container, node)))
			}
		}
	})
}

// Hysteresis and memory's growth can leave the normal answer higher after less usage. A risk must add no such case.
func TestLessUsageRaisesTheAnswerAtNoRisk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		more, less := newRecommender(t, recommender.Config{}), newRecommender(t, recommender.Config{})
		targets := func(r *recommender.Recommender, risk recommender.Risk) [2]float64 {
			got, err := r.Ask(recommender.Query{Container: web, Policy: atRisk(risk)})
			require.NoError(t, err)
			return [...]float64{got.CPU.Target, got.Memory.Target}
		}
		var since time.Duration
		for range rapid.IntRange(1, 8).Draw(t, "stretches") {
			// No share is zero, since a day without any usage does not push out an earlier peak.
			level, share := rapid.Float64Range(0.1, 8).Draw(t, "level"), rapid.SampledFrom([]float64{1, 0.8, 0.2, 0.01}).Draw(t, "share")
			until := since + time.Duration(rapid.IntRange(1, 48).Draw(t, "hours"))*time.Hour
			feed(t, more, since, until, pods{web: steady(level, level*gi)})
			feed(t, less, since, until, pods{web: steady(level*share, level*share*gi)})
			since = until
			for res := range 2 {
				if targets(less, "")[res] > targets(more, "")[res] {
					continue
				}
				for _, risk := range []recommender.Risk{recommender.RiskLow, recommender.RiskHigh} {
					// Normal answers that round to the same millicore may differ before that.
					require.LessOrEqual(t, targets(less, risk)[res], targets(more, risk)[res]*(1+1e-6)+0.002, "at %s risk", risk)
				}
			}
		}
	})
}

// The model is a second recommender that gets the same samples with nothing going on beside.
func TestConcurrentUseAgreesWithSerialUse(t *testing.T) {
	store := memory.New()
	r, model := loaded(t, store), newRecommender(t, recommender.Config{})
	ctx, stop := context.WithCancel(t.Context())
	var meddlers, observers sync.WaitGroup
	ancient := replica(logs, class(2, 8), 1)
	for _, meddle := range []func(){
		func() { assert.NoError(t, r.Save(t.Context())) },
		func() { assert.NoError(t, r.Load(t.Context())) },
		func() { r.Expire(monday) },
		func() { assert.NoError(t, r.Observe(ancient, sample(-100*day, 1, gi))) },
		func() { replicatest.Answers(r) },
		func() {
			assert.NoError(t, r.SetPolicy(logs.Workload, &policy{MinHistorySeconds: int32(len(r.Series()))}))
		},
	} {
		meddlers.Go(func() {
			for ctx.Err() == nil {
				meddle()
				time.Sleep(50 * time.Microsecond)
			}
		})
	}
	for worker := range 4 {
		observers.Go(func() {
			c := logs
			c.Workload.Name = fmt.Sprint("agent-", worker)
			for i := range 3000 {
				pod, s := replica(c, class(float64(1+i%3), 8), i%7), sample(time.Duration(i)*time.Minute, float64(i%11), float64(i%13)*mi)
				assert.NoError(t, r.Observe(pod, s))
				assert.NoError(t, model.Observe(pod, s))
			}
		})
	}
	observers.Wait()
	stop()
	meddlers.Wait()
	r.Expire(monday)
	require.NoError(t, r.Save(t.Context()))
	assert.Equal(t, replicatest.Answers(model), replicatest.Answers(r))
	assert.Equal(t, replicatest.Answers(model), replicatest.Answers(loaded(t, store)))
}
