package replicatest_test

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
	"github.com/podfit/podfit/storage/memory"
)

// ConfigMaps and PostgreSQL have the same test in examples/controller/e2e.

var seeds = flag.Int("seeds", 40, "how many seeds to try in memory")

func TestFollowersEqualTheLeaderOrKnowThatTheyAreStale(t *testing.T) {
	t.Run("memory", func(t *testing.T) {
		replicatest.Run(t, *seeds, func(*testing.T) storage.Store { return memory.New() })
	})
	t.Run("bolt", func(t *testing.T) {
		replicatest.Run(t, 5, func(t *testing.T) storage.Store {
			store, err := bolt.Open(filepath.Join(t.TempDir(), "state.db"), bolt.Options{})
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, store.Close()) })
			return store
		})
	})
}
