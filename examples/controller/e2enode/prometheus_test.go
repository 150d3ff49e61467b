package e2enode

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
)

// startPrometheus scrapes the kubelets' cAdvisor, and kube-state-metrics.
func (c *cluster) startPrometheus(t *testing.T) {
	config := fmt.Appendf(nil, `
global: {scrape_interval: 5s}
scrape_configs:
  - job_name: kube-state-metrics
    static_configs: [{targets: [%q]}]
  - job_name: kubelet
    scheme: https
    metrics_path: /metrics/cadvisor
    tls_config: {insecure_skip_verify: true}
    authorization: {credentials: %q}
    static_configs:
`, c.startStateMetrics(t), c.Config.BearerToken)
	for name, node := range c.allNodes() {
		config = fmt.Appendf(config, "      - {targets: ['%s:10250'], labels: {node: %s}}\n", node.address, name)
	}

	address := "127.0.0.1:" + testbed.FreePort(t)
	c.prometheusURL = "http://" + address
	testbed.Start(t, testbed.Command("prometheus",
		"--config.file="+testbed.WriteFile(t, config), "--storage.tsdb.path="+t.TempDir(), "--web.listen-address="+address))
}

func knownUsageInPrometheus(s scenario) {
	s.create(s.deployment("off", "cpu=200m memory=512Mi", "", "-cpu=50 -memory=100"))
	s.awaitReady()
	time.Sleep(2 * time.Minute) // the time that counts as a container's start
	s.awaitRecommendation("Deployment", 50, 100)
}

// awaitRecommendation runs podfit recommend until its answer is ready, and
// checks that answer against the usage in millicores and MiB.
func (s scenario) awaitRecommendation(kind string, cpu, memory float64) {
	type estimate struct {
		Status string
		Target float64
	}
	var report struct {
		Recommendations []struct {
			Kind, Workload string
			CPU, Memory    estimate
		}
	}
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		var warnings bytes.Buffer
		command := exec.CommandContext(context.Background(), "podfit", "recommend",
			"--prometheus", s.prometheusURL, "--history", "1h", "--namespace", s.namespace, "--output", "json")
		command.Stderr = &warnings
		output, err := command.Output()
		require.NoError(c, err, "%s", &warnings)
		require.NoError(c, json.Unmarshal(output, &report))
		require.NotEmpty(c, report.Recommendations, "%s", &warnings)
		for _, row := range report.Recommendations {
			assert.True(c, row.CPU.Status == "ready" && row.Memory.Status == "ready", "%s%s", &warnings, output)
		}
	}, patience, 10*tick)

	for _, row := range report.Recommendations {
		s.t.Logf("%.0fm and %.0fMi for a usage of %vm and %vMi", row.CPU.Target*1000, row.Memory.Target/mebibyte, cpu, memory)
		assert.Equal(s.t, kind+"/app", row.Kind+"/"+row.Workload)
		assertBetween(s.t, cpu, row.CPU.Target*1000, 1.6*cpu, "the CPU target")
		assertBetween(s.t, memory, row.Memory.Target/mebibyte, 1.6*memory, "the memory target")
	}
}
