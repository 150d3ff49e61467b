package bolt_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
	"github.com/podfit/podfit/storage/storagetest"
)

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
