package history

import "github.com/podfit/podfit/recommender/internal/timeline"

// Clock dates weights for their decay. It keeps up with the samples, but by no more
// than a day for each period that has any. So one sample that is dated far ahead
// cannot outweigh all the history, and neither can a job's latest run.
type Clock struct {
	// Day is the latest that a weight may be dated; zero before the first sample.
	Day int32
	// Period is that of the sample which last moved it.
	Period int32
}

// date returns the time at which a sample's weight counts.
func (c *Clock) date(at timeline.Instant) timeline.Instant {
	switch day := at.Day(); {
	case day <= c.Day:
	case c.Day == 0:
		*c = Clock{day, at.Period()}
	case at.Period() != c.Period:
		*c = Clock{c.Day + 1, at.Period()}
	}
	return min(timeline.PeriodStart(at.Period()), timeline.DayStart(c.Day+1)-timeline.Period)
}
