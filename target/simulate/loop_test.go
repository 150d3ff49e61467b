package simulate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// inBothModes applies the answers in place, and to a new pod each day.
func inBothModes(t *testing.T, s simulate.Scenario, check func(t *testing.T, o outcome)) {
	t.Helper()
	for _, mode := range bothModes {
		t.Run(string(mode), func(t *testing.T) {
			s := s
			if mode == sizer.ModeCreate {
				s.Lifetime = day
			}
			check(t, run(t, s, mode))
		})
	}
}

func fallingUsage() simulate.Scenario {
	return simulate.Scenario{
		Duration: 35 * day,
		Step:     15 * time.Minute,
		Template: recommender.Resources{CPURequest: 1, MemoryRequest: 4 * gi, MemoryLimit: 8 * gi},
		Need: func(m simulate.Moment) simulate.Need {
			if m.Elapsed < 21*day {
				return simulate.Need{CPU: 0.5, Memory: 3072 * mi}
			}
			return simulate.Need{CPU: 0.5, Memory: 600 * mi}
		},
	}
}

func TestARequestNeverRisesAfterUsageHasFallen(t *testing.T) {
	o := run(t, fallingUsage(), sizer.ModeInPlace)
	requests := values(o.from(21*day), memoryRequest)
	assert.IsDecreasing(t, requests)
}

func TestAReleaseThatNeedsLessIsFollowedWithinThreeDays(t *testing.T) {
	s := fallingUsage()
	s.Releases = []simulate.Release{{At: 21 * day, Revision: "v2"}}
	o := run(t, s, sizer.ModeInPlace)
	assert.Less(t, slices.Max(values(o.from(24*day), memoryRequest)), 800.0*mi)
}

func TestReleasesAreFollowedUpDownAndBack(t *testing.T) {
	o := run(t, builtIn(t, "releases"), sizer.ModeInPlace)
	assert.Greater(t, o.from(8 * day)[0].Size.MemoryRequest, 1800.0*mi)
	assert.Less(t, o.from(18 * day)[0].Size.MemoryRequest, 700.0*mi)
	assert.Greater(t, o.from(21*day + time.Minute)[0].Size.MemoryRequest, 1800.0*mi, "a rollback starts with its old size")
}

func TestAKilledCacheGetsOneStep(t *testing.T) {
	inBothModes(t, builtIn(t, "cache"), func(t *testing.T, o outcome) {
		assert.InEpsilon(t, 2.5*gi, o.Memory.HighestLimit, 0.05)
	})
}

func TestAHeapKeepsItsLimit(t *testing.T) {
	inBothModes(t, builtIn(t, "jvm-heap"), func(t *testing.T, o outcome) {
		assert.Equal(t, []float64{4 * gi}, values(o.steps, memoryLimit))
	})
}

func TestUsageThatFollowsItsRequestIsNotChased(t *testing.T) {
	inBothModes(t, simulate.Scenario{
		Duration: 14 * day,
		Template: recommender.Resources{CPURequest: 1, MemoryRequest: gi},
		Need: func(m simulate.Moment) simulate.Need {
			return simulate.Need{CPU: 0.5, Memory: 0.97 * m.Size.MemoryRequest}
		},
	}, func(t *testing.T, o outcome) {
		assert.Less(t, slices.Max(values(o.steps, memoryRequest)), 2.0*gi)
		assert.True(t, o.last().answer.Memory.FollowsBound)
	})
}

func TestALeakStopsAtTheCeilingAndIsFlagged(t *testing.T) {
	for _, mode := range bothModes {
		o := run(t, builtIn(t, "leak"), mode)
		assert.LessOrEqual(t, o.Memory.HighestLimit, 4.0*gi, mode)
		assert.Contains(t, o.Warnings, sizer.WarningLeak, mode)
	}
}

func TestAResizeThatDoesNotTakeGetsOneStep(t *testing.T) {
	o := run(t, builtIn(t, "stuck-resize"), sizer.ModeInPlace)
	assert.Less(t, o.Memory.HighestLimit, 150.0*mi)
	assert.Zero(t, o.NewPods, "nobody replaces a pod in this mode")
	assert.Greater(t, o.Down, 0.7, "so the old limit stays")

	inTime := builtIn(t, "stuck-resize")
	inTime.ResizeLag = 0
	o = run(t, inTime, sizer.ModeInPlace)
	assert.Equal(t, 1, o.Kills)
}

