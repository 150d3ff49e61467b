package controller

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	requestTimeout = 30 * time.Second
	tidyInterval   = time.Hour
)

// follow keeps a replica's history fresh until it leads.
func (c *controller) follow(ctx context.Context) error {
	go wait.UntilWithContext(ctx, func(context.Context) { c.workloads.dropUnseenSince(time.Now().Add(-tidyInterval)) }, tidyInterval)
	defer close(c.caughtUp)
	select {
	case <-c.policy.loaded:
	case <-ctx.Done():
		return nil
	}
	return c.rec.Follow(ctx, c.manager.Elected())
}

// lead does all that writes.
func (c *controller) lead(ctx context.Context) error {
	select {
	case <-c.caughtUp:
	case <-ctx.Done():
		return nil
	}
	slog.Info("leading", "series", len(c.rec.Series()))
	c.leadingSince = time.Now()
	c.reviews = priorityqueue.New[reconcile.Request]("pods")
	if err := c.trackPods(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	every := func(interval time.Duration, do func(context.Context)) {
		group.Go(func() error { wait.NonSlidingUntilWithContext(ctx, do, interval); return nil })
	}
	group.Go(func() error { return c.rec.Start(ctx) })
	group.Go(func() error { return c.reviewPods(ctx) })
	every(c.sampleInterval, c.sample)
	every(c.sampleInterval, c.resetWorkloads)
	every(c.sampleInterval, c.publish)
	every(tidyInterval, func(context.Context) { c.rec.Expire(time.Now()) })
	if c.prometheusURL != "" {
		every(c.sampleInterval, c.backfill)
	}
	return group.Wait()
}
