package bolt_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
	"github.com/podfit/podfit/storage/storagetest"
)

func TestStoreKeepsTheContract(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) (storage.Store, storage.Store) {
		path := newPath(t)
		store := open(t, path, bolt.Options{})
		t.Cleanup(func() {
			// Whatever the suite did, the file must still pass its checks.
			require.NoError(t, store.Close())
			open(t, path, bolt.Options{})
		})
		return store, store
	})
}

func TestRecordsAndVersionsSurviveReopening(t *testing.T) {
	path, changes := newPath(t), syntheticChanges(0, 100)
	store := open(t, path, bolt.Options{})
	rewrite(t, store, changes)
	require.NoError(t, store.Close())

	store = open(t, path, bolt.Options{})
	records, err := scan(t, store)
	require.NoError(t, err)
	require.Len(t, records, len(changes))
	for i, change := range changes {
		assert.Equal(t, storage.Record{Key: change.Key, Value: change.Value, Version: change.Expect}, records[i])
	}
	rewrite(t, store, changes)
}

func TestVersionsAreNotReusedAfterRestoringABackup(t *testing.T) {
	backup := fileWith(t, nil)
	var versions []storage.Version
	for range 2 {
		changes := syntheticChanges(0, 1)
		rewrite(t, open(t, writeFile(t, backup), bolt.Options{}), changes)
		versions = append(versions, changes[0].Expect)
	}
	assert.NotEqual(t, versions[0], versions[1])
}

func TestFileStopsGrowingUnderChurn(t *testing.T) {
	const live, turnover, rounds = 400, 40, 60
	path := newPath(t)
	store := open(t, path, bolt.Options{})
	changes := syntheticChanges(0, live)

	var settled int64
	for round := range rounds {
		rewrite(t, store, changes)
		for i := range turnover {
			changes[i].Delete = true
		}
		rewrite(t, store, changes[:turnover])
		changes = append(changes[turnover:], syntheticChanges(live+round*turnover, turnover)...)
		if round == rounds/3 {
			settled = fileSize(t, path)
		}
	}
	assert.Equal(t, settled, fileSize(t, path))
}

func TestCallWaitingForItsTurnEndsWithItsContext(t *testing.T) {
	store := open(t, writeFile(t, fileWith(t, syntheticChanges(0, 1))), bolt.Options{})
	err := store.Scan(t.Context(), func(storage.Record) error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := store.Get(ctx, []string{"a"})
		return err
	})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestVisitorsPanicIsNotTakenForDamage(t *testing.T) {
	store := open(t, writeFile(t, fileWith(t, syntheticChanges(0, 1))), bolt.Options{})
	assert.PanicsWithValue(t, "bug", func() {
		_ = store.Scan(t.Context(), func(storage.Record) error { panic("bug") })
	})
	rewrite(t, store, syntheticChanges(1, 1))
}

func TestClosedStoreSaysSo(t *testing.T) {
	store := open(t, newPath(t), bolt.Options{})
	require.NoError(t, store.Close())
	_, err := scan(t, store)
	assert.ErrorIs(t, err, fs.ErrClosed)
}

// BenchmarkStore saves and loads 200,000 synthetic records of 1 to 4 KB.
func BenchmarkStore(b *testing.B) {
	changes := syntheticChanges(0, 200_000)
	save := func(b *testing.B, store *bolt.Store, changes []storage.Change) {
		for batch := range slices.Chunk(changes, 4000) {
			rewrite(b, store, batch)
		}
	}
	b.Run("first save", func(b *testing.B) {
		for b.Loop() {
			path := newPath(b)
			store := open(b, path, bolt.Options{})
			save(b, store, slices.Clone(changes))
			require.NoError(b, errors.Join(store.Close(), os.Remove(path)))
		}
	})

	path := newPath(b)
	store := open(b, path, bolt.Options{})
	save(b, store, changes)
	b.Run("later save", func(b *testing.B) {
		for b.Loop() {
			save(b, store, changes)
		}
		b.ReportMetric(float64(fileSize(b, path))/1e6, "MB")
	})
	require.NoError(b, store.Close())
	b.Run("open and load", func(b *testing.B) {
		for b.Loop() {
			store := open(b, path, bolt.Options{})
			require.NoError(b, store.Scan(b.Context(), func(storage.Record) error { return nil }))
			require.NoError(b, store.Close())
		}
	})
}
