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

// recurringMargin is the room over a load that is expected back.
const recurringMargin = 1.05

// need is what the track's history calls for. It is worked out once a period.
//
// Less usage must never raise it. So each part grows with usage, and none looks at
// its spread, which a fall widens as much as a rise.
func (t *Track) need(p *Profile) Need {
	margin := p.Margin + p.GrowthMargin*math.Sqrt(t.Days.growth()) + p.WarmUpMargin*t.WarmUp()
	n := Need{t.coveredLevel(p) * margin, Usage}
	if p.MedianMargin > 0 {
		n.AtLeast(t.Quantile(0.5)*p.MedianMargin, Usage)
	}
	n.AtLeast(t.recurring()*recurringMargin, Recurring)
	n.AtLeast(t.present(p), Rise)
	// An inherited load is a rough guess, and counts only if it is well above the rest.
	if inherited := float64(t.Inherited); inherited > n.Value*p.InheritAbove {
		n = Need{inherited * recurringMargin, Recurring}
	}
	return n
}

// recurring is the highest load that is expected back.
func (t *Track) recurring() float64 {
	return max(t.Days.recurring(), t.Spikes.scheduled(t.Live.start().Day()))
}

// present is what the latest usage calls for, whatever came before.
func (t *Track) present(p *Profile) float64 {
	return max(float64(t.Live.High), t.RecentPeak(p)) * p.RiseMargin
}

// coveredLevel returns the highest level r that usage reaches often enough to be worth its slack:
//
//	r/mean ≤ (OverrunPrice × share of the time at or above r) ^ TailPower
//
// Slack is counted against the container's own mean, so small and large
// containers run the same risk. A tight distribution is covered whole, because
// that is cheap, and a rare spike far above the rest is not. However dear it is
// to cover, no more than MaxOverrun of the time is left above.
func (t *Track) coveredLevel(p *Profile) (level float64) {
	// A peak that has not returned for two weeks no longer counts, however much weight it has left.
	top := math.Inf(1)
	if p.ByPeaks && t.Days.Count >= peakDays {
		top = t.Days.Highest(peakDays) * (1 + accuracy)
	}
	var total, sum, reached float64
	for value, share := range t.Values.Descending() {
		if value <= top {
			total += share
			sum += share * value
		}
	}
	for value, share := range t.Values.Descending() {
		if value > top {
			continue
		}
		reached += share / total
		worth := sum / total * math.Pow(p.OverrunPrice*reached, p.TailPower)
		if worth >= value || reached > p.MaxOverrun {
			return max(level, value)
		}
		level = worth
	}
	return level
}

// WarmUp falls from 1 to 0 over the first day observed, and is under a half after two hours.
// It must end, or a steady workload would be resized long after it had settled.
func (t *Track) WarmUp() float64 {
	periods := float64(t.Periods)
	return 4 / (4 + periods) * max(0, 1-periods/dayPeriods)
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
