package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/examples/compare/internal/accuracy"
)

func execute(args ...string) (string, error) {
	var out strings.Builder
	cmd := newCommand()
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	err := cmd.Execute()
	return out.String(), err
}

func mustExecute(t *testing.T, args ...string) string {
	t.Helper()
	out, err := execute(args...)
	require.NoError(t, err)
	return out
}

// writeTraces fills a folder with four synthetic days under the standard names.
func writeTraces(t *testing.T) (folder string) {
	t.Helper()
	trace := []byte("time,workload,pod,node_class,cpu,memory\n")
	for hour := range 96 {
		trace = fmt.Appendf(trace, "%d,logs,logs-a,small,%dm,%dMi\n", 1767571200+hour*3600, 100+hour%7*10, 200+hour%5)
	}
	folder = t.TempDir()
	for _, file := range append(accuracy.StandardTraces(), accuracy.StandardTrace{File: "own.csv"}) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, file.File), trace, 0o600))
	}
	return folder
}

func TestAccuracyLabelsSyntheticDataAndCreditsTheRest(t *testing.T) {
	t.Setenv("PODFIT_DATA", writeTraces(t))
	out := mustExecute(t, "accuracy")
	assert.Regexp(t, `fleet \(synthetic\) +VPA by class +1\.\d{3} `, out)
	assert.Regexp(t, `fleet \(synthetic\) +memory `, out)
	assert.Contains(t, out, "Bitbrains")
}

func TestAccuracyScoresEveryRecommenderOnTheSameSamples(t *testing.T) {
	out := mustExecute(t, "accuracy", "--output", "json", "--from-day", "1", filepath.Join(writeTraces(t), "own.csv"))
	var report accuracy.Report
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	require.Len(t, report.Traces, 1)

	var names []string
	for _, row := range report.Traces[0].Rows {
		names = append(names, row.Name)
		assert.Equal(t, int64(24), row.CPU.Samples, row.Name)
		assert.InDelta(t, 1.5, row.CPU.Reserved, 0.5, row.Name)
	}
	assert.Equal(t, []string{"podfit", "VPA", "VPA, margin 30%", "VPA by class", "KRR's rule"}, names)
	require.NotNil(t, report.Traces[0].EqualRisk.CPU)
}

func TestAccuracyScoresAPolicyThatFollowsTheClockAtEqualRisk(t *testing.T) {
	out := mustExecute(t, "accuracy", "--follow-clock", "--brief", filepath.Join(writeTraces(t), "own.csv"))
	assert.Regexp(t, `own +podfit, followClock +1\.\d{3} `, out)
	assert.Regexp(t, `own +CPU +-?[\d.]+% `, out)
	assert.NotContains(t, out, "KRR")
}

func TestSpeedPrintsOneObjectOfSixRatios(t *testing.T) {
	var ratios map[string]float64
	require.NoError(t, json.Unmarshal([]byte(mustExecute(t, "speed", "--workloads", "20", "--rounds", "1", "--output", "json")), &ratios))
	assert.ElementsMatch(t, []string{"add", "observe", "observeHandle", "recommend", "encode", "heap"}, slices.Collect(maps.Keys(ratios)))
	for key, ratio := range ratios {
		assert.Positive(t, ratio, key)
	}
}

func TestSpeedMeasuresAndProfilesOneKey(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "cpu.prof")
	out := mustExecute(t, "speed", "--workloads", "10", "--classes", "2", "--rounds", "1", "--only", "encode", "--cpuprofile", profile)
	assert.Regexp(t, `\nencode +[\d.]+ ns +[\d.]+ ns`, out)
	assert.NotContains(t, out, "observe")
	written, err := os.ReadFile(profile)
	require.NoError(t, err)
	assert.NotEmpty(t, written)
}

func TestSpeedObservesInARandomOrderAndSaysSo(t *testing.T) {
	out := mustExecute(t, "speed", "--workloads", "10", "--rounds", "1", "--only", "observe", "--shuffle")
	assert.Regexp(t, `\nobserve +[\d.]+ ns +[\d.]+ ns`, out)
	assert.Contains(t, out, "random order")
}

func TestBadArgumentsGetAnErrorThatNamesTheCause(t *testing.T) {
	folder := writeTraces(t)
	own := filepath.Join(folder, "own.csv")
	for want, args := range map[string][]string{
		"neither table nor json": {"speed", "--output", "xml"},
		`unknown key "fast"`:     {"speed", "--only", "fast"},
		"0 rounds":               {"speed", "--rounds", "0"},
		"--cpuprofile":           {"speed", "--cpuprofile", folder},
		"--data or PODFIT_DATA":  {"accuracy", "--data", t.TempDir()},
		"no-such.csv":            {"accuracy", "no-such.csv"},
		`--workloads is "3/2"`:   {"accuracy", "--workloads", "3/2", own},
		"not after --from-day":   {"accuracy", "--from-day", "3", "--to-day", "3", own},
		"first 48 hours":         {"accuracy", "--to-day", "2", own},
	} {
		_, err := execute(args...)
		assert.ErrorContains(t, err, want)
	}
}
