package recommender

import "time"

// instant is a time in milliseconds since 1970, or a length of time in the same unit.
type instant int64

const (
	second instant = 1000
	minute         = 60 * second
	hour           = 60 * minute
	day            = 24 * hour
)

func instantOf(t time.Time) instant { return instant(t.UnixMilli()) }

func (i instant) time() time.Time { return time.UnixMilli(int64(i)).UTC() }

func (i instant) seconds() float64 { return float64(i) * (1 / float64(second)) }

// period numbers the estimator's periods, and startOf is its inverse.
func (i instant) period() int32 { return int32(i / period) }

func startOf(index int32) instant { return instant(index) * period }

// day numbers the UTC days.
func (i instant) day() int32 { return int32(i / day) }
