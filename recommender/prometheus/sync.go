package prometheus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"github.com/podfit/podfit/recommender"
)

// settling is how long a point, and the owner of a new pod, may take to be scraped.
const settling = 3 * minute

// Sync delivers the history from the watermark to a few minutes before now,
// and advances the watermark. It calls the observer and [Config.OnProgress] from
// the caller's goroutine, oldest first. The same history gives the same calls.
//
// After an error, the result and the watermark tell how far it came, and the
// next Sync goes on from there. A fatal [Finding] is such an error. Incomplete
// data is not; see [Result.Partial].
func (s *Source) Sync(ctx context.Context, now time.Time, to recommender.Observer) (Result, error) {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	return s.sync(ctx, now, to, 0)
}

// sync waits for no silence before vouched.
func (s *Source) sync(ctx context.Context, now time.Time, to recommender.Observer, vouched model.Time) (Result, error) {
	defer s.client.rest()
	history, err := s.history(now)
	if err != nil {
		return Result{}, err
	}
	run, settled := &syncer{Source: s, observer: to}, floorTo(model.Time(now.UnixMilli())-settling, s.step)
	if !s.config.IncludeLatest {
		history.to = settled
	}
	pending := s.cursor.pending(history)
	if len(pending) == 0 {
		return Result{}, nil
	}
	if run.layout, err = s.usableLayout(ctx, span{pending[0].from, history.to}, history); err != nil {
		return Result{}, err
	}
	from := pending[0].from
	run.silence = silence{cursor: &s.cursor, step: s.step, settled: settled, heard: from, reached: from, vouched: vouched, leading: from == history.from}
	s.cursor.finish(span{0, min(history.from, settled)})
	s.cursor.publish()
	for _, during := range pending {
		run.total += during.length()
	}
	err = run.run(ctx, pending)
	return run.result, err
}

// usableLayout surveys the time at hand. Only if something vital is missing
// there does it survey the whole history, which tells an outage from a fault.
func (s *Source) usableLayout(ctx context.Context, atHand, history span) (layout, error) {
	found, err := s.survey(ctx, atHand)
	if err != nil {
		return nil, err
	}
	fatal, err := s.fatalFindings(ctx, found, atHand)
	switch {
	case len(fatal) == 0:
		return found, err
	case atHand != history:
		return s.usableLayout(ctx, history, history)
	}
	return nil, fatal[0]
}

// syncer is one run of Sync.
type syncer struct {
	*Source
	observer    recommender.Observer
	layout      layout
	silence     silence
	done, total model.Time
	result      Result
}

// run works in waves of just enough chunks to keep Concurrency queries in
// flight. One wave is all that it holds, however long the history is.
func (s *syncer) run(ctx context.Context, pending []span) error {
	var wave []chunk
	parts := 0
	for _, during := range pending {
		for _, oneDay := range during.cut(day) {
			chunks, err := s.plan(ctx, s.layout, oneDay)
			if err != nil {
				if earlier := s.runWave(ctx, wave); earlier != nil {
					return earlier
				}
				return err
			}
			for _, c := range chunks {
				wave, parts = append(wave, c), parts+len(c.parts)
				if parts < s.config.Concurrency {
					continue
				}
				if err := s.runWave(ctx, wave); err != nil {
					return err
				}
				wave, parts = nil, 0
			}
		}
	}
	return s.runWave(ctx, wave)
}

// runWave reads chunks concurrently, and delivers those before the first that fails.
func (s *syncer) runWave(ctx context.Context, wave []chunk) error {
	batches := make([][]batch, len(wave))
	failures := make([][]error, len(wave))
	var group errgroup.Group
	group.SetLimit(s.config.Concurrency)
	for i, c := range wave {
		batches[i], failures[i] = make([]batch, len(c.parts)), make([]error, len(c.parts))
		chunkCtx, giveUp := context.WithCancelCause(ctx)
		defer giveUp(nil)
		for j, p := range c.parts {
			group.Go(func() error {
				if batches[i][j], failures[i][j] = s.read(chunkCtx, s.layout, p); failures[i][j] != nil {
					giveUp(failures[i][j])
				}
				return nil
			})
		}
	}
	_ = group.Wait() // Failures are kept by part.
	for i, c := range wave {
		if c.downsampled {
			s.result.Downsampled = withGap(s.result.Downsampled, c.span, "the server keeps only downsampled data")
		}
		whole := batch{warning: c.warning}
		for j, some := range batches[i] {
			if failures[i][j] != nil {
				return failures[i][j]
			}
			whole.add(some)
		}
		if err := s.finishChunk(c, whole); err != nil {
			return err
		}
	}
	return nil
}

// finishChunk holds incomplete data back unless told otherwise: once a time is
// covered, say without its node, the recommender takes no better data for it.
func (s *syncer) finishChunk(c chunk, b batch) error {
	if b.warning == "" || s.config.AllowPartial {
		if err := s.deliver(b); err != nil {
			return err
		}
	}
	if s.silence.pass(c, b); b.warning != "" {
		s.result.Partial = withGap(s.result.Partial, c.span, b.warning)
	}
	s.done += c.length()
	if s.config.OnProgress != nil {
		s.config.OnProgress(float64(s.done) / float64(s.total))
	}
	return nil
}

func (s *syncer) deliver(b batch) error {
	b.sort()
	s.result.Dropped.add(b.dropped)
	for _, e := range b.events {
		var err error
		accepted := &s.result.Samples
		if e.killed {
			accepted = &s.result.OOMKills
			err = s.observer.ObserveOOM(*e.container, recommender.OOMKill{Time: e.sample.Time, Limit: e.sample.MemoryLimit})
		} else {
			err = s.observer.Observe(*e.container, e.sample)
		}
		switch {
		case errors.Is(err, recommender.ErrInvalidValue):
			s.result.Dropped.InvalidValues++
		case err != nil:
			return fmt.Errorf("observing %s: %w", e.container, err)
		default:
			*accepted++
			if e.sample.Time.After(s.result.Newest) {
				s.result.Newest = e.sample.Time
			}
		}
	}
	return nil
}
