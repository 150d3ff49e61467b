package history

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// The most spans that one pod, and all of a level's folded pods together, may keep.
const (
	PodSpans  = 6
	GoneSpans = timeline.MaxSpans
)

const (
	// MaxWindow is the most time that one sample may stand for.
	MaxWindow = timeline.Hour
	// firstWindow is what a pod's first sample stands for if it states no window.
	firstWindow = timeline.Minute
)

// Covered is the time that a pod, or several, has accounted for.
type Covered struct {
	// Usage has the resources apart, because a source may deliver them apart.
	Usage [estimate.ResourceCount]timeline.Set
	// Kills is the moments of OOM kills.
	Kills timeline.Set
}

// Empty reports whether no time is covered.
func (c *Covered) Empty() bool {
	for res := range c.Usage {
		if !c.Usage[res].Empty() {
			return false
		}
	}
	return c.Kills.Empty()
}

// End returns the last time covered.
func (c *Covered) End() timeline.Instant {
	end := c.Kills.End()
	for res := range c.Usage {
		end = max(end, c.Usage[res].End())
	}
	return end
}

// AddAll covers all that other does, with at most limit spans in a set.
func (c *Covered) AddAll(other *Covered, limit int) {
	for res := range c.Usage {
		c.Usage[res].AddAll(&other.Usage[res], limit)
	}
	c.Kills.AddAll(&other.Kills, limit)
}

// share is how a sample's window stands to the time that has been counted.
type share struct {
	window timeline.Span
	// fresh is the length that has not been counted. folded is what the pod has not
	// covered itself, but the level's folded pods have.
	fresh, folded timeline.Instant
}

// shareOf works out one resource's share of a sample, for a pod that has covered own.
func (l *Level) shareOf(pod PodID, own *timeline.Set, res estimate.Resource, s *Sample) share {
	length := s.Window
	if length == 0 {
		if own.Contains(s.At) {
			return share{}
		}
		length = firstWindow
		if end, ok := own.EndBefore(s.At); ok {
			length = s.At - end
		}
	}
	window := timeline.Span{From: s.At - min(length, MaxWindow), To: s.At}
	fresh := window.Length() - own.Overlap(window)
	if !l.mayHaveFolded(pod, window.From) {
		return share{window: window, fresh: fresh}
	}
	gone := &l.Gone.Usage[res]
	left := min(fresh, window.Length()-gone.Overlap(window))
	if s.Window == 0 && gone.Contains(s.At) {
		// Without a stated window the length is a guess, so the instant decides.
		left = 0
	}
	return share{window: window, fresh: left, folded: fresh - left}
}
