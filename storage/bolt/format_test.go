package bolt_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage/bolt"
)

// The golden file holds syntheticChanges(0, 40), and is never rewritten.
func TestAFileOfFormat1OpensWholeAndTakesWrites(t *testing.T) {
	unzipped, err := gzip.NewReader(bytes.NewReader(readFile(t, "testdata/format-1.db.gz")))
	require.NoError(t, err)
	content, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	store := open(t, writeFile(t, content), bolt.Options{})

	records, err := scan(t, store)
	require.NoError(t, err)
	want := syntheticChanges(0, 40)
	require.Len(t, records, len(want))
	for i, record := range records {
		require.Equal(t, want[i].Key, record.Key)
		require.Equal(t, want[i].Value, record.Value)
		want[i].Expect = record.Version
	}
	rewrite(t, store, want)
}
