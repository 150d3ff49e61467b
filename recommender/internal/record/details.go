package record

import (
	"cmp"
	"slices"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/history"
)

// These sections add fields to the lists of earlier ones. Each entry names the element that it
// is for, since a release that does not know them may have changed the list. One without is skipped.

func (e encoder) revisionDetails(l *history.Level) encoder {
	for _, r := range l.History.Releases.Revisions {
		if r.Withdrawn || r.Peak > 0 {
			e = e.fixed64(uint64(r.ID)).flag(r.Withdrawn).float32(r.Peak)
		}
	}
	return e
}

func (d *decoder) revisionDetails(rec *Record) {
	for d.left() > 0 {
		id := feedback.RevisionID(d.fixed64())
		r := element(rec.Shared.Releases.Revisions, func(r feedback.Revision) bool { return r.ID == id })
		r.Withdrawn, r.Peak = d.flag(), d.peak()
	}
}

// element returns the first that matches, or else a spare one.
func element[T any](list []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return &list[i]
	}
	return new(T)
}

func (e encoder) killDetails(l *history.Level) encoder {
	lists := [2]feedback.Kills{l.Kills}
	if l.Depth == history.WorkloadDepth {
		lists[1] = l.History.UnplacedKills
	}
	for list, kills := range lists {
		for place, kill := range kills {
			e = e.count(list).count(place).instant(kill.At).float(kill.Before).fixed64(uint64(kill.Revision)).float(kill.Template)
		}
	}
	return e
}

func (d *decoder) killDetails(rec *Record) {
	lists := [...]feedback.Kills{rec.State.Kills, rec.Shared.UnplacedKills}
	for d.left() > 0 {
		kills, place, at := lists[d.uint(1)], int(d.uint(feedback.MaxKills)), d.instant()
		kill := element(kills[min(place, len(kills)):], func(k feedback.Kill) bool { return k.At == at })
		kill.Before, kill.Revision, kill.Template = d.amount(), feedback.RevisionID(d.fixed64()), d.amount()
	}
}

// detailedPods is the most pods whose details fit beside podBytes. The others' next samples stand in for theirs.
const detailedPods = 1000

func (e encoder) podDetails(l *history.Level) encoder {
	for _, p := range l.Pods[max(0, len(l.Pods)-detailedPods):] {
		if p.Revision != 0 || p.Started != 0 || p.Bounds != (history.Bounds{}) {
			e = e.fixed64(uint64(p.ID)).fixed64(uint64(p.Revision)).instant(p.Started).float32s(p.Bounds[:])
		}
	}
	return e
}

func (d *decoder) podDetails(rec *Record) {
	byID := make(map[history.PodID]*history.Pod, len(rec.State.Pods))
	for _, p := range rec.State.Pods {
		byID[p.ID] = p
	}
	for spare := new(history.Pod); d.left() > 0; {
		p := cmp.Or(byID[history.PodID(d.fixed64())], spare)
		p.Revision, p.Started = feedback.RevisionID(d.fixed64()), d.instant()
		d.float32s(p.Bounds[:])
	}
}

func (e encoder) fillDetails(l *history.Level) encoder {
	if l.Fills == nil && l.Cached == 0 && l.FilledSize.Bytes == 0 {
		return e
	}
	e = e.instant(l.Cached).float32(l.PageCache).float32(l.FilledSize.Usage).flag(l.Fills != nil)
	if l.Fills == nil {
		return e
	}
	return e.fill(&l.Fills[history.ByStartRequest]).fill(&l.Fills[history.ByStartLimit])
}

func (d *decoder) fillDetails(rec *Record) {
	s := &rec.State
	s.Cached, s.PageCache, s.FilledSize.Usage = d.instant(), d.peak(), d.float32()
	if d.flag() {
		s.Fills = cmp.Or(s.Fills, new(history.Fills))
		s.Fills[history.ByStartRequest], s.Fills[history.ByStartLimit] = d.fill(), d.fill()
	}
}

func (e encoder) sizeDetails(l *history.Level) encoder {
	for i := range l.Sizes {
		size := &l.Sizes[i]
		e = e.fixed64(uint64(size.Revision))
		for _, res := range storedResources {
			e = e.float32(*size.Need[res].At(estimate.LowRisk)).float32(*size.Need[res].At(estimate.HighRisk))
		}
	}
	return e
}

func (d *decoder) sizeDetails(rec *Record) {
	for d.left() > 0 {
		id := feedback.RevisionID(d.fixed64())
		size := element(rec.State.Sizes, func(size history.RevisionSize) bool { return size.Revision == id })
		for _, res := range storedResources {
			*size.Need[res].At(estimate.LowRisk), *size.Need[res].At(estimate.HighRisk) = d.peak(), d.peak()
		}
	}
}

func (e encoder) dayDetails(l *history.Level) encoder {
	for _, res := range storedResources {
		t := &l.Tracks[res]
		e = e.int32(t.Fall.Day).float32(t.Fall.Scale).float32(t.Fall.Returns).int32(t.Days.Entries[0].Day).count(int(t.Days.Count))
		for _, day := range t.Days.Latest(estimate.KeptDays) {
			e = e.float32(day.Low)
		}
	}
	return e
}

func (d *decoder) dayDetails(rec *Record) {
	for _, res := range storedResources {
		t := &rec.State.Tracks[res]
		t.Fall = estimate.Fall{Day: d.day(), Scale: d.float32(), Returns: d.float32()}
		newest, count := d.day(), d.count(estimate.KeptDays)
		for i := range count {
			if low := d.float32(); newest == t.Days.Entries[0].Day && count == int(t.Days.Count) {
				t.Days.Entries[i].Low = low
			}
		}
	}
}
