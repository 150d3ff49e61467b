package recommender

import (
	"context"
	"errors"
	"fmt"

	"github.com/podfit/podfit/recommender/internal/persist"
)

// Load brings the history up to date with the store. Call it at start-up;
// [Recommender.Follow] calls it again and again.
//
// A record that another writer has changed replaces its series, and one that was
// deleted removes it. If the error is a [RecordErrors], all other records have
// loaded; damaged and newer ones stay in the store until [Recommender.Forget].
// It holds [ErrStale] while the writer cannot save everything, as in a full store.
func (r *Recommender) Load(ctx context.Context) error {
	if r.config.Store == nil {
		return ErrNoStore
	}
	faults, err := r.keeper.Load(ctx)
	if errors.Is(err, ErrTooManySeries) {
		return fmt.Errorf("loading history: %w: the store has over %d; raise Config.MaxSeries", err, r.config.MaxSeries)
	}
	if err != nil {
		return fmt.Errorf("loading history: %w", err)
	}
	r.loadedOnce.Do(func() { close(r.loaded) })
	return recordErrors(faults)
}

// Loaded returns a channel that is closed once a load has gone through the whole store.
func (r *Recommender) Loaded() <-chan struct{} { return r.loaded }

// Save writes the records that have changed, and deletes those of deleted
// history. Observing and recommending go on meanwhile.
//
// Whatever could not be written goes first in the next Save. If the error is a
// [RecordErrors], all other records were. A record that another writer has
// changed is not overwritten: it is adopted, and reported as [ErrSuperseded].
// In a full store, the records of nodes make way for the others.
func (r *Recommender) Save(ctx context.Context) error {
	if r.config.Store == nil {
		return ErrNoStore
	}
	faults, err := r.keeper.Save(ctx)
	if err != nil {
		return fmt.Errorf("saving history: %w", err)
	}
	return recordErrors(faults)
}

// Forget deletes a damaged or newer record, named by its [RecordError], so that
// its series can be saved again. It refuses a record that can be read. The watermarks
// go too, so that the lost history is read again.
func (r *Recommender) Forget(ctx context.Context, key string) error {
	if r.config.Store == nil {
		return ErrNoStore
	}
	faults, err := r.keeper.Forget(ctx, key)
	if errors.Is(err, persist.ErrReadable) {
		return fmt.Errorf("%w: %w", ErrInvalidValue, err)
	}
	if len(faults) > 0 {
		return new(RecordError(faults[0]))
	}
	return err
}

func recordErrors(faults []persist.Fault) error {
	if len(faults) == 0 {
		return nil
	}
	list := make(RecordErrors, len(faults))
	for i, fault := range faults {
		list[i] = new(RecordError(fault))
	}
	return list
}
