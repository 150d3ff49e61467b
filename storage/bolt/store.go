package bolt

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/podfit/podfit/storage"
)

const (
	// bbolt holds a transaction in memory, so a larger batch takes several.
	changesPerTransaction = 4096
	// Keys mostly arrive in order and then stay, so pages can be filled
	// further than bbolt's half.
	pageFill = 0.9
)

// Store is an open file. Its calls take turns. Make one with [Open].
type Store struct {
	// turn is a lock that can be waited for under a context. It guards the rest.
	turn chan struct{}
	db   *bbolt.DB
	file *os.File
	// path is absolute, since the working directory may change.
	path string
	// values backs what a transaction puts, which bbolt reads when it commits.
	values bytes.Buffer
	// verified is the file as last checked or written; nil before the first check.
	verified fs.FileInfo
	// broken is set for good once bbolt has panicked.
	broken error
	// stuck means that the panic left one of bbolt's own locks held.
	stuck bool
}

var _ storage.Store = (*Store)(nil)

// Close waits for the call in progress and releases the file. Later calls
// fail, apart from Close.
func (s *Store) Close() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.stuck {
		return s.broken
	}
	return s.db.Close()
}

// Scan implements [storage.Store].
func (s *Store) Scan(ctx context.Context, visit func(storage.Record) error) error {
	return s.withRecords(ctx, false, func(records *bbolt.Bucket) error {
		var value []byte
		return records.ForEach(func(key, stored []byte) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			// visit gets a copy, as reading the mapped file can fault.
			value = append(value[:0], stored...)
			defer markCallerPanic()
			return visit(decode(string(key), value))
		})
	})
}

// Get implements [storage.Store].
func (s *Store) Get(ctx context.Context, keys []string) ([]storage.Record, error) {
	found := make([]storage.Record, len(keys))
	for i, key := range keys {
		found[i].Key = key
	}
	err := s.withRecords(ctx, false, func(records *bbolt.Bucket) error {
		for i, key := range keys {
			if err := ctx.Err(); err != nil {
				return err
			}
			found[i] = decode(key, bytes.Clone(records.Get([]byte(key))))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// Write implements [storage.Store].
func (s *Store) Write(ctx context.Context, changes []storage.Change) ([]storage.Result, error) {
	results, valid := storage.Screen(changes)
	version := storage.NewVersion()
	for chunk := range slices.Chunk(valid, changesPerTransaction) {
		err := s.withRecords(ctx, true, func(records *bbolt.Bucket) (err error) {
			if err := s.checkInPlace(); err != nil {
				return err
			}
			records.FillPercent = pageFill
			s.values.Reset()
			// Get would make a cursor for each key.
			cursor := records.Cursor()
			for _, i := range chunk {
				if results[i], err = s.apply(cursor, changes[i], version); err != nil {
					return err
				}
			}
			if err := records.Tx().Commit(); err != nil {
				return err
			}
			return s.checkInPlace()
		})
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (s *Store) apply(cursor *bbolt.Cursor, change storage.Change, version storage.Version) (storage.Result, error) {
	records, key := cursor.Bucket(), []byte(change.Key)
	nearest, stored := cursor.Seek(key)
	if !bytes.Equal(nearest, key) {
		stored = nil
	}
	switch {
	case decode(change.Key, stored).Version != change.Expect:
		return storage.Result{Err: storage.ErrConflict}, nil
	case change.Delete:
		return storage.Result{}, records.Delete(key)
	default:
		start := s.values.Len()
		s.values.WriteString(string(version))
		s.values.Write(change.Value)
		return storage.Result{Version: version}, records.Put(key, s.values.Bytes()[start:])
	}
}

// decode gives the empty version for nil, which is an absent key.
func decode(key string, stored []byte) storage.Record {
	split := min(len(stored), storage.VersionSize)
	return storage.Record{Key: key, Version: storage.Version(stored[:split]), Value: stored[split:]}
}

// withRecords waits its turn and calls use in a transaction.
func (s *Store) withRecords(ctx context.Context, writable bool, use func(*bbolt.Bucket) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.transact(writable, func(tx *bbolt.Tx) error {
		if records := tx.Bucket([]byte(recordsBucket)); records != nil {
			return use(records)
		}
		if !writable && isBlank(tx) {
			return nil
		}
		return damaged("its records are missing")
	})
}
