package record

import (
	"math"

	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/history"
)

// These are the sections that only a workload's record has.

func (e encoder) shared(l *history.Level) encoder {
	s := &l.History.Shared
	e = e.int32(s.Clock.Day).int32(s.Clock.Period).instant(s.FirstSeen).instant(s.ResetAt)
	return e.float(s.Origin.Request).float(s.Origin.Limit).kills(s.UnplacedKills).set(&s.Summarized)
}

func (d *decoder) shared(rec *Record) {
	s := &rec.Shared
	s.Clock = history.Clock{Day: d.day(), Period: d.period()}
	s.FirstSeen, s.ResetAt = d.instant(), d.instant()
	s.Origin = feedback.Origin{Request: d.amount(), Limit: d.amount()}
	s.UnplacedKills, s.Summarized = d.kills(), d.set(history.GoneSpans)
}

func (e encoder) runs(l *history.Level) encoder {
	runs := &l.History.Runs
	w := &runs.Watched
	e = append(e, runs.Ended, runs.SeenWell, w.Samples).flag(w.Well)
	return e.fixed64(w.Pod).instant(w.Last).instant(w.Interval).instant(w.Covered)
}

func (d *decoder) runs(rec *Record) {
	runs := &rec.Shared.Runs
	w := &runs.Watched
	runs.Ended, runs.SeenWell, w.Samples, w.Well = d.byte(), d.byte(), d.byte(), d.flag()
	w.Pod, w.Last, w.Interval, w.Covered = d.fixed64(), d.instant(), d.instant(), d.instant()
}

func (e encoder) releases(l *history.Level) encoder {
	r := &l.History.Releases
	if len(r.Revisions) == 0 {
		return e
	}
	e = e.instant(r.Since).flag(r.Returned).uint(uint64(r.Days)).count(len(r.Revisions))
	for _, revision := range r.Revisions {
		e = e.fixed64(uint64(revision.ID)).instant(revision.LastSeen)
	}
	return e
}

func (d *decoder) releases(rec *Record) {
	r := feedback.Releases{Since: d.instant(), Returned: d.flag(), Days: uint16(d.uint(math.MaxUint16))}
	for range d.count(feedback.MaxRevisions) {
		r.Revisions = append(r.Revisions, feedback.Revision{ID: feedback.RevisionID(d.fixed64()), LastSeen: d.instant()})
	}
	rec.Shared.Releases = r
}
