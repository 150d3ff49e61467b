package recommender

import (
	"math"
	"slices"
)

// need is an amount of a resource, and what set it.
type need struct {
	value  float64
	driver Driver
}

func (n *need) atLeast(value float64, driver Driver) {
	if value > n.value {
		*n = need{value, driver}
	}
}

// need is what the track's history calls for. It is worked out once a period.
func (t track) need(res resourceKind) need {
	p := &profiles[res]
	// A memory peak that has not returned for two weeks no longer counts, however
	// much weight it has left.
	ceiling := math.Inf(1)
	if res == memory && t.days.count >= fortnight {
		ceiling = t.days.highest(fortnight) * (1 + accuracy)
	}
	m := t.moments(ceiling)
	// Where days differ, tomorrow's tail is longer than the histogram's.
	unrest := t.unrest(res)
	price := p.overrunPrice * (1 + unrestPrice*unrest)
	margin := p.margin + p.volatilityMargin*math.Sqrt(min(1, m.deviation/m.mean)) + p.youthMargin*t.youth()

	n := need{t.cheapestLevel(ceiling, m, price, p.maxOverrun) * margin, DriverUsage}
	if p.medianMargin > 0 {
		n.atLeast(t.quantile(0.5)*p.medianMargin, DriverUsage)
	}
	n.atLeast(t.days.recurring()*burstMargin(unrest), DriverRecurring)
	if res == cpu {
		n.atLeast(float64(slices.Min(t.live.recent[:]))*riseMargin, DriverRise)
	}
	n.atLeast(t.recentPeak(res)*burstMargin(unrest), DriverRise)
	// An inherited load is a rough guess, and counts only if it is well above the rest.
	if inherited := float64(t.inherited); inherited > n.value*p.inheritAbove {
		n = need{inherited * burstMargin(unrest), DriverRecurring}
	}
	return n
}

const (
	// At full unrest an overrun costs 1 + unrestPrice times as much.
	unrestPrice = 20
	// riseMargin is the room over CPU that has stayed up for risePeriods.
	riseMargin = 1.1
)

// burstMargin is the room over a load that has recurred or is under way.
func burstMargin(unrest float64) float64 { return 1.05 + 0.1*unrest }

// moments describes the part of a histogram under a ceiling.
type moments struct{ share, mean, deviation float64 }

func (t track) moments(ceiling float64) moments {
	var total, sum, squares float64
	for value, share := range t.values.Descending() {
		if value <= ceiling {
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
func (t track) cheapestLevel(ceiling float64, m moments, price, maxOverrun float64) (level float64) {
	least, above := math.Inf(1), 0.0
	for value, share := range t.values.Descending() {
		if value > ceiling {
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

// youth falls from 1 towards 0 as periods are observed: it is a half after two
// hours and a thirteenth after a day.
func (t track) youth() float64 { return 4 / (4 + float64(t.periods)) }

// unrest is the days' for CPU. Memory keeps no daily means, so it has none.
func (t track) unrest(res resourceKind) float64 {
	if res == memory {
		return 0
	}
	return t.days.unrest()
}

// recentPeak is memory's highest value on the last two days observed, which no
// answer goes under. It is zero for CPU, which can wait its turn.
func (t track) recentPeak(res resourceKind) float64 {
	if res == cpu {
		return 0
	}
	return t.days.highest(2)
}

// answer is the held answer, raised if the present is above it.
func (t track) answer(res resourceKind) need {
	p, h := &profiles[res], t.held
	if h.value == 0 {
		h.reconsider(t.need(res), p)
	}
	present := t.recentPeak(res)
	if res == cpu {
		present = t.live.latestMean()
	}
	if present*burstMargin(1) <= h.value {
		return h.need
	}
	if present *= burstMargin(t.unrest(res)); present > h.value {
		h.reconsider(need{present, DriverRise}, p)
	}
	return h.need
}
