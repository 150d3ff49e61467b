package recommender

import (
	"math"
	"slices"
)

const (
	// keptDays is today and two whole weeks.
	keptDays = 15
	// fortnight is a day short, so that what ends on one day is gone within two weeks.
	fortnight = 13
)

// days sums up the latest days that have samples, newest first. A day without
// any takes no place, so a gap forgets nothing.
type days struct {
	count   int32
	entries [keptDays]daySummary
}

type daySummary struct {
	day int32
	// high is memory's peak, or CPU's highest sustained load.
	high float32
	// mean is CPU's, over this many periods.
	mean    float32
	periods uint16
}

// entry returns a day's summary, made if need be, or nil if the day is too old.
func (d *days) entry(day int32) *daySummary {
	i := int32(0)
	for i < d.count && d.entries[i].day > day {
		i++
	}
	if i == keptDays {
		return nil
	}
	if i == d.count || d.entries[i].day != day {
		copy(d.entries[i+1:], d.entries[i:])
		d.entries[i], d.count = daySummary{day: day}, min(d.count+1, keptDays)
	}
	return &d.entries[i]
}

// raise lifts a day's high to value, and reports whether that changed it.
func (d *days) raise(day int32, value float64) bool {
	e := d.entry(day)
	if e == nil || float64(e.high) >= value {
		return false
	}
	if e.high = float32(value); float64(e.high) < value {
		e.high = math.Nextafter32(e.high, math.MaxFloat32)
	}
	return true
}

func (d *days) addPeriod(day int32, mean float32) {
	if e := d.entry(day); e != nil && e.periods < math.MaxUint16 {
		e.periods++
		e.mean += (mean - e.mean) / float32(e.periods)
	}
}

func (d *days) latest(n int32) []daySummary { return d.entries[:min(n, d.count)] }

// highest returns the highest value of the latest n days.
func (d *days) highest(n int32) float64 {
	var most float32
	for _, e := range d.latest(n) {
		most = max(most, e.high)
	}
	return float64(most)
}

// highestAround returns the highest value of a day and the one before.
func (d *days) highestAround(day int32) float64 {
	var most float32
	for _, e := range d.latest(keptDays) {
		if e.day == day || e.day == day-1 {
			most = max(most, e.high)
		}
	}
	return float64(most)
}

// recurring returns the highest value that has been coming back: on three of the
// latest eight days, or on the same weekday two weeks running.
func (d *days) recurring() float64 {
	const window, times = 8, 3
	var highs [window]float32
	var weekly float32
	for i, e := range d.latest(window) {
		highs[i] = e.high
		for _, earlier := range d.latest(keptDays)[i+1:] {
			if earlier.day == e.day-7 {
				weekly = max(weekly, min(e.high, earlier.high))
			}
		}
	}
	slices.Sort(highs[:])
	return float64(max(weekly, highs[window-times]))
}

// unrest says how unlike each other the days are: 0 where their means scatter
// by 4% or less, and 1 from 14%. The newest and the oldest day are left out, as
// they may be partial.
func (d *days) unrest() float64 {
	if d.count < 4 {
		return 0
	}
	whole := d.entries[1:min(fortnight, d.count-1)]
	var sum, squares float64
	for _, e := range whole {
		sum += float64(e.mean)
		squares += float64(e.mean) * float64(e.mean)
	}
	if sum == 0 {
		return 0
	}
	scatter := math.Sqrt(max(0, squares*float64(len(whole))/(sum*sum)-1))
	return min(1, max(0, scatter-0.04)/0.1)
}
