package history

import (
	"slices"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// Pod is what must be remembered of one replica. It is saved in the record of its
// home, the most specific level that it feeds.
type Pod struct {
	// History never changes, so it can be read without the lock.
	History *History
	// home is nil once this entry is no longer the pod's.
	home    *Level
	ID      PodID
	Covered Covered
	// Peak is of memory, and Load of CPU.
	Peak Peak
	Load estimate.Load
	// MemoryLimit is that of its latest sample, in bytes.
	MemoryLimit float64
	Climb       feedback.Climb
	// Revision and Bounds are those of its latest sample too, and Started is when its container last did.
	Revision feedback.RevisionID
	Bounds   Bounds
	Started  timeline.Instant
}

// Peak is a pod's highest value so far on one day, and the weight that stands at
// that value in its levels' histograms.
type Peak struct {
	// Day is the peak's day, and WeighedDay the one that the weight is dated; see [DecayDate].
	Day, WeighedDay int32
	Value, Seconds  float32
}

const (
	// A level that has foldFrom pods folds the idle ones, each time that it has taken
	// foldEvery more. Until then they stay apart, so that backfill can tell them from each other.
	foldFrom  = 1024
	foldEvery = 256
	// foldAfter is how long a pod must have been idle by then.
	foldAfter = 2 * MaxWindow
)

// addPod makes a pod's entry on a level.
func (h *History) addPod(home *Level, id PodID, at timeline.Instant) *Pod {
	if n := len(home.Pods); n >= foldFrom && n%foldEvery == 0 {
		home.foldPods(at - foldAfter)
	}
	if moved := h.pods[id]; moved != nil {
		moved.home.Dirty = true
	}
	p := &Pod{History: h, home: home, ID: id}
	home.Pods = append(home.Pods, p)
	h.enroll(p)
	return p
}

// enroll makes p the entry for its id. It takes over the time that another entry had
// covered, as when a StatefulSet's pod comes back on another node.
func (h *History) enroll(p *Pod) {
	if old := h.pods[p.ID]; old != nil {
		p.Covered.AddAll(&old.Covered, PodSpans)
		old.home.retirePods(func(other *Pod) bool { return other == old })
	}
	h.pods[p.ID] = p
}

func (l *Level) retirePods(retire func(*Pod) bool) {
	l.Pods = slices.DeleteFunc(l.Pods, func(p *Pod) bool {
		if !retire(p) {
			return false
		}
		if l.History.pods[p.ID] == p {
			delete(l.History.pods, p.ID)
		}
		p.home = nil
		return true
	})
}

// HomeAt returns the pod's most specific level, or nil if that is not at the given
// depth or this entry is no longer the pod's.
func (p *Pod) HomeAt(depth Depth) *Level {
	if p == nil || p.home == nil || p.home.Depth != depth {
		return nil
	}
	return p.home
}

// CountLate weighs time that format 1 had left out of the memory histograms at the
// pod's peak, and marks the levels to be saved.
func (p *Pod) CountLate(seconds float32) {
	peak, profile := &p.Peak, &p.History.index.Profiles[estimate.Memory]
	weight := estimate.Weight{Value: float64(peak.Value), At: timeline.DayStart(peak.WeighedDay)}
	for level := p.home; level != nil; level = level.Parent {
		if track := &level.Tracks[estimate.Memory]; track.Known() {
			track.Weigh(profile, &weight, float64(seconds))
			level.Stored.Outdated = true
		}
	}
	peak.Seconds += seconds
	p.History.changes++
}
