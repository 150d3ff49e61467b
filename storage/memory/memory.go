// Package memory is a [storage.Store] that lasts as long as the process, for
// tests and simulations.
package memory

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/podfit/podfit/storage"
)

// Store keeps records in a map. Make one with [New].
type Store struct {
	mu sync.RWMutex
	// A stored Value is replaced, never changed, so it can be read unlocked.
	records map[string]storage.Record
	batches uint64
}

var _ storage.Store = (*Store)(nil)

// New returns an empty store.
func New() *Store {
	return &Store{records: map[string]storage.Record{}}
}

// Scan implements [storage.Store].
func (s *Store) Scan(ctx context.Context, visit func(storage.Record) error) error {
	s.mu.RLock()
	records := slices.Collect(maps.Values(s.records))
	s.mu.RUnlock()

	var value []byte
	for _, record := range records {
		if err := ctx.Err(); err != nil {
			return err
		}
		value = append(value[:0], record.Value...)
		record.Value = value
		if err := visit(record); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Get implements [storage.Store].
func (s *Store) Get(ctx context.Context, keys []string) ([]storage.Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()

	records := make([]storage.Record, len(keys))
	for i, key := range keys {
		stored := s.records[key]
		records[i] = storage.Record{Key: key, Value: bytes.Clone(stored.Value), Version: stored.Version}
	}
	return records, nil
}

// Write implements [storage.Store].
func (s *Store) Write(ctx context.Context, changes []storage.Change) ([]storage.Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	results, valid := storage.Screen(changes)
	s.mu.Lock()
	defer s.mu.Unlock()

	s.batches++
	version := storage.Version(strconv.FormatUint(s.batches, 10))
	for _, i := range valid {
		switch change := changes[i]; {
		case s.records[change.Key].Version != change.Expect:
			results[i].Err = storage.ErrConflict
		case change.Delete:
			delete(s.records, change.Key)
		default:
			s.records[change.Key] = storage.Record{Key: change.Key, Value: bytes.Clone(change.Value), Version: version}
			results[i].Version = version
		}
	}
	return results, nil
}
