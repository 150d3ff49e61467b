package history

import (
	"math"
	"slices"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// RevisionSize is what a level needed when one revision gave way to another.
type RevisionSize struct {
	Revision feedback.RevisionID
	Need     [estimate.ResourceCount]ByRisk
}

// ByRisk is a need at low, normal and high risk.
type ByRisk [3]float32

// At returns the place of the need at a risk.
func (b *ByRisk) At(risk estimate.Risk) *float32 { return &b[risk-estimate.LowRisk] }

func (h *History) noteRevision(at timeline.Instant, id feedback.RevisionID) {
	if id == 0 {
		return
	}
	releases, since := &h.Releases, h.Releases.Since
	var oldest feedback.Revision
	if len(releases.Revisions) == feedback.MaxRevisions {
		oldest = releases.Revisions[feedback.MaxRevisions-1]
	}
	replaced := releases.Note(at, id)
	if replaced == 0 {
		return
	}
	releases.NotePeak(replaced, float32(h.Workload.Starts[estimate.Memory].Peak()))
	if oldest.Withdrawn && !releases.Returned {
		// Its place is gone, and with that the note that its kills do not count.
		for level := range h.Levels() {
			level.dropKills(func(kill feedback.Kill) bool { return kill.Revision == oldest.ID })
		}
	}
	for level := range h.Levels() {
		if level.Depth != NodeDepth {
			level.rememberSize(replaced)
		}
		if releases.Returned && !releases.Informs(replaced, id) {
			for res := range level.Starts {
				level.Starts[res].Keep(0, since.Day()-1)
			}
			level.Leaked, level.Dirty = 0, true
		}
	}
}

func (l *Level) dropKills(drop func(feedback.Kill) bool) {
	l.Dirty = l.Dirty || len(l.Kills) > 0
	l.Kills = slices.DeleteFunc(l.Kills, drop)
	if l.Parent == nil {
		l.History.UnplacedKills = slices.DeleteFunc(l.History.UnplacedKills, drop)
	}
}

func (l *Level) rememberSize(id feedback.RevisionID) {
	size := RevisionSize{Revision: id}
	for res := range l.Tracks {
		for risk := estimate.LowRisk; risk <= estimate.HighRisk && l.Tracks[res].Known(); risk++ {
			rule := estimate.Rule{Risk: risk}
			*size.Need[res].At(risk) = float32(min(rule.Need(&l.History.index.Profiles[res], &l.Tracks[res]).Value, estimate.MaxValue))
		}
	}
	kept := slices.DeleteFunc(l.Sizes, func(old RevisionSize) bool { return old.Revision == id })
	l.Sizes = slices.Insert(kept[:min(len(kept), feedback.MaxRevisions-1)], 0, size)
	l.Dirty = true
}

// SizeOf returns what a revision needed at this level, or zero. A node goes by the level above it.
func (l *Level) SizeOf(id feedback.RevisionID, res estimate.Resource, risk estimate.Risk) float64 {
	if l.Depth == NodeDepth {
		l = l.Parent
	}
	for _, size := range l.Sizes {
		if size.Revision == id {
			return float64(*size.Need[res].At(risk))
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
	if size := l.SizeOf(releases.Current(), res, estimate.NormalRisk); releases.Returned && size > 0 {
		track.FollowRollback(profile, releases.Since.Day(), size)
	}
	var previous int32
	for day := range releases.RecentDays() {
		if track.FollowRelease(profile, day, previous) {
			l.Starts[res].Keep(day, math.MaxInt32)
			l.dropKills(func(kill feedback.Kill) bool {
				return res == estimate.Memory && kill.At.Day() <= day && kill.Revision != releases.Current()
			})
		}
		previous = day
	}
}
