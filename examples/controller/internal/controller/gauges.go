package controller

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/podfit/podfit/recommender"
)

// workloadGauges sends the gauges of one scrape. A registry holds them all at once, which in a
// large cluster is hundreds of thousands, so those with the same label share it.
type workloadGauges struct {
	to     chan<- prometheus.Metric
	labels map[[2]string]*dto.LabelPair
}

func (g *workloadGauges) send(desc *prometheus.Desc, value float64, w recommender.Workload, labels ...string) {
	pairs := prometheus.MakeLabelPairs(desc, append([]string{w.Namespace, w.Kind, w.Name}, labels...))
	for i, pair := range pairs {
		key := [2]string{pair.GetName(), pair.GetValue()}
		pairs[i] = cmp.Or(g.labels[key], pair)
		g.labels[key] = pairs[i]
	}
	g.to <- gauge{desc, pairs, value}
}

type gauge struct {
	desc   *prometheus.Desc
	labels []*dto.LabelPair
	value  float64
}

func (g gauge) Desc() *prometheus.Desc { return g.desc }

func (g gauge) Write(to *dto.Metric) error {
	to.Label, to.Gauge = g.labels, &dto.Gauge{Value: new(g.value)}
	return nil
}
