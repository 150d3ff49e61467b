package record

import (
	"math"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// trackSection is a track as format 1 had it, and then its leap.
func trackSection(res estimate.Resource) section {
	byPeaks := estimate.DefaultProfiles()[res].ByPeaks
	return section{
		write: func(e encoder, l *history.Level) encoder {
			t := &l.Tracks[res]
			if !t.Known() {
				return e
			}
			return e.track(t, byPeaks).int32(t.Leap.From).uint(uint64(t.Leap.Doubt))
		},
		read: func(d *decoder, rec *Record) {
			t := &rec.State.Tracks[res]
			d.track(t, byPeaks)
			t.Leap = estimate.Leap{From: d.period(), Doubt: uint8(d.uint(estimate.MaxDoubt))}
		},
	}
}

func (e encoder) track(t *estimate.Track, byPeaks bool) encoder {
	e = e.uint(uint64(t.Periods)).uint(t.Samples).uint(t.Pods).float(t.Seconds)
	e = e.stream(&t.Live).stream(&t.Late).float32(t.Inherited)
	e = e.float(t.Held.Value).uint(uint64(t.Held.Driver)).float32(t.Held.Waste).float(t.Held.Latest)
	e = e.days(&t.Days, byPeaks).fixed32(0)
	start := len(e)
	e, _ = t.Values.AppendBinary(e) // it never fails
	e.setLength(start)
	return e
}

func (d *decoder) track(t *estimate.Track, byPeaks bool) {
	t.Periods = uint32(d.uint(math.MaxUint32))
	t.Samples, t.Pods, t.Seconds = d.uint(math.MaxInt64), d.uint(math.MaxInt64), d.sum()
	t.Live, t.Late, t.Inherited = d.stream(byPeaks), d.stream(byPeaks), d.float32()
	t.Held.Value, t.Held.Driver = d.sum(), estimate.Driver(d.uint(uint64(estimate.Recurring)))
	t.Held.Waste, t.Held.Latest = d.float32(), d.sum()
	d.days(&t.Days, byPeaks)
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

func (e encoder) days(all *estimate.Days, byPeaks bool) encoder {
	e = e.count(int(all.Count))
	for _, entry := range all.Latest(estimate.KeptDays) {
		e = e.fixed32(entry.Stamp).float32(entry.High)
		if !byPeaks {
			e = e.float32(entry.Mean)
		}
	}
	return e
}

func (d *decoder) days(all *estimate.Days, byPeaks bool) {
	all.Count = int32(d.count(estimate.KeptDays))
	for i := range all.Count {
		entry := &all.Entries[i]
		entry.Stamp, entry.High = d.fixed32(), d.float32()
		if !byPeaks {
			entry.Mean = d.float32()
		}
		if entry.Day() > timeline.Last.Day() {
			d.fail("a day is out of range")
		}
	}
}

func (e encoder) stream(s *estimate.Stream) encoder {
	if s.Seconds == 0 {
		return e.flag(false)
	}
	e = e.flag(true).int32(s.Period).int32(s.Elapsed).float(s.Total).float(s.Seconds)
	for _, figure := range s.Recent {
		e = e.float32(figure)
	}
	return e
}

func (d *decoder) stream(byPeaks bool) (s estimate.Stream) {
	if open := d.flag(); !open {
		return s
	}
	s.Period, s.Elapsed = d.period(), d.int32(int32(timeline.Period))
	s.Total, s.Seconds = d.sum(), d.sum()
	for i := range s.Recent {
		s.Recent[i] = d.float32()
	}
	figure := s.Total
	if !byPeaks {
		figure /= s.Seconds
	}
	if s.Seconds == 0 || figure > 2*estimate.MaxValue {
		d.fail("a period's figure is out of range")
	}
	return s
}
