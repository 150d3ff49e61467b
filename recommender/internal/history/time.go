package history

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// This file is the one gate for time. All input is taken at the date that it states, since
// a jump ahead looks the same after a gap as from a wrong clock. The samples that follow
// tell which it was, and what a wrong clock has dated is then moved to the present.

const (
	// leapPeriods is the longest jump of the present that is believed at once.
	leapPeriods = 6
	// MaxDoubt is how many periods must follow a longer one before it is believed.
	MaxDoubt = 4
	// farAhead of the present, a date is wrong. A nearer one is left to be overtaken, as it may be right after all.
	farAhead = 14 * timeline.Day
)

// Leap is a jump of the present that may have been a wrong clock rather than a
// gap. The first sample of all is one too.
type Leap struct {
	// From is the period that was open before; zero if none was.
	From int32
	// Doubt is how many more periods must follow. It is zero once the leap is believed.
	Doubt uint8
}

// Now is the start of the open period or, while a leap is in doubt, of the one before the leap.
func (h *History) Now() timeline.Instant {
	if h.Leap.Doubt > 0 && h.Leap.From > 0 {
		return timeline.PeriodStart(h.Leap.From)
	}
	return timeline.PeriodStart(h.openPeriod())
}

func (h *History) openPeriod() int32 {
	return max(h.Workload.Tracks[estimate.CPU].Live.Period, h.Workload.Tracks[estimate.Memory].Live.Period)
}

// passTime rules on the time of a sample that is about to be counted.
func (h *History) passTime(at timeline.Instant) {
	open := h.openPeriod()
	switch jump := at.Period() - open; {
	case jump > leapPeriods:
		h.Leap = Leap{From: open, Doubt: MaxDoubt}
	case jump > 0:
		h.Leap.Doubt = max(h.Leap.Doubt, 1) - 1
	case jump >= -1:
	case h.Leap.Doubt > 0 && at.Period() >= h.Leap.From:
		h.takeBackLeap(at)
	default:
		h.index.Backfilled.Add(1)
		return // backfill says nothing of the present
	}
	if h.Workload.LastSeen > at+farAhead && !h.index.HasClock {
		h.correctDates(timeline.Correction{After: at + farAhead, Now: at})
	}
}

// takeBackLeap is for a sample from the time that a leap skipped.
func (h *History) takeBackLeap(now timeline.Instant) {
	for level := range h.Levels() {
		for res := range level.Tracks {
			// After any earlier sample, the decay date has kept the weights from being far ahead.
			if level.Tracks[res].Rewind(&h.index.Profiles[res], now, h.Leap.From == 0) {
				level.Dirty = true
			}
		}
	}
	h.Leap = Leap{}
}

// correctDates reaches all that a history keeps a date of. Covered time stays as it is, so that a repeat is still known.
func (h *History) correctDates(c timeline.Correction) {
	c.Apply(&h.FirstSeen, &h.Starvation.Since)
	h.Releases.Correct(c)
	h.Runs.Correct(c)
	h.UnplacedKills.Correct(c)
	for res := range estimate.ResourceCount {
		h.Templates[res].Correct(c)
		c.Apply(&h.Setbacks[res].Since)
	}
	for level := range h.Levels() {
		level.Dirty = level.Dirty || level.LastSeen > c.After
		c.Apply(&level.LastSeen, &level.SizeSeen, &level.Throttled, &level.Leaked, &level.Cached, &level.FilledSize.At)
		level.Kills.Correct(c)
		for res := range level.Tracks {
			level.Tracks[res].Correct(c)
			level.Starts[res].Correct(c)
		}
		for i := 0; level.Fills != nil && i < boundCount; i++ {
			c.Apply(&level.Fills[i].Since)
		}
		for _, p := range level.Pods {
			c.Apply(&p.Started)
		}
	}
}

// DecayDate dates weights for their decay. It keeps up with the samples, but by no more
// than a day for each period that has any. So one sample that is dated far ahead
// cannot outweigh all the history, and neither can a job's latest run.
type DecayDate struct {
	// Day is the latest that a weight may be dated; zero before the first sample.
	Day int32
	// Period is that of the sample which last moved it.
	Period int32
}

// date returns the time at which a sample's weight counts.
func (d *DecayDate) date(at timeline.Instant) timeline.Instant {
	switch day := at.Day(); {
	case day <= d.Day:
	case d.Day == 0:
		*d = DecayDate{day, at.Period()}
	case at.Period() != d.Period:
		*d = DecayDate{d.Day + 1, at.Period()}
	}
	return min(timeline.PeriodStart(at.Period()), timeline.DayStart(d.Day+1)-timeline.Period)
}
