package history

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
	"github.com/podfit/podfit/storage"
)

// Level is a container's history over one set of its pods, and one stored record.
type Level struct {
	// History, Parent, Depth, Pod and the names in Node never change.
	History *History
	Parent  *Level
	Depth   Depth
	// Dirty is set while the level holds something that its record does not.
	Dirty   bool
	removed bool
	// Node names the class and the node, and has their family and size.
	Node Node
	State
	// Pod names a level of PodDepth.
	Pod string
	// Members is the nodes and pods below this level, sorted.
	Members []*Level
	// Stored belongs to whoever is loading or saving, not to the history's lock.
	Stored Stored
}

// State is what a level has observed.
type State struct {
	// LastSeen is the time of the newest sample or kill.
	LastSeen timeline.Instant
	// SizeSeen is when a node last had the size in the level's Node.
	SizeSeen timeline.Instant
	Tracks   [estimate.ResourceCount]estimate.Track
	// Pods is those for which this is the most specific level. Gone is the time
	// covered by pods that have been folded; nil without any.
	Pods      []*Pod
	Gone      *Covered
	GoneNames FoldedNames

	// Kills is every OOM kill at or below this level.
	Kills  feedback.Kills
	Starts [estimate.ResourceCount]feedback.Starts
	// Throttled and Leaked are when a pod last was or did; zero for never.
	Throttled, Leaked timeline.Instant
	// PageCache is the bytes of it in the latest sample that had any, and Cached that sample's time.
	PageCache float32
	Cached    timeline.Instant
	// Fills watches this level's own pods, and is nil until one states a bound.
	Fills      *Fills
	FilledSize feedback.FilledSize
	// Sizes is what earlier revisions needed.
	Sizes []RevisionSize

	// Unknown is the sections of the record that a later release added.
	Unknown []byte
}

// Stored is what is known of a level's record.
type Stored struct {
	// Key is empty until it is first needed.
	Key     string
	Version storage.Version
	// Load numbers the last load that found the record.
	Load uint32
	// Unsure is set from the start of a write until one is known to be done.
	Unsure bool
	// Outdated is set where the record is of format 1, and must be written again.
	Outdated bool
}

func (x *Index) emptyState() (s State) {
	for res := range s.Tracks {
		s.Tracks[res] = x.Profiles[res].NewTrack()
	}
	return s
}

// Known reports whether anything has been observed at this level.
func (l *Level) Known() bool {
	for res := range l.Tracks {
		if l.Tracks[res].Known() {
			return true
		}
	}
	return len(l.Kills) > 0 || (l.Parent == nil && l.History.Setbacks != [estimate.ResourceCount]feedback.Setback{})
}

// Removed reports whether the history no longer holds this level.
func (l *Level) Removed() bool { return l.removed }

// IsLeaf reports whether no level lies below this one.
func (l *Level) IsLeaf() bool {
	return len(l.Members) == 0 && (l.Depth != WorkloadDepth || len(l.History.Classes) == 0)
}

// Replace gives the level the content of a record. shared is for the workload's level.
func (l *Level) Replace(state *State, node *Node, shared *Shared) {
	h := l.History
	l.retirePods(func(*Pod) bool { return true })
	l.State, l.Dirty = *state, false
	l.Node.Family, l.Node.CPU, l.Node.Memory = node.Family, node.CPU, node.Memory
	if l.Depth == WorkloadDepth {
		h.Shared = *shared
	}
	for res := range l.Tracks {
		// The half life may have been another when the record was written.
		now := l.Tracks[res].Now().Time()
		_ = l.Tracks[res].Values.Redate(now, now, h.index.Profiles[res].HalfLife) // the profile's is valid
	}
	if l.Gone != nil {
		h.goneUntil = max(h.goneUntil, l.Gone.End())
	}
	for _, p := range l.Pods {
		p.History, p.home = h, l
	}
	// Enrolling can take a pod off the list, if two records hold it.
	for _, p := range slices.Clone(l.Pods) {
		h.enroll(p)
	}
	h.changes++
}

// Clear empties a level whose record is gone, or no longer holds. The time of a reset stays.
func (l *Level) Clear() {
	h := l.History
	l.Replace(new(h.index.emptyState()), &Node{}, &Shared{ResetAt: h.ResetAt})
}

// describe tells the level of the time and the node of something that it is to count.
func (l *Level) describe(node *Node, at timeline.Instant) {
	l.LastSeen = max(l.LastSeen, at)
	l.Dirty = true
	if l.Depth == ClassDepth || l.Depth == NodeDepth {
		l.noteNode(node, at)
	}
}

// sizeLifetime is how long a level keeps a size that its nodes no longer report.
const sizeLifetime = 2 * timeline.Hour

// noteNode keeps the largest size of late, so that a wrong one does not stay.
func (l *Level) noteNode(n *Node, at timeline.Instant) {
	own := &l.Node
	if n.Family != "" && n.Family != own.Family {
		own.Family = interned(n.Family)
	}
	switch {
	case n.CPU == 0 && n.Memory == 0:
	case max(at-l.SizeSeen, l.SizeSeen-at) > sizeLifetime:
		own.CPU, own.Memory = cmp.Or(n.CPU, own.CPU), cmp.Or(n.Memory, own.Memory)
		l.SizeSeen = at
	case n.CPU >= own.CPU && n.Memory >= own.Memory:
		l.SizeSeen = at
		fallthrough
	default:
		own.CPU, own.Memory = max(own.CPU, n.CPU), max(own.Memory, n.Memory)
	}
}

// matches reports whether this is the level that a path leads to.
func (l *Level) matches(path *Path) bool {
	own, n := &l.Node, &path.Node
	switch {
	case l.Depth != path.Depth:
		return false
	case l.Depth == WorkloadDepth || l.Depth == PodDepth:
		return true // a pod's level has the name of the pod
	}
	return own.Class == n.Class && (n.Class == "" || own.ClassLabels == n.ClassLabels) && (l.Depth == ClassDepth || own.Name == n.Name)
}

// name tells a node's or a pod's level from its siblings.
func (l *Level) name() string { return cmp.Or(l.Pod, l.Node.Name) }

// member returns the named level below this one, or else this one.
func (l *Level) member(depth Depth, name string) *Level {
	if i, found := l.searchMember(depth, name); found {
		return l.Members[i]
	}
	return l
}

func (l *Level) searchMember(depth Depth, name string) (position int, found bool) {
	return sort.Find(len(l.Members), func(i int) int {
		return cmp.Or(cmp.Compare(depth, l.Members[i].Depth), strings.Compare(name, l.Members[i].name()))
	})
}

func (l *Level) walk(yield func(*Level) bool) bool {
	stops := func(below *Level) bool { return !below.walk(yield) }
	if !yield(l) || slices.ContainsFunc(l.Members, stops) {
		return false
	}
	return l.Depth != WorkloadDepth || !slices.ContainsFunc(l.History.Classes, stops)
}
