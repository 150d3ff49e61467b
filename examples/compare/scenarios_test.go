package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/examples/compare/internal/scenarios"
)

func TestScenariosApplyVPAsAnswersWithItsLimitRatio(t *testing.T) {
	var report scenarios.Report
	require.NoError(t, json.Unmarshal([]byte(mustExecute(t, "scenarios", "steady", "leak", "office-hours", "--output", "json")), &report))
	assert.True(t, report.Synthetic)
	byName := map[string]scenarios.Comparison{}
	for _, c := range report.Scenarios {
		byName[c.Name] = c
	}
	assert.InDelta(t, 1.25, byName["steady"].VPA.MemoryReserved/(3*400<<20), 0.1, "a margin of 15%, and the rest of a bucket")
	assert.Greater(t, byName["leak"].VPA.HighestMemoryLimit, byName["leak"].Podfit.HighestMemoryLimit)
	assert.Positive(t, byName["office-hours"].VPA.Throttled, "its CPU limit falls with its request")
}
