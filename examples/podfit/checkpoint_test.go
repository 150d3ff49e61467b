package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	webVPA = `kind: VerticalPodAutoscaler
metadata: {namespace: shop, name: web-vpa}
spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
`
	// VPA's buckets 14 and 22 end at 216m and 414 MB.
	webCheckpoint = `kind: VerticalPodAutoscalerCheckpoint
metadata: {namespace: shop, name: web-vpa-app}
spec: {vpaObjectName: web-vpa, containerName: app}
status:
  version: v3
  firstSampleStart: "2026-01-05T00:00:00Z"
  lastSampleStart: "2026-01-13T00:00:00Z"
  cpuHistogram: {bucketWeights: {"14": 10000}}
  memoryHistogram: {bucketWeights: {"22": 10000}}
`
)

func TestCheckpointsAreImportedIntoTheStateOnce(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state.db")
	dump := webVPA + webCheckpoint + strings.ReplaceAll(webCheckpoint, "web", "orphan")
	got := succeed(t, dump, "recommend", "--vpa-checkpoints", "-", "--state", state, "-o", "json")
	assert.Contains(t, got.stderr, "not in the dump: shop/orphan-vpa-app")
	web := got.rows(t).find(t, "web", "")
	assert.InDelta(t, 1.3, web.CPU.Target/0.216, 0.32)
	assert.InDelta(t, 1.3, web.Memory.Target/414e6, 0.32)

	before := contentOf(t, state)
	assert.Equal(t, got.stdout, succeed(t, "", "recommend", "--state", state, "-o", "json").stdout)
	assert.Equal(t, got, succeed(t, dump, "recommend", "--vpa-checkpoints", "-", "--state", state, "-o", "json"))
	assertHolds(t, state, before)
}

func TestABadDumpOfCheckpointsLeavesNoState(t *testing.T) {
	for dump, cause := range map[string]string{
		webCheckpoint: "dump both kinds together",
		webVPA:        "holds no VerticalPodAutoscalerCheckpoint",
		webVPA + strings.Replace(webCheckpoint, "v3", "v2", 1):                 "only v3",
		webVPA + strings.Replace(webCheckpoint, "2026-01-13", "2126-01-13", 1): "future",
	} {
		state := filepath.Join(t.TempDir(), "state.db")
		podfit(t, dump, "recommend", "--vpa-checkpoints", "-", "--state", state).requireFailure(t, cause)
		assert.NoFileExists(t, state)
	}
}

func TestAnOperatorsCheckpointReachesItsPodsOrIsNamedWithTheRemedy(t *testing.T) {
	dump := strings.Replace(webVPA, "apps/v1, kind: Deployment", "monitoring.coreos.com/v1, kind: Prometheus", 1) + webCheckpoint
	got := succeed(t, dump, "recommend", "--vpa-checkpoints", "-")
	assert.Regexp(t, "if shop/Prometheus/web owns a StatefulSet.*kubectl get .*statefulsets", got.stderr)

	for name, container := range map[string]string{"shard-0": "app", "shard-1": "app", "config": "other"} {
		dump += fmt.Sprintf(`---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: shop, name: %s, ownerReferences: [{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, name: web}]}
spec: {template: {spec: {containers: [{name: %s}]}}}
`, name, container)
	}
	got = succeed(t, dump, "recommend", "--vpa-checkpoints", "-", "-o", "json")
	assert.Empty(t, got.stderr)
	assert.Len(t, got.rows(t), 2)
	for _, name := range []string{"shard-0", "shard-1"} {
		assert.Equal(t, "StatefulSet", got.rows(t).find(t, name, "").Kind)
	}
}
