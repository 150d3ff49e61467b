package record

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/history"
)

// These are the small sections of any level's record, each with its writer and its reader.

func (e encoder) level(l *history.Level) encoder {
	return e.instant(l.LastSeen).float(l.Node.CPU).float(l.Node.Memory).instant(l.SizeSeen).text(l.Node.Family)
}

func (d *decoder) level(rec *Record) {
	rec.State.LastSeen = d.instant()
	rec.Node.CPU, rec.Node.Memory, rec.State.SizeSeen, rec.Node.Family = d.amount(), d.amount(), d.instant(), d.text()
}

func (e encoder) levelKills(l *history.Level) encoder {
	if len(l.Kills) == 0 {
		return e
	}
	return e.kills(l.Kills)
}

func (d *decoder) levelKills(rec *Record) { rec.State.Kills = d.kills() }

func (e encoder) kills(kills feedback.Kills) encoder {
	e = e.count(len(kills))
	for _, kill := range kills {
		e = e.instant(kill.At).float(kill.Bytes)
	}
	return e
}

func (d *decoder) kills() (kills feedback.Kills) {
	for range d.count(feedback.MaxKills) {
		kills = append(kills, feedback.Kill{At: d.instant(), Bytes: d.amount()})
	}
	return kills
}

// storedResources is the resources of the sections that list them, in order.
var storedResources = [...]estimate.Resource{estimate.CPU, estimate.Memory}

func (e encoder) starts(l *history.Level) encoder {
	if l.Starts == [estimate.ResourceCount]feedback.Starts{} {
		return e
	}
	for _, res := range storedResources {
		for _, start := range l.Starts[res] {
			e = e.int32(start.Day).float32(start.Peak)
		}
	}
	return e
}

func (d *decoder) starts(rec *Record) {
	for _, res := range storedResources {
		for i := range rec.State.Starts[res] {
			rec.State.Starts[res][i] = feedback.Start{Day: d.day(), Peak: d.peak()}
		}
	}
}

func (e encoder) signs(l *history.Level) encoder {
	if l.Throttled == 0 && l.Leaked == 0 && l.FilledSize == (feedback.FilledSize{}) {
		return e
	}
	return e.instant(l.Throttled).instant(l.Leaked).instant(l.FilledSize.At).float32(l.FilledSize.Bytes).flag(l.FilledSize.AtMost)
}

func (d *decoder) signs(rec *Record) {
	rec.State.Throttled, rec.State.Leaked = d.instant(), d.instant()
	rec.State.FilledSize = feedback.FilledSize{At: d.instant(), Bytes: d.peak(), AtMost: d.flag()}
	rec.State.FilledSize.Usage = rec.State.FilledSize.Bytes
}

func (e encoder) fills(l *history.Level) encoder {
	if l.Fills == nil {
		return e
	}
	return e.fill(&l.Fills[history.ByRequest]).fill(&l.Fills[history.ByLimit])
}

func (d *decoder) fills(rec *Record) {
	rec.State.Fills = &history.Fills{history.ByRequest: d.fill(), history.ByLimit: d.fill()}
}

func (e encoder) fill(f *feedback.Fill) encoder {
	return e.float32(f.Latest.Bound).float32(f.Latest.Peak).float32(f.Earlier.Bound).float32(f.Earlier.Peak).instant(f.Since).flag(f.Follows)
}

func (d *decoder) fill() feedback.Fill {
	episode := func() feedback.Episode { return feedback.Episode{Bound: d.float32(), Peak: d.float32()} }
	return feedback.Fill{Latest: episode(), Earlier: episode(), Since: d.instant(), Follows: d.flag()}
}

func (e encoder) sizes(l *history.Level) encoder {
	if len(l.Sizes) == 0 {
		return e
	}
	e = e.count(len(l.Sizes))
	for _, size := range l.Sizes {
		e = e.fixed64(uint64(size.Revision))
		for _, res := range storedResources {
			e = e.float32(*size.Need[res].At(estimate.NormalRisk))
		}
	}
	return e
}

func (d *decoder) sizes(rec *Record) {
	rec.State.Sizes = make([]history.RevisionSize, d.count(feedback.MaxRevisions))
	for i := range rec.State.Sizes {
		size := &rec.State.Sizes[i]
		size.Revision = feedback.RevisionID(d.fixed64())
		for _, res := range storedResources {
			// These stand in for the other risks, in a record without their section.
			need := d.peak()
			size.Need[res] = history.ByRisk{min(need*estimate.LeastLowRisk, estimate.MaxValue), need, need}
		}
	}
}
