package record

import (
	"math"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
)

// The format has places that the estimator no longer uses. They are written as zeros.
const inheritedBytes, wasteBytes, backoffBytes, recentBytes, scoreBytes = 4, 4, 2, 16, 8

func (e encoder) unused(bytes int) encoder { return append(e, make([]byte, bytes)...) }

func trackSection(res estimate.Resource) section {
	return section{
		write: func(e encoder, l *history.Level) encoder {
			if t := &l.Tracks[res]; t.Known() {
				return e.track(t).leap(l)
			}
			return e
		},
		read: func(d *decoder, rec *Record) {
			d.track(&rec.State.Tracks[res])
			d.leap(rec)
		},
	}
}

func (e encoder) track(t *estimate.Track) encoder {
	e = e.uint(uint64(t.Periods)).uint(t.Samples).uint(t.Pods).float(t.Seconds)
	e = e.openPeriod(&t.Live).openPeriod(t.Late).unused(inheritedBytes)
	e = e.float(t.Hysteresis.Value).uint(uint64(t.Hysteresis.Driver)).unused(wasteBytes).float(t.Hysteresis.Latest)
	e = e.unused(backoffBytes).days(t.Days.Latest(estimate.KeptDays)).days(t.Spikes).fixed32(0)
	start := len(e)
	e, _ = t.Values.AppendBinary(e) // it never fails
	e.setLength(start)
	return e.float32(t.Busy.Value).float32(t.Busy.Previous).float32(t.Busy.Next).uint(uint64(t.Busy.Quiet))
}

// Every track has a place for a leap, but only the workload's are used.
func (e encoder) leap(l *history.Level) encoder {
	var leap history.Leap
	if l.Depth == history.WorkloadDepth {
		leap = l.History.Leap
	}
	return e.int32(leap.From).uint(uint64(leap.Doubt))
}

func (d *decoder) leap(rec *Record) {
	if leap := (history.Leap{From: d.period(), Doubt: uint8(d.uint(history.MaxDoubt))}); leap.From >= rec.Shared.Leap.From {
		rec.Shared.Leap = leap
	}
}

func (d *decoder) track(t *estimate.Track) {
	d.counts(t)
	t.Live, t.Late = d.openPeriod(), ifOpen(d.openPeriod())
	d.bytes(inheritedBytes)
	t.Hysteresis = d.hysteresis()
	d.bytes(backoffBytes)
	t.Days.Count = int32(len(d.appendDays(t.Days.Entries[:0], estimate.KeptDays)))
	t.Spikes = d.appendDays(nil, estimate.MaxSpikes)
	d.histogram(t)
	t.Busy = estimate.Busy{Value: d.float32(), Previous: d.float32(), Next: d.float32(), Quiet: uint16(d.uint(math.MaxUint16))}
}

func (d *decoder) counts(t *estimate.Track) {
	t.Periods = uint32(d.uint(math.MaxUint32))
	t.Samples, t.Pods, t.Seconds = d.uint(math.MaxInt64), d.uint(math.MaxInt64), d.sum()
}

func (d *decoder) hysteresis() estimate.Hysteresis {
	need := estimate.Need{Value: d.sum(), Driver: estimate.Driver(d.uint(uint64(estimate.Recurring)))}
	d.bytes(wasteBytes)
	return estimate.Hysteresis{Need: need, Latest: d.sum()}
}

func (d *decoder) histogram(t *estimate.Track) {
	if err := t.Values.UnmarshalBinary(d.bytes(int(d.fixed32() & math.MaxInt32))); err != nil {
		d.fail(err.Error())
	}
}

// checkTrack makes sure that a track that has been observed can give an answer.
func (d *decoder) checkTrack(t *estimate.Track) {
	switch {
	case t.Hysteresis.Value > 0 && t.Hysteresis.Driver == estimate.NoDriver:
		d.fail("a held answer has no driver")
	case t.Known() == t.Values.Empty(), t.Known() && t.Quantile(0.5) == 0:
		d.fail("a histogram does not match its counts")
	}
}

func (e encoder) days(days []estimate.DaySummary) encoder {
	e = e.count(len(days))
	for _, day := range days {
		e = e.int32(day.Day).float32(day.High)
	}
	return e
}

func (d *decoder) appendDays(days []estimate.DaySummary, most int) []estimate.DaySummary {
	for range d.count(most) {
		days = append(days, estimate.DaySummary{Day: d.day(), High: d.float32()})
	}
	return days
}

func (e encoder) openPeriod(s *estimate.OpenPeriod) encoder {
	if s == nil || s.Seconds == 0 {
		return e.flag(false)
	}
	return e.flag(true).int32(s.Period).float32(s.High).float(s.Total).float(s.Seconds).unused(recentBytes)
}

func (d *decoder) openPeriod() (s estimate.OpenPeriod) {
	if open := d.flag(); open {
		s = estimate.OpenPeriod{Period: d.period(), High: d.float32(), Total: d.sum(), Seconds: d.sum()}
		d.bytes(recentBytes)
		d.checkPeriod(&s)
	}
	return s
}

func ifOpen(s estimate.OpenPeriod) *estimate.OpenPeriod {
	if s.Seconds == 0 {
		return nil
	}
	return new(s)
}

func (d *decoder) checkPeriod(s *estimate.OpenPeriod) {
	if s.Seconds == 0 || s.Total/s.Seconds > 2*estimate.MaxValue {
		d.fail("a period's figure is out of range")
	}
}

func (e encoder) hours(l *history.Level) encoder {
	h := l.Tracks[estimate.CPU].Hours
	if h == nil {
		return e
	}
	return e.float32s(h.Peaks[:]).float32(h.Peak).float32(h.Request).unused(scoreBytes)
}

func (d *decoder) hours(rec *Record) {
	h := new(estimate.Hours)
	d.float32s(h.Peaks[:])
	h.Peak, h.Request = d.float32(), d.float32()
	d.bytes(scoreBytes)
	rec.State.Tracks[estimate.CPU].Hours = h
}
