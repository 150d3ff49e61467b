package estimate

import (
	"iter"
	"math"
	"slices"
)

const (
	// MaxSpikes is how many spikes a track keeps.
	MaxSpikes = 8
	// A day is a spike if its high is over distinct times the median day's. Two
	// spikes are alike if neither is that far above the other.
	distinct = 1.3
	// spikeDays is how long one spike may last, as a month's end does.
	spikeDays = 3
	// spikeHorizon is the days after which a spike is forgotten: three months and a little.
	spikeHorizon = 100
)

// Spikes is the days that were far above the others, oldest first. It remembers them
// for longer than [Days] does, to find the loads that come back on a schedule.
type Spikes []DaySummary

// update takes in the spikes among the latest days. The same days again change nothing.
func (s *Spikes) update(days *Days, today int32) {
	// One that lies ahead came from a wrong clock.
	*s = slices.DeleteFunc(*s, func(old DaySummary) bool { return old.Day > today || old.Day < today-spikeHorizon })
	least := distinct * days.Median()
	for _, day := range slices.Backward(days.Latest(spikeDays)) {
		if day.High > least && day.Day <= today && day.Day > today-spikeDays {
			s.add(DaySummary{Day: day.Day, High: day.High})
		}
	}
}

// backfill takes in a period from before today, for which [Days] may have no place.
func (s *Spikes) backfill(days *Days, period DaySummary, today int32) {
	if period.High > distinct*days.Median() && period.Day >= today-spikeHorizon {
		s.add(period)
	}
}

func (s *Spikes) add(spike DaySummary) {
	for i, known := range *s {
		if max(spike.Day-known.Day, known.Day-spike.Day) < spikeDays {
			(*s)[i].High = max(known.High, spike.High)
			return
		}
	}
	if len(*s) == MaxSpikes {
		spare := s.spare()
		*s = slices.Delete(*s, spare, spare+1)
	}
	*s = append(*s, spike)
	slices.SortFunc(*s, func(a, b DaySummary) int { return int(a.Day - b.Day) })
}

// spare returns the place of the oldest spike that three later ones have matched, or
// else of the lowest. So a weekly load does not crowd out a larger monthly one.
func (s Spikes) spare() (lowest int) {
	for i, spike := range s {
		matched := 0
		for _, later := range s[i+1:] {
			if later.High*distinct >= spike.High {
				matched++
			}
		}
		if matched >= 3 {
			return i
		}
		if spike.High < s[lowest].High {
			lowest = i
		}
	}
	return lowest
}

// schedule is a load that has come three times at even gaps.
type schedule struct {
	high float64
	// gap is in days. It is next due on a day from first to last.
	gap, first, last int32
}

// schedules yields those that are not overdue.
func (s Spikes) schedules(today int32) iter.Seq[schedule] {
	return func(yield func(schedule) bool) {
		for i := range s {
			if found, ok := s[:i+1].lastSchedule(); ok && today <= found.last && !yield(found) {
				return
			}
		}
	}
}

// lastSchedule tries the last spike with the two before it that were about as high, or higher.
func (s Spikes) lastSchedule() (found schedule, ok bool) {
	last := s[len(s)-1]
	var three [3]DaySummary
	n := 0
	for i := len(s) - 1; i >= 0 && n < len(three); i-- {
		if s[i].High*distinct >= last.High {
			three[n] = s[i]
			n++
		}
	}
	if n < len(three) {
		return found, false
	}
	later, earlier := three[0].Day-three[1].Day, three[1].Day-three[2].Day
	// A load near midnight falls on either day, and months differ in length.
	gap := (later + earlier) / 2
	slack := 2 + gap/14
	high := min(max(three[0].High, three[1].High, three[2].High), distinct*min(three[0].High, three[1].High, three[2].High))
	found = schedule{high: float64(high), gap: gap, first: last.Day + gap - slack, last: last.Day + gap + slack}
	return found, max(later-earlier, earlier-later) <= slack
}

// scheduled returns the highest load that is expected back.
func (s Spikes) scheduled(today int32) (high float64) {
	for found := range s.schedules(today) {
		high = max(high, found.high)
	}
	return high
}

// due returns the highest load that may come back on the given day. It leaves out
// weekly ones, whose hour is known.
func (s Spikes) due(day int32) (high float64) {
	for found := range s.schedules(day) {
		if found.gap != weekDays && day >= found.first {
			high = max(high, found.high)
		}
	}
	return high
}

// RarePeak is the highest value of the latest days and of the spikes before them.
func (t *Track) RarePeak() float64 { return max(t.Days.Highest(KeptDays), highest(t.Spikes)) }

// WithoutEpisodes is the most that the track could call for without the days that were far
// above the rest and have not recurred. It is infinite if there were none.
func (t *Track) WithoutEpisodes(p *Profile) float64 {
	usual := max(float64(t.Days.Median()), t.recurring())
	if first := t.Days.Entries[max(1, t.Days.Count)-1].Low; p.ByPeaks && t.Periods < dayPeriods && first > 0 {
		// A first day has no other to be compared with, so memory goes by where it began.
		usual = float64(first)
	}
	if t.Days.Highest(KeptDays) > distinct*usual {
		return distinct * usual
	}
	return math.Inf(1)
}
