package bolt_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage/bolt"
)

// withFullDisk calls do while no file of this process can grow past size.
func withFullDisk(t *testing.T, size uint64, do func()) {
	t.Helper()
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	do()
}

func TestFullDiskAtCreationLeavesNoFile(t *testing.T) {
	path := newPath(t)
	withFullDisk(t, 3*pageSize, func() {
		_, err := bolt.Open(path, bolt.Options{})
		require.ErrorIs(t, err, syscall.EFBIG)
	})
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestWriteThatMetAFullDiskSucceedsOnceThereIsRoom(t *testing.T) {
	path, changes := newPath(t), syntheticChanges(0, 1000)
	store := open(t, path, bolt.Options{})
	rewrite(t, store, changes[:10])

	withFullDisk(t, 1<<20, func() {
		_, err := store.Write(t.Context(), changes)
		require.ErrorContains(t, err, "file too large")
	})
	rewrite(t, store, changes)

	require.NoError(t, store.Close())
	records, err := scan(t, open(t, path, bolt.Options{}))
	require.NoError(t, err)
	assert.Len(t, records, len(changes))
}
