package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/examples/compare/internal/cluster"
	"github.com/podfit/podfit/internal/testenv"
)

func compareCluster(t *testing.T, args ...string) cluster.Comparison {
	t.Helper()
	var report cluster.Report
	require.NoError(t, json.Unmarshal([]byte(mustExecute(t, append([]string{"cluster", "--output", "json"}, args...)...)), &report))
	require.Len(t, report.Comparisons, 1)
	return report.Comparisons[0]
}

func TestClusterGivesEachSizersNodesAtItsDefaultsAndAtEqualHarm(t *testing.T) {
	// Twelve pods use one core each, for three days, under templates of three. Four of them
	// leave a node just short of busy, where podfit would take them for starved.
	var trace strings.Builder
	trace.WriteString("time,workload,pod,cpu,cpu_request\n")
	for hour := range 72 {
		for pod := range 12 {
			fmt.Fprintf(&trace, "%d,web,web-%d,1,3\n", 1704070800+3600*hour, pod)
		}
	}
	usage, types := filepath.Join(t.TempDir(), "usage.csv"), filepath.Join(t.TempDir(), "types.csv")
	require.NoError(t, os.WriteFile(usage, []byte(trace.String()), 0o600))
	require.NoError(t, os.WriteFile(types, []byte("node_class,node_cpu,node_memory\nsmall,4.25,16Gi\n"), 0o600))

	args := []string{usage, "--node-types", types, "--node", "small", "--seeds", "1", "--cache", filepath.Join(t.TempDir(), "cache.json")}
	got := compareCluster(t, args...)
	assert.Equal(t, got, compareCluster(t, args...), "from the cache")
	assert.True(t, got.Short)
	for i, want := range []struct {
		sizer              string
		nodes, atEqualHarm float64
	}{{"template", 12, 0}, {"VPA", 4, 3}, {"KRR", 3, 3}, {"podfit", 4, 3}} {
		sized := got.Sizers[i]
		assert.Equal(t, want.sizer, sized.Sizer)
		assert.Equal(t, 24*want.nodes, sized.NodeHours, want.sizer)
		if i > 0 {
			assert.Equal(t, 24*want.atEqualHarm, sized.EqualHarm.NodeHours, want.sizer)
		}
	}
}

func TestOnRealUsagePodfitTakesFewerNodesThanThePeaksWithLittleHarm(t *testing.T) {
	got := compareCluster(t, testenv.Data(t, "azure.csv.gz"), "--node-types", testenv.Data(t, "ec2-types.csv"), "--node", "m6i.2xlarge", "--seeds", "1", "--brief")
	template, podfit := got.Sizers[0], got.Sizers[2]
	assert.Less(t, podfit.NodeHours, template.NodeHours)
	assert.Less(t, podfit.CPUUnserved, 0.0002)
}
