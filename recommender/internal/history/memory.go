package history

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// The bounds that memory may follow. A cache follows those that the container has, and a heap those that it started with.
const (
	ByRequest = iota
	ByLimit
	ByStartRequest
	ByStartLimit
	boundCount
)

// Bounds is a container's memory bounds, in bytes. Zero is none or unknown.
type Bounds [boundCount]float32

// Fills watches for memory that follows any of them.
type Fills [boundCount]feedback.Fill

const (
	// Usage is pinned from pinnedAtLimit of its limit or, without one, from pinnedAtNode of its node.
	pinnedAtLimit, pinnedAtNode = 0.94, 0.8
	// Pinned usage is presumed to be cache only where it is farOver its template's request. Any other first gets more room.
	farOver = 2
	// Usage whose median day is over creepingFrom of the limit has come up to it slowly, as a cache does not.
	creepingFrom = 0.7
	// filledMargin is the room over usage that follows its bound. It is too little to raise the next start's.
	filledMargin = 1.05
)

// watchMemory looks for leaks, for page cache, and for memory that follows its bound.
func (h *History) watchMemory(p *Pod, s *Sample, node *Node) {
	memory, before := &s.Usage[estimate.Memory], p.Bounds
	p.noteBounds(s)
	usage, climbed := estimate.RoundedUp(memory.Value), p.Climb.Rises > 0
	leaks := p.Climb.Note(s.At, s.Uptime, usage) && p.climbIsHarmful(memory.Value)

	var filled feedback.FilledSize
	if p.Bounds != (Bounds{}) {
		filled = p.filledSize(s, node, &before, climbed)
	}
	for level := p.home; level != nil; level = level.Parent {
		switch {
		case leaks:
			// A leak fills any limit too, but keeping its size would only hasten the next kill.
			level.Leaked = max(level.Leaked, s.At)
		case filled.Bytes > 0:
			level.FilledSize.Renew(filled)
		case level.FilledSize.Bytes > 0 && usage > level.FilledSize.Usage && s.At >= level.FilledSize.At:
			level.FilledSize = feedback.FilledSize{}
		}
		if s.PageCache > 0 && s.At >= level.Cached {
			level.Cached, level.PageCache = s.At, float32(s.PageCache)
		}
	}
}

func (p *Pod) noteBounds(s *Sample) {
	had := s.Usage[estimate.Memory].Had
	first := p.Bounds == Bounds{}
	p.MemoryLimit, p.Bounds[ByRequest], p.Bounds[ByLimit] = had.Limit, float32(had.Request), float32(had.Limit)
	if started := s.At - s.Uptime; s.Uptime > 0 && started > p.Started+timeline.Minute {
		p.Started, first = started, true
	}
	if first {
		p.Bounds[ByStartRequest], p.Bounds[ByStartLimit] = p.Bounds[ByRequest], p.Bounds[ByLimit]
	}
}

// climbIsHarmful tells a leak from a cache that is warming up, which ends within days and harms nothing.
func (p *Pod) climbIsHarmful(usage float64) bool {
	const withMargin = 1.5
	return p.Climb.Endless() || len(p.home.Kills) > 0 || withMargin*usage > p.History.Template(estimate.Memory).Ceiling()
}

// filledSize returns the request for a sample whose usage says nothing of need, and zero for any other.
// It lies as near to the template as the usage lets it, and so leads back there.
func (p *Pod) filledSize(s *Sample, node *Node, before *Bounds, climbed bool) feedback.FilledSize {
	memory, template := &s.Usage[estimate.Memory], p.History.Template(estimate.Memory)
	usage, request, limit := estimate.RoundedUp(memory.Value), p.Bounds[ByRequest], p.Bounds[ByLimit]
	ofRequest, ofLimit := p.follows(s.At, usage, before, climbed)
	filled := feedback.FilledSize{At: s.At, Usage: max(ofRequest, ofLimit)}
	// Page cache causes no kill, and where the sample tells it apart it has been taken out.
	mayBeCache := !s.HasRSS && len(p.home.Kills) == 0 && template.Request > 0
	switch {
	case mayBeCache && limit > 0 && usage >= pinnedAtLimit*limit && (ofLimit > 0 || (memory.Value > farOver*template.Request && p.restsAt(limit))):
		filled.Bytes, filled.Usage = estimate.RoundedUp(template.Request), overLimit*limit
	case mayBeCache && limit == 0 && memory.Value > template.Ceiling() && node.Memory > 0 && memory.Value >= pinnedAtNode*node.Memory:
		filled.Bytes, filled.Usage, filled.AtMost = float32(template.Ceiling()), float32(node.Memory), true
	case filled.Usage == 0:
	case request == 0:
		filled.Bytes, filled.AtMost = limit, true
	case ofLimit > 0:
		filled.Bytes = max(estimate.RoundedUp(template.Request), min(request, filledMargin*usage), usage)
	default:
		filled.Bytes = max(estimate.RoundedUp(template.Request), min(request, filledMargin*usage))
	}
	return filled
}

// overLimit allows for a reading that overshoots its limit.
const overLimit = 1.01

// follows returns the most usage that the pod's request explains, and its limit; zero if usage does not follow it.
func (p *Pod) follows(at timeline.Instant, usage float32, before *Bounds, climbed bool) (ofRequest, ofLimit float32) {
	l := p.home
	if l.Fills == nil {
		l.Fills = new(Fills)
	}
	var most Bounds
	for i, bound := range p.Bounds {
		fill := &l.Fills[i]
		if bound == 0 {
			continue
		}
		if !fill.Knows(bound) {
			if bound == before[i] && fill.Latest.Bound > 0 {
				continue // a pod that two changes have passed by
			}
			// Usage that was climbing anyway would have gone on without the change.
			var peak float64
			if !climbed {
				peak = l.Tracks[estimate.Memory].RecentPeak(&p.History.index.Profiles[estimate.Memory])
			}
			fill.Change(at, bound, float32(peak))
		}
		most[i] = fill.Note(at, usage, bound)
	}
	if usage > p.Bounds[ByRequest] {
		most[ByRequest] = 0 // it is not held in by its request
	}
	return max(most[ByRequest], most[ByStartRequest]), max(most[ByLimit], most[ByStartLimit])
}

// restsAt reports whether the pod has stayed at its limit for hours, and did not creep up to it.
func (p *Pod) restsAt(limit float32) bool {
	if p.Climb.Rises > 0 || p.Climb.Before < pinnedAtLimit*limit {
		return false
	}
	usual := p.home.Tracks[estimate.Memory].Days.Median()
	return usual < creepingFrom*limit || usual >= pinnedAtLimit*limit
}
