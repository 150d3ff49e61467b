package sizer

import (
	"sync/atomic"
	"time"

	"github.com/podfit/podfit/recommender"
)

// expiring is a recommender that the caller cannot reach, and so cannot expire.
type expiring struct {
	recommender *recommender.Recommender
	// day counts from 1970. It follows the samples by one day at a time, so that one wrong time deletes nothing.
	day atomic.Int64
}

// expire does nothing for a nil receiver.
func (e *expiring) expire(now time.Time) {
	if e == nil {
		return
	}
	const secondsADay = 24 * 60 * 60
	switch last, today := e.day.Load(), now.Unix()/secondsADay; {
	case last == 0 || today < last-1:
		e.day.CompareAndSwap(last, today)
	case today > last && e.day.CompareAndSwap(last, last+1):
		e.recommender.Expire(time.Unix(last*secondsADay, 0))
	}
}
