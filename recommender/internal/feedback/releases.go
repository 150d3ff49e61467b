package feedback

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

const (
	// MaxRevisions is how many revisions are remembered.
	MaxRevisions = 4
	// A revision without a sample for absence has stopped running.
	absence = 2 * timeline.Hour
	// rollbackFloorFor is for how long a revision that has come back keeps its old size,
	// which is long enough to see a weekly peak.
	rollbackFloorFor = 8 * timeline.Day
	// ownPeakFor is how long the usage of a withdrawn revision can linger in the history.
	ownPeakFor = 2 * timeline.Week
)

// RevisionID is a hash of a revision's name. Zero is unknown.
type RevisionID uint64

// Revision is one release of a container.
type Revision struct {
	ID       RevisionID
	LastSeen timeline.Instant
	// Withdrawn is true if an older revision has taken over from it.
	Withdrawn bool
	// Peak is its highest memory in bytes, at its starts or since a newer one came; zero unless it has run all that time.
	Peak float32
}

// Releases follows which revision of a container is the current one.
type Releases struct {
	// Revisions starts with the current one, and goes on to those before it.
	Revisions []Revision
	// Since is when the current one took over, and Returned whether it had run before.
	Since    timeline.Instant
	Returned bool
	// Days has bit n set if there was a release n days before that of Since.
	Days uint16
}

// Note takes a sample's revision. If that takes over from another, it returns the other.
func (r *Releases) Note(at timeline.Instant, id RevisionID) (replaced RevisionID) {
	i, own := r.find(id), Revision{ID: id, LastSeen: at}
	ranOn := i > 0 && at-r.Revisions[i].LastSeen < absence
	switch {
	case len(r.Revisions) == 0:
		r.Revisions = []Revision{own}
		r.Since = max(r.Since, at)
		return 0
	case i == 0 || (ranOn && at-r.Revisions[0].LastSeen < absence):
		// The old revision's pods run on beside the new one's during a rollout.
		r.Revisions[i].LastSeen = max(r.Revisions[i].LastSeen, at)
		return 0
	case at <= r.Since:
		// Backfill cannot change what runs now.
		return 0
	}
	current := &r.Revisions[0]
	replaced, current.Peak = current.ID, 0
	if i < 0 || r.Revisions[i].Withdrawn {
		current.Peak = leastPeak
	} else if ranOn {
		own.Peak = r.Revisions[i].Peak
	}
	// To go forward again to a revision that was withdrawn withdraws none.
	for newer := 0; newer < i && !r.Revisions[i].Withdrawn; newer++ {
		r.Revisions[newer].Withdrawn = true
	}
	r.Mark(at)
	r.Returned = i > 0
	kept := slices.DeleteFunc(r.Revisions, func(known Revision) bool { return known.ID == id })
	r.Revisions = slices.Insert(kept[:min(len(kept), MaxRevisions-1)], 0, own)
	return replaced
}

// leastPeak starts a [Revision.Peak].
const leastPeak = 1

// Mark counts a change as a release.
func (r *Releases) Mark(at timeline.Instant) {
	if at > r.Since {
		r.Days, r.Since = r.Days<<(at.Day()-r.Since.Day())|1, at
	}
}

// NotePeak takes the memory of a revision's pod.
func (r *Releases) NotePeak(id RevisionID, bytes float32) {
	if i := r.find(id); i >= 0 && r.Revisions[i].Peak > 0 {
		r.Revisions[i].Peak = max(r.Revisions[i].Peak, bytes)
	}
}

func (r *Releases) find(id RevisionID) int {
	for i := range r.Revisions {
		if r.Revisions[i].ID == id {
			return i
		}
	}
	return -1
}

// Informs reports whether evidence from one revision counts for a pod of another: it does for its own
// and for later ones, unless it has been withdrawn. A pod of zero is of the current revision.
func (r *Releases) Informs(from, pod RevisionID) bool {
	source, own := r.find(from), r.find(cmp.Or(pod, r.Current()))
	if source < 0 || source == own {
		return true
	}
	return !r.Revisions[source].Withdrawn && (source > own || r.Revisions[own].Withdrawn)
}

// Correct moves what a wrong clock has dated. The days of earlier releases are lost with it.
func (r *Releases) Correct(c timeline.Correction) {
	if r.Since > c.After {
		r.Since, r.Days = c.Now, 0
	}
	for i := range r.Revisions {
		c.Apply(&r.Revisions[i].LastSeen)
	}
}

// Current is zero if no sample has named a revision.
func (r *Releases) Current() RevisionID {
	if len(r.Revisions) == 0 {
		return 0
	}
	return r.Revisions[0].ID
}

// RecentDays yields the days with a release, within about two weeks of the latest, oldest first.
func (r *Releases) RecentDays() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for back := bits.Len16(r.Days) - 1; back >= 0; back-- {
			if r.Days>>back&1 == 1 && !yield(r.Since.Day()-int32(back)) {
				return
			}
		}
	}
}

// Recall is what is remembered of a revision that is not the newest. ID is zero for any other.
type Recall struct {
	ID RevisionID
	// KeepsSize is true while it gets at least the size that it had.
	KeepsSize bool
	// Peak is as in [Revision], or zero once the history tells as much.
	Peak float64
}

// Recall is for a pod of the given revision. Zero asks for the current one.
func (r *Releases) Recall(id RevisionID, now timeline.Instant) Recall {
	if id != 0 && id != r.Current() {
		recall := Recall{ID: id, KeepsSize: true}
		if i := r.find(id); i > 0 && now-r.Revisions[i].LastSeen < absence {
			recall.Peak = float64(r.Revisions[i].Peak)
		}
		return recall
	}
	if age := now - r.Since; r.Returned && len(r.Revisions) > 0 && age < ownPeakFor {
		return Recall{ID: r.Current(), KeepsSize: age < rollbackFloorFor, Peak: float64(r.Revisions[0].Peak)}
	}
	return Recall{}
}
