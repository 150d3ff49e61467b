package promtest

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

// Minikube repeats every minute the one real scrape in the data folder's
// minikube. The labels are real; each CPU counter rises at a synthetic 0.1 core.
func Minikube(tb testing.TB, chart Chart, from, to time.Time) []Series {
	tb.Helper()
	var all []Series
	for _, file := range []string{"cadvisor.txt", "kube-state-metrics.txt"} {
		for _, sample := range readScrape(tb, testenv.Data(tb, "minikube/"+file)) {
			s := Series{Name: string(sample.Metric[model.MetricNameLabel]), From: from, To: to, Every: time.Minute, Values: Constant(float64(sample.Value))}
			own := Labels{}
			for name, value := range sample.Metric {
				if !strings.HasPrefix(string(name), "__") {
					own[string(name)] = string(value)
				}
			}
			s.Labels = chart.StateLabels(own)
			if s.FromKubelet() {
				s.Labels = chart.KubeletLabels(Node{Name: "datagen-1-35"}, own)
			}
			if s.Name == "container_cpu_usage_seconds_total" {
				s.Values, s.Counter = Constant(0.1), true
			}
			all = append(all, s)
		}
	}
	return all
}

func readScrape(tb testing.TB, path string) model.Vector {
	text, err := os.ReadFile(path)
	require.NoError(tb, err)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	require.NoError(tb, err)
	var samples model.Vector
	for _, family := range families {
		some, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		require.NoError(tb, err)
		samples = append(samples, some...)
	}
	return samples
}
