package estimate

import (
	"slices"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

const (
	weekDays  = 7
	dayHours  = 24
	weekHours = weekDays * dayHours
	// aheadHours is how far ahead the clock's request must last.
	aheadHours = 2
)

const (
	// The request falls only by clockFall or more, which keeps it to a few changes a day.
	clockFall = 0.35
	// It stays from leastOfFlat of the flat answer up to that answer.
	leastOfFlat = 0.25
)

// Hours follows the time of day. A track has it only if its policy has asked for that.
type Hours struct {
	// Peaks is the highest sample in each hour of the week, when that hour was last
	// observed; zero if it never was. Peak is that of the open hour.
	Peaks [weekHours]float32
	Peak  float32
	// Request is what the clock calls for in the open hour; zero before a day has been seen.
	Request float32
}

func hourOf(period int32) int32 { return period / int32(timeline.Hour/timeline.Period) }

// addToHours counts a sample that has joined an open period.
func (t *Track) addToHours(p *Profile, open *OpenPeriod, s *Sample) {
	peak := &t.Hours.Peak
	if hour := hourOf(s.At.Period()); open == t.Late {
		if hour < hourOf(t.Live.Period)-weekHours {
			return
		}
		peak = &t.Hours.Peaks[hour%weekHours]
	}
	*peak = max(*peak, float32(p.bucketed(s.Value)))
}

// closeHour sets the request for the next hour with samples.
func (t *Track) closeHour(next int32) {
	h := t.Hours
	h.Request = float32(t.clockRequest(next, t.Hysteresis.Value))
	h.Peaks[hourOf(t.Live.Period)%weekHours], h.Peak = h.Peak, 0
}

// clockRequest returns the request for an hour after the open one, or zero if that time of day is new.
func (t *Track) clockRequest(hour int32, flat float64) float64 {
	usual, lastWeek := t.Hours.forecast(hour)
	if usual == 0 {
		return 0
	}
	// The open hour has no bearing on one that is further off.
	var held float64
	if hour == hourOf(t.Live.Period)+1 {
		usual, held = max(usual, float64(t.Hours.Peak)), min(float64(t.Hours.Request), flat)
	}
	want := Margin * max(usual, lastWeek, t.Spikes.due(hour/dayHours))
	if want = max(want, flat*leastOfFlat); want > flat*(1-tolerated) {
		want = flat
	}
	// Rounded as it will be kept, the request does not move when its hour begins.
	want = float64(float32(want))
	if want <= held && want > held*(1-clockFall) {
		return held
	}
	return want
}

// forecast returns the peak of the hours from the given one on: on the median day of
// the last seven, and a week before.
func (h *Hours) forecast(hour int32) (usual, lastWeek float64) {
	var peaks [weekDays]float32
	for day := range int32(weekDays) {
		for ahead := range int32(aheadHours) {
			peaks[day] = max(peaks[day], h.Peaks[(hour+day*dayHours+ahead)%weekHours])
		}
	}
	lastWeek = float64(peaks[0])
	slices.Sort(peaks[:])
	seen := peaks[:]
	for len(seen) > 1 && seen[0] == 0 {
		seen = seen[1:]
	}
	return float64(seen[len(seen)/2]), lastWeek
}

// byClock returns the need from a time on. That is the flat one for a time
// that is past or over a week ahead. It changes nothing.
func (t *Track) byClock(p *Profile, at timeline.Instant, flat Need) Need {
	if t.Hours == nil {
		return flat
	}
	n := Need{Driver: Clock}
	hour, open := hourOf(at.Period()), hourOf(t.Live.Period)
	switch {
	case hour > open && hour <= open+weekHours:
		n.Value = t.clockRequest(hour, flat.Value)
	case hour == open || hour == open-1: // the caller's clock may lag the samples'
		n.Value = float64(t.Hours.Request)
	}
	if n.Value == 0 || float32(n.Value) >= float32(flat.Value) {
		return flat
	}
	// A load that comes unannounced does not wait for the hour to end.
	if hour <= open+1 && float64(t.Live.High) > n.Value {
		return Need{t.present(p) * Margin, Rise}
	}
	return n
}
