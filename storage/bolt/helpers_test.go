package bolt_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
)

const pageSize = 32 << 10

func newPath(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(tb.TempDir(), "state.db")
}

func open(tb testing.TB, path string, options bolt.Options) *bolt.Store {
	tb.Helper()
	store, err := bolt.Open(path, options)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, store.Close()) })
	return store
}

// syntheticChanges creates records of 1 to 4 KB, numbered from first, in key order.
func syntheticChanges(first, count int) []storage.Change {
	changes := make([]storage.Change, count)
	for i := range changes {
		n := first + i
		changes[i].Key = fmt.Sprintf("history/shop/Deployment/web-%07d/app", n)
		changes[i].Value = bytes.Repeat([]byte{byte(n)}, 1000+n*1237%3000)
	}
	return changes
}

// rewrite makes the changes and has each expect the version that it wrote.
func rewrite(tb testing.TB, store storage.Store, changes []storage.Change) {
	tb.Helper()
	results, err := store.Write(tb.Context(), changes)
	require.NoError(tb, err)
	for i, result := range results {
		if result.Err != nil {
			tb.Fatalf("%s: %v", changes[i].Key, result.Err)
		}
		changes[i].Expect = result.Version
	}
}

func scan(tb testing.TB, store storage.Store) (records []storage.Record, err error) {
	tb.Helper()
	err = store.Scan(tb.Context(), func(record storage.Record) error {
		record.Value = bytes.Clone(record.Value)
		records = append(records, record)
		return nil
	})
	return records, err
}

// fileWith returns the bytes of a store that holds the changes.
func fileWith(tb testing.TB, changes []storage.Change) []byte {
	tb.Helper()
	path := newPath(tb)
	store := open(tb, path, bolt.Options{})
	rewrite(tb, store, changes)
	require.NoError(tb, store.Close())
	return readFile(tb, path)
}

func writeFile(tb testing.TB, content []byte) string {
	tb.Helper()
	path := newPath(tb)
	require.NoError(tb, os.WriteFile(path, content, 0o600))
	return path
}

func readFile(tb testing.TB, path string) []byte {
	tb.Helper()
	content, err := os.ReadFile(path)
	require.NoError(tb, err)
	return content
}

func fileSize(tb testing.TB, path string) int64 {
	tb.Helper()
	info, err := os.Stat(path)
	require.NoError(tb, err)
	return info.Size()
}
