package repotest

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const core = "recommender/internal/"

// coreMayImport lists all that each part of the recommender's core may import beside the standard library.
var coreMayImport = map[string][]string{
	"timeline": {},
	"trend":    {},
	"feedback": {"timeline"},
	"estimate": {"timeline", "histogram"},
	"history":  {"timeline", "trend", "feedback", "estimate", "storage", "internal/kinds"},
	"record":   {"timeline", "feedback", "estimate", "history", "storage"},
	"persist":  {"timeline", "history", "record", "storage"},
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
