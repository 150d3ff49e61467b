package feedback

import (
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
)

// RevisionID is a hash of a revision's name. Zero is unknown.
type RevisionID uint64

// Revision is one release of a container.
type Revision struct {
	ID       RevisionID
	LastSeen timeline.Instant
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
	i := slices.IndexFunc(r.Revisions, func(known Revision) bool { return known.ID == id })
	switch {
	case len(r.Revisions) == 0:
		r.Revisions, r.Since = []Revision{{id, at}}, at
		return 0
	case i == 0 || i > 0 && at-r.Revisions[i].LastSeen < absence && at-r.Revisions[0].LastSeen < absence:
		// The old revision's pods run on beside the new one's during a rollout.
		r.Revisions[i].LastSeen = max(r.Revisions[i].LastSeen, at)
		return 0
	case at <= r.Since:
		// Backfill cannot change what runs now.
		return 0
	}
	replaced = r.Revisions[0].ID
	r.Days = r.Days<<(at.Day()-r.Since.Day()) | 1
	r.Since, r.Returned = at, i > 0
	kept := slices.DeleteFunc(r.Revisions, func(known Revision) bool { return known.ID == id })
	r.Revisions = slices.Insert(kept[:min(len(kept), MaxRevisions-1)], 0, Revision{id, at})
	return replaced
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

// Remembered returns the revision whose old size holds for a pod of the given one,
// or zero. That is one that is coming back, or has lately. Zero asks for the current one.
func (r *Releases) Remembered(id RevisionID, now timeline.Instant) RevisionID {
	if id != 0 && id != r.Current() {
		return id
	}
	if r.Returned && now-r.Since < rollbackFloorFor {
		return r.Current()
	}
	return 0
}
