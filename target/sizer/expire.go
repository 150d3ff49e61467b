package sizer

import (
	"time"

	"github.com/podfit/podfit/recommender"
)

// expire drops what the caller cannot reach: idle notes, and the idle history of the sizer's own recommender.
// Its day follows the samples by one at a time, so that one wrong time deletes nothing.
func (s *Sizer) expire(now time.Time) {
	const secondsADay = 24 * 60 * 60
	const daysKept = int64(recommender.DefaultRetention / time.Second / secondsADay)
	switch last, today := s.day.Load(), now.Unix()/secondsADay; {
	case last == 0 || today < last-1:
		s.day.CompareAndSwap(last, today)
	case today > last && s.day.CompareAndSwap(last, last+1):
		if s.own != nil {
			s.own.Expire(time.Unix(last*secondsADay, 0))
		}
		if s.daysPassed.Add(1)%daysKept == 0 {
			s.notes.age()
		}
	}
}
