package prometheus

import (
	"sync"
	"time"

	"github.com/prometheus/common/model"
)

// Watermark returns the time up to which history has been delivered in full,
// or zero before any has. Save it after the recommender's state, never before.
func (s *Source) Watermark() time.Time {
	s.cursor.mu.Lock()
	defer s.cursor.mu.Unlock()
	if len(s.cursor.done) == 0 {
		return time.Time{}
	}
	return utc(s.cursor.done[0].to)
}

// SetWatermark makes the next Sync start from a saved watermark, or with zero
// from the start of the history. It waits for a running Sync.
func (s *Source) SetWatermark(t time.Time) {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	s.cursor.mu.Lock()
	defer s.cursor.mu.Unlock()
	s.cursor.done = nil
	if t.Unix() > 0 {
		s.cursor.done = []span{{0, floorTo(model.Time(t.UnixMilli()), s.step)}}
	}
}

// cursor remembers what has been delivered, so that reading a gap again does
// not repeat what came after it.
type cursor struct {
	mu sync.Mutex
	// done is in order, and its spans do not touch. The first starts at zero.
	done []span
}

// pending returns what is yet to be delivered of the history.
func (c *cursor) pending(history span) []span {
	c.mu.Lock()
	defer c.mu.Unlock()
	var pending []span
	from := history.from
	for _, done := range c.done {
		if to := min(done.from, history.to); from < to {
			pending = append(pending, span{from, to})
		}
		from = max(from, done.to)
	}
	if from < history.to {
		pending = append(pending, span{from, history.to})
	}
	return pending
}

func (c *cursor) finish(delivered span) {
	if delivered.length() <= 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var before, after []span
	for _, done := range c.done {
		switch {
		case done.to < delivered.from:
			before = append(before, done)
		case done.from > delivered.to:
			after = append(after, done)
		default:
			delivered = span{min(done.from, delivered.from), max(done.to, delivered.to)}
		}
	}
	c.done = append(append(before, delivered), after...)
}
