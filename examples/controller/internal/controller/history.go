package controller

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/podfit/podfit/recommender"
)

const (
	requestTimeout = 30 * time.Second
	loadRetry      = 2 * time.Second
	tidyInterval   = time.Hour
)

// follow keeps a replica's history fresh until it leads.
func (c *controller) follow(ctx context.Context) error {
	go wait.UntilWithContext(ctx, func(context.Context) { c.workloads.dropUnseenSince(time.Now().Add(-tidyInterval)) }, tidyInterval)
	for c.load(ctx) {
		select {
		case <-c.manager.Elected():
			return nil
		case <-ctx.Done():
			return nil
		case <-time.After(c.saveInterval):
		}
	}
	return nil
}

// lead does all that writes. It loads first, or its samples would give way to
// what the last leader saved.
func (c *controller) lead(ctx context.Context) error {
	if !c.load(ctx) {
		return nil
	}
	slog.Info("leading", "series", len(c.rec.Series()))
	group, ctx := errgroup.WithContext(ctx)
	every := func(interval time.Duration, do func(context.Context)) {
		group.Go(func() error { wait.NonSlidingUntilWithContext(ctx, do, interval); return nil })
	}
	group.Go(func() error { return c.rec.Start(ctx) })
	group.Go(func() error { return c.watchPods(ctx) })
	every(c.sampleInterval, c.sample)
	every(tidyInterval, func(context.Context) { c.rec.Expire(time.Now()) })
	if c.prometheusURL != "" {
		every(c.sampleInterval, c.backfill)
	}
	return group.Wait()
}

// load tries until it succeeds, and returns false if ctx ends first.
func (c *controller) load(ctx context.Context) bool {
	return wait.PollUntilContextCancel(ctx, loadRetry, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		err := c.rec.Load(ctx)
		logFailure("loading history", err)
		done := err == nil || errors.As(err, new(recommender.RecordErrors)) // one damaged record does not hold up the rest
		if done {
			c.loaded.Store(true)
		}
		return done, nil
	}) == nil
}
