package ablate

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender/replay"
)

func TestEveryRuleHasASwitchAndOneIsSeenToWork(t *testing.T) {
	folder := t.TempDir()
	overlay, err := writeOverlay(t.Context(), folder)
	require.NoError(t, err)
	program := filepath.Join(folder, "ask")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "-o", program, "./testdata/ask").CombinedOutput()
	require.NoError(t, err, "%s", out)
	floorAfterAKill := func(without string) string {
		cmd := exec.CommandContext(t.Context(), program)
		cmd.Env = append(os.Environ(), switchVariable+"="+without)
		out, err := cmd.Output()
		require.NoError(t, err)
		return strings.TrimSpace(string(out))
	}
	assert.Equal(t, "1280", floorAfterAKill(none))
	assert.Equal(t, "1280", floorAfterAKill("weekly"))
	assert.Equal(t, "0", floorAfterAKill("kills"))
}

func TestARuleWhoseFunctionIsGoneIsAnError(t *testing.T) {
	_, err := (&Rule{Name: "old", file: "a.go", function: "gone"}).addSwitch([]byte("package a\nfunc other() {}\n"), true)
	assert.ErrorContains(t, err, "rule old: a.go has 0 functions named gone")
}

func TestTheTableListsOnlyWhatMoves(t *testing.T) {
	report, err := NewReport([]string{"weekly", "kills"})
	require.NoError(t, err)
	for i, reserved := range []float64{2, 2.01, 1.5} {
		report.Runs[i].Traces = []Trace{{"web", replay.Score{Memory: replay.Figures{Reserved: reserved}}}}
		report.Runs[i].Scenarios = []Scenario{{Name: "leak", Failures: i / 2}}
	}
	var table strings.Builder
	require.NoError(t, report.WriteTable(&table))
	assert.Equal(t, "Without weekly\n  nothing moves\nWithout kills\n  web, memory: reserved 2.00 -> 1.50\n  scenario leak: failures 0 -> 1\n", table.String())

	_, err = NewReport([]string{"monthly"})
	assert.ErrorContains(t, err, `no rule "monthly"`)
}
