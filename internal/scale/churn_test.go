package scale

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every day a third of the nodes are replaced, with all their pods. The daily
// summaries fill for 15 days, so flat is measured over the 30 days after that.
func TestThirtyDaysOfChurnLeaveHeapAndFileFlat(t *testing.T) {
	const nodes = 24
	c := newCluster(t, nodes)
	empty := heapMB()
	run := func(days int) (heap, file, records float64, series int) {
		for i := range days * 8 {
			c.replaceNode(i % nodes)
			c.Round(t, 3*time.Hour, false)
			if i%8 == 7 {
				c.Expire(c.now)
				require.NoError(t, c.Save(t.Context()))
			}
		}
		return heapMB() - empty, c.fileMB(t), c.recordsMB(t), len(c.Series())
	}
	heap, file, records, series := run(15)
	laterHeap, laterFile, laterRecords, laterSeries := run(30)
	t.Logf("heap %.1f to %.1f MB, file %.1f to %.1f MB, records %.2f to %.2f MB", heap, laterHeap, file, laterFile, records, laterRecords)
	assert.Equal(t, series, laterSeries)
	assert.Less(t, laterHeap, 1.05*heap)
	assert.Less(t, laterFile, 1.05*file)
	assert.Less(t, laterRecords, 1.05*records)
}
