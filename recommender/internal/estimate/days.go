package estimate

import (
	"math"
	"slices"
)

const (
	// KeptDays is today and two whole weeks.
	KeptDays = 15
	// peakDays is for how many days a peak counts: a day short of two weeks, so that it is gone within them.
	peakDays = 13
	// recentDays is today and a whole week.
	recentDays = 8
)

// Days sums up the latest days that have samples, newest first. A day without
// any takes no place, and each weekday keeps its last two, so a gap forgets nothing.
type Days struct {
	Count   int32
	Entries [KeptDays]DaySummary
}

// DaySummary is one UTC day.
type DaySummary struct {
	Day int32
	// High is the highest [Sample.High].
	High float32
	// Low is the high of its quietest period; zero if unknown.
	Low float32
}

// Latest returns up to n days, newest first.
func (d *Days) Latest(n int32) []DaySummary { return d.Entries[:min(n, d.Count)] }

// entry returns a day's summary, made if need be, or nil if the day is too old.
func (d *Days) entry(day int32) *DaySummary {
	i := int32(0)
	for i < d.Count && d.Entries[i].Day > day {
		i++
	}
	if i < d.Count && d.Entries[i].Day == day {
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
	d.Entries[i] = DaySummary{Day: day}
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
		seen[e.Day%7]++
		if seen[e.Day%7] > 2 {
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

// notePeriod takes the high of a period that has closed.
func (d *Days) notePeriod(day int32, high float32) {
	for i := range d.Latest(KeptDays) {
		if e := &d.Entries[i]; e.Day == day {
			if high > 0 && (e.Low == 0 || high < e.Low) {
				e.Low = high
			}
			return
		}
	}
}

// RoundedUp shortens a peak without making it less.
func RoundedUp(value float64) float32 {
	short := float32(value)
	if float64(short) < value {
		return math.Nextafter32(short, math.MaxFloat32)
	}
	return short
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
		if e.Day == day || e.Day == day-1 {
			most = max(most, e.High)
		}
	}
	return float64(most)
}

// recurring returns the highest value that has been coming back: on three of the
// latest eight days, or weekly.
func (d *Days) recurring() float64 {
	const times = 3
	return float64(max(d.weekly(), d.sortedHighs()[recentDays-times]))
}

// weekly returns the highest value that a weekday has had both the last times that
// it was observed. Today does not count against last week, as it is not over.
func (d *Days) weekly() (most float32) {
	const stale = 5 * 7
	today := d.Entries[0].Day
	var later [7]float32
	var pairs [7]int
	for _, e := range d.Latest(KeptDays) {
		weekday := e.Day % 7
		if pairs[weekday] < 2 && e.Day > today-stale {
			most = max(most, min(later[weekday], e.High))
		}
		later[weekday] = e.High
		if e.Day != today {
			pairs[weekday]++
		}
	}
	return most
}

// Median is the high of the median day among the latest eight, or of the lower of two.
func (d *Days) Median() float32 {
	highs := d.sortedHighs()
	return highs[len(highs)-1-int(min(d.Count, recentDays))/2]
}

// sortedHighs returns those of the latest eight days, after a zero for each that is missing.
func (d *Days) sortedHighs() (highs [recentDays]float32) {
	for i, e := range d.Latest(recentDays) {
		highs[i] = e.High
	}
	slices.Sort(highs[:])
	return highs
}
