package prometheus_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

const (
	mi  = 1 << 20
	gi  = 1 << 30
	day = 24 * time.Hour

	cpuMetric    = "container_cpu_usage_seconds_total"
	memoryMetric = "container_memory_working_set_bytes"
)

type labels = promtest.Labels

var (
	start    = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	constant = promtest.Constant

	small = promtest.Node{Name: "n1", InstanceType: "m.small", Cores: 8, Memory: 16 * gi}
	large = promtest.Node{Name: "n2", InstanceType: "m.large", Cores: 32, Memory: 128 * gi}
)

func at(minutes float64) time.Time { return start.Add(time.Duration(minutes * float64(time.Minute))) }

// changing is before until a time, and after from then on.
func changing(before float64, when time.Time, after float64) promtest.Values {
	return func(t time.Time) float64 {
		if t.Before(when) {
			return before
		}
		return after
	}
}

// web is a Deployment's pod that uses half a core and 200Mi.
func web(namespace string) promtest.Pod {
	return promtest.Pod{
		Namespace: namespace, Name: "web-1", Node: small.Name, Owners: []string{"ReplicaSet/web-abc", "Deployment/web"},
		Containers: []promtest.Container{{
			Name: "app", CPU: constant(0.5), Memory: constant(200 * mi),
			CPURequest: constant(1), MemoryRequest: constant(256 * mi), CPULimit: constant(2), MemoryLimit: constant(512 * mi),
		}},
	}
}

// twoHours is a cluster that exists for two hours from start.
func twoHours(pods ...promtest.Pod) promtest.Cluster {
	return promtest.Cluster{Chart: promtest.StackWithInstanceTypes, From: start, To: at(120), Nodes: []promtest.Node{small, large}, Pods: pods}
}

// relabelled returns copies of the series with other labels.
func relabelled(series []promtest.Series, change func(promtest.Series) labels) []promtest.Series {
	series = slices.Clone(series)
	for i, s := range series {
		series[i].Labels = s.Labels.With(change(s))
	}
	return series
}

type observation struct {
	recommender.Container
	recommender.Sample
}

type observedKill struct {
	recommender.Container
	recommender.OOMKill
}

// recorder is an observer that, unlike a recommender, shows what comes twice.
type recorder struct {
	samples []observation
	kills   []observedKill
}

func (r *recorder) Observe(c recommender.Container, s recommender.Sample) error {
	r.samples = append(r.samples, observation{c, s})
	return nil
}

func (r *recorder) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	r.kills = append(r.kills, observedKill{c, kill})
	return nil
}

func weight(samples []observation) (total time.Duration) {
	for _, s := range samples {
		total += s.Window
	}
	return total
}

func cores(samples []observation) (measured []float64) {
	for _, s := range samples {
		if s.CPU.Valid {
			measured = append(measured, s.CPU.Value)
		}
	}
	return measured
}

func keys(samples []observation) (distinct []recommender.Container) {
	for _, s := range samples {
		if !slices.Contains(distinct, s.Container) {
			distinct = append(distinct, s.Container)
		}
	}
	return distinct
}

func newSource(tb testing.TB, c prometheus.Config) *prometheus.Source {
	tb.Helper()
	source, err := prometheus.New(c)
	require.NoError(tb, err)
	source.RetryAtOnce()
	return source
}

// later is a time well after the end of twoHours.
var later = start.Add(day)

func syncAt(t *testing.T, c prometheus.Config, now time.Time) (*recorder, prometheus.Result) {
	t.Helper()
	var seen recorder
	result, err := newSource(t, c).Sync(t.Context(), now, &seen)
	require.NoError(t, err)
	require.Len(t, seen.samples, result.Samples)
	require.Len(t, seen.kills, result.OOMKills)
	return &seen, result
}

// scenario is some series, and what must come of them.
type scenario struct {
	name   string
	series []promtest.Series
	check  func(t *testing.T, c prometheus.Config)
}

// runScenarios has the scenarios share one server of each kind, each as a cluster of its own.
func runScenarios(t *testing.T, scenarios []scenario) {
	t.Parallel()
	var all []promtest.Series
	for _, s := range scenarios {
		all = append(all, relabelled(s.series, func(promtest.Series) labels { return labels{"cluster": s.name} })...)
	}
	for name, startServer := range servers {
		t.Run(name, func(t *testing.T) {
			url := startServer(t, all)
			for _, s := range scenarios {
				t.Run(s.name, func(t *testing.T) {
					s.check(t, prometheus.Config{URL: url, Matcher: `cluster="` + s.name + `"`, History: 2 * day})
				})
			}
		})
	}
}

var servers = map[string]func(testing.TB, []promtest.Series, ...string) string{
	"Prometheus": promtest.Start, "VictoriaMetrics": promtest.StartVictoriaMetrics,
}
