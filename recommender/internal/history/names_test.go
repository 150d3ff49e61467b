package history

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Two pods with one id would have the same time counted once between them.
func TestPodsWithSimilarNamesGetDifferentIDs(t *testing.T) {
	const each = 20_000
	formats := []string{"%d", "db-%d", "web-798b9f965d-%05x", "%d-a-name-that-is-longer-than-a-few-words", "shard-%d-0"}
	ids := map[PodID]bool{}
	for _, format := range formats {
		for n := range each {
			ids[PodIDOf(fmt.Sprintf(format, n))] = true
		}
	}
	assert.Len(t, ids, each*len(formats))
}
