package main

import (
	"bufio"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

// firstLines keeps a test of a long trace quick under the race detector.
func firstLines(t *testing.T, name string, count int) []string {
	t.Helper()
	file, err := os.Open(testenv.Data(t, name))
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	var lines []string
	scanner := bufio.NewScanner(unzipped)
	for len(lines) < count && scanner.Scan() {
		lines = append(lines, scanner.Text()+"\n")
	}
	require.NoError(t, scanner.Err())
	return lines
}

func TestRecordedContainersAreSizedOrNamedAsIdle(t *testing.T) {
	trace, state := testenv.Data(t, "containers.csv.gz"), filepath.Join(t.TempDir(), "state.db")
	got := succeed(t, "", "recommend", "--trace", trace, "--state", state, "-o", "json")
	recent, all := got.rows(t), succeed(t, "", "recommend", "--state", state, "--retention", "1y", "-o", "json").rows(t)
	require.Len(t, all, 12)
	require.Len(t, recent, 3)
	for _, r := range all {
		assert.Equal(t, "ready", r.Memory.Status)
		assert.NotEqual(t, strings.Contains(got.stderr, r.Workload), strings.Contains(got.stdout, r.Workload), r.Workload)
	}
	assert.Equal(t, got, succeed(t, "", "recommend", "--trace", trace, "--state", state, "-o", "json"))
}

func TestTheSyntheticFleetSurvivesAStop(t *testing.T) {
	lines := firstLines(t, "fleet.csv.gz", 25_000)
	state := newState(t, strings.Join(lines[:12_345], ""))
	resumed := answers(t, lines[0]+strings.Join(lines[12_345:], ""), "--trace", "-", "--state", state)
	require.Equal(t, answers(t, strings.Join(lines, ""), "--trace", "-"), resumed)
	rows := outcome{stdout: resumed}.rows(t)
	assert.Greater(t, rows.find(t, "logs", "big").Memory.Target, 2*rows.find(t, "logs", "m.large").Memory.Target)
}

func TestRecordedVMsAreReplayed(t *testing.T) {
	result := succeed(t, strings.Join(firstLines(t, "vms.csv.gz", 100_000), ""), "replay", "--trace", "-", "-o", "json").scores(t)
	assert.Len(t, result.Workloads, 142)
	assert.Greater(t, result.CPU.Reserved, 1.0)
	assert.Less(t, result.CPU.Over, 0.2)
}
