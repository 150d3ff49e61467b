package prometheus_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

func TestRunning(t *testing.T) {
	resized, replaced, finished, bestEffort := web("shop"), web("shop"), web("shop"), web("shop")
	resized.Containers[0].CPURequest = changing(1, at(110), 0.25)
	replaced.Name, replaced.To = "web-0", at(117)
	finished.Name = "done"
	bestEffort.Name, bestEffort.Node = "web-2", large.Name
	bestEffort.Containers[0].CPURequest, bestEffort.Containers[0].MemoryRequest = nil, nil
	phase := func(name string, values ...float64) promtest.Series {
		own := labels{"namespace": "shop", "pod": finished.Name, "phase": name}
		return promtest.Points("kube_pod_status_phase", promtest.Stack.StateLabels(own), at(118), time.Minute, values...)
	}
	series := append(twoHours(resized, replaced, finished, bestEffort).Series(), phase("Succeeded", 0, 1, 1), phase("Failed", 0, 0, 0))
	running := func(t *testing.T, c prometheus.Config) []prometheus.RunningContainer {
		running, err := newSource(t, c).Running(t.Context(), at(120))
		require.NoError(t, err)
		require.Len(t, running, 2)
		return running
	}
	runScenarios(t, []scenario{
		{"lists the last requests of the pods that still run", series, func(t *testing.T, c prometheus.Config) {
			got := running(t, c)
			assert.Equal(t, []string{"m.small", "m.large"}, []string{got[0].Container.Node.Class, got[1].Container.Node.Class})
			assert.Equal(t, recommender.Measured(0.25), got[0].CPURequest)
			assert.Equal(t, recommender.Measured(256*mi), got[0].MemoryRequest)
			assert.Equal(t, []float64{2, 512 * mi}, []float64{got[0].CPULimit, got[0].MemoryLimit})
			assert.Equal(t, recommender.Measured(0), got[1].CPURequest)
		}},
		{"tells unknown requests from none", promtest.Without(series, "kube_pod_container_resource_requests"), func(t *testing.T, c prometheus.Config) {
			assert.False(t, running(t, c)[0].CPURequest.Valid)
		}},
	})
}
