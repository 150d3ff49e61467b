package eviction_test

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/examples/compare/internal/eviction"
	"github.com/podfit/podfit/internal/testenv"
)

// synthetic is a week of one pod, sampled every quarter of an hour.
func synthetic(mebibytes func(hour int) int) *strings.Reader {
	text := []byte("time,workload,cpu,memory\n")
	for quarter := range 7 * 24 * 4 {
		text = fmt.Appendf(text, "%d,web,1,%dMi\n", 1767571200+quarter*900, mebibytes(quarter/4))
	}
	return strings.NewReader(string(text))
}

func TestAPodIsEvictedWhenItsNeedChanges(t *testing.T) {
	steady, err := eviction.Replay(t.Context(), "steady", synthetic(func(int) int { return 1000 }))
	require.NoError(t, err)
	tripled, err := eviction.Replay(t.Context(), "tripled", synthetic(func(hour int) int { return 1000 + 2000*(hour/100) }))
	require.NoError(t, err)

	require.Len(t, steady, 3)
	for i := range steady {
		assert.Zero(t, steady[i].Evictions, steady[i].Recommender)
		assert.InDelta(t, 1.2, steady[i].Memory.Reserved, 0.2, steady[i].Recommender)
		assert.Positive(t, tripled[i].Evictions, tripled[i].Recommender)
		assert.Positive(t, tripled[i].Memory.Over, tripled[i].Recommender)
	}
}

func TestATraceWithinTheWarmUpIsRefused(t *testing.T) {
	_, err := eviction.Replay(t.Context(), "short", strings.NewReader("time,workload,cpu\n1767571200,web,1\n"))
	assert.ErrorContains(t, err, "short: nothing to count")
}

// someWorkloads keeps one in so many of a recorded trace's workloads, since all would take minutes.
func someWorkloads(t *testing.T, name string, oneIn uint32) *strings.Reader {
	file, err := os.Open(testenv.Data(t, name+".csv.gz"))
	require.NoError(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	require.NoError(t, err)
	var kept strings.Builder
	lines, column := bufio.NewScanner(text), -1
	for lines.Scan() {
		fields := strings.Split(lines.Text(), ",")
		if column < 0 {
			column = slices.Index(fields, "workload")
		} else if crc32.ChecksumIEEE([]byte(fields[column]))%oneIn != 0 {
			continue
		}
		kept.WriteString(lines.Text() + "\n")
	}
	require.NoError(t, lines.Err())
	return strings.NewReader(kept.String())
}

func TestPodfitEvictsNoMoreThanVPAOnRecordedTraces(t *testing.T) {
	for name, oneIn := range map[string]uint32{"azure": 16, "crane": 8, "openshift-apps": 8, "openshift-daemons": 5} {
		t.Run(name, func(t *testing.T) {
			rows, err := eviction.Replay(t.Context(), name, someWorkloads(t, name, oneIn))
			require.NoError(t, err)
			t.Log(rows)
			assert.Positive(t, rows[2].Evictions, "these workloads never move")
			for _, rival := range rows[1:] {
				assert.LessOrEqual(t, rows[0].Evictions, rival.Evictions, rival.Recommender)
			}
		})
	}
}
