package prometheus_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

func TestAutoscalersAndPageCache(t *testing.T) {
	cluster := twoHours()
	cluster.Autoscalers = []promtest.Autoscaler{
		{Namespace: "shop", Name: "front", Scales: "StatefulSet/web", Metric: "memory", Type: "utilization", Target: 80, Replicas: 3, Min: 2, Max: 9},
		{Namespace: "shop", Name: "queue", Scales: "Deployment/worker", Metric: "cpu", Type: "average", Target: 1, Replicas: 1, Min: 1, Max: 2},
		{Namespace: "blog", Name: "web", Scales: "Deployment/web", Metric: "cpu", Type: "utilization", Target: 50, Replicas: 1, Min: 1, Max: 2},
	}
	front := prometheus.Autoscaler{
		Name: "front", Workload: recommender.Workload{Namespace: "shop", Kind: "StatefulSet", Name: "web"}, MemoryPercent: 80, Replicas: 3, MinReplicas: 2, MaxReplicas: 9,
	}
	inShop := func(t *testing.T, c prometheus.Config) []prometheus.Autoscaler {
		c.Namespaces = []string{"shop"}
		found, err := newSource(t, c).Autoscalers(t.Context(), at(120))
		require.NoError(t, err)
		return found
	}
	onlyFront := func(t *testing.T, c prometheus.Config) { assert.Equal(t, []prometheus.Autoscaler{front}, inShop(t, c)) }

	cached, shared := web("shop"), web("shop")
	cached.Containers[0].RSS = constant(50 * mi)
	shared.Containers[0].RSS, shared.Containers[0].ActiveFiles = constant(50*mi), constant(30*mi)
	resident := func(want recommender.Reading) func(*testing.T, prometheus.Config) {
		return func(t *testing.T, c prometheus.Config) {
			seen, _ := syncAt(t, c, later)
			require.Greater(t, len(seen.samples), 20)
			assert.False(t, slices.ContainsFunc(seen.samples, func(o observation) bool { return o.Memory.Valid && o.RSS != want }), seen.samples)
		}
	}
	runScenarios(t, []scenario{
		{"only an HPA that measures against a request is listed", cluster.Series(), onlyFront},
		{"an HPA is found where the scrape has renamed its namespace", relabelled(cluster.Series(), func(s promtest.Series) labels {
			return labels{"namespace": "monitoring", "exported_namespace": s.Labels["namespace"]}
		}), onlyFront},
		{"an HPA without its info scales the Deployment of its name", promtest.Without(cluster.Series(), "kube_horizontalpodautoscaler_info"), func(t *testing.T, c prometheus.Config) {
			assert.Equal(t, "shop/Deployment/front", inShop(t, c)[0].Workload.String())
		}},
		{"samples have the RSS", twoHours(cached).Series(), resident(recommender.Measured(50 * mi))},
		{"shared memory is no page cache", twoHours(shared).Series(), resident(recommender.Measured(170 * mi))},
		{"without its metric the RSS is missing", twoHours(web("shop")).Series(), resident(recommender.Reading{})},
	})
}
