package textfile_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/textfile"
)

func TestTheLimitHoldsForTheTextAndNotForTheFile(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write(make([]byte, 1<<20+1))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	_, err = textfile.ReadAll(&zipped, 1<<20)
	assert.ErrorContains(t, err, "over 1 MiB")
}

func TestAnEndlessFileIsRefused(t *testing.T) {
	_, err := textfile.ReadAll(io.MultiReader(strings.NewReader("text"), rand.Reader), 1<<20)
	assert.ErrorContains(t, err, "over 1 MiB")
}

func TestEveryEncodingGivesTheSameText(t *testing.T) {
	for _, file := range []string{"a\n", "\ufeffa\r\n", "\xff\xfea\x00\r\x00", "\xfe\xff\x00a\x00\n"} {
		text, err := textfile.ReadAll(strings.NewReader(file), 100)
		require.NoError(t, err)
		assert.Equal(t, "a\n", string(text))
	}
}
