// Package persist saves an index of histories to a store and loads it back, and
// settles conflicts with other writers.
package persist

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/record"
	"github.com/podfit/podfit/storage"
)

var (
	// ErrSuperseded means that a record replaced what had not been saved of its level.
	ErrSuperseded = errors.New("another writer's record was adopted")
	// ErrStale means that another writer could not save some of its records.
	ErrStale = errors.New("the stored history is out of date, because its writer could not save all of it")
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

func (f *faults) has(cause error) bool {
	return slices.ContainsFunc(*f, func(one Fault) bool { return errors.Is(one.Err, cause) })
}

// Keeper keeps an index and a store in step. Its calls take turns.
type Keeper struct {
	store storage.Store
	index *history.Index
	owns  func(history.Workload) bool
	// writer goes into every record, so that a write whose reply was lost is recognised.
	writer uint64

	// batchBytes is about the most that one write carries.
	batchBytes int

	notes     notes
	deletions deletions

	// lock holds a token during a call. Unlike a mutex it can be waited for with a
	// context. It guards the fields below, and every level's Stored.
	lock chan struct{}
	// loads and saves count those begun.
	loads uint32
	saves uint64
	// late waits for the end of a load; see [record.Record.Late].
	late []record.LateTime
	// queue is the changes that are yet to be made, and due the watermarks that wait for them.
	queue []change
	due   watermarksDue
	// batchLength is the most changes in the next write.
	batchLength int
	// nodesWaitUntil is the first save that may add the record of a node.
	nodesWaitUntil uint64
	// sorted is the histories of unsorted in key order. Like buffer, it is kept between saves.
	unsorted, sorted []*history.History
	buffer           []byte
}

// New returns a keeper that loads only the workloads for which owns is true. Without
// a store it only keeps watermarks.
func New(store storage.Store, index *history.Index, owns func(history.Workload) bool) *Keeper {
	k := &Keeper{
		store: store, index: index, owns: owns, writer: rand.Uint64(),
		batchBytes: usualBatchBytes, batchLength: longestBatch, lock: make(chan struct{}, 1),
		notes:     notes{byKey: map[string]note{}},
		deletions: deletions{byKey: map[string]*history.Level{}, perHistory: map[history.Key]int{}},
	}
	if sizer, ok := store.(storage.BatchSizer); ok {
		k.batchBytes = max(1, sizer.BatchSize())
	}
	return k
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
	if k.store != nil {
		k.deletions.add(l)
	}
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

// Forget deletes a damaged or newer record, and first the watermarks, which vouch for its history.
func (k *Keeper) Forget(ctx context.Context, key string) ([]Fault, error) {
	if err := k.acquire(ctx); err != nil {
		return nil, err
	}
	defer k.release()
	found, err := k.get(ctx, []string{key})
	if err != nil || found[0].Version == "" {
		return nil, err
	}
	switch {
	case isNote(key):
		err = k.notes.adopt(found[0])
	case record.IsKey(key):
		_, err = record.Decode(key, found[0].Value)
	}
	if err == nil {
		return nil, fmt.Errorf("%s is %w", key, ErrReadable)
	}
	if !isNote(key) {
		if failed, err := (&save{Keeper: k}).deleteWatermarks(ctx); err != nil || len(failed) > 0 {
			return failed, err
		}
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
