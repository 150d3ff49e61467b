package bolt_test

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
)

// requireRefused checks that neither a writer nor a reader opens a file with
// this content, and that neither changes it.
func requireRefused(t *testing.T, content []byte, want error, cause string) {
	t.Helper()
	path := writeFile(t, content)
	for _, readOnly := range []bool{false, true} {
		_, err := bolt.Open(path, bolt.Options{ReadOnly: readOnly})
		require.ErrorIs(t, err, want)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, cause)
	}
	require.True(t, bytes.Equal(content, readFile(t, path)), "the file changed")
}

// bboltFile returns the bytes of a database that bbolt made on its own.
func bboltFile(t *testing.T, options *bbolt.Options, bucket, key, value string) []byte {
	t.Helper()
	path := newPath(t)
	db, err := bbolt.Open(path, 0o600, options)
	require.NoError(t, err)
	if bucket != "" {
		require.NoError(t, db.Update(func(tx *bbolt.Tx) error {
			created, err := tx.CreateBucket([]byte(bucket))
			require.NoError(t, err)
			return created.Put([]byte(key), []byte(value))
		}))
	}
	require.NoError(t, db.Close())
	return readFile(t, path)
}

func TestForeignFileIsRefusedAndLeftAlone(t *testing.T) {
	for name, test := range map[string]struct {
		content []byte
		cause   string
	}{
		"one byte":         {[]byte("x"), "not a podfit state file"},
		"a trace":          {bytes.Repeat([]byte("time,workload,cpu\n"), 10_000), "not a podfit state file"},
		"zeros":            {make([]byte, 8*pageSize), "not a podfit state file"},
		"another database": {bboltFile(t, nil, "users", "a", "b"), "another program's"},
		// bbolt would add the list on opening this one for writing.
		"one with no free list": {bboltFile(t, &bbolt.Options{NoFreelistSync: true}, "users", "a", "b"), "another program's"},
		"a newer format":        {bboltFile(t, nil, "podfit", "format", "2"), `format "2"`},
	} {
		t.Run(name, func(t *testing.T) { requireRefused(t, test.content, bolt.ErrFormat, test.cause) })
	}
}

func TestPathThatCannotBeAFileIsNamed(t *testing.T) {
	_, err := bolt.Open(t.TempDir(), bolt.Options{})
	require.ErrorContains(t, err, "folder")

	path := filepath.Join(t.TempDir(), "absent", "state.db")
	_, err = bolt.Open(path, bolt.Options{})
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, path)
}

func TestFileLeftByACrashAtCreationIsANewStore(t *testing.T) {
	blank := bboltFile(t, nil, "", "", "")
	records, err := scan(t, open(t, writeFile(t, blank), bolt.Options{ReadOnly: true}))
	require.NoError(t, err)
	assert.Empty(t, records)

	for _, content := range [][]byte{nil, blank} {
		rewrite(t, open(t, writeFile(t, content), bolt.Options{}), syntheticChanges(0, 1))
	}
}

func TestOpenFileIsLockedUntilClosed(t *testing.T) {
	path := newPath(t)
	holder := open(t, path, bolt.Options{})
	for _, options := range []bolt.Options{{}, {ReadOnly: true, LockTimeout: -1}} {
		_, err := bolt.Open(path, options)
		require.ErrorIs(t, err, bolt.ErrLocked)
	}
	require.NoError(t, holder.Close())
	open(t, path, bolt.Options{})
}

func TestReadersShareAFileAndChangeNothing(t *testing.T) {
	content := fileWith(t, syntheticChanges(0, 3))
	path := writeFile(t, content)
	for range 2 {
		reader := open(t, path, bolt.Options{ReadOnly: true})
		records, err := scan(t, reader)
		require.NoError(t, err)
		assert.Len(t, records, 3)
		_, err = reader.Write(t.Context(), []storage.Change{{Key: "a"}})
		require.ErrorContains(t, err, "read-only")
	}
	_, err := bolt.Open(path, bolt.Options{LockTimeout: -1})
	require.ErrorIs(t, err, bolt.ErrLocked)
	assert.True(t, bytes.Equal(content, readFile(t, path)), "the file changed")
}

func TestReaderCreatesNoFile(t *testing.T) {
	path := newPath(t)
	_, err := bolt.Open(path, bolt.Options{ReadOnly: true})
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.NoFileExists(t, path)
}
