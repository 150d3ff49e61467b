// Package persist saves an index of histories to a store and loads it back, and
// settles conflicts with other writers.
package persist

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/record"
	"github.com/podfit/podfit/storage"
)

var (
	// ErrSuperseded means that a record replaced what had not been saved of its level.
	ErrSuperseded = errors.New("another writer's record was adopted")
	// ErrReadable means that Forget was asked for a record that has no fault.
	ErrReadable = errors.New("not a damaged or newer record of history")
)

// Fault is an error that concerns one record only.
type Fault struct {
	Key string
	Err error
}

type faults []Fault

func (f *faults) add(key string, err error) {
	if err != nil {
		*f = append(*f, Fault{key, err})
	}
}

// Keeper keeps an index and a store in step. Its calls take turns.
type Keeper struct {
	store storage.Store
	index *history.Index
	owns  func(history.Workload) bool
	// writer goes into every record, so that a write whose reply was lost is recognised.
	writer uint64

	// lock holds a token during a call. Unlike a mutex it can be waited for with a
	// context. It guards the fields down to buffer, and every level's Stored.
	lock chan struct{}
	// loads counts the loads begun.
	loads uint32
	// deletes is read through pendingDeletes.
	deletes map[string]*history.Level
	// late waits for the end of a load; see [record.Record.Late].
	late []record.LateTime
	// sorted is the histories of unsorted in key order. Like buffer, it is kept between saves.
	unsorted, sorted []*history.History
	buffer           []byte

	// deleted is how levels are handed over without waiting for the lock.
	deletedMu sync.Mutex
	deleted   []*history.Level
}

// New returns a keeper that loads only the workloads for which owns is true.
func New(store storage.Store, index *history.Index, owns func(history.Workload) bool) *Keeper {
	return &Keeper{
		store: store, index: index, owns: owns, writer: rand.Uint64(),
		lock: make(chan struct{}, 1), deletes: map[string]*history.Level{},
	}
}

func (k *Keeper) acquire(ctx context.Context) error {
	select {
	case k.lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (k *Keeper) release() { <-k.lock }

// Delete has the next Save delete a level's record.
func (k *Keeper) Delete(l *history.Level) {
	k.deletedMu.Lock()
	defer k.deletedMu.Unlock()
	k.deleted = append(k.deleted, l)
}

// pendingDeletes returns, by key, the levels whose records are yet to be deleted. It
// is complete for a history that the caller has locked.
func (k *Keeper) pendingDeletes() map[string]*history.Level {
	k.deletedMu.Lock()
	defer k.deletedMu.Unlock()
	for _, l := range k.deleted {
		if l.Stored.Version != "" || l.Stored.Unsure {
			k.deletes[keyOf(l)] = l
		}
	}
	k.deleted = nil
	return k.deletes
}

func keyOf(l *history.Level) string {
	if l.Stored.Key == "" {
		name := record.NameOf(l)
		l.Stored.Key = name.String()
	}
	return l.Stored.Key
}

// setVersion notes what the store is known to hold of a level; empty for nothing.
func setVersion(l *history.Level, version storage.Version) {
	l.Stored = history.Stored{Key: l.Stored.Key, Version: version}
}

// Forget deletes a damaged or newer record.
func (k *Keeper) Forget(ctx context.Context, key string) ([]Fault, error) {
	if err := k.acquire(ctx); err != nil {
		return nil, err
	}
	defer k.release()
	found, err := k.get(ctx, []string{key})
	if err != nil || found[0].Version == "" {
		return nil, err
	}
	if _, err := record.Decode(key, found[0].Value); err == nil || !record.IsKey(key) {
		return nil, fmt.Errorf("%s is %w", key, ErrReadable)
	}
	results, err := k.write(ctx, []storage.Change{{Key: key, Delete: true, Expect: found[0].Version}})
	if err != nil {
		return nil, err
	}
	var failed faults
	failed.add(key, results[0].Err)
	return failed, nil
}

// get and write hold the store to its contract, so that a faulty one causes no panic.
func (k *Keeper) get(ctx context.Context, keys []string) ([]storage.Record, error) {
	found, err := k.store.Get(ctx, keys)
	if err == nil && len(found) != len(keys) {
		err = fmt.Errorf("the store gave %d records for %d keys", len(found), len(keys))
	}
	return found, err
}

func (k *Keeper) write(ctx context.Context, changes []storage.Change) ([]storage.Result, error) {
	results, err := k.store.Write(ctx, changes)
	if err == nil && len(results) != len(changes) {
		err = fmt.Errorf("the store gave %d results for %d changes", len(results), len(changes))
	}
	return results, err
}
