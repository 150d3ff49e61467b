package main

import (
	"encoding/csv"
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender/replay"
)

func (o outcome) scores(t *testing.T) (result replay.Result) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &result))
	return result
}

func TestReplayScoresThePolicyGiven(t *testing.T) {
	trace := "time,workload,cpu,memory\n" + hourly(0, 50, "web,0.5,1Gi")
	args := []string{"replay", "--trace", "-", "--policy", tempFile(t, "policy.json", `{"cpu": {"max": "250m"}, "memory": {"min": "4Gi"}}`)}
	result := succeed(t, trace, append(args, "-o", "json")...).scores(t)
	assert.Equal(t, replay.Figures{Samples: 2, Reserved: 0.5, Over: 1, Short: 0.5}, result.CPU)
	assert.Equal(t, replay.Figures{Samples: 2, Reserved: 4}, result.Memory)
	assert.Regexp(t, `\(all\) +0.500 +100.00% +0.00 +4.000 +0.00% +0.00 +50.00%\n`, succeed(t, trace, args...).stdout)
}

func TestDecisionsHoldEachQuestionAndKeepNamesAsText(t *testing.T) {
	trace := "time,workload,cpu\n" + every(1801, 0, 100, `"=web,1",0.5`)
	path := filepath.Join(t.TempDir(), "decisions.csv")
	succeed(t, trace, "replay", "--trace", "-", "--decisions", path)
	records, err := csv.NewReader(strings.NewReader(contentOf(t, path))).ReadAll()
	require.NoError(t, err)
	require.Len(t, records, 3)
	assert.Equal(t, "time,namespace,workload,pod,container,cpu,memory", strings.Join(records[0], ","))
	for i, record := range records[1:] {
		assert.Equal(t, []string{strconv.Itoa(monday + (48+i)*3600), "", "'=web,1", "", "", record[5], ""}, record)
		cpu, err := strconv.ParseFloat(record[5], 64)
		require.NoError(t, err)
		assert.InDelta(t, 0.75, cpu, 0.25)
	}
}

func TestAFailedReplayOverwritesNothing(t *testing.T) {
	earlier := tempFile(t, "decisions.csv", "earlier")
	podfit(t, fleet(60)+"bad\n", "replay", "--trace", "-", "--decisions", earlier).requireFailure(t, "standard input: line 482")
	podfit(t, "", "replay", "--trace", earlier, "--decisions", earlier).requireFailure(t, "would overwrite an input")
	assert.Equal(t, "earlier", contentOf(t, earlier))

	nowhere := filepath.Join(t.TempDir(), "absent", "decisions.csv")
	podfit(t, fleet(100), "replay", "--trace", "-", "--decisions", nowhere).requireFailure(t, "podfit: open "+nowhere)
}

func TestAShortTraceIsSaidToScoreNothing(t *testing.T) {
	for _, format := range []string{"table", "json", "html"} {
		assert.Contains(t, succeed(t, fleet(48), "replay", "--trace", "-", "-o", format).stderr, "nothing was scored")
	}
}
