package histogram

import (
	"math"
	"time"
)

// decay is forward decay: rather than shrink every old weight as time passes,
// it grows each new one by 2^(half lives since a landmark).
type decay struct {
	halfLife  time.Duration
	perSecond float64
	// landmark is a whole number of half lives since 1970. Moving it scales the
	// weights by a power of two, which is exact, so they never drift.
	landmark float64
}

// maxGrowth is how many half lives a sample may be past the landmark.
const maxGrowth = 16

func newDecay(halfLife time.Duration) decay {
	return decay{halfLife: halfLife, perSecond: 1 / halfLife.Seconds()}
}

// The float64 conversions in this package keep arm64 from fusing a multiply
// with an add, which would round differently.
func (d *decay) halfLives(at time.Time) float64 {
	seconds := float64(at.Unix()) + float64(float64(at.Nanosecond())*1e-9)
	return float64(seconds * d.perSecond)
}

func (d *decay) sinceLandmark(at time.Time) float64 { return d.halfLives(at) - d.landmark }

func (d *decay) landmarkFor(at time.Time) float64 { return math.Floor(d.halfLives(at)) }

// exp2 returns 2^x for x under 1000, within 2 parts in 10^7, and exactly for
// whole x. It is several times faster than math.Exp2.
func exp2(x float64) float64 {
	if x < -1000 {
		return 0
	}
	exponent := int64(x + (exponentBias + 0.5))
	y := float64((x - float64(exponent-exponentBias)) * math.Ln2)
	// Taylor's series of e^y, in pairs that the processor can work on at once.
	y2 := y * y
	low := 1 + y + float64(y2*(1.0/2+float64(y*(1.0/6))))
	high := 1.0/24 + float64(y*(1.0/120)) + float64(y2*(1.0/720))
	return (low + float64(y2*y2*high)) * math.Float64frombits(uint64(exponent)<<mantissaBits)
}
