package estimate

import (
	"math"
	"slices"
)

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

const (
	// At full day-to-day variation an overrun costs 1 + variationPrice times as much.
	variationPrice = 20
	// riseMargin is the room over a mean that has stayed up for risePeriods.
	riseMargin = 1.1
)

// burstMargin is the room over a load that has recurred or is under way.
func burstMargin(variation float64) float64 { return 1.05 + 0.1*variation }

// need is what the track's history calls for. It is worked out once a period.
func (t *Track) need(p *Profile) Need {
	// A peak that has not returned for two weeks no longer counts, however much weight it has left.
	top := math.Inf(1)
	if p.ByPeaks && t.Days.Count >= fortnight {
		top = t.Days.Highest(fortnight) * (1 + accuracy)
	}
	m := t.moments(top)
	// Where days differ, tomorrow's tail is longer than the histogram's.
	variation := t.Days.variation()
	price := p.OverrunPrice * (1 + variationPrice*variation)
	margin := p.Margin + p.VolatilityMargin*math.Sqrt(min(1, m.deviation/m.mean)) + p.WarmUpMargin*t.WarmUp()

	n := Need{t.cheapestLevel(top, m, price, p.MaxOverrun) * margin, Usage}
	if p.MedianMargin > 0 {
		n.AtLeast(t.Quantile(0.5)*p.MedianMargin, Usage)
	}
	n.AtLeast(t.Days.recurring()*burstMargin(variation), Recurring)
	if !p.ByPeaks {
		n.AtLeast(float64(slices.Min(t.Live.Recent[:]))*riseMargin, Rise)
	}
	n.AtLeast(t.RecentPeak(p)*burstMargin(variation), Rise)
	// An inherited load is a rough guess, and counts only if it is well above the rest.
	if inherited := float64(t.Inherited); inherited > n.Value*p.InheritAbove {
		n = Need{inherited * burstMargin(variation), Recurring}
	}
	return n
}

// moments describes the part of a histogram up to some value.
type moments struct{ share, mean, deviation float64 }

func (t *Track) moments(top float64) moments {
	var total, sum, squares float64
	for value, share := range t.Values.Descending() {
		if value <= top {
			total += share
			sum += share * value
			squares += share * value * value
		}
	}
	if total == 0 {
		return moments{share: 1, mean: math.SmallestNonzeroFloat64}
	}
	mean := sum / total
	return moments{total, mean, math.Sqrt(max(0, squares/total-mean*mean))}
}

// cheapestLevel returns the request r with the least cost of
//
//	(r/mean)³/3 + price × (share of the time above r)
//
// Slack is counted against the container's own mean, so small and large
// containers run the same risk. A tight distribution is covered whole, because
// that is cheap, and a rare spike far above the rest is not. However dear it is
// to cover, no more than maxOverrun of the time is left above.
func (t *Track) cheapestLevel(top float64, m moments, price, maxOverrun float64) (level float64) {
	least, above := math.Inf(1), 0.0
	for value, share := range t.Values.Descending() {
		if value > top {
			continue
		}
		overruns, relative := price*above/m.share, value/m.mean
		if overruns >= least || above > maxOverrun*m.share {
			break
		}
		if cost := relative*relative*relative/3 + overruns; cost < least {
			level, least = value, cost
		}
		above += share
	}
	return level
}

// WarmUp falls from 1 towards 0 as periods are observed: it is a half after two
// hours and a thirteenth after a day.
func (t *Track) WarmUp() float64 { return 4 / (4 + float64(t.Periods)) }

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
