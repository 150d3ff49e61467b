package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/target/simulate"
)

type simulatedScenario struct {
	Name             string
	Template, Podfit struct {
		Memory         struct{ Reserved, HighestLimit float64 }
		Kills, Resizes int
		Warnings       []string
	}
}

func simulateJSON(t *testing.T, policy string, args ...string) []simulatedScenario {
	t.Helper()
	var decoded struct {
		Synthetic bool
		Scenarios []simulatedScenario
	}
	got := succeed(t, policy, append([]string{"simulate", "--policy", "-", "--output", "json"}, args...)...)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &decoded))
	assert.True(t, decoded.Synthetic)
	return decoded.Scenarios
}

func TestSimulateNeedsNoInputAndSaysThatItIsSynthetic(t *testing.T) {
	got := succeed(t, "", "simulate")
	assert.Contains(t, got.stdout, "synthetic")
	assert.Empty(t, got.stderr)
	for _, s := range simulate.BuiltIn() {
		assert.Regexp(t, `\n`+s.Name+` +template +\d+m +\d+Mi .*\n +podfit +\d+m `, got.stdout)
	}
}

func TestSimulateFollowsThePolicyAndTheMode(t *testing.T) {
	runs := simulateJSON(t, "memory: {max: 2Gi}", "--scenario", "leak", "--scenario", "steady")
	require.Len(t, runs, 2)
	leak := runs[0]
	assert.Equal(t, "leak", leak.Name)
	assert.Equal(t, float64(1<<30), leak.Template.Memory.HighestLimit)
	assert.Equal(t, float64(2<<30), leak.Podfit.Memory.HighestLimit)
	assert.Less(t, leak.Podfit.Kills, leak.Template.Kills)
	assert.Contains(t, leak.Podfit.Warnings, "MemoryLeak")
	assert.Positive(t, runs[1].Podfit.Resizes)

	assert.Zero(t, simulateJSON(t, "{}", "--scenario", "steady", "--mode", "create")[0].Podfit.Resizes)
}

func TestSimulateDrawsBothResourcesAndTheKills(t *testing.T) {
	page := succeed(t, "", "simulate", "--scenario", "cache", "--output", "html").stdout
	assert.Contains(t, page, "synthetic")
	assert.Equal(t, 2, strings.Count(page, "<svg"))
	assert.Equal(t, 1, strings.Count(page, "fill:#C62828"))
}

func TestSimulateRefusesWhatItDoesNotKnow(t *testing.T) {
	podfit(t, "", "simulate", "--scenario", "laek").requireFailure(t, `no scenario "laek"; want one of steady, `)
	podfit(t, "", "simulate", "leak").requireFailure(t, "--scenario")
	podfit(t, "", "simulate", "--mode", "evict").requireFailure(t, "want auto, in-place or create")
	podfit(t, "cpu: {risk: lwo}", "simulate", "--policy", "-").requireFailure(t, "lwo")
}
