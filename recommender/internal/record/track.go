package record

import (
	"math"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
)

func trackSection(res estimate.Resource) section {
	return section{
		write: func(e encoder, l *history.Level) encoder {
			if t := &l.Tracks[res]; t.Known() {
				return e.track(t)
			}
			return e
		},
		read: func(d *decoder, rec *Record) { d.track(&rec.State.Tracks[res]) },
	}
}

func (e encoder) track(t *estimate.Track) encoder {
	e = e.uint(uint64(t.Periods)).uint(t.Samples).uint(t.Pods).float(t.Seconds)
	e = e.stream(&t.Live).stream(t.Late).float32(t.Inherited)
	e = e.float(t.Held.Value).uint(uint64(t.Held.Driver)).float32(t.Held.Waste).float(t.Held.Latest)
	e = e.uint(uint64(t.Held.Backoff)).flag(t.Held.Cut)
	e = e.days(t.Days.Latest(estimate.KeptDays)).days(t.Spikes).fixed32(0)
	start := len(e)
	e, _ = t.Values.AppendBinary(e) // it never fails
	e.setLength(start)
	e = e.float32(t.Busy.Value).float32(t.Busy.Previous).float32(t.Busy.Next).uint(uint64(t.Busy.Quiet))
	return e.int32(t.Leap.From).uint(uint64(t.Leap.Doubt))
}

func (d *decoder) track(t *estimate.Track) {
	d.counts(t)
	t.Live, t.Late, t.Inherited = d.stream(), ifOpen(d.stream()), d.float32()
	t.Held = d.held()
	t.Held.Backoff, t.Held.Cut = uint8(d.uint(estimate.MaxBackoff)), d.flag()
	t.Days.Count = int32(len(d.appendDays(t.Days.Entries[:0], estimate.KeptDays)))
	t.Spikes = d.appendDays(nil, estimate.MaxSpikes)
	d.histogram(t)
	t.Busy = estimate.Busy{Value: d.float32(), Previous: d.float32(), Next: d.float32(), Quiet: uint16(d.uint(math.MaxUint16))}
	t.Leap = estimate.Leap{From: d.period(), Doubt: uint8(d.uint(estimate.MaxDoubt))}
}

func (d *decoder) counts(t *estimate.Track) {
	t.Periods = uint32(d.uint(math.MaxUint32))
	t.Samples, t.Pods, t.Seconds = d.uint(math.MaxInt64), d.uint(math.MaxInt64), d.sum()
}

func (d *decoder) held() estimate.Held {
	need := estimate.Need{Value: d.sum(), Driver: estimate.Driver(d.uint(uint64(estimate.Recurring)))}
	return estimate.Held{Need: need, Waste: d.float32(), Latest: d.sum()}
}

func (d *decoder) histogram(t *estimate.Track) {
	if err := t.Values.UnmarshalBinary(d.bytes(int(d.fixed32() & math.MaxInt32))); err != nil {
		d.fail(err.Error())
	}
}

// checkTrack makes sure that a track that has been observed can give an answer.
func (d *decoder) checkTrack(t *estimate.Track) {
	switch {
	case t.Held.Value > 0 && t.Held.Driver == estimate.NoDriver:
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

func (e encoder) stream(s *estimate.Stream) encoder {
	if s == nil || s.Seconds == 0 {
		return e.flag(false)
	}
	return e.flag(true).int32(s.Period).float32(s.High).float(s.Total).float(s.Seconds).float32s(s.Recent[:])
}

func (d *decoder) stream() (s estimate.Stream) {
	if open := d.flag(); open {
		s = estimate.Stream{Period: d.period(), High: d.float32(), Total: d.sum(), Seconds: d.sum()}
		d.float32s(s.Recent[:])
		d.checkStream(&s)
	}
	return s
}

func ifOpen(s estimate.Stream) *estimate.Stream {
	if s.Seconds == 0 {
		return nil
	}
	return new(s)
}

func (d *decoder) checkStream(s *estimate.Stream) {
	if s.Seconds == 0 || s.Total/s.Seconds > 2*estimate.MaxValue {
		d.fail("a period's figure is out of range")
	}
}

func (e encoder) hours(l *history.Level) encoder {
	h := l.Tracks[estimate.CPU].Hours
	if h == nil {
		return e
	}
	return e.float32s(h.Peaks[:]).float32(h.Peak).float32(h.Request).float32(h.Gain).float32(h.Loss)
}

func (d *decoder) hours(rec *Record) {
	h := new(estimate.Hours)
	d.float32s(h.Peaks[:])
	h.Peak, h.Request, h.Gain, h.Loss = d.float32(), d.float32(), d.float32(), d.float32()
	rec.State.Tracks[estimate.CPU].Hours = h
}
