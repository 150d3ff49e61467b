package history

import (
	"slices"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

// MaxFoldedNames is how many folded pods a level tells from others. Then it starts anew.
const MaxFoldedNames = 512

// FoldedNames says whose time a level's Gone is, so that any other pod's still counts.
type FoldedNames struct {
	// Hashes is the low bits of the pods' IDs.
	Hashes []uint16
	// Unnamed is the time up to which Gone also holds pods that are not among them.
	Unnamed timeline.Instant
	// End is that of Gone. Where it is not, a release that kept no names has folded pods.
	End timeline.Instant
}

// goneNames returns the names of a level that has folded pods.
func (l *Level) goneNames() FoldedNames {
	if end := l.Gone.End(); l.GoneNames.End != end {
		return FoldedNames{Unnamed: end, End: end}
	}
	return l.GoneNames
}

// mayHaveFolded reports whether a pod's time after from may be in Gone.
func (l *Level) mayHaveFolded(pod PodID, from timeline.Instant) bool {
	if l.Gone == nil || from >= l.History.goneUntil {
		return false
	}
	names := l.goneNames()
	return from < names.Unnamed || slices.Contains(names.Hashes, uint16(pod))
}

// foldPods keeps only the covered time of the pods last seen before cutoff.
func (l *Level) foldPods(cutoff timeline.Instant) {
	l.retirePods(func(p *Pod) bool {
		if p.Covered.End() >= cutoff {
			return false
		}
		l.addGone(&p.Covered, FoldedNames{Hashes: []uint16{uint16(p.ID)}})
		return true
	})
}

func (l *Level) addGone(covered *Covered, whose FoldedNames) {
	if l.Gone == nil {
		l.Gone = new(Covered)
	}
	names := l.goneNames()
	if len(names.Hashes)+len(whose.Hashes) > MaxFoldedNames {
		names = FoldedNames{Unnamed: names.End}
	}
	l.Gone.AddAll(covered, GoneSpans)
	l.GoneNames = FoldedNames{Hashes: append(names.Hashes, whose.Hashes...), Unnamed: max(names.Unnamed, whose.Unnamed), End: l.Gone.End()}
	l.History.goneUntil = max(l.History.goneUntil, covered.End())
	l.Dirty = true
}
