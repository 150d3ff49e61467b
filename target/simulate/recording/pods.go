package recording

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
)

// longestGap is for how long a pod may lack samples and still be taken to have run.
const longestGap = tick(time.Hour / stepLength)

// stretch is a time in which a recorded pod ran without a break, under one revision.
type stretch struct {
	// first and last are its steps.
	first, last tick
	revision    string
	node        recommender.Node
	// usage is by container, and then by step.
	usage [][]usage
}

// usage is a recorded [simulate.Need], in little room.
type usage struct{ cpu, memory, killedAt float32 }

// at returns the usage in a step, or in the nearest that the stretch has.
func (s *stretch) at(container int, step tick) usage {
	return s.usage[container][min(max(step, s.first), s.last)-s.first]
}

// need adds the peak of a recorded kill only to the first run in a step, so that it kills once.
func (u usage) need(m *simulate.Moment) simulate.Need {
	// Whole microcores undo the rounding to float32, which could put usage at a limit above it.
	need := simulate.Need{CPU: math.Round(1e6*float64(u.cpu)*(1-1e-7)) / 1e6, Memory: float64(u.memory)}
	if u.killedAt > 0 && m.Elapsed%stepLength == 0 {
		need.MemoryPeak = float64(u.killedAt) * 1.001
	}
	return need
}

// stretches returns those of all the workload's pods, oldest first.
func (w *recordedWorkload) stretches(containers []string) (all []*stretch) {
	for _, name := range slices.Sorted(maps.Keys(w.pods)) {
		all = append(all, w.pods[name].stretches(containers)...)
	}
	slices.SortStableFunc(all, func(a, b *stretch) int { return cmp.Compare(a.first, b.first) })
	return all
}

// stretches takes each sample to stand for the time since the one before, or for
// the pod's usual interval where there is none.
func (p *recordedPod) stretches(containers []string) (all []*stretch) {
	ticks := p.sort()
	interval := max(usualInterval(ticks), tick((p.runTime+stepLength-1)/stepLength))
	for _, at := range ticks {
		next := &stretch{first: at - interval + 1, last: at, revision: p.revisionAt(containers, at), node: p.node}
		if len(all) > 0 {
			if last := all[len(all)-1]; at-last.last <= max(longestGap, 2*interval) {
				if next.first = last.last + 1; next.revision == last.revision {
					last.last = at
					continue
				}
			}
		}
		all = append(all, next)
	}
	for _, s := range all {
		for _, name := range containers {
			s.usage = append(s.usage, s.fill(p.points[name]))
		}
	}
	return all
}

// sort puts what was observed in order, and returns the steps that have a point.
func (p *recordedPod) sort() (ticks []tick) {
	for name, points := range p.points {
		slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.at, b.at) })
		merged := points[:0]
		for _, next := range points {
			merged, ticks = appendPoint(merged, next), append(ticks, next.at)
		}
		p.points[name] = merged
		slices.SortStableFunc(p.revisions[name], func(a, b revisionAt) int { return cmp.Compare(a.at, b.at) })
	}
	slices.Sort(ticks)
	return slices.Compact(ticks)
}

// usualInterval is the lower median of the gaps.
func usualInterval(ticks []tick) tick {
	if len(ticks) < 2 {
		return 1
	}
	gaps := make([]tick, len(ticks)-1)
	for i := range gaps {
		gaps[i] = ticks[i+1] - ticks[i]
	}
	slices.Sort(gaps)
	return min(gaps[(len(gaps)-1)/2], tick(day/stepLength))
}

// revisionAt joins those of the pod's containers.
func (p *recordedPod) revisionAt(containers []string, at tick) string {
	var texts []string
	for _, name := range containers {
		if known := p.revisions[name]; len(known) > 0 {
			after, _ := slices.BinarySearchFunc(known, at+1, func(r revisionAt, at tick) int { return cmp.Compare(r.at, at) })
			texts = append(texts, known[max(0, after-1)].text)
		}
	}
	return strings.Join(texts, "+")
}

// fill gives each step the next value that was measured, or else the last.
func (s *stretch) fill(points []point) []usage {
	from, _ := slices.BinarySearchFunc(points, s.first, func(p point, at tick) int { return cmp.Compare(p.at, at) })
	steps := make([]usage, s.last-s.first+1)
	// cpuUntil and memoryUntil count the steps that have their value.
	var cpuUntil, memoryUntil int
	var cpu, memory float32
	for _, p := range points[from:] {
		if p.at > s.last {
			break
		}
		step := int(p.at - s.first)
		steps[step].killedAt = p.killedAt
		for ; p.cpu >= 0 && cpuUntil <= step; cpuUntil++ {
			steps[cpuUntil].cpu, cpu = p.cpu, p.cpu
		}
		for ; p.memory >= 0 && memoryUntil <= step; memoryUntil++ {
			steps[memoryUntil].memory, memory = p.memory, p.memory
		}
	}
	for i := range steps[cpuUntil:] {
		steps[cpuUntil+i].cpu = cpu
	}
	for i := range steps[memoryUntil:] {
		steps[memoryUntil+i].memory = memory
	}
	return steps
}
