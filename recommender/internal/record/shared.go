package record

import (
	"cmp"
	"math"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/history"
)

// These are the sections that only a workload's record has.

func (e encoder) shared(l *history.Level) encoder {
	s := &l.History.Shared
	e = e.int32(s.Decay.Day).int32(s.Decay.Period).instant(s.FirstSeen).instant(s.ResetAt)
	return e.size(s.Origin[estimate.Memory]).kills(s.UnplacedKills).set(&s.Summarized)
}

func (d *decoder) shared(rec *Record) {
	s := &rec.Shared
	s.Decay = history.DecayDate{Day: d.day(), Period: d.period()}
	s.FirstSeen, s.ResetAt = d.instant(), d.instant()
	s.Origin[estimate.Memory] = d.size()
	s.UnplacedKills, s.Summarized = d.kills(), d.set(history.GoneSpans)
}

// unwatched stands for the places of a history that has watched no run.
var unwatched [feedback.EnoughRuns]feedback.Run

func (e encoder) runs(l *history.Level) encoder {
	runs := &l.History.Runs
	e = append(e, runs.Ended, runs.SeenWell)
	for _, w := range cmp.Or(runs.Watched, &unwatched) {
		e = append(e, w.Samples).flag(w.Well).fixed64(w.Pod).instant(w.Last).instant(w.Interval).instant(w.Covered)
	}
	return e
}

func (d *decoder) runs(rec *Record) {
	runs := &rec.Shared.Runs
	runs.Ended, runs.SeenWell = d.byte(), d.byte()
	var watched [feedback.EnoughRuns]feedback.Run
	for i := range watched {
		watched[i] = feedback.Run{Samples: d.byte(), Well: d.flag(), Pod: d.fixed64(), Last: d.instant(), Interval: d.instant(), Covered: d.instant()}
	}
	if watched != unwatched {
		runs.Watched = new(watched)
	}
}

func (e encoder) wholeRuns(l *history.Level) encoder {
	whole := &l.History.Runs.Whole
	if whole.Count == 0 {
		return e
	}
	return e.float32(whole.Count).int32(whole.Day).float32(whole.Limit)
}

func (d *decoder) wholeRuns(rec *Record) {
	rec.Shared.Runs.Whole = feedback.WholeRuns{Count: d.float32(), Day: d.day(), Limit: d.float32()}
}

func (e encoder) releases(l *history.Level) encoder {
	r := &l.History.Releases
	if len(r.Revisions) == 0 && r.Days == 0 {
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

func (e encoder) size(s feedback.Size) encoder { return e.float(s.Request).float(s.Limit) }

func (d *decoder) size() feedback.Size { return feedback.Size{Request: d.amount(), Limit: d.amount()} }

func (e encoder) setback(s feedback.Setback) encoder {
	return e.instant(s.Since).instant(s.Stated).uint(uint64(s.Episodes))
}

func (d *decoder) setback() feedback.Setback {
	return feedback.Setback{Since: d.instant(), Stated: d.instant(), Episodes: uint8(d.uint(feedback.MaxEpisodes))}
}

func (e encoder) templates(l *history.Level) encoder {
	s := &l.History.Shared
	if s.Origin[estimate.CPU] == (feedback.Size{}) && len(s.Templates[estimate.CPU]) == 0 && (s.Setbacks == [estimate.ResourceCount]feedback.Setback{}) {
		return e
	}
	e = e.size(s.Origin[estimate.CPU]).setback(s.Starvation)
	for _, res := range storedResources {
		e = e.setback(s.Setbacks[res]).count(len(s.Templates[res]))
		for _, t := range s.Templates[res] {
			e = e.size(t.Size).instant(t.FirstSeen).instant(t.LastSeen).instant(t.Seen)
		}
	}
	return e
}

func (d *decoder) templates(rec *Record) {
	s := &rec.Shared
	s.Origin[estimate.CPU], s.Starvation = d.size(), d.setback()
	for _, res := range storedResources {
		s.Setbacks[res] = d.setback()
		s.Templates[res] = make(feedback.Templates, d.count(feedback.MaxTemplates))
		for i := range s.Templates[res] {
			s.Templates[res][i] = feedback.Template{Size: d.size(), FirstSeen: d.instant(), LastSeen: d.instant(), Seen: d.instant()}
		}
	}
}
