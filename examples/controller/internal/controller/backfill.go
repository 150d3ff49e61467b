package controller

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

// backfillRest is the sample intervals between two backfills, which spares
// Prometheus where workloads opt in all the time.
const backfillRest = 10

// backfill reads the past of the workloads that have opted in since it last
// succeeded. A new leader reads it again, which fills the gap and counts nothing twice.
func (c *controller) backfill(ctx context.Context) {
	wanted := c.workloads.awaitingBackfill()
	if len(wanted) == 0 {
		return
	}
	namespaces := sets.New[string]()
	for workload := range wanted {
		namespaces.Insert(workload.Namespace)
	}
	var result prometheus.Result
	source, err := c.newSource(ctx, sets.List(namespaces))
	if err == nil {
		result, err = source.Sync(ctx, time.Now(), onlyWorkloads{c.rec, wanted})
		slog.Info("backfilled", "workloads", len(wanted), "upTo", source.Watermark(), "gaps", len(result.Partial))
	}
	if logFailure("backfilling", err); err == nil && len(result.Partial) == 0 {
		c.workloads.setBackfilled(wanted)
	}
	select {
	case <-ctx.Done():
	case <-time.After(backfillRest * c.sampleInterval):
	}
}

func (c *controller) newSource(ctx context.Context, namespaces []string) (*prometheus.Source, error) {
	return prometheus.New(prometheus.Config{
		URL: c.prometheusURL, Matcher: c.prometheusMatcher, Namespaces: namespaces, Classifier: c.cluster.Classifier,
		LiveNode: func(name string) (recommender.Node, bool) {
			node, err := c.cluster.node(ctx, name)
			return c.cluster.Describe(node), err == nil
		},
	})
}

// onlyWorkloads drops the history of all others.
type onlyWorkloads struct {
	to     recommender.Observer
	wanted sets.Set[recommender.Workload]
}

func (o onlyWorkloads) Observe(c recommender.Container, sample recommender.Sample) error {
	if !o.wanted.Has(c.Workload) {
		return nil
	}
	return o.to.Observe(c, sample)
}

func (o onlyWorkloads) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	if !o.wanted.Has(c.Workload) {
		return nil
	}
	return o.to.ObserveOOM(c, kill)
}
