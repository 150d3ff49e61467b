package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEvictionsPrintsARowForEachRecommender(t *testing.T) {
	out := mustExecute(t, "evictions", filepath.Join(writeTraces(t), "own.csv"))

	assert.Regexp(t, `(?s)EVICTIONS.*\nown +podfit +\d+ .*\nown +VPA +\d+ .*\nown +VPA, no floors +\d+ `, out)
}
