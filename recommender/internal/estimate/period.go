package estimate

import "github.com/podfit/podfit/recommender/internal/timeline"

// OpenPeriod sums up the latest period of samples that come in order.
type OpenPeriod struct {
	// Period numbers the open period, and High is its highest [Sample.High].
	Period int32
	High   float32
	// Total is the open period's sum of value times seconds.
	Total, Seconds float64
}

func (s *OpenPeriod) start() timeline.Instant { return timeline.PeriodStart(s.Period) }

// takes reports whether a sample joins the open period, as a straggler from the one before does.
func (s *OpenPeriod) takes(period int32) bool {
	return s.Seconds > 0 && (period == s.Period || period == s.Period-1)
}

func (s *OpenPeriod) add(sample *Sample) {
	s.Total += sample.Value * sample.Seconds
	s.Seconds += sample.Seconds
	if sample.High > float64(s.High) {
		s.High = RoundedUp(sample.High)
	}
}

// mean is the usage of a pod.
func (s *OpenPeriod) mean() float32 { return float32(s.Total / s.Seconds) }
