package recommender

import (
	"math"
	"slices"
)

// keptDays is today and two whole weeks.
const keptDays = 15

// days holds the highest value of each of the latest days that have one, newest
// first. A day without samples takes no place, so a gap forgets nothing.
type days struct {
	count   int32
	entries [keptDays]dayHigh
}

type dayHigh struct {
	day   int32
	value float32
}

// raise lifts a day's high to value, and reports whether that changed anything.
func (d *days) raise(day int32, value float64) bool {
	if today := &d.entries[0]; today.day == day && float64(today.value) >= value && d.count > 0 {
		return false
	}
	high := dayHigh{day, float32(value)}
	if float64(high.value) < value {
		high.value = math.Nextafter32(high.value, math.MaxFloat32)
	}
	i := int32(0)
	for i < d.count && d.entries[i].day > day {
		i++
	}
	switch {
	case i == keptDays:
		return false
	case i == d.count || d.entries[i].day != day:
		copy(d.entries[i+1:], d.entries[i:])
		d.count = min(d.count+1, keptDays)
	case d.entries[i].value >= high.value:
		return false
	}
	d.entries[i] = high
	return true
}

func (d *days) latest(n int32) []dayHigh { return d.entries[:min(n, d.count)] }

// highest returns the highest value of the latest n days.
func (d *days) highest(n int32) float64 {
	var most float32
	for _, entry := range d.latest(n) {
		most = max(most, entry.value)
	}
	return float64(most)
}

// recurring returns the highest value that has been coming back: on several of
// the latest eight days, or on the same weekday two weeks running.
func (d *days) recurring(times int) float64 {
	var buffer [8]float32
	week := buffer[:0]
	var most float32
	for i, entry := range d.latest(8) {
		week = append(week, entry.value)
		for _, earlier := range d.latest(keptDays)[i+1:] {
			if earlier.day == entry.day-7 {
				most = max(most, min(entry.value, earlier.value))
			}
		}
	}
	if len(week) >= times {
		slices.Sort(week)
		most = max(most, week[len(week)-times])
	}
	return float64(most)
}
