package feedback

import "github.com/podfit/podfit/recommender/internal/timeline"

// Starts holds the peaks of a container's starts, on the latest three days that had
// any, newest first. Only later starts replace them, however long that takes.
type Starts [3]Start

// Start is the highest peak of one day's starts. A zero Peak is an unused place.
type Start struct {
	Day  int32
	Peak float32
}

// Note takes a sample of a container that is starting.
func (s *Starts) Note(day int32, value float32) {
	if value == 0 {
		return
	}
	for i := range s {
		switch {
		case s[i].Peak > 0 && s[i].Day == day:
			s[i].Peak = max(s[i].Peak, value)
			return
		case s[i].Peak == 0 || s[i].Day < day:
			copy(s[i+1:], s[i:])
			s[i] = Start{day, value}
			return
		}
	}
}

// Raise takes a sample of a start that may yet fail, which replaces no earlier one.
func (s *Starts) Raise(day int32, value float32) {
	if s[0].Peak > 0 {
		day = s[0].Day
	}
	s.Note(day, value)
}

// Keep drops the starts that are not of the days from first to last.
func (s *Starts) Keep(first, last int32) {
	all := *s
	*s = Starts{}
	for _, start := range all {
		if start.Day >= first && start.Day <= last {
			s.Note(start.Day, start.Peak)
		}
	}
}

// Peak is zero if no start has been seen.
func (s *Starts) Peak() float64 { return float64(max(s[0].Peak, s[1].Peak, s[2].Peak)) }

// Correct moves the starts that a wrong clock has dated.
func (s *Starts) Correct(c timeline.Correction) {
	all := *s
	*s = Starts{}
	for _, start := range all {
		s.Note(c.Day(start.Day), start.Peak)
	}
}
