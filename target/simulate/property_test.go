package simulate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// draw makes the parts of a random scenario.
type draw struct{ *rand.Rand }

func forRandomScenarios(t *testing.T, check func(t *testing.T, d draw)) { forSeeds(t, 12, check) }

// forSeeds runs one subtest for each seed. PODFIT_SCENARIOS sets another count.
func forSeeds(t *testing.T, count int, check func(t *testing.T, d draw)) {
	if text := os.Getenv("PODFIT_SCENARIOS"); text != "" {
		var err error
		count, err = strconv.Atoi(text)
		require.NoError(t, err)
	}
	for seed := range uint64(count) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { check(t, draw{rand.New(rand.NewPCG(seed, 0))}) })
	}
}

// between is uniform on a log scale.
func (d draw) between(least, most float64) float64 { return least * math.Pow(most/least, d.Float64()) }

func oneOf[T any](d draw, choices ...T) T { return choices[d.IntN(len(choices))] }

// scenario has a random template and size, and no need yet.
func (d draw) scenario(duration time.Duration) simulate.Scenario {
	cores, bytes := math.Round(d.between(20, 4000))/1000, math.Round(d.between(64, 8192))*mi
	return simulate.Scenario{
		Duration: duration,
		Step:     oneOf(d, 5*time.Minute, 15*time.Minute),
		Replicas: oneOf(d, 1, 1, 3),
		Lifetime: oneOf(d, 0, 0, 7*time.Hour, day, 3*day),
		Template: oneOf(d,
			guaranteed(cores, bytes),
			recommender.Resources{CPURequest: cores, MemoryRequest: bytes, MemoryLimit: bytes},
			recommender.Resources{CPURequest: cores, CPULimit: 2 * cores, MemoryRequest: bytes, MemoryLimit: 2 * bytes},
		),
	}
}

type need = func(simulate.Moment) simulate.Need

// steady stays within the template's limits.
func (d draw) steady(template recommender.Resources) need {
	cores, bytes := template.CPURequest*d.between(0.05, 0.7), template.MemoryLimit*d.between(0.1, 0.9)
	cpuNoise, memoryNoise := d.between(0.01, 0.3), d.between(0.002, 0.05)
	return func(m simulate.Moment) simulate.Need {
		return simulate.Need{CPU: cores * (1 + cpuNoise*(2*m.Random-1)), Memory: bytes * (1 + memoryNoise*(2*m.Random-1))}
	}
}

// varying is steady at its busiest, and lower outside a daily or weekly peak, or after a start.
func (d draw) varying(template recommender.Resources) need {
	busiest, quiet := d.steady(template), d.between(0.1, 0.9)
	period, length := oneOf(d, day, 3*day, 7*day), oneOf(d, 30*time.Minute, 8*time.Hour)
	offset := time.Duration(d.Int64N(int64(period)))
	isBusy := oneOf(d,
		func(simulate.Moment) bool { return true },
		func(m simulate.Moment) bool { return (m.Elapsed+offset)%period < length },
		func(m simulate.Moment) bool { return m.Uptime < 10*time.Minute },
	)
	return func(m simulate.Moment) simulate.Need {
		n := busiest(m)
		if !isBusy(m) {
			n.CPU, n.Memory = quiet*n.CPU, quiet*n.Memory
		}
		return n
	}
}

// reacting hides its peaks from the samples, or follows its bound.
func (d draw) reacting(template recommender.Resources) need {
	base, share := d.varying(template), d.between(0.6, 0.97)
	react := oneOf(d,
		func(_ simulate.Moment, n *simulate.Need) { n.MemoryPeak, n.Memory = n.Memory, n.Memory*share/2 },
		func(m simulate.Moment, n *simulate.Need) { n.Memory = share * m.Size.MemoryLimit },
		func(m simulate.Moment, n *simulate.Need) { n.Memory = max(n.Memory, share*m.StartSize.MemoryLimit) },
		func(m simulate.Moment, n *simulate.Need) { n.Memory = max(n.Memory, share*m.Size.MemoryRequest) },
	)
	return func(m simulate.Moment) simulate.Need {
		n := base(m)
		react(m, &n)
		return n
	}
}

// growing outgrows the template.
func (d draw) growing(template recommender.Resources) need {
	base, rate := d.varying(template), template.MemoryLimit*d.between(0.01, 1)
	grow := oneOf(d,
		func(m simulate.Moment) float64 { return rate * m.Uptime.Hours() },
		func(m simulate.Moment) float64 { return rate * m.Elapsed.Hours() },
		func(m simulate.Moment) float64 { return m.Size.MemoryLimit * m.Random },
	)
	return func(m simulate.Moment) simulate.Need {
		n := base(m)
		n.Memory += grow(m)
		return n
	}
}

