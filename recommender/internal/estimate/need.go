package estimate

import "math"

// Driver names the part of a history that set a need. Records hold the numbers.
type Driver uint8

// The drivers. Those up to Recurring can be held, and so stored.
const (
	NoDriver Driver = iota
	Usage
	Rise
	Recurring
	Percentile
	HPA
	Clock
)

// Need is an amount of a resource, and what set it.
type Need struct {
	Value  float64
	Driver Driver
}

// AtLeast raises the need to value, for the given reason.
func (n *Need) AtLeast(value float64, driver Driver) {
	if value > n.Value {
		*n = Need{value, driver}
	}
}

// Margin is the room over what usage has shown.
const Margin = 1.1

// need is what the track's history calls for. It is worked out once a period.
//
// Less usage must never raise it. So each part grows with usage, and none looks at
// its spread, which a fall widens as much as a rise.
func (t *Track) need(p *Profile) Need {
	n := Need{t.usage(p) * Margin, Usage}
	n.AtLeast(t.recurring()*p.RecurringMargin, Recurring)
	n.AtLeast(t.present(p)*Margin, Rise)
	return n
}

// usage is the level that the histogram calls for.
func (t *Track) usage(p *Profile) float64 {
	level := t.Quantile(p.Quantile)
	if !p.ByPeaks {
		return min(level, t.sharedLevel())
	}
	// The days are more exact than a bucket, and a peak that they have not had for two weeks no longer counts.
	if top := t.Days.Highest(peakDays); level <= top*(1+accuracy) || t.Days.Count >= peakDays {
		return min(level, top)
	}
	return level
}

// burstRoom is the cores that a container with a mean of one core gets for its bursts.
const burstRoom = 0.15

// sharedLevel is the CPU that a container needs on a node where others use little while it bursts. As in
// the square-root rule for staffing a call centre, a large load needs a smaller share of room than a small one.
func (t *Track) sharedLevel() float64 {
	mean := t.Values.Mean()
	return mean + burstRoom*math.Sqrt(mean)
}

// recurring is the highest load that is expected back.
func (t *Track) recurring() float64 {
	return max(t.Days.recurring(), t.Spikes.scheduled(t.Live.start().Day()))
}

// present is the latest usage, which is covered whatever came before.
func (t *Track) present(p *Profile) float64 { return max(float64(t.Live.High), t.RecentPeak(p)) }

// WarmUp falls from 1 to 0 over the first day observed, and is under a half after two hours.
// It must end, or a steady workload would be resized long after it had settled.
func (t *Track) WarmUp() float64 {
	if t.Periods >= dayPeriods {
		return 0
	}
	periods := float64(t.Periods)
	return 4 / (4 + periods) * (1 - periods/dayPeriods)
}

const dayPeriods = 48

// RecentPeak is the highest value of the last two days observed, which no answer
// goes under. A resource that is sized from its mean has no such floor: a shortage
// slows a container but does not kill it.
func (t *Track) RecentPeak(p *Profile) float64 {
	if !p.ByPeaks {
		return 0
	}
	// Days that lie ahead of the present count too, but do not take the place of those two.
	ahead, _ := t.Days.split(t.Live.start().Day())
	return t.Days.Highest(int32(len(ahead)) + 2)
}

// fastestGrowth is the most that real usage is taken to grow in a day. A cache fills any limit faster.
const fastestGrowth = 1.25

// AheadOfGrowth is a limit that the coming peaks will stay under. It is zero on the first day.
func (t *Track) AheadOfGrowth(p *Profile) float64 {
	_, before := t.Days.split(t.Now().Day() - 1)
	return min(t.answer(p).Value, fastestGrowth*highest(before))
}
