package recommender

import (
	"context"
	"fmt"
	"sync"

	"github.com/podfit/podfit/storage"
)

// persistence is the state of loading and saving, which take turns.
type persistence struct {
	// turn holds a token while a call is at the store. It guards all down to
	// sorted, and every series' stored, and unlike a mutex it can be waited for with a context.
	turn chan struct{}
	// writer goes into every record, so that a write whose reply was lost is recognised.
	writer uint64
	// loads counts the loads begun.
	loads uint32
	// loaded is closed after the first whole load.
	loaded chan struct{}
	// doomed is read through the method of that name.
	doomed map[string]*series
	// These are kept from one save to the next.
	buffer           []byte
	unsorted, sorted []*history

	// expired is how Expire hands series over without waiting for a turn.
	expiredMu sync.Mutex
	expired   []*series
}

// stored is what is known of a series' record.
type stored struct {
	version storage.Version
	// unsure is set from the start of a write until one is known to be done.
	unsure bool
	// load is the last load that found the record.
	load uint32
}

// takeTurn waits for the turn at the store, which the caller must give back.
func (r *Recommender) takeTurn(ctx context.Context) error {
	if r.config.Store == nil {
		return ErrNoStore
	}
	select {
	case r.persistence.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// doomed returns, by key, the expired series whose records are yet to be deleted.
// It is complete for a history that the caller has locked.
func (r *Recommender) doomed() map[string]*series {
	p := &r.persistence
	p.expiredMu.Lock()
	defer p.expiredMu.Unlock()
	for _, s := range p.expired {
		if s.stored.version != "" || s.stored.unsure {
			p.doomed[s.key] = s
		}
	}
	p.expired = nil
	return p.doomed
}

func (r *Recommender) endTurn() { <-r.persistence.turn }

// Forget deletes a damaged or newer record, named by its [RecordError], so that
// its series can be saved again. It refuses a record that can be read.
func (r *Recommender) Forget(ctx context.Context, key string) error {
	if err := r.takeTurn(ctx); err != nil {
		return err
	}
	defer r.endTurn()
	found, err := r.get(ctx, []string{key})
	if err != nil || found[0].Version == "" {
		return err
	}
	if new(record).decode(key, found[0].Value) == nil || !isHistoryKey(key) {
		return fmt.Errorf("%w: %s is not a damaged or newer record of history", ErrInvalidValue, key)
	}
	results, err := r.write(ctx, []storage.Change{{Key: key, Delete: true, Expect: found[0].Version}})
	if err == nil && results[0].Err != nil {
		return &RecordError{Key: key, Err: results[0].Err}
	}
	return err
}

// get and write hold the store to its contract, so that a faulty one causes no panic.
func (r *Recommender) get(ctx context.Context, keys []string) ([]storage.Record, error) {
	found, err := r.config.Store.Get(ctx, keys)
	if err == nil && len(found) != len(keys) {
		err = fmt.Errorf("the store gave %d records for %d keys", len(found), len(keys))
	}
	return found, err
}

func (r *Recommender) write(ctx context.Context, changes []storage.Change) ([]storage.Result, error) {
	results, err := r.config.Store.Write(ctx, changes)
	if err == nil && len(results) != len(changes) {
		err = fmt.Errorf("the store gave %d results for %d changes", len(results), len(changes))
	}
	return results, err
}

func (e *RecordErrors) add(key string, err error) {
	if err != nil {
		*e = append(*e, &RecordError{Key: key, Err: err})
	}
}

func (e RecordErrors) orNil() error {
	if len(e) == 0 {
		return nil
	}
	return e
}
