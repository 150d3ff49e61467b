package prometheus

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/common/model"

	"github.com/podfit/podfit/recommender"
)

// overlap is how much CatchUp reads again, since one node's series, or
// those of kube-state-metrics, may reach the server later than the others.
const overlap = time.Hour

// Keeper is an observer that also keeps watermarks, as a [recommender.Recommender] does.
type Keeper interface {
	recommender.Observer
	Watermark(source string) time.Time
	SetWatermark(source string, at time.Time) error
}

// CatchUp is [Source.Sync] from an hour before the watermark that is kept under
// [Source.Name], which it then advances, after an error too. If now is before
// that watermark, it reads the whole history up to now.
func (s *Source) CatchUp(ctx context.Context, now time.Time, to Keeper) (Result, error) {
	name, err := s.Name()
	if err != nil {
		return Result{}, err
	}
	s.syncing.Lock()
	defer s.syncing.Unlock()
	kept := to.Watermark(name)
	if s.startAt(kept.Add(-overlap)); kept.After(now) {
		s.startAt(time.Time{})
	}
	result, err := s.sync(ctx, now, to, model.Time(kept.UnixMilli()))
	if reached := s.Watermark(); reached.After(kept) {
		err = errors.Join(err, to.SetWatermark(name, reached))
	}
	return result, err
}

// Watermark returns the time up to which history has been delivered in full, or zero
// before any has. It waits wherever the server had no usage at all, as that may yet arrive.
func (s *Source) Watermark() time.Time {
	if at := s.cursor.watermark.Load(); at > 0 {
		return utc(model.Time(at))
	}
	return time.Time{}
}

// SetWatermark makes the next Sync start from a given time, or with zero from the
// start of the history. It waits for a running Sync.
func (s *Source) SetWatermark(t time.Time) {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	s.startAt(t)
}

func (s *Source) startAt(t time.Time) {
	s.cursor.done = nil
	if t.Unix() > 0 {
		s.cursor.finish(span{0, floorTo(model.Time(t.UnixMilli()), s.step)})
	}
	s.cursor.publish()
}

// cursor remembers what has been delivered, so that reading a gap again does
// not repeat what came after it.
type cursor struct {
	// done is in order, and its spans do not touch. It is the running Sync's.
	done      []span
	watermark atomic.Int64
}

func (c *cursor) publish() {
	var at model.Time
	if len(c.done) > 0 && c.done[0].from == 0 {
		at = c.done[0].to
	}
	c.watermark.Store(int64(at))
}

// pending returns what is yet to be delivered of the history.
func (c *cursor) pending(history span) []span {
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

// reopen undoes finish.
func (c *cursor) reopen(again span) {
	var kept []span
	for _, done := range c.done {
		kept = append(kept, span{done.from, min(done.to, again.from)}, span{max(done.from, again.to), done.to})
	}
	c.done = slices.DeleteFunc(kept, func(s span) bool { return s.length() <= 0 })
}