func (d draw) times(s *simulate.Scenario, most int) (all []time.Duration) {
	for range d.IntN(most + 1) {
		all = append(all, time.Duration(d.Int64N(int64(s.Duration))))
	}
	slices.Sort(all)
	return all
}

func (d draw) addReleases(s *simulate.Scenario) {
	for _, at := range d.times(s, 3) {
		s.Releases = append(s.Releases, simulate.Release{At: at, Revision: oneOf(d, "v1", "v2", "v3")})
	}
}

func TestNoLimitPassesItsCeiling(t *testing.T) {
	forRandomScenarios(t, func(t *testing.T, d draw) {
		s := d.scenario(4 * day)
		s.Need = oneOf(d, d.reacting, d.growing, d.growing)(s.Template)
		s.NodeKills, s.ResizeLag = d.times(&s, 12), oneOf(d, 0, 10*time.Second)
		d.addReleases(&s)
		o := run(t, s, oneOf(d, bothModes...))
		assert.LessOrEqual(t, o.Memory.HighestLimit, 4*s.Template.MemoryLimit)
	})
}

func TestAWorkloadThatItsTemplateNeverKillsIsNeverKilled(t *testing.T) {
	forRandomScenarios(t, func(t *testing.T, d draw) {
		s := d.scenario(10 * day)
		s.Need = oneOf(d, d.varying, d.reacting)(s.Template)
		d.addReleases(&s)
		require.Zero(t, run(t, s, sizer.ModeOff).Kills)
		assert.Zero(t, run(t, s, oneOf(d, bothModes...)).Kills)
	})
}

func TestWithoutALimitKillsRaiseNoRequestPastItsCeiling(t *testing.T) {
	forRandomScenarios(t, func(t *testing.T, d draw) {
		s := d.scenario(2 * day)
		s.Template = recommender.Resources{CPURequest: s.Template.CPURequest, MemoryRequest: s.Template.MemoryRequest}
		s.Need = func(m simulate.Moment) simulate.Need { return simulate.Need{Memory: 0.9 * m.Size.MemoryRequest} }
		s.NodeKills = d.times(&s, 40)
		o := run(t, s, oneOf(d, bothModes...))
		assert.LessOrEqual(t, slices.Max(values(o.steps, memoryRequest)), 4*s.Template.MemoryRequest)
	})
}

func TestLoweringUsageNeverRaisesAnAnswer(t *testing.T) {
	forRandomScenarios(t, func(t *testing.T, d draw) {
		s := d.scenario(16 * day)
		s.Need = d.varying(s.Template)
		lowered, since, share := s, time.Duration(d.between(1, 10)*float64(day)), d.between(0.1, 0.9)
		lowered.Need = func(m simulate.Moment) simulate.Need {
			n := s.Need(m)
			if m.Elapsed >= since {
				n.CPU, n.Memory = share*n.CPU, share*n.Memory
			}
			return n
		}
		// An answer is held until it has moved enough, so each is compared with the highest so far.
		usual, lower := run(t, s, sizer.ModeInPlace), run(t, lowered, sizer.ModeInPlace)
		var cores, bytes float64
		after := lower.from(since - s.Step)
		for i, step := range usual.from(since - s.Step) {
			cores, bytes = max(cores, step.answer.CPU.Target), max(bytes, step.answer.Memory.Target)
			got := &after[i].answer
			if got.CPU.Target > cores || got.Memory.Target > bytes {
				t.Fatalf("usage times %.2f from %v gave %v cores (%s) and %.0f bytes (%s) at %v, want at most %v and %.0f",
					share, since, got.CPU.Target, got.CPU.Driver, got.Memory.Target, got.Memory.Driver, step.Elapsed, cores, bytes)
			}
		}
	})
}

func TestASteadyWorkloadSettlesWithinTwoDays(t *testing.T) {
	forRandomScenarios(t, func(t *testing.T, d draw) {
		s := d.scenario(16 * day)
		s.Need, s.Policy = d.steady(s.Template), s.Policy+"\nminHistorySeconds: 86400"
		o := run(t, s, sizer.ModeInPlace)
		assert.LessOrEqual(t, o.TimeToSettle, 2*day, "CPU %v, memory %v", values(o.steps, cpuRequest), values(o.steps, memoryRequest))
	})
}
