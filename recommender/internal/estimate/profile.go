// Package estimate sizes one resource at one level of a history: samples go into
// a [Track], and a [Need] comes out.
//
// Read track.go for what a sample changes, need.go for what a closed period makes
// of it, hysteresis.go for the hysteresis, and rule.go for how a policy reads the result.
// Each other file is one thing that a track keeps.
package estimate

import (
	"math"
	"time"

	"github.com/podfit/podfit/histogram"
)

// Resource indexes whatever is kept for each resource.
type Resource uint8

// The resources. ResourceCount follows the last.
const (
	CPU Resource = iota
	Memory
	ResourceCount
)

// MaxValue is the most cores or bytes that any input may state. It keeps every
// result exact in a float64 and, even in thousandths, inside an int64.
const MaxValue = 1 << 50

// accuracy is the relative error of every histogram.
const accuracy = 0.02

// Profile is all that differs between resources. docs/estimator.md tells how the
// values were chosen.
type Profile struct {
	// ByPeaks is true for a resource that is sized from each pod's daily peaks,
	// because a shortage kills. Any other is sized from its mean usage over time.
	ByPeaks bool
	// Least is the smallest answer, and Unit the number of steps in a core or a byte.
	Least, Unit float64
	HalfLife    time.Duration
	// Startup is for how long after a container's start its usage belongs to the start.
	Startup time.Duration

	// Quantile is the share of the histogram that is covered.
	Quantile float64
	// RecurringMargin is the room over a load that is expected back. CPU has just enough that the return calls for no resize.
	RecurringMargin float64
	// WarmUpMargin times [Track.WarmUp] is added to a young history's answer.
	WarmUpMargin float64
	// An answer rises by LeastStep or more, so that a creeping peak causes few resizes and a heap shows that it follows.
	LeastStep float64

	// ClassTrust and NodeTrust are the periods after which a level stands alone.
	ClassTrust, NodeTrust uint32
}

// Profiles holds one profile for each resource.
type Profiles [ResourceCount]Profile

// DefaultProfiles returns the profiles of a zero configuration.
func DefaultProfiles() Profiles {
	return Profiles{
		CPU: {
			Least: 0.001, Unit: 1000, HalfLife: 40 * time.Hour, Startup: 2 * time.Minute,
			Quantile: 0.975, RecurringMargin: 1.02,
			ClassTrust: 12, NodeTrust: 56,
		},
		Memory: {
			ByPeaks: true,
			Least:   4 << 20, Unit: 1, HalfLife: 120 * time.Hour, Startup: 15 * time.Minute,
			Quantile: 0.9, RecurringMargin: Margin, LeastStep: 1.11, WarmUpMargin: 0.13,
			ClassTrust: 12, NodeTrust: 24,
		},
	}
}

// NewTrack returns a track without history. The half life must be a second or more.
func (p *Profile) NewTrack() Track {
	values, _ := histogram.New(accuracy, p.HalfLife)
	return Track{Values: *values}
}

// bucketed returns a value as it goes into a histogram. Those far under the least
// answer share a bucket, so that an idle container does not stretch the histogram.
func (p *Profile) bucketed(value float64) float64 {
	if lowest := p.Least / 4; value < lowest {
		return lowest
	}
	return value
}

// roundingSlack keeps 0.07 cores, which a float holds as a little more or less, at 70m.
const roundingSlack = 1e-6

// RoundUp rounds to whole steps.
func (p *Profile) RoundUp(x float64) float64 {
	return max(0, math.Ceil(x*p.Unit-roundingSlack)) / p.Unit
}

// RoundDown rounds to whole steps, but never to zero, which as a request would mean none.
func (p *Profile) RoundDown(x float64) float64 {
	return max(1, math.Floor(x*p.Unit+roundingSlack)) / p.Unit
}
