package bolt_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
)

func TestAWriteThatTheNextOpenWouldMissFails(t *testing.T) {
	for name, disturb := range map[string]func(path string) error{
		"deleted":        os.Remove,
		"folder deleted": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
		"moved":          func(path string) error { return os.Rename(path, path+".old") },
		"replaced": func(path string) error {
			require.NoError(t, os.Remove(path))
			return os.WriteFile(path, nil, 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			t.Chdir(dir)
			store, err := bolt.Open("state.db", bolt.Options{})
			require.NoError(t, err)
			defer store.Close()
			t.Chdir(t.TempDir())
			_, err = store.Write(t.Context(), []storage.Change{{Key: "a"}})
			require.NoError(t, err, "another working directory does no harm")

			require.NoError(t, disturb(filepath.Join(dir, "state.db")))
			_, err = store.Write(t.Context(), []storage.Change{{Key: "b"}})
			require.ErrorIs(t, err, bolt.ErrGone)
		})
	}
}
