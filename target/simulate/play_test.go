package simulate_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// played is a whole run, with all its steps and decisions.
type played struct {
	simulate.Result
	steps     steps
	decisions []decided
}

type steps []simulate.PodStep

type decided struct {
	at                time.Duration
	workload, replica int
	sizer.Decision
	text string
}

// play runs a scenario, and logs what was done to its pods if the test fails.
func play(t *testing.T, s simulate.Scenario, options simulate.Options) (p played) {
	t.Helper()
	options.OnStep = func(step simulate.PodStep) { p.steps = append(p.steps, step) }
	options.OnDecision = func(d simulate.PodDecision) {
		next := decided{at: d.Elapsed, workload: d.Workload, replica: d.Replica, Decision: *d.Decision}
		if d.Action != sizer.ActionNone {
			next.text = d.String()
		}
		p.decisions = append(p.decisions, next)
	}
	var err error
	p.Result, err = simulate.Run(t.Context(), s, options)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s, mode %s: %s\n%+v\n%s", s.Name, cmp.Or(options.Mode, simulate.DefaultMode), s.Description, p.Outcome, p.story())
		}
	})
	return p
}

func playBuiltIn(t *testing.T, name string) played {
	t.Helper()
	return play(t, builtIn(t, name), simulate.Options{})
}

// story lists the first and the last actions, without those that repeat a pod's last.
func (p *played) story() string {
	var lines []string
	last := map[[2]int]string{}
	for _, d := range p.decisions {
		pod := [2]int{d.workload, d.replica}
		if what, _, _ := strings.Cut(d.text, ". Targets"); what != "" && what != last[pod] {
			last[pod] = what
			lines = append(lines, fmt.Sprintf("day %.3f, pod %v: %s: %s", d.at.Hours()/24, pod, d.Action, d.text))
		}
	}
	if len(lines) > 30 {
		lines = slices.Concat(lines[:15], []string{"..."}, lines[len(lines)-15:])
	}
	return strings.Join(lines, "\n")
}

// decidedFrom reports whether a decision at or after the given time is one that is sought.
func (p *played) decidedFrom(at time.Duration, sought func(*sizer.Decision) bool) bool {
	return slices.ContainsFunc(p.decisions, func(d decided) bool { return d.at >= at && sought(&d.Decision) })
}

func warns(d *sizer.Decision) bool { return len(d.Warnings) > 0 }

func wantsNewPod(d *sizer.Decision) bool {
	return d.Action != sizer.ActionNone && d.Action != sizer.ActionResize
}

func (s steps) where(keep func(*simulate.PodStep) bool) steps {
	return slices.DeleteFunc(slices.Clone(s), func(step simulate.PodStep) bool { return !keep(&step) })
}

func (s steps) after(at time.Duration) steps {
	return s.where(func(step *simulate.PodStep) bool { return step.Elapsed > at })
}

func (s steps) until(at time.Duration) steps {
	return s.where(func(step *simulate.PodStep) bool { return step.Elapsed <= at })
}

func (s steps) of(revision string) steps {
	return s.where(func(step *simulate.PodStep) bool { return step.Revision == revision })
}

func (s steps) last() simulate.PodStep { return s[len(s)-1] }

// least and most return the bounds of each part of the sizes.
func (s steps) least() size { return s.bound(func(a, b float64) float64 { return min(a, b) }) }
func (s steps) most() size  { return s.bound(func(a, b float64) float64 { return max(a, b) }) }

func (s steps) bound(pick func(a, b float64) float64) size {
	b := s[0].Size
	for _, step := range s {
		b.CPURequest, b.CPULimit = pick(b.CPURequest, step.Size.CPURequest), pick(b.CPULimit, step.Size.CPULimit)
		b.MemoryRequest, b.MemoryLimit = pick(b.MemoryRequest, step.Size.MemoryRequest), pick(b.MemoryLimit, step.Size.MemoryLimit)
	}
	return b
}

// longestStarved returns for how long on end one replica of a workload was down,
// or lacked over a tenth of the CPU that it needed, and when that ended.
func (s steps) longestStarved(workload int) (longest, end time.Duration) {
	type container struct {
		replica int
		name    string
	}
	starvedSince := map[container]time.Duration{}
	for _, step := range s {
		if step.Workload != workload {
			continue
		}
		key := container{step.Replica, step.Container}
		since, starving := starvedSince[key]
		switch {
		case step.Memory > 0 && step.Unserved <= 0.1*(step.CPU+step.Unserved):
			delete(starvedSince, key)
		case !starving:
			starvedSince[key] = step.Elapsed - s[0].Elapsed // the first step ends after one step's length
		case step.Elapsed-since > longest:
			longest, end = step.Elapsed-since, step.Elapsed
		}
	}
	return longest, end
}
