package replay

import (
	"time"

	"github.com/podfit/podfit/recommender"
)

// Decision is one question put to the candidate, and how that hour went.
type Decision struct {
	// Time is the start of the hour, in UTC.
	Time time.Time
	// Container is as in its first sample of the hour.
	Container recommender.Container
	// CPU is in cores and Memory in bytes.
	CPU, Memory Outcome
}

// Outcome is the part of a [Decision] for one resource.
type Outcome struct {
	// Target is the candidate's answer, before the 10% rule.
	Target recommender.Reading
	// Request is what was in force during the hour.
	Request float64
	// Mean and Peak are those of the hour's samples; missing without any.
	Mean, Peak recommender.Reading
}
