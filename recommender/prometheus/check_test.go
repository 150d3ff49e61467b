package prometheus_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender/prometheus"
)

// complete is a cluster in which nothing is missing.
func complete(chart promtest.Chart) []promtest.Series {
	job := web("shop")
	job.Name, job.Owners = "once-1", []string{"Job/once"}
	cluster := twoHours(web("shop"), job)
	cluster.Chart = chart
	return cluster.Series()
}

// finds expects findings for just the given metrics, the first of which says something.
func finds(fatal bool, says string, metrics ...string) func(*testing.T, prometheus.Config) {
	return func(t *testing.T, c prometheus.Config) {
		source := newSource(t, c)
		findings, err := source.Check(t.Context(), later)
		require.NoError(t, err)
		var named []string
		for _, finding := range findings {
			named = append(named, finding.Metric)
			assert.Equal(t, fatal, finding.Fatal, finding.Error())
			assert.Contains(t, finding.Problem, finding.Metric)
			assert.NotEmpty(t, finding.Remedy)
		}
		require.Equal(t, metrics, named)
		if len(findings) > 0 {
			assert.ErrorContains(t, findings[0], says)
		}

		result, err := source.Sync(t.Context(), later, &recorder{})
		if fatal {
			assert.Equal(t, findings[0], err)
			assert.Zero(t, source.Watermark())
		} else {
			require.NoError(t, err)
			assert.Positive(t, result.Samples)
		}
	}
}

func TestCheckNamesWhatIsMissing(t *testing.T) {
	all := complete(promtest.StackWithInstanceTypes)
	adjusted := func(adjust func(*prometheus.Config), check func(*testing.T, prometheus.Config)) func(*testing.T, prometheus.Config) {
		return func(t *testing.T, c prometheus.Config) {
			adjust(&c)
			check(t, c)
		}
	}
	optional := []string{
		"kube_replicaset_owner", "kube_job_owner", "kube_node_status_capacity",
		"kube_pod_container_resource_requests", "kube_pod_container_resource_limits", restarts,
	}
	barePod := web("shop")
	barePod.Owners = nil
	runScenarios(t, []scenario{
		{"nothing under the stack with instance types", all, finds(false, "")},
		{"nothing under the prometheus chart", complete(promtest.Plain), finds(false, "")},
		{"the setting for the instance type", complete(promtest.Stack),
			finds(false, `kube-state-metrics.metricLabelsAllowlist: ["nodes=[node.kubernetes.io/instance-type]"]`, "kube_node_labels")},
		{"the setting for labels of choice", all, adjusted(func(c *prometheus.Config) { c.Classifier.Labels = []string{"pool", "gpu"} },
			finds(false, "--metric-labels-allowlist=nodes=[pool,gpu]", "kube_node_labels"))},
		{"optional metrics as warnings", promtest.Without(twoHours(barePod).Series(), optional...), finds(false, "replicasets", optional...)},
		{"usage as fatal", promtest.Without(all, cpuMetric, memoryMetric), finds(true, "no series", cpuMetric, memoryMetric)},
		{"owners as fatal", promtest.Without(all, "kube_pod_owner"), finds(true, "no series", "kube_pod_owner")},
		{"the container label as fatal", relabelled(all, func(promtest.Series) labels { return labels{"container": ""} }),
			finds(true, "has no container label", cpuMetric, memoryMetric)},
		{"a matcher that matches nothing", nil, finds(true, "correct the matcher", cpuMetric, memoryMetric, "kube_pod_owner")},
		{"a history that is too short", all, adjusted(func(c *prometheus.Config) { c.History = time.Hour },
			finds(true, "longer history", cpuMetric, memoryMetric, "kube_pod_owner"))},
		{"a namespace without usage", all, adjusted(func(c *prometheus.Config) { c.Namespaces = []string{"shop", "shoq"} },
			finds(false, `"shoq"`, memoryMetric))},
	})
}

func TestASharedServer(t *testing.T) {
	t.Parallel()
	heavy := web("shop")
	heavy.Owners[1], heavy.Node, heavy.Containers[0].CPU = "Rollout/other", large.Name, constant(4)
	in := func(cluster string, pods ...promtest.Pod) []promtest.Series {
		return relabelled(twoHours(pods...).Series(), func(promtest.Series) labels { return labels{"cluster": cluster} })
	}
	const oddName = `a"} or vector(1) \ |`
	url := promtest.Start(t, slices.Concat(in("a", web("shop")), in("b", heavy), in(oddName, web("shop"), web("sh.p"))))

	t.Run("needs a matcher", func(t *testing.T) {
		_, err := newSource(t, prometheus.Config{URL: url}).Sync(t.Context(), later, &recorder{})
		var finding prometheus.Finding
		require.ErrorAs(t, err, &finding)
		assert.Equal(t, "cluster", finding.Label)
		assert.Contains(t, finding.Remedy, `cluster="a"`)
	})
	t.Run("gives one cluster with it", func(t *testing.T) {
		for _, matcher := range []string{`cluster="a"`, `cluster=a`, `{ cluster =~ 'a', job!="none", }`} {
			seen, _ := syncAt(t, prometheus.Config{URL: url, Matcher: matcher}, later)
			assertSteady(t, seen.samples)
			assert.Equal(t, small.Name, seen.samples[0].Node.Name)
		}
	})
	t.Run("takes names as text", func(t *testing.T) {
		seen, _ := syncAt(t, prometheus.Config{URL: url, Matcher: "cluster=" + strconv.Quote(oddName), Namespaces: []string{"sh.p", oddName}}, later)
		require.Len(t, keys(seen.samples), 1)
		assert.Equal(t, "sh.p", seen.samples[0].Workload.Namespace)
	})
}
