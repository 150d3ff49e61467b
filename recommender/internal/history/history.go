// Package history keeps what is known of each container: a tree of levels, the pods
// that feed them, and their kills. It has the one path by which samples get there,
// in observe.go.
//
// A [History] and all that it holds may be used only while it is locked.
package history

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// History is all that is known of one container of one workload.
type History struct {
	mu    sync.Mutex
	index *Index
	pods  map[PodID]*Pod
	// service is true for a workload whose runs are not counted.
	service bool
	// goneUntil is the latest time covered by any pod that has been folded.
	goneUntil timeline.Instant
	// changes counts the changes to any level, which outdate the models.
	changes uint64
	Shared
	Workload Level
	// Classes is sorted, so that a prediction does not depend on their order of arrival.
	Classes []*Level
	Key     Key
	models  []model
}

// Shared is what holds for all the levels of a history. The workload's record has it.
type Shared struct {
	Leap  Leap
	Decay DecayDate
	// ResetAt is when the history was last reset. Input up to then is ignored.
	ResetAt timeline.Instant
	// FirstSeen is the earliest time that a sample or a summary covers; zero without any.
	FirstSeen timeline.Instant
	// Origin is the first size that was seen, which stands in where no template is stated.
	Origin    Sizes
	Templates [estimate.ResourceCount]feedback.Templates
	Setbacks  [estimate.ResourceCount]feedback.Setback
	// Starvation follows a pod that its node held to a CPU request under its template's.
	Starvation feedback.Setback
	Runs       feedback.Runs
	Releases   feedback.Releases
	// UnplacedKills is the kills of no known class, which may have been on any.
	UnplacedKills feedback.Kills
	// Summarized is the time that summaries have covered.
	Summarized timeline.Set
}

func (x *Index) newHistory(key *Key) *History {
	h := &History{index: x, Key: key.cloned(), pods: map[PodID]*Pod{}, service: kinds.Is(key.Workload.Kind, kinds.Service)}
	h.Workload = Level{History: h, State: x.emptyState()}
	return h
}

// Lock locks the history and returns true, unless the index no longer holds it.
func (h *History) Lock() bool {
	h.mu.Lock()
	if h.Workload.removed {
		h.mu.Unlock()
		return false
	}
	return true
}

// Unlock undoes a Lock that succeeded.
func (h *History) Unlock() { h.mu.Unlock() }

// Span is the time from the first sample to the last, gaps included.
func (h *History) Span() timeline.Instant { return h.Workload.LastSeen - h.FirstSeen }

// Seen is for how long a resource has been observed in any pod, to within a period.
func (h *History) Seen(res estimate.Resource) timeline.Instant {
	return max(0, min(timeline.Instant(h.Workload.Tracks[res].Periods)*timeline.Period, h.Span()))
}

func (h *History) noteStart(at timeline.Instant) {
	if h.FirstSeen == 0 || at < h.FirstSeen {
		h.FirstSeen = at
	}
}

// Find returns the level that a path leads to or, if there is none, the nearest one above.
func (h *History) Find(path *Path) *Level {
	level, node := &h.Workload, &path.Node
	if path.Depth == PodDepth {
		return level.member(PodDepth, path.Pod)
	}
	if path.Depth >= ClassDepth && node.Class != "" {
		i, found := h.searchClass(node)
		if !found {
			return level
		}
		level = h.Classes[i]
	}
	if path.Depth == NodeDepth {
		return level.member(NodeDepth, node.Name)
	}
	return level
}

func (h *History) searchClass(n *Node) (position int, found bool) {
	return sort.Find(len(h.Classes), func(i int) int {
		other := &h.Classes[i].Node
		return cmp.Or(strings.Compare(n.Class, other.Class), strings.Compare(n.ClassLabels, other.ClassLabels))
	})
}

// Grow returns the level that a path leads to, and makes those that are missing.
func (h *History) Grow(path *Path) (*Level, error) {
	level := h.Find(path)
	for level.Depth < path.Depth {
		if err := h.index.admit(&h.Key, path); err != nil {
			h.Prune(level)
			return nil, err
		}
		level = h.addBelow(level, path)
	}
	return level, nil
}

func (h *History) addBelow(parent *Level, path *Path) *Level {
	level := &Level{History: h, Parent: parent, Depth: path.Depth, State: h.index.emptyState()}
	switch node := &path.Node; {
	case path.Depth == PodDepth:
		level.Pod = strings.Clone(path.Pod)
	case parent.Depth == WorkloadDepth && node.Class != "":
		level.Depth = ClassDepth
		level.Node = Node{Class: interned(node.Class), ClassLabels: interned(node.ClassLabels)}
		i, _ := h.searchClass(node)
		h.Classes = slices.Insert(h.Classes, i, level)
		return level
	default:
		level.Node = Node{Name: interned(node.Name), Class: parent.Node.Class, ClassLabels: parent.Node.ClassLabels}
	}
	i, _ := parent.searchMember(level.Depth, level.name())
	parent.Members = slices.Insert(parent.Members, i, level)
	return level
}

// Levels yields every level, each before those below it, in a fixed order.
func (h *History) Levels() iter.Seq[*Level] {
	return func(yield func(*Level) bool) {
		h.Workload.walk(yield)
	}
}

// Remove takes a level that has none below it out of the history. Its record stays.
func (h *History) Remove(l *Level) {
	l.retirePods(func(*Pod) bool { return true })
	l.removed = true
	h.changes++
	h.index.levels.Add(-1)
	isLevel := func(other *Level) bool { return other == l }
	switch l.Depth {
	case WorkloadDepth:
		h.index.remove(h)
	case ClassDepth:
		h.Classes = slices.DeleteFunc(h.Classes, isLevel)
	default:
		l.Parent.Members = slices.DeleteFunc(l.Parent.Members, isLevel)
	}
}

// Prune removes a level and those above it, for as long as they hold nothing.
func (h *History) Prune(l *Level) {
	for ; l != nil && l.IsLeaf() && !l.Known() && !l.marksReset(); l = l.Parent {
		h.Remove(l)
	}
}
