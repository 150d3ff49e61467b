package recommender

import (
	"context"
	"errors"
	"time"
)

// loadRetry is the longest wait before a load that must succeed is tried again.
const loadRetry = 2 * time.Second

// Start loads, then saves at every Config.SaveInterval until ctx ends, and once
// more then. It returns the last save's error; earlier ones go to Config.OnError,
// and what failed is tried again. It never expires history.
//
// Samples observed before the first load give way to stored history, so wait for
// [Recommender.Loaded].
func (r *Recommender) Start(ctx context.Context) error {
	if r.config.Store == nil {
		return ErrNoStore
	}
	r.loadUntilDone(ctx)
	ticker := time.NewTicker(r.config.SaveInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.report(ctx, r.withTimeout(ctx, r.Save))
		case <-ctx.Done():
			return r.withTimeout(context.WithoutCancel(ctx), r.Save)
		}
	}
}

// Follow is Start for a replica that only answers: it loads at every
// Config.SaveInterval, and errors go to Config.OnError. It returns nil when ctx
// ends or, if elected is closed first, once it has loaded all that the last leader
// saved. The caller may then observe and Start. A nil elected is never closed.
func (r *Recommender) Follow(ctx context.Context, elected <-chan struct{}) error {
	if r.config.Store == nil {
		return ErrNoStore
	}
	for ctx.Err() == nil {
		r.loadUntilDone(ctx)
		select {
		case <-time.After(r.config.SaveInterval):
		case <-ctx.Done():
		case <-elected:
			r.loadUntilDone(ctx)
			return nil
		}
	}
	return nil
}

func (r *Recommender) loadUntilDone(ctx context.Context) {
	for ctx.Err() == nil {
		err := r.withTimeout(ctx, r.Load)
		if r.report(ctx, err); err == nil || errors.As(err, new(RecordErrors)) {
			return
		}
		select {
		case <-time.After(min(loadRetry, r.config.SaveInterval)):
		case <-ctx.Done():
		}
	}
}

func (r *Recommender) report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && r.config.OnError != nil {
		r.config.OnError(err)
	}
}

func (r *Recommender) withTimeout(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, r.config.StoreTimeout)
	defer cancel()
	return call(ctx)
}
