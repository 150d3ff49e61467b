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

// forSteadyWorkloads draws synthetic workloads with a daily cycle and noise, within their templates.
// Each call of draw gives the same one anew, with its usage times what scale returns.
func forSteadyWorkloads(t *testing.T, check func(t *testing.T, random *rand.Rand, draw func(scale func(time.Duration) float64) *applied)) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			check(t, rand.New(rand.NewPCG(seed, 1)), func(scale func(time.Duration) float64) *applied {
				random := rand.New(rand.NewPCG(seed, 2))
				template := guaranteed(math.Exp2(4*random.Float64()-2), math.Round(gi*math.Exp2(4*random.Float64()-2)))
				cores, bytes, swing := template.CPULimit*(0.1+0.6*random.Float64()), template.MemoryLimit*(0.1+0.6*random.Float64()), 0.3*random.Float64()
				if seed%3 > 0 {
					template.CPULimit, template.MemoryLimit = 0, template.MemoryLimit*float64(seed%3-1)*2
				}
				w := apply(t, template, nil)
				w.need = func(*appliedPod) (float64, float64) {
					share := scale(w.now) * (1 - swing*math.Abs(math.Sin(math.Pi*w.days()))) * (1 - 0.04*random.Float64())
					return share * cores, share * bytes
				}
				return w
			})
		})
	}
}

func unscaled(time.Duration) float64 { return 1 }

func TestASteadyWorkloadStopsBeingResized(t *testing.T) {
	forSteadyWorkloads(t, func(t *testing.T, _ *rand.Rand, draw func(func(time.Duration) float64) *applied) {
		w := draw(unscaled)
		w.run(8 * day)
		w.resizes = 0
		w.releaseEvery(4*day, 20*day)
		assert.Zero(t, w.resizes)
		assert.Zero(t, w.kills)
		assert.False(t, w.answer().Memory.FollowsBound)
	})
}

func TestLessUsageRaisesNoAppliedAnswer(t *testing.T) {
	forSteadyWorkloads(t, func(t *testing.T, random *rand.Rand, draw func(func(time.Duration) float64) *applied) {
		from, share := time.Duration(2+random.IntN(10))*day, 0.1+0.8*random.Float64()
		usual, lower := draw(unscaled), draw(func(since time.Duration) float64 {
			if since > from {
				return share
			}
			return 1
		})
		for usual.now < 4*week {
			usual.run(6 * time.Hour)
			lower.run(6 * time.Hour)
			more, less := usual.answer(), lower.answer()
			require.LessOrEqual(t, less.CPU.Target, more.CPU.Target, "on day %v", usual.days())
			require.LessOrEqual(t, less.Memory.Target, more.Memory.Target, "on day %v", usual.days())
			require.LessOrEqual(t, less.Memory.Limit, more.Memory.Limit, "on day %v", usual.days())
		}
	})
}

func TestOneWrongSampleDoesNoLastingHarm(t *testing.T) {
	mistakes := []func(*recommender.Sample){
		func(s *recommender.Sample) { s.Time = s.Time.AddDate(1, 0, 0) },
		func(s *recommender.Sample) { s.Time = s.Time.AddDate(-1, 0, 0) },
		func(s *recommender.Sample) { s.Memory.Value *= 1000; s.CPU.Value *= 1000 },
		func(s *recommender.Sample) { s.MemoryRequest *= 1000; s.MemoryLimit *= 1000 },
		func(s *recommender.Sample) { s.Template.MemoryRequest *= 1000; s.Template.CPURequest /= 1000 },
		func(s *recommender.Sample) { s.Revision = "stray" },
		func(s *recommender.Sample) { s.Failed, s.MemoryRequest = true, mi },
	}
	forSteadyWorkloads(t, func(t *testing.T, random *rand.Rand, draw func(func(time.Duration) float64) *applied) {
		right, wrong := draw(unscaled), draw(unscaled)
		at, chosen := time.Duration(1+random.IntN(1000))*tick, random.Perm(len(mistakes))[:3]
		wrong.edit = func(_ *appliedPod, s *recommender.Sample) {
			for i := 0; wrong.now == at && i < len(chosen); i++ {
				mistakes[chosen[i]](s)
			}
		}
		right.run(6 * week)
		wrong.run(6 * week)
		want, got := right.has(), wrong.has()
		assert.InEpsilon(t, want.CPURequest, got.CPURequest, 0.15, "mistakes %v at %v", chosen, at)
		assert.InEpsilon(t, want.MemoryRequest, got.MemoryRequest, 0.15, "mistakes %v at %v", chosen, at)
		assert.Equal(t, want.MemoryLimit, got.MemoryLimit, "mistakes %v at %v", chosen, at)
		assert.Zero(t, wrong.kills)
	})
}
