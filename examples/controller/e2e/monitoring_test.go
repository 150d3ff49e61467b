package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/internal/testenv"
)

// monitoring has a real Prometheus scrape the controller and the API server, and asks it what the chart's dashboard and alerts ask.
func (w *world) monitoring(t *testing.T) {
	namespace := w.Namespace(t)
	w.addNode(t, namespace, 8)
	r := w.startReplica(t, "--namespaces="+namespace)
	r.awaitLead(t)
	w.routeWebhook(t, r)
	prometheus := w.scrape(t, r)
	typo := deployment(namespace, "typo", "report", "cpu=120m memory=240Mi", "")
	typo.Annotations[policyKey] = "memory: {mni: 600Mi}"
	w.create(t, typo, deployment(namespace, "sized", "in-place", webRequests, ""), deployment(namespace, "reported", "report", webRequests, ""))
	w.running(t, namespace, 3)
	w.metrics.play(t, namespace, steady(webUsage))

	queries := dashboardQueries(t, namespace)
	eventually(t, func(c *assert.CollectT) {
		answers := map[string]model.Vector{}
		for name, query := range queries {
			answers[name] = prometheus.ask(c, query)
			require.NotEmpty(c, answers[name], name)
		}
		var cores, bytes float64
		for _, pod := range w.pods(c, namespace) {
			cores += resources(&pod).Requests.Cpu().AsApproximateFloat64()
			bytes += resources(&pod).Requests.Memory().AsApproximateFloat64()
		}
		require.Less(c, cores, 1.5, "one pod should have been resized")
		value := func(name string) float64 { return float64(answers[name][0].Value) }
		assert.InDelta(c, 2.12, value("CPU requested: templates"), 1e-6)
		assert.InDelta(c, cores, value("CPU requested: now"), 1e-6)
		assert.InDelta(c, 2.12-cores, value("CPU saved"), 1e-6)
		assert.InDelta(c, 0.42, value("CPU requested: at the targets"), 0.12)
		assert.Equal(c, bytes, value("Memory requested: now"))
		assert.EqualValues(c, "reported", answers["Memory left to save"][0].Metric["workload"])
		assert.EqualValues(c, "typo", answers["Warnings"][0].Metric["workload"])
		assert.Equal(c, 1.0, value("The controller's health: leaders"))
	})
	assert.Empty(t, prometheus.ask(t, dashboardQueries(t, "elsewhere")["CPU saved"]))

	// promtool's tests make their series up. These two failures give the real ones that were still missing.
	w.metrics.down.Store(true)
	defer w.metrics.down.Store(false)
	eventually(t, func(c *assert.CollectT) { assert.NotEmpty(c, prometheus.ask(c, "podfit_failures_total")) })
	r.Stop()
	w.admit(t, barePod(namespace, "unsized", "", ""))
	selectors := regexp.MustCompile(`\b(podfit|apiserver|leader)_\w+({name="[^"]*"})?`).FindAllString(string(alertRules(t)), -1)
	require.NotEmpty(t, selectors)
	eventually(t, func(c *assert.CollectT) {
		for _, selector := range selectors {
			assert.NotEmpty(c, prometheus.ask(c, "last_over_time("+selector+"[1h])"), selector)
		}
	})
}

// dashboardQueries returns each query under its panel's title and its legend, as Grafana would send it.
func dashboardQueries(t *testing.T, namespace string) map[string]string {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	text := decode[corev1.ConfigMap](t, render(t, "--set=monitoring.dashboard=true"), "ConfigMap/podfit-dashboard").Data["podfit.json"]
	require.NoError(t, json.Unmarshal([]byte(text), &dashboard))
	queries := map[string]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			name := strings.TrimSuffix(panel.Title+": "+target.LegendFormat, ": ")
			require.NotContains(t, queries, name)
			queries[name] = strings.ReplaceAll(target.Expr, "$namespace", namespace)
		}
	}
	return queries
}

type prometheusURL string

func (w *world) scrape(t *testing.T, r *replica) prometheusURL {
	config := fmt.Appendf(nil, `
scrape_configs:
  - {job_name: podfit, scrape_interval: 1s, static_configs: [{targets: [%q]}]}
  - job_name: apiserver
    scrape_interval: 5s
    scheme: https
    tls_config: {ca_file: %q}
    authorization: {credentials: %q}
    static_configs: [{targets: [%q]}]
`, r.metricsAddress, testbed.WriteFile(t, w.Config.CAData), w.Config.BearerToken, strings.TrimPrefix(w.Config.Host, "https://"))
	address := "127.0.0.1:" + testbed.FreePort(t)
	testbed.Start(t, testbed.Command(testenv.Program(t, "prometheus", "Prometheus"),
		"--config.file="+testbed.WriteFile(t, config), "--storage.tsdb.path="+t.TempDir(), "--web.listen-address="+address))
	return prometheusURL("http://" + address)
}

func (p prometheusURL) ask(t require.TestingT, query string) model.Vector {
	text, err := get(string(p) + "/api/v1/query?query=" + url.QueryEscape(query))
	require.NoError(t, err, query)
	var reply struct{ Data struct{ Result model.Vector } }
	require.NoError(t, json.Unmarshal([]byte(text), &reply))
	return reply.Data.Result
}
