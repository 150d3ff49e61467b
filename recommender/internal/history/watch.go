package history

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// watch looks in a sample for what tells of more than usage. fresh is the time that it adds.
func (h *History) watch(p *Pod, s *Sample, fresh timeline.Instant) {
	h.noteStart(s.At - fresh)
	if run := (feedback.RunSample{Pod: uint64(p.ID), At: s.At, Covered: fresh, Uptime: s.Uptime}); s.WholeRun {
		h.Runs.NoteWhole(run)
	} else if !h.service {
		h.Runs.Note(run)
	}
	if s.Revision != 0 {
		h.noteRevision(s.At, s.Revision)
	}
	if s.Throttled {
		for level := p.home; level != nil; level = level.Parent {
			level.Throttled = max(level.Throttled, s.At)
		}
	}
}

// watchMemory looks for leaks, and for memory that follows its bound.
func (h *History) watchMemory(p *Pod, s *Sample) {
	memory := &s.Usage[estimate.Memory]
	p.MemoryLimit = memory.Limit
	h.Origin.Note(memory.Request, memory.Limit)
	usage, request, limit := estimate.RoundedUp(memory.Value), float32(memory.Request), float32(memory.Limit)

	leaks := p.Climb.Note(s.At, s.Uptime, usage)
	// A leak fills any limit too, but holding its size would only hasten the next kill.
	follows := p.home.fills(s.At, usage, request, limit) && !leaks
	for level := p.home; level != nil && (leaks || follows); level = level.Parent {
		if leaks {
			level.Leaked = max(level.Leaked, s.At)
		} else {
			level.FilledSize.Renew(feedback.FilledSizeOf(s.At, usage, request, limit))
		}
	}
}

// fills reports whether a sample shows memory that follows its request or its limit.
func (l *Level) fills(at timeline.Instant, usage, request, limit float32) bool {
	if request == 0 && limit == 0 {
		return false
	}
	if l.Fills == nil {
		l.Fills = new(Fills)
	}
	byRequest := l.Fills.Request.Note(at, usage, request)
	return l.Fills.Limit.Note(at, usage, limit) || byRequest
}
