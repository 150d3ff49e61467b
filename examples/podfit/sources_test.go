package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/internal/promtest"
)

func TestPrometheusDeliversLimitsAutoscalersAndRSS(t *testing.T) {
	t.Parallel()
	from, constant := time.Unix(monday, 0), promtest.Constant
	pod := func(name string, containers ...promtest.Container) promtest.Pod {
		return promtest.Pod{Namespace: "shop", Name: name + "-1", Node: "n", Owners: []string{"ReplicaSet/" + name + "-a", "Deployment/" + name}, Containers: containers}
	}
	app := promtest.Container{Name: "app", CPU: constant(0.5), Memory: constant(495 * mebibyte), CPURequest: constant(1), MemoryRequest: constant(512 * mebibyte)}
	limited, cached, sidecar := app, app, app
	limited.MemoryLimit = constant(512 * mebibyte)
	cached.Memory, cached.RSS = constant(14000*mebibyte), constant(300*mebibyte)
	sidecar.Name, sidecar.Init = "tail", true
	address := promtest.Start(t, promtest.Cluster{
		Chart: promtest.StackWithInstanceTypes, From: from, To: from.Add(6 * time.Hour), Scrape: 2 * time.Minute,
		Nodes:       []promtest.Node{{Name: "n", InstanceType: "m", Cores: 16, Memory: 64 * gibibyte}},
		Pods:        []promtest.Pod{pod("scaled", app), pod("limited", limited, sidecar), pod("cached", cached)},
		Autoscalers: []promtest.Autoscaler{{Namespace: "shop", Name: "front", Scales: "Deployment/scaled", Metric: "cpu", Type: "utilization", Target: 50, Replicas: 1, Min: 1, Max: 9}},
	}.Series())
	args := []string{"recommend", "--state", filepath.Join(t.TempDir(), "state.db"), "--policy", tempFile(t, "policy.yaml", "minHistorySeconds: 3600")}
	table := succeed(t, "", append(args, "--prometheus", address, "--end", "2026-01-05T06:00", "--history", "1d")...).stdout
	assert.Regexp(t, `scaled +app +1 +1000m +1000m .*HorizontalPodAutoscaler front`, table)
	assert.Regexp(t, `cached +app +1 +1000m +\d+m +512Mi +[34]\d\dMi .*leaves out 136\d\dMi of page cache`, table)
	assert.Equal(t, table, succeed(t, "", args...).stdout, "the state keeps them")
	assert.Equal(t, 1.0, succeed(t, "", append(args, "-o", "json")...).rows(t).find(t, "scaled", "").CPU.Target)

	patches := succeed(t, "", append(args, "-o", "patch")...).patches(t)
	assert.NotContains(t, patches["scaled"].Containers[0].Resources.Requests, "cpu")
	assert.Equal(t, "tail", patches["limited"].InitContainers[0].Name)
	resources := patches["limited"].Containers[0].Resources
	assert.GreaterOrEqual(t, resources.Limits.Memory().Value(), resources.Requests.Memory().Value())
}

func TestATracesRSSKeepsPageCacheOutOfTheNeed(t *testing.T) {
	table := recommendAs(t, "table", steady("workload,memory,memory_rss,memory_request", "db,14000Mi,300Mi,512Mi")).stdout
	assert.Regexp(t, `512Mi +[34]\d\dMi .*leaves out 136\d\dMi of page cache`, table)
	assert.Contains(t, table, "Need a person: 0 of 1")
}

func TestTheBoundsOfAVerticalPodAutoscalerAreFollowed(t *testing.T) {
	vpa := strings.Replace(webVPA, "spec: {", `spec: {resourcePolicy: {containerPolicies: [
  {containerName: "*", minAllowed: {cpu: 2, memory: 1Gi}}, {containerName: proxy, mode: "Off"}, {containerName: logs, maxAllowed: {cpu: 50m}}]}, `, 1)
	dump := vpa + webCheckpoint + strings.ReplaceAll(webCheckpoint, "app", "logs") + strings.ReplaceAll(webCheckpoint, "app", "proxy")
	state := filepath.Join(t.TempDir(), "state.db")
	for _, args := range [][]string{{"--vpa-checkpoints", "-"}, nil} {
		rows := succeed(t, dump, append([]string{"recommend", "--state", state, "-o", "json"}, args...)...).rows(t)
		app, logs, proxy := rows[0], rows[1], rows[2]
		assert.Equal(t, []float64{2, gibibyte, 0.05}, []float64{app.CPU.Request, app.Memory.Request, logs.CPU.Request})
		assert.Less(t, logs.Memory.Request, 1.0*gibibyte, "its own entry takes nothing from the one for all")
		assert.Equal(t, [2]*estimate{}, [2]*estimate{proxy.CPU, proxy.Memory})
	}
	own := succeed(t, "", "recommend", "--state", state, "-o", "json", "--policy", tempFile(t, "policy.yaml", "cpu: {min: 30m}"))
	assert.Less(t, own.rows(t)[0].CPU.Request, 1.0, "the policy's own field wins")
	planned := succeed(t, deployment("web", app("")), "plan", "--objects", "-", "--state", state, "-o", "json")
	assert.Equal(t, 1024.0, planned.pods(t)[""].Containers[0].mebibytes())

	podfit(t, strings.Replace(dump, "1Gi", "1 GB", 1), "recommend", "--vpa-checkpoints", "-").requireFailure(t, "want a quantity")
	assert.Contains(t, succeed(t, strings.Replace(dump, "1Gi", "512m", 1), "recommend", "--vpa-checkpoints", "-").stderr, "are not followed")
}
