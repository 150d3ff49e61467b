// Package timeline has instants, and sets of covered time.
package timeline

import (
	"math"
	"time"
)

// Instant is a time in milliseconds since 1970, or a length of time in the same unit.
type Instant int64

// Lengths of time. A Period is the step in which the estimator advances.
const (
	Second Instant = 1000
	Minute         = 60 * Second
	Period         = 30 * Minute
	Hour           = 60 * Minute
	Day            = 24 * Hour
	Week           = 7 * Day
)

// Last is the end of the year 9999.
const Last = 253402300800 * Second

// At converts a time.
func At(t time.Time) Instant { return Instant(t.UnixMilli()) }

// Length converts a duration, and keeps a positive one positive.
func Length(d time.Duration) Instant {
	if d > 0 && d < time.Millisecond {
		return 1
	}
	return Instant(d.Milliseconds())
}

// Time converts back, in UTC.
func (i Instant) Time() time.Time { return time.UnixMilli(int64(i)).UTC() }

// Duration converts a length of time, up to the 292 years that one holds.
func (i Instant) Duration() time.Duration {
	return time.Duration(min(i, math.MaxInt64/Instant(time.Millisecond))) * time.Millisecond
}

// Seconds converts a length of time.
func (i Instant) Seconds() float64 { return float64(i) * (1 / float64(Second)) }

// Period numbers the half hours since 1970.
func (i Instant) Period() int32 { return int32(i / Period) }

// Day numbers the UTC days since 1970.
func (i Instant) Day() int32 { return int32(i / Day) }

// PeriodStart is the inverse of [Instant.Period].
func PeriodStart(period int32) Instant { return Instant(period) * Period }

// DayStart is the inverse of [Instant.Day].
func DayStart(day int32) Instant { return Instant(day) * Day }

// Correction moves the dates that lie after After to Now.
type Correction struct{ After, Now Instant }

// Apply corrects the dates.
func (c Correction) Apply(dates ...*Instant) {
	for _, date := range dates {
		if *date > c.After {
			*date = c.Now
		}
	}
}

// Day returns a day as corrected.
func (c Correction) Day(day int32) int32 {
	if day >= c.After.Day() {
		return c.Now.Day()
	}
	return day
}
