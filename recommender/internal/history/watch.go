package history

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// watch looks in a sample for what tells of more than usage. fresh is the time that it adds.
func (h *History) watch(p *Pod, s *Sample, fresh timeline.Instant) {
	h.noteStart(s.At - fresh)
	if run := (feedback.RunSample{Pod: uint64(p.ID), At: s.At, Covered: fresh, Uptime: s.Uptime, MemoryLimit: s.Usage[estimate.Memory].Had.Limit}); s.WholeRun {
		h.Runs.NoteWhole(run)
	} else if !h.service {
		h.Runs.Note(run)
	}
	p.Revision = s.Revision
	h.noteRevision(s.At, s.Revision)
	if s.HasTemplate {
		h.noteTemplates(s.At, &s.Template, h.vouchedBy(s))
	}
	for res := range s.Usage {
		h.Origin[res].NoteOrigin(s.Usage[res].Had)
	}
	p.home.noteThrottling(s)
}

// vouchedBy is the longest gap that a sample makes count as time seen. Three runs of a job make a week.
func (h *History) vouchedBy(s *Sample) timeline.Instant {
	switch {
	case s.Failing:
		return 0
	case h.service:
		return MaxWindow
	}
	return timeline.Week / feedback.EnoughRuns
}

func (l *Level) noteThrottling(s *Sample) {
	for level := l; level != nil && s.Throttled; level = level.Parent {
		level.Throttled = max(level.Throttled, s.At)
	}
}

// Sizes is a size for each resource.
type Sizes [estimate.ResourceCount]feedback.Size

// Template returns the latest that was stated or, without any, the first size that the container had.
func (h *History) Template(res estimate.Resource) feedback.Size {
	if size, _ := h.Templates[res].Latest(); size != (feedback.Size{}) {
		return size
	}
	return h.Origin[res]
}

func (h *History) noteTemplates(at timeline.Instant, sizes *Sizes, vouched timeline.Instant) {
	for res, size := range sizes {
		if h.Templates[res].Note(at, size, vouched) {
			h.adoptTemplate(at, estimate.Resource(res), size)
		}
	}
}

// adoptTemplate drops the evidence that an owner's edit has outdated.
func (h *History) adoptTemplate(at timeline.Instant, res estimate.Resource, size feedback.Size) {
	change := h.Templates[res].Change(size)
	if change.Cap > 0 {
		// The owner expects less usage, so a fall is followed as after a release.
		h.Releases.Mark(at)
	}
	claim := func(kills feedback.Kills) {
		for i := range kills {
			if res == estimate.Memory && kills[i].Template == 0 {
				kills[i].Template = size.Bound()
			}
		}
	}
	claim(h.UnplacedKills)
	for level := range h.Levels() {
		level.Dirty = true
		claim(level.Kills)
		if change.Cap > 0 {
			level.Starts[res] = feedback.Starts{}
		}
		if change.New && res == estimate.Memory {
			// Usage may have changed with the template by chance.
			level.Fills, level.FilledSize = nil, feedback.FilledSize{}
		}
	}
}
