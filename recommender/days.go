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
// any takes no place, and each weekday keeps its last two, so a gap forgets nothing.
type days struct {
	count   int32
	entries [keptDays]daySummary
}

type daySummary struct {
	// stamp holds the day's number and the count of periods behind mean.
	// Sharing a word saves 120 bytes a series.
	stamp uint32
	// high is memory's peak, or CPU's highest sustained load.
	high float32
	// mean is CPU's.
	mean float32
}

// A day has 48 periods, but backfill can close each once for every pod.
const (
	dayPeriodBits = 10
	maxDayPeriods = 1<<dayPeriodBits - 1
)

func stampOf(day int32, periods uint32) uint32 { return uint32(day)<<dayPeriodBits | periods }

func (e *daySummary) day() int32 { return int32(e.stamp >> dayPeriodBits) }

func (e *daySummary) periods() uint32 { return e.stamp & maxDayPeriods }

// entry returns a day's summary, made if need be, or nil if the day is too old.
func (d *days) entry(day int32) *daySummary {
	i := int32(0)
	for i < d.count && d.entries[i].day() > day {
		i++
	}
	if i < d.count && d.entries[i].day() == day {
		return &d.entries[i]
	}
	if d.count == keptDays {
		spare := d.spare()
		if spare < i {
			return nil
		}
		copy(d.entries[spare:], d.entries[spare+1:])
		d.count--
	}
	copy(d.entries[i+1:], d.entries[i:])
	d.entries[i], d.count = daySummary{stamp: stampOf(day, 0)}, d.count+1
	return &d.entries[i]
}

// spare returns the place of the oldest day that is not one of the latest two of
// its weekday. Fifteen days always include one.
func (d *days) spare() (place int32) {
	var seen [7]int
	for i, e := range d.latest(keptDays) {
		if seen[e.day()%7]++; seen[e.day()%7] > 2 {
			place = int32(i)
		}
	}
	return place
}

// raise lifts a day's high to value, and reports whether that changed it.
func (d *days) raise(day int32, value float64) bool {
	e := d.entry(day)
	if e == nil || float64(e.high) >= value {
		return false
	}
	e.high = roundedUp(value)
	return true
}

// roundedUp shortens a peak without making it less.
func roundedUp(value float64) float32 {
	short := float32(value)
	if float64(short) < value {
		return math.Nextafter32(short, math.MaxFloat32)
	}
	return short
}

func (d *days) addPeriod(day int32, mean float32) {
	if e := d.entry(day); e != nil {
		e.stamp = stampOf(day, min(e.periods()+1, maxDayPeriods))
		e.mean += (mean - e.mean) / float32(e.periods())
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
		if e.day() == day || e.day() == day-1 {
			most = max(most, e.high)
		}
	}
	return float64(most)
}

// recurring returns the highest value that has been coming back: on three of the
// latest eight days, or weekly.
func (d *days) recurring() float64 {
	const window, times = 8, 3
	var highs [window]float32
	for i, e := range d.latest(window) {
		highs[i] = e.high
	}
	slices.Sort(highs[:])
	return float64(max(d.weekly(), highs[window-times]))
}

// weekly returns the highest value that a weekday has had both the last times that
// it was observed. Today does not count against last week, as it is not over.
func (d *days) weekly() (most float32) {
	const stale = 5 * 7
	today := d.entries[0].day()
	var later [7]float32
	var pairs [7]int
	for _, e := range d.latest(keptDays) {
		weekday := e.day() % 7
		if pairs[weekday] < 2 && e.day() > today-stale {
			most = max(most, min(later[weekday], e.high))
		}
		if later[weekday] = e.high; e.day() != today {
			pairs[weekday]++
		}
	}
	return most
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
