package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/common/config"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
	"github.com/podfit/podfit/target"
)

const (
	// backfillRest is the sample intervals between two backfills, which spares
	// Prometheus where workloads opt in all the time.
	backfillRest = 10
	// catchUpAfter bounds what a new leader must read again.
	catchUpAfter = time.Hour
)

// backfill reads the whole past of the workloads that have just opted in, and
// what is new of the others. Time that was also sampled counts once.
func (c *controller) backfill(ctx context.Context) {
	if err := c.watermarks.load(ctx); err != nil {
		logFailure("backfilling", err)
		return
	}
	var unread, behind []recommender.Workload
	for _, workload := range c.workloads.list() {
		switch at := c.watermarks.of(workload); {
		case at.IsZero():
			unread = append(unread, workload)
		case time.Since(at) > catchUpAfter:
			behind = append(behind, workload)
		}
	}
	if len(unread)+len(behind) == 0 {
		return
	}
	logFailure("backfilling", errors.Join(c.readPast(ctx, unread), c.readPast(ctx, behind)))
	select {
	case <-ctx.Done():
	case <-time.After(backfillRest * c.sampleInterval):
	}
}

// readPast reads from the earliest of the workloads' watermarks.
func (c *controller) readPast(ctx context.Context, workloads []recommender.Workload) error {
	if len(workloads) == 0 {
		return nil
	}
	if err := c.watermarks.load(ctx); err != nil {
		return err
	}
	namespaces, from := sets.New[string](), time.Now()
	observer := onlyWorkloads{to: c.rec, policies: map[recommender.Workload]*recommender.Policy{}}
	for _, workload := range workloads {
		namespaces.Insert(workload.Namespace)
		observer.policies[workload] = c.workloads.policy(workload)
		if at := c.watermarks.of(workload); at.Before(from) {
			from = at
		}
	}
	source, err := c.newSource(ctx, sets.List(namespaces))
	if err != nil {
		return err
	}
	source.SetWatermark(from)
	result, syncErr := source.Sync(ctx, time.Now(), observer)
	// A watermark must not vouch for history that a crash could still lose.
	if err = c.rec.Save(ctx); err == nil {
		err = c.watermarks.advance(ctx, workloads, source.Watermark())
	}
	slog.Info("backfilled", "workloads", len(workloads), "from", from, "upTo", source.Watermark(), "gaps", len(result.Partial), "downsampled", len(result.Downsampled))
	return errors.Join(syncErr, err)
}

// newSource reads the credentials anew, so that they can be rotated.
func (c *controller) newSource(ctx context.Context, namespaces []string) (*prometheus.Source, error) {
	settings := prometheus.Config{
		URL: c.prometheusURL, Matcher: c.prometheusMatcher, Namespaces: namespaces, Classifier: c.classifier(), GroupBy: c.groupBy,
		LiveNode: func(name string) (recommender.Node, bool) {
			var node corev1.Node
			err := c.cluster.Get(ctx, "", name, &node)
			return (&target.Resolver{Classifier: c.classifier()}).Describe(&node), err == nil
		},
	}
	if c.prometheusHTTPConfig != "" {
		text, err := os.ReadFile(c.prometheusHTTPConfig)
		if err == nil {
			settings.HTTP, err = config.LoadHTTPConfig(string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("--prometheus-http-config: %w", err)
		}
		settings.HTTP.SetDirectory(filepath.Dir(c.prometheusHTTPConfig))
	}
	return prometheus.New(settings)
}

// onlyWorkloads observes each workload under its own policy, and drops the history of all others.
type onlyWorkloads struct {
	to       recommender.Observer
	policies map[recommender.Workload]*recommender.Policy
}

func (o onlyWorkloads) Observe(c recommender.Container, sample recommender.Sample) error {
	policy, wanted := o.policies[c.Workload]
	if !wanted {
		return nil
	}
	sample.Policy = policy
	return o.to.Observe(c, sample)
}

func (o onlyWorkloads) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	policy, wanted := o.policies[c.Workload]
	if !wanted {
		return nil
	}
	kill.Policy = policy
	return o.to.ObserveOOM(c, kill)
}
