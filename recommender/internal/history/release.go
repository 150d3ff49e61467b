package history

import (
	"slices"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// RevisionSize is what a level needed when one revision gave way to another.
type RevisionSize struct {
	Revision feedback.RevisionID
	Need     [estimate.ResourceCount]float32
}

// leastTenure is how long a revision must have run for the answer to be its own.
const leastTenure = 2 * timeline.Day

func (h *History) noteRevision(at timeline.Instant, id feedback.RevisionID) {
	first, since := h.Releases.Days == 0, h.Releases.Since
	replaced := h.Releases.Note(at, id)
	if replaced == 0 {
		return
	}
	for level := range h.Levels() {
		// The template may have changed with the release, and usage with it by chance.
		if level.Fills != nil {
			level.Fills, level.Dirty = nil, true
		}
		if level.Depth != NodeDepth && (first || at-since >= leastTenure) {
			level.rememberSize(replaced)
		}
	}
}

func (l *Level) rememberSize(id feedback.RevisionID) {
	size := RevisionSize{Revision: id}
	for res := range l.Tracks {
		if track := &l.Tracks[res]; track.Known() {
			size.Need[res] = float32(min(new(estimate.Rule).Need(&l.History.index.Profiles[res], track).Value, estimate.MaxValue))
		}
	}
	kept := slices.DeleteFunc(l.Sizes, func(old RevisionSize) bool { return old.Revision == id })
	l.Sizes = slices.Insert(kept[:min(len(kept), feedback.MaxRevisions-1)], 0, size)
	l.Dirty = true
}

// SizeOf returns what a revision needed at this level, or zero. A node goes by the level above it.
func (l *Level) SizeOf(id feedback.RevisionID, res estimate.Resource) float64 {
	if l.Depth == NodeDepth {
		l = l.Parent
	}
	for _, size := range l.Sizes {
		if size.Revision == id {
			return float64(size.Need[res])
		}
	}
	return 0
}

// outdated reports whether a time may have been scaled down after a release. Reading
// its samples again must not undo that.
func (l *Level) outdated(res estimate.Resource, at timeline.Instant) bool {
	releases, days := &l.History.Releases, &l.Tracks[res].Days
	return releases.Days != 0 && at.Day() <= releases.Since.Day() && at.Day() < days.Entries[0].Day
}

// followReleases lets a track forget what a release has outdated. It acts once a day.
func (l *Level) followReleases(res estimate.Resource, at timeline.Instant) {
	releases, track := &l.History.Releases, &l.Tracks[res]
	if releases.Days == 0 || at.Day() == timeline.PeriodStart(track.Live.Period).Day() {
		return
	}
	profile := &l.History.index.Profiles[res]
	if size := l.SizeOf(releases.Current(), res); releases.Returned && size > 0 {
		track.FollowRollback(profile, releases.Since.Day(), size)
	}
	var previous int32
	for day := range releases.RecentDays() {
		track.FollowRelease(profile, day, previous)
		previous = day
	}
}
