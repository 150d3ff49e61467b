package repotest

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

const core = "recommender/internal/"

// coreMayImport lists all that each part of the recommender's core may import beside the standard library.
var coreMayImport = map[string][]string{
	"timeline": {},
	"trend":    {},
	"feedback": {"timeline"},
	"estimate": {"timeline", "histogram"},
	"history":  {"timeline", "trend", "feedback", "estimate", "storage"},
	"record":   {"timeline", "feedback", "estimate", "history", "storage"},
	"persist":  {"history", "record", "storage"},
}

func TestTheCoresPackagesImportOneWayOnly(t *testing.T) {
	found := 0
	for folder, imports := range readSources(t).code {
		part, inCore := strings.CutPrefix(folder, core)
		if !inCore {
			continue
		}
		found++
		for _, imported := range imports {
			assert.True(t, slices.Contains(coreMayImport[part], strings.TrimPrefix(imported, core)), "%s imports %s", folder, imported)
		}
	}
	assert.Len(t, coreMayImport, found)
}

func TestMachineryStaysOutOfThePublicRecommender(t *testing.T) {
	names, err := filepath.Glob(filepath.Join(testenv.Root(), "recommender", "*.go"))
	require.NoError(t, err)
	require.NotEmpty(t, names)
	lines := 0
	for _, name := range names {
		if !strings.HasSuffix(name, "_test.go") {
			source, err := os.ReadFile(name)
			require.NoError(t, err)
			lines += bytes.Count(source, []byte("\n"))
		}
	}
	assert.LessOrEqual(t, lines, 2600)
}
