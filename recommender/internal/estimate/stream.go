package estimate

import "github.com/podfit/podfit/recommender/internal/timeline"

// risePeriods is how many periods in a row make a rise a lasting one.
const risePeriods = 4

// Stream reduces samples that come in order to one figure a period: their mean, or their peak.
type Stream struct {
	// Period numbers the open period, and Elapsed is how far into it the newest
	// sample lies, in milliseconds.
	Period, Elapsed int32
	// Total is the open period's sum of value times seconds, or its peak.
	Total, Seconds float64
	// Recent is the figures of the latest closed periods, newest first.
	Recent [risePeriods]float32
}

func (s *Stream) start() timeline.Instant { return timeline.PeriodStart(s.Period) }

// takes reports whether a sample joins the open period, as a straggler from the one before does.
func (s *Stream) takes(period int32) bool {
	return s.Seconds > 0 && (period == s.Period || period == s.Period-1)
}

func (s *Stream) add(p *Profile, sample *Sample) {
	if !p.ByPeaks {
		s.Total += sample.Value * sample.Seconds
	} else if sample.Value > s.Total {
		s.Total = sample.Value
	}
	s.Seconds += sample.Seconds
	s.Elapsed = max(s.Elapsed, int32(sample.At-s.start()))
}

func (s *Stream) close(p *Profile) {
	figure := s.Total
	if !p.ByPeaks {
		figure /= s.Seconds
	}
	copy(s.Recent[1:], s.Recent[:])
	s.Recent[0] = float32(figure)
}

// sustained is the load that the period just closed shows to have lasted. A load
// of an hour fills one period and at least half of a neighbour, so a shorter burst
// counts only for as much as its neighbour bears out. Where samples are too far
// apart to give every period one, each stands by itself.
func (s *Stream) sustained(next int32) float64 {
	this, before := s.Recent[0], s.Recent[1]
	if next != s.Period+1 {
		return float64(this)
	}
	return float64(min(max(this, before), 2*min(this, before)))
}

// latestMean is about the mean of the last half hour: the open period, filled up
// from the one before.
func (s *Stream) latestMean() float64 {
	if s.Seconds == 0 {
		return 0
	}
	open := float64(s.Elapsed) / float64(timeline.Period)
	return open*s.Total/s.Seconds + (1-open)*float64(s.Recent[0])
}
