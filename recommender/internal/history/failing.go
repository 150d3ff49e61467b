package history

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
)

// noteFailure sends each resource that a failed pod had less of than its template back there.
func (h *History) noteFailure(s *Sample) {
	for res, template := range s.Template {
		// A zero is none or unknown, and no cut.
		had := s.Usage[res].Had
		cut := (had.Request > 0 && had.Request < template.Request) || (had.Limit > 0 && had.Limit < template.Limit)
		if cut && h.Setbacks[res].Note(s.At, feedback.AfterFailure) {
			h.Workload.describe(&Node{}, s.At)
		}
	}
}

// screenFailing strikes out the usage of a failing pod, unless it is above the level's need: a pod
// that is not working can show that it needs more, but not that less would do. pod may be nil.
func (l *Level) screenFailing(pod *Pod, s *Sample) {
	h := l.History
	if !l.Known() {
		return
	}
	h.noteRevision(s.At, s.Revision)
	if s.HasTemplate {
		h.noteTemplates(s.At, &s.Template, 0)
	}
	l.noteThrottling(s)
	for level := l; level != nil; level = level.Parent {
		level.describe(&Node{}, s.At)
	}
	for res := range estimate.ResourceCount {
		usage, profile, track := &s.Usage[res], &h.index.Profiles[res], &l.Tracks[res]
		if !usage.Valid || !track.Known() || usage.Need > new(estimate.Rule).Need(profile, track).Value {
			continue
		}
		usage.Valid = false
		// Or the pod's next sample would stand for this time too.
		if pod != nil {
			if share := l.shareOf(pod.ID, &pod.Covered.Usage[res], res, s); share.fresh > 0 {
				pod.Covered.Usage[res].Add(share.window, PodSpans)
				pod.home.Dirty = true
			}
		}
		// A pod is not ready while it starts.
		for level := l; level != nil && s.starting(profile); level = level.Parent {
			level.Starts[res].Raise(s.At.Day(), estimate.RoundedUp(usage.Value))
		}
	}
}
