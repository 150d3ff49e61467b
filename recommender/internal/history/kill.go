package history

import (
	"cmp"
	"slices"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
	"github.com/podfit/podfit/recommender/internal/trend"
)

// ObserveKill counts an OOM kill of the path's pod, once. limit is zero if none or unknown.
func (h *History) ObserveKill(path *Path, at timeline.Instant, limit float64) error {
	pod, level := h.locate(path)
	if pod != nil && pod.Covered.Kills.Contains(at) {
		return nil
	}
	// Folded pods' kills cannot be told apart. A stated limit calls for the same
	// again, which is harmless, but a peak may have grown.
	bytes := limit
	if bytes == 0 && (level.Gone == nil || !level.Gone.Kills.Contains(at)) {
		bytes = level.usageAtKill(pod, at)
	}
	if h.ignores(at) || bytes == 0 {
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
	h.Origin.Note(0, limit)
	level.addKill(&path.Node, feedback.Kill{At: at, Bytes: min(feedback.StepAbove(bytes), estimate.MaxValue)})
	return nil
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
func (h *History) CommonKills(family string, except *Level) feedback.Kills {
	family, now := h.knownFamily(family), h.Now()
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
		return cmp.Compare(a.Kills.Floor(now, 0).Limit, b.Kills.Floor(now, 0).Limit)
	})
	return classes[(len(classes)-1)/2].Kills
}
