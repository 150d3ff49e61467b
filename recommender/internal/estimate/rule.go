package estimate

import "github.com/podfit/podfit/recommender/internal/timeline"

// Risk is how readily usage may exceed the answer.
type Risk int8

// The risks. The zero value is the normal one.
const (
	LowRisk Risk = iota - 1
	NormalRisk
	HighRisk
)

// Rule is how a policy reads a track. It has no say in what is observed, so a new
// policy applies at once to all history. The zero Rule is the default.
type Rule struct {
	Risk Risk
	// Margin is the share that is added.
	Margin float64
	// Quantile and HPATarget are shares, and zero unless they replace the default estimator.
	Quantile, HPATarget float64
	// FollowClock lets the default estimator follow the time of day.
	FollowClock bool
}

// IsDefaultEstimator reports whether nothing replaces the default estimator.
func (r *Rule) IsDefaultEstimator() bool { return r.Quantile == 0 && r.HPATarget == 0 }

// Need returns what a track with history calls for at all hours. It changes nothing.
func (r *Rule) Need(p *Profile, t *Track) Need { return r.NeedAt(p, t, 0) }

// NeedAt is Need from a given time on, for a rule that follows the clock. Zero is no time.
func (r *Rule) NeedAt(p *Profile, t *Track, at timeline.Instant) Need {
	var n Need
	switch {
	case r.HPATarget > 0:
		n = Need{t.busy() / r.HPATarget, HPA}
		n.AtLeast(t.RecentPeak(p), Rise)
		return n
	case r.Quantile > 0:
		n = Need{t.Quantile(r.Quantile), Percentile}
	default:
		n = t.answer(p)
		if r.FollowClock && at > 0 {
			n = t.byClock(p, at, n)
		}
		n.Value = r.atRisk(p, t, n.Value)
	}
	n.Value *= 1 + r.Margin
	return n
}

// Smooth takes the hysteresis out of a value from Need. Its steps would pass for a
// trend across levels, or hide one.
func (r *Rule) Smooth(p *Profile, t *Track, value float64) float64 {
	if !r.IsDefaultEstimator() || t.Hysteresis.Value == 0 {
		return value
	}
	return value * t.Hysteresis.Latest / t.held(p).Value
}

// LeastLowRisk is the least that a low risk multiplies the normal answer by, and mostLowRisk the most for memory.
const LeastLowRisk, mostLowRisk = 1.1, 1.5

// atRisk moves a volatile container's answer more than a steady one's. Less usage
// must never raise the result, so no measure of usage is subtracted from it.
func (r *Rule) atRisk(p *Profile, t *Track, value float64) float64 {
	switch r.Risk {
	case LowRisk:
		if !p.ByPeaks {
			// This counts on no help from the node.
			return max(value, t.Quantile(p.Quantile)*Margin) * LeastLowRisk
		}
		return min(max(value, t.Days.Highest(peakDays)*Margin)*LeastLowRisk, value*mostLowRisk)
	case HighRisk:
		towardsMedian := (2*value + t.Quantile(0.5)) / 3
		return min(value, max(towardsMedian, t.RecentPeak(p)))
	default:
		return value
	}
}

// OfRuns applies the rule's risk and margin to what a job's whole runs call for.
func (r *Rule) OfRuns(p *Profile, t *Track, value float64) float64 {
	return r.atRisk(p, t, value) * (1 + r.Margin)
}

// HighestRun is the highest peak of the latest days, or of a load that is expected back.
func (t *Track) HighestRun() float64 { return max(t.Days.Highest(KeptDays), t.recurring()) }
