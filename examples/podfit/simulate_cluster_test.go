package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
)

type simulatedCluster struct {
	Assumptions []string
	Cluster     []struct {
		Sizer, Binds, WorstWorkload  string
		NodeHours, Cost, CPUUnserved float64
		Kills, Evictions, Moves      int
		Workloads                    []struct {
			Workload string
			CPU      struct{ Reserved float64 }
		}
	}
}

func simulateCluster(t *testing.T, stdin string, args ...string) (decoded simulatedCluster) {
	t.Helper()
	got := succeed(t, stdin, append([]string{"simulate", "--output", "json"}, args...)...)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &decoded))
	require.Len(t, decoded.Cluster, 2)
	return decoded
}

// idlePods is a trace of four pods that use 400m and 1Gi, each hour, with the given requests.
func idlePods(days int, requests string) string {
	var trace strings.Builder
	trace.WriteString("time,namespace,kind,workload,pod,cpu,memory,cpu_request,memory_request\n")
	for hour := range 24 * days {
		for pod := range 4 {
			fmt.Fprintf(&trace, "%d,shop,Deployment,web,web-%d,0.4,1Gi,%s\n", 1704070800+3600*hour, pod, requests)
		}
	}
	return trace.String()
}

func fourCoreNodes(t *testing.T) string {
	return tempFile(t, "types.csv", "node_class,node_cpu,node_memory,usd_per_hour\nsmall,4,16Gi,2\n")
}

func TestSimulateGivesTheBillOfARecordedCluster(t *testing.T) {
	got := simulateCluster(t, idlePods(10, "3,2Gi"), "--trace", "-", "--node-types", fourCoreNodes(t), "--warmup", "9d")
	template, podfit := got.Cluster[0], got.Cluster[1]
	assert.Equal(t, []string{"template", "podfit"}, []string{template.Sizer, podfit.Sizer})
	assert.Equal(t, 4*24.0, template.NodeHours)
	assert.InDelta(t, 4*24*2, template.Cost, 1e-6)
	assert.Equal(t, "cpu", template.Binds)
	assert.Equal(t, 24.0, podfit.NodeHours)
	assert.Zero(t, podfit.CPUUnserved)
	assert.Empty(t, got.Assumptions)
}

func TestSimulateSaysWhatItAssumedAndThatAShortTraceSavesNothing(t *testing.T) {
	got := succeed(t, idlePods(1, ","), "simulate", "--trace", "-")
	assert.Regexp(t, `\ntemplate +24 +\$4\.42 `, got.stdout, "one node of 4 cores and 16Gi, at the default prices")
	assert.Contains(t, got.stdout, "highest recorded usage (--objects gives the real ones): shop/Deployment/web.")
	assert.Contains(t, got.stdout, "Without --node-types")
	assert.Contains(t, got.stderr, "minHistorySeconds")
}

const webWithAutoscaler = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  template:
    spec:
      containers: [{name: server, resources: {requests: {cpu: 100m, memory: 2Gi}, limits: {cpu: 100m}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 8
`

func TestSimulateTakesTemplatesAndAutoscalersFromObjects(t *testing.T) {
	objects := tempFile(t, "web.yaml", webWithAutoscaler)
	template := simulateCluster(t, idlePods(1, "3,2Gi"), "--trace", "-", "--objects", objects, "--warmup", "1h").Cluster[0]
	assert.InDelta(t, 0.8, template.Workloads[0].CPU.Reserved, 1e-9, "eight replicas")
	assert.InDelta(t, 0.5, template.CPUUnserved, 1e-6, "their limits allow 0.8 of 1.6 cores")
	assert.Equal(t, "shop/Deployment/web", template.WorstWorkload)

	alone := simulateCluster(t, "", "--objects", objects)
	assert.InDelta(t, 0.3, alone.Cluster[1].Workloads[0].CPU.Reserved, 1e-9)
	assert.Contains(t, alone.Assumptions[0], "keeps its template")
}

func TestSimulateDrawsTheBillAndTheHarmOverTime(t *testing.T) {
	page := succeed(t, idlePods(1, "3,2Gi"), "simulate", "--trace", "-", "--output", "html").stdout
	assert.Equal(t, 5, strings.Count(page, "<svg"))
	assert.Contains(t, page, "shop/Deployment/web")
}

func TestSimulateRefusesAClusterThatMakesNoSense(t *testing.T) {
	trace := idlePods(1, "5,2Gi")
	podfit(t, trace, "simulate", "--trace", "-", "--node-types", fourCoreNodes(t)).
		requireFailure(t, "workload shop/web: its requests of 5 cores and 2048Mi fit on none of the nodes; the largest has 4 cores")
	podfit(t, strings.ReplaceAll(idlePods(1, ","), ",0.4,", ",5,"), "simulate", "--trace", "-", "--node-types", fourCoreNodes(t)).
		requireFailure(t, "the highest usage stands in for it")
	podfit(t, trace, "simulate", "--trace", "-", "--node-types", tempFile(t, "types.csv", "node_class,node_cpu,node_memory\na,4,16\n")).
		requireFailure(t, "types.csv: line 2: a has 16 bytes of memory")
	podfit(t, trace, "simulate", "--trace", "-", "--warmup", "1d").requireFailure(t, "--warmup")
	podfit(t, trace, "simulate", "--trace", "-", "--namespace", "shpo").requireFailure(t, "no workload")
	podfit(t, trace, "simulate", "--trace", "-", "--scenario", "leak").requireFailure(t, "takes no --trace")
	podfit(t, "", "simulate", "--node-types", "types.csv").requireFailure(t, "need --trace")
}

func TestSimulateReadsAClusterFromPrometheus(t *testing.T) {
	t.Parallel()
	address := promtest.Start(t, clusterSeries("plain", promtest.Plain))
	got := simulateCluster(t, "", "--prometheus", address, "--matcher", "cluster=plain", "--end", "2026-01-06").Cluster[0]
	require.Len(t, got.Workloads, 3)
	assert.InDelta(t, 24, got.NodeHours, 0.2, "one node of the smaller recorded class")
	assert.Equal(t, "logs", got.Workloads[2].Workload)
	assert.InDelta(t, 0.5, got.Workloads[2].CPU.Reserved, 1e-9, "the request that kube-state-metrics shows")
}
