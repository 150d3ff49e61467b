package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
)

func syntheticChanges(count, size int) []storage.Change {
	changes := make([]storage.Change, count)
	for i := range changes {
		changes[i] = storage.Change{Key: fmt.Sprintf("history/shop/Deployment/web-%06d/app", i), Value: make([]byte, size)}
		rand.Read(changes[i].Value)
	}
	return changes
}

// rewrite makes the changes and has each expect the version that it wrote.
func rewrite(tb testing.TB, store storage.Store, changes []storage.Change) {
	tb.Helper()
	results, err := store.Write(tb.Context(), changes)
	require.NoError(tb, err)
	for i, result := range results {
		require.NoError(tb, result.Err)
		changes[i].Expect = result.Version
	}
}

// requireStored checks that the store holds the changes' values and nothing else.
func requireStored(t *testing.T, store storage.Store, changes []storage.Change) {
	t.Helper()
	want, got := map[string][sha256.Size]byte{}, map[string][sha256.Size]byte{}
	for _, change := range changes {
		want[change.Key] = sha256.Sum256(change.Value)
	}
	require.NoError(t, store.Scan(t.Context(), func(record storage.Record) error {
		got[record.Key] = sha256.Sum256(record.Value)
		return nil
	}))
	require.Equal(t, want, got)
}

func benchmarkStore(b *testing.B, store storage.Store, records int) {
	b.Helper()
	changes := syntheticChanges(records, 2500)
	rewrite(b, store, changes)
	b.Run(fmt.Sprintf("write/%d", records), func(b *testing.B) {
		for b.Loop() {
			rewrite(b, store, changes)
		}
	})
	b.Run(fmt.Sprintf("scan/%d", records), func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, store.Scan(b.Context(), func(storage.Record) error { return nil }))
		}
	})
}