func TestAKillFarAboveAnyPeakAtMostDoublesTheRequest(t *testing.T) {
	inBothModes(t, builtIn(t, "node-kill"), func(t *testing.T, o outcome) {
		assert.Equal(t, 1, o.Kills)
		assert.Less(t, slices.Max(values(o.steps, memoryRequest)), 650.0*mi)
	})
}

func TestTheNextStartSurvives(t *testing.T) {
	unseen := builtIn(t, "costly-start")
	unseen.Template = guaranteed(0.1, 200*mi)
	unseen.Need = func(m simulate.Moment) simulate.Need {
		need := simulate.Need{CPU: 0.01, Memory: 40 * mi}
		if m.Uptime < time.Minute {
			need.MemoryPeak = 180 * mi
		}
		return need
	}
	for _, mode := range bothModes {
		assert.Zero(t, run(t, builtIn(t, "costly-start"), mode).Kills, mode)
		assert.Zero(t, run(t, unseen, mode).Kills, "%s, with a start that was never observed", mode)
	}
}

func TestAGuaranteedPodKeepsWholeCores(t *testing.T) {
	inBothModes(t, simulate.Scenario{Duration: 7 * day, Template: guaranteed(4, gi), Need: constant(3.7, 800*mi)}, func(t *testing.T, o outcome) {
		assert.Subset(t, []float64{4, 5}, values(o.steps, cpuRequest))
	})
}

func TestAStepOnAYoungHistoryTakesOneOrTwoResizes(t *testing.T) {
	o := run(t, simulate.Scenario{
		Duration: day,
		Step:     time.Minute,
		Template: recommender.Resources{CPURequest: 0.02, MemoryRequest: 120 * mi},
		Need: func(m simulate.Moment) simulate.Need {
			if m.Elapsed < 20*time.Minute {
				return simulate.Need{CPU: 0.015, Memory: 100 * mi}
			}
			return simulate.Need{CPU: 0.045, Memory: 100 * mi}
		},
	}, sizer.ModeInPlace)
	assert.LessOrEqual(t, o.Resizes, 2, "%v", values(o.steps, cpuRequest))
	assert.GreaterOrEqual(t, o.last().Size.CPURequest, 0.045)
}

func TestTheFirstMinutesLowerNothing(t *testing.T) {
	s := plain()
	s.Duration, s.Step, s.Lifetime = 25*time.Minute, time.Minute, 12*time.Minute
	assert.Equal(t, s.Template, run(t, s, sizer.ModeInPlace).last().Size)
}

func TestOneKillAsksForNoNewPod(t *testing.T) {
	assert.Zero(t, run(t, builtIn(t, "cache"), sizer.ModeInPlace).NewPods)
}

func TestAnAutoscalerKeepsRoomForTheBusyHours(t *testing.T) {
	inBothModes(t, builtIn(t, "hpa"), func(t *testing.T, o outcome) {
		requests := values(o.from(3*day), cpuRequest)
		assert.GreaterOrEqual(t, slices.Min(requests), 0.4)
		assert.Less(t, slices.Max(requests), 1.25*slices.Min(requests))
	})
}

func TestRegularBurstsSettleOnOneValue(t *testing.T) {
	o := run(t, simulate.Scenario{
		Duration: 28 * day,
		Template: recommender.Resources{CPURequest: 0.1, MemoryRequest: 120 * mi},
		Need: func(m simulate.Moment) simulate.Need {
			if (m.Elapsed+2*day)%(3*day) < 40*time.Minute {
				return simulate.Need{CPU: 0.3, Memory: 100 * mi}
			}
			return simulate.Need{CPU: 0.002, Memory: 100 * mi}
		},
	}, sizer.ModeInPlace)
	assert.Len(t, values(o.from(8*day), cpuRequest), 1)
}

func TestRoomGivenUpAtNightMayBeGoneByMorning(t *testing.T) {
	results := func(name string) (flat, following outcome) {
		s := builtIn(t, name)
		following = run(t, s, sizer.ModeInPlace)
		s.Policy = ""
		return run(t, s, sizer.ModeInPlace), following
	}
	flat, following := results("clock")
	assert.Less(t, following.CPU.Reserved, 0.8*flat.CPU.Reserved)
	assert.Zero(t, following.Throttled)

	flat, following = results("clock-full-node")
	assert.Greater(t, following.Throttled, flat.Throttled+0.01)
}
