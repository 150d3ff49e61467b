package scale

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
)

// cluster keeps its history in bbolt.
type cluster struct {
	*Cluster
	store *bolt.Store
	path  string
}

func newCluster(tb testing.TB, nodes int) *cluster {
	path := filepath.Join(tb.TempDir(), "state.db")
	store, err := bolt.Open(path, bolt.Options{})
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, store.Close()) })
	return &cluster{NewCluster(tb, nodes, store), store, path}
}

func (c *cluster) fileMB(tb testing.TB) float64 {
	info, err := os.Stat(c.path)
	require.NoError(tb, err)
	return float64(info.Size()) / 1e6
}

// recordsMB is what the file holds. The file itself grows in large steps.
func (c *cluster) recordsMB(tb testing.TB) (size float64) {
	require.NoError(tb, c.store.Scan(tb.Context(), func(r storage.Record) error {
		size += float64(len(r.Value)) / 1e6
		return nil
	}))
	return size
}

func heapMB() float64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}
