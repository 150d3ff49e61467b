package estimate

import (
	"math"
	"slices"
)

const (
	// KeptDays is today and two whole weeks.
	KeptDays = 15
	// fortnight is a day short, so that what ends on one day is gone within two weeks.
	fortnight = 13
)

// Days sums up the latest days that have samples, newest first. A day without
// any takes no place, and each weekday keeps its last two, so a gap forgets nothing.
type Days struct {
	Count   int32
	Entries [KeptDays]DaySummary
}

// DaySummary is one UTC day.
type DaySummary struct {
	// Stamp holds the day's number and the count of periods behind Mean.
	// Sharing a word saves 120 bytes a level.
	Stamp uint32
	// High is the peak, or for a resource that is sized from its mean the highest sustained load.
	High float32
	// Mean is zero for a resource that is sized by peaks.
	Mean float32
}

// A day has 48 periods, but backfill can close each once for every pod.
const (
	dayPeriodBits = 10
	maxDayPeriods = 1<<dayPeriodBits - 1
)

func stampOf(day int32, periods uint32) uint32 { return uint32(day)<<dayPeriodBits | periods }

// Day is the day's number.
func (e *DaySummary) Day() int32 { return int32(e.Stamp >> dayPeriodBits) }

func (e *DaySummary) periods() uint32 { return e.Stamp & maxDayPeriods }

// Latest returns up to n days, newest first.
func (d *Days) Latest(n int32) []DaySummary { return d.Entries[:min(n, d.Count)] }

// entry returns a day's summary, made if need be, or nil if the day is too old.
func (d *Days) entry(day int32) *DaySummary {
	i := int32(0)
	for i < d.Count && d.Entries[i].Day() > day {
		i++
	}
	if i < d.Count && d.Entries[i].Day() == day {
		return &d.Entries[i]
	}
	if d.Count == KeptDays {
		spare := d.spare()
		if spare < i {
			return nil
		}
		d.remove(spare)
	}
	copy(d.Entries[i+1:], d.Entries[i:])
	d.Entries[i] = DaySummary{Stamp: stampOf(day, 0)}
	d.Count++
	return &d.Entries[i]
}

func (d *Days) remove(place int32) {
	copy(d.Entries[place:], d.Entries[place+1:])
	d.Count--
	d.Entries[d.Count] = DaySummary{}
}

// spare returns the place of the oldest day that is not one of the latest two of
// its weekday. Fifteen days always include one.
func (d *Days) spare() (place int32) {
	var seen [7]int
	for i, e := range d.Latest(KeptDays) {
		seen[e.Day()%7]++
		if seen[e.Day()%7] > 2 {
			place = int32(i)
		}
	}
	return place
}

// raise lifts a day's high to value, and reports whether that changed it.
func (d *Days) raise(day int32, value float64) bool {
	e := d.entry(day)
	if e == nil || float64(e.High) >= value {
		return false
	}
	e.High = RoundedUp(value)
	return true
}

// RoundedUp shortens a peak without making it less.
func RoundedUp(value float64) float32 {
	short := float32(value)
	if float64(short) < value {
		return math.Nextafter32(short, math.MaxFloat32)
	}
	return short
}

func (d *Days) addPeriod(day int32, mean float32) {
	if e := d.entry(day); e != nil {
		e.Stamp = stampOf(day, min(e.periods()+1, maxDayPeriods))
		e.Mean += (mean - e.Mean) / float32(e.periods())
	}
}

// pullBack removes the days over a fortnight ahead, and gives today their highest value.
// Nearer ones are left to be overtaken, as they may be right after all.
func (d *Days) pullBack(today int32) {
	for d.Count > 0 && d.Entries[0].Day() > today+fortnight {
		high := d.Entries[0].High
		d.remove(0)
		d.raise(today, float64(high))
	}
}

// Highest returns the highest value of the latest n days.
func (d *Days) Highest(n int32) float64 { return highest(d.Latest(n)) }

func highest(days []DaySummary) float64 {
	var most float32
	for _, e := range days {
		most = max(most, e.High)
	}
	return float64(most)
}

// HighestAround returns the highest value of a day and the one before.
func (d *Days) HighestAround(day int32) float64 {
	var most float32
	for _, e := range d.Latest(KeptDays) {
		if e.Day() == day || e.Day() == day-1 {
			most = max(most, e.High)
		}
	}
	return float64(most)
}

// recurring returns the highest value that has been coming back: on three of the
// latest eight days, or weekly.
func (d *Days) recurring() float64 {
	const window, times = 8, 3
	var highs [window]float32
	for i, e := range d.Latest(window) {
		highs[i] = e.High
	}
	slices.Sort(highs[:])
	return float64(max(d.weekly(), highs[window-times]))
}

// weekly returns the highest value that a weekday has had both the last times that
// it was observed. Today does not count against last week, as it is not over.
func (d *Days) weekly() (most float32) {
	const stale = 5 * 7
	today := d.Entries[0].Day()
	var later [7]float32
	var pairs [7]int
	for _, e := range d.Latest(KeptDays) {
		weekday := e.Day() % 7
		if pairs[weekday] < 2 && e.Day() > today-stale {
			most = max(most, min(later[weekday], e.High))
		}
		later[weekday] = e.High
		if e.Day() != today {
			pairs[weekday]++
		}
	}
	return most
}

// variation says how unlike each other the days are: 0 where their means scatter
// by 4% or less, and 1 from 14%. The newest and the oldest day are left out, as
// they may be partial.
func (d *Days) variation() float64 {
	if d.Count < 4 {
		return 0
	}
	whole := d.Entries[1:min(fortnight, d.Count-1)]
	var sum, squares float64
	for _, e := range whole {
		sum += float64(e.Mean)
		squares += float64(e.Mean) * float64(e.Mean)
	}
	if sum == 0 {
		return 0
	}
	scatter := math.Sqrt(max(0, squares*float64(len(whole))/(sum*sum)-1))
	return min(1, max(0, scatter-0.04)/0.1)
}
