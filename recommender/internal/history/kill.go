package history

import (
	"cmp"
	"slices"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
	"github.com/podfit/podfit/recommender/internal/trend"
)

// Kill is an OOM kill. What is not known stays zero.
type Kill struct {
	At       timeline.Instant
	Limit    float64
	Revision feedback.RevisionID
	Template Sizes
	// Suspected is true if something else may have ended the container.
	Suspected bool
}

// ObserveKill counts an OOM kill of the path's pod, once.
func (h *History) ObserveKill(path *Path, kill *Kill) error {
	at, limit := kill.At, kill.Limit
	pod, level := h.locate(path)
	if pod != nil && pod.Covered.Kills.Contains(at) {
		return nil
	}
	// Folded pods' kills cannot be told apart. A stated limit calls for the same
	// again, which is harmless, but a peak may have grown.
	bytes := limit
	if bytes == 0 && (level.Gone == nil || !level.Gone.Kills.Contains(at)) {
		if bytes = level.usageAtKill(pod, at); bytes == 0 && at > h.ResetAt && !kill.Suspected {
			h.index.Dropped.KillsWithoutSize.Add(1)
		}
	}
	if h.ignores(at) || bytes == 0 || (kill.Suspected && !pod.cameNear(limit, at)) {
		h.Prune(level)
		return nil
	}
	if pod != nil && path.Node == (Node{}) && path.Depth != PodDepth {
		level = pod.home
	} else {
		var err error
		if level, err = h.Grow(path); err != nil {
			return err
		}
	}
	// A late kill does not move a pod back to the node that it has left.
	if pod == nil {
		pod = h.addPod(level, PodIDOf(path.Pod), at)
	}
	pod.Covered.Kills.Add(timeline.Moment(at), PodSpans)
	pod.Climb.Restart()
	pod.home.Dirty = true
	h.Origin[estimate.Memory].NoteOrigin(feedback.Size{Limit: limit})
	h.noteRevision(at, kill.Revision)
	if kill.Template != (Sizes{}) {
		h.noteTemplates(at, &kill.Template, 0)
	}
	template, _ := h.Templates[estimate.Memory].Latest()
	level.addKill(&path.Node, feedback.Kill{
		At: at, Bytes: min(feedback.StepAbove(bytes), estimate.MaxValue),
		Revision: cmp.Or(kill.Revision, pod.Revision), Template: cmp.Or(kill.Template[estimate.Memory].Bound(), template.Bound()),
	})
	return nil
}

// cameNear reports whether a pod, which may be nil, was sampled near its limit on the day of a kill.
func (p *Pod) cameNear(limit float64, at timeline.Instant) bool {
	const near = 0.9
	if p == nil {
		return false
	}
	peak, limit := &p.Peak, cmp.Or(limit, p.MemoryLimit)
	return limit > 0 && float64(peak.Value) >= near*limit && (peak.Day == at.Day() || peak.Day == (at-MaxWindow).Day())
}

// KillSubject describes a pod that is sized from the given level. Where that is nil or has
// seen no usage, the template's request stands in for the peak.
func (h *History) KillSubject(l *Level, revision feedback.RevisionID, template feedback.Size) feedback.Subject {
	s := feedback.Subject{Now: h.Now(), Peak: template.Request, Template: template.Bound(), Revision: revision, Releases: &h.Releases}
	if l != nil && l.Tracks[estimate.Memory].Known() {
		s.Peak, s.RarePeak = l.Tracks[estimate.Memory].Days.Highest(estimate.KeptDays), l.Tracks[estimate.Memory].RarePeak()
	}
	return s
}

// usageAtKill returns the best guess at what a pod used when it was killed.
func (l *Level) usageAtKill(p *Pod, at timeline.Instant) float64 {
	// A limit that was sampled much later may have been raised because of the kill.
	if p != nil && p.MemoryLimit > 0 && p.Covered.Usage[estimate.Memory].End() <= at+timeline.Minute {
		return p.MemoryLimit
	}
	for level := l; level != nil; level = level.Parent {
		if peak := level.Tracks[estimate.Memory].Days.HighestAround(at.Day()); peak > 0 {
			return peak
		}
	}
	return 0
}

func (l *Level) addKill(node *Node, kill feedback.Kill) {
	h, placed := l.History, false
	for level := l; level != nil; level = level.Parent {
		level.describe(node, kill.At)
		subject := h.KillSubject(level, kill.Revision, h.Template(estimate.Memory))
		subject.Now, subject.Template = kill.At, kill.Template
		kill.Before = level.Kills.Floor(&subject).Request
		level.Kills.Add(kill)
		placed = placed || level.Depth == ClassDepth || level.Depth == PodDepth
	}
	if !placed {
		h.UnplacedKills.Add(kill)
	}
	h.changes++
}

// CommonKills returns kills that call for no more than they do on over half of the
// classes other than except. Only those of the family count, if it has any.
func (h *History) CommonKills(family string, except *Level, s *feedback.Subject) feedback.Kills {
	family = h.knownFamily(family)
	classes := make([]*Level, 0, trend.MaxPoints)
	for class := range h.someClasses() {
		if class != except && class.Node.Family == family {
			classes = append(classes, class)
		}
	}
	if len(classes) == 0 {
		return nil
	}
	slices.SortStableFunc(classes, func(a, b *Level) int {
		return cmp.Compare(a.Kills.Floor(s).Step, b.Kills.Floor(s).Step)
	})
	return classes[(len(classes)-1)/2].Kills
}
