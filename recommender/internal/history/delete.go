package history

import (
	"slices"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

// Expire deletes the levels last seen before cutoff, and the nodes last seen before
// nodeCutoff, which is also when it folds pods. It shows each to visit first.
func (h *History) Expire(cutoff, nodeCutoff timeline.Instant, visit func(*Level)) {
	for _, level := range slices.Backward(slices.Collect(h.Levels())) {
		level.foldPods(nodeCutoff)
		idle := level.LastSeen < cutoff || (level.Depth == NodeDepth && level.LastSeen < nodeCutoff)
		if !idle || !level.IsLeaf() {
			continue
		}
		visit(level)
		// The level above keeps the weight, so it must know that the time is covered.
		level.foldPods(level.LastSeen + 1)
		if level.Parent != nil && level.Gone != nil {
			level.Parent.addGone(level.Gone, level.goneNames())
		}
		h.delete(level)
	}
}

func (h *History) delete(l *Level) {
	h.index.OnDelete(l)
	h.Remove(l)
}

// Reset deletes what is known of a workload, unless that was done at or after the
// given time, and has it ignore all input up to then. It shows each level to visit first.
//
// Each history keeps the time. So does that of the container without a name, which is
// made if need be, for the sake of containers that are yet to be seen.
func (x *Index) Reset(w Workload, at timeline.Instant, visit func(*Level)) error {
	marker, err := x.LockOrCreate(&Key{Workload: w})
	if err != nil {
		return err
	}
	marker.reset(at, visit)
	marker.Unlock()
	// Each is asked again, as a crash may have left the marker saved and not the others.
	for _, h := range x.of(w) {
		if h.Lock() {
			h.reset(at, visit)
			h.Unlock()
		}
	}
	return nil
}

func (h *History) reset(at timeline.Instant, visit func(*Level)) {
	// Levels that were loaded without their workload's have only taken over the marker's time.
	if h.ResetAt >= at && (h.Workload.LastSeen > 0 || h.Workload.IsLeaf()) {
		return
	}
	at = max(at, h.ResetAt)
	for _, level := range slices.Backward(slices.Collect(h.Levels())) {
		visit(level)
		if level.Parent != nil {
			h.delete(level)
		}
	}
	h.ResetAt = at
	h.Workload.Clear()
	h.Workload.describe(&Node{}, at)
}

// resetAt returns when a workload was last reset, or zero.
func (x *Index) resetAt(w Workload) timeline.Instant {
	marker := x.Lock(&Key{Workload: w})
	if marker == nil {
		return 0
	}
	defer marker.Unlock()
	return marker.ResetAt
}

func (l *Level) marksReset() bool {
	return l.Depth == WorkloadDepth && l.History.ResetAt > 0 && l.LastSeen > 0
}

// ignores reports whether input is from before a reset, and counts it if so.
func (h *History) ignores(at timeline.Instant) bool {
	if at > h.ResetAt || h.ResetAt == 0 {
		return false
	}
	h.index.Dropped.BeforeReset.Add(1)
	return true
}
