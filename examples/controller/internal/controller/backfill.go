package controller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/podkey"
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
	if err := c.nameSource(ctx); err != nil {
		logFailure("backfilling", err)
		return
	}
	var unread, behind []recommender.Workload
	for _, workload := range c.workloads.list() {
		switch at := c.watermarkOf(workload); {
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

// nameSource does so once in a process, so that a token that rotates costs no backfill.
func (c *controller) nameSource(ctx context.Context) error {
	if c.sourceName != "" {
		return nil
	}
	source, err := c.newSource(ctx, nil)
	if err == nil {
		err = c.upgradeWatermarks(ctx)
	}
	if err == nil {
		c.sourceName, err = source.Name()
	}
	return err
}

// watermarkName gives each workload a watermark of its own, since each opts in at its own time.
func (c *controller) watermarkName(workload recommender.Workload) string {
	return c.sourceName + " " + workload.String()
}

func (c *controller) watermarkOf(workload recommender.Workload) time.Time {
	if at := c.rec.Watermark(c.watermarkName(workload)); !at.IsZero() {
		return at
	}
	return c.upgradedWatermark(workload)
}

func (c *controller) readPast(ctx context.Context, workloads []recommender.Workload) error {
	if len(workloads) == 0 {
		return nil
	}
	namespaces, some := sets.New[string](), someWorkloads{of: c, policies: map[recommender.Workload]*recommender.Policy{}}
	for _, workload := range workloads {
		namespaces.Insert(workload.Namespace)
		some.policies[workload] = c.workloads.settings(workload).Policy
	}
	source, err := c.newSource(ctx, sets.List(namespaces))
	if err != nil {
		return err
	}
	from := some.Watermark("")
	result, err := source.CatchUp(ctx, time.Now(), some)
	slog.Info("backfilled", "workloads", len(workloads), "from", from, "upTo", source.Watermark(), "gaps", len(result.Partial), "downsampled", len(result.Downsampled))
	return err
}

// newSource reads the credentials anew, so that they can be rotated.
func (c *controller) newSource(ctx context.Context, namespaces []string) (*prometheus.Source, error) {
	settings := prometheus.Config{
		URL: c.prometheusURL, Matcher: c.prometheusMatcher, Namespaces: namespaces, Classifier: c.classifier(), GroupBy: c.groupBy, RoleBy: c.roleBy,
		LiveNode: func(name string) (recommender.Node, bool) {
			var node corev1.Node
			err := c.cluster.Get(ctx, "", name, &node)
			return (&target.Resolver{Classifier: c.classifier()}).Describe(&node), err == nil
		},
	}
	if c.prometheusHTTPConfig != "" {
		text, err := os.ReadFile(c.prometheusHTTPConfig)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			// The settings themselves may have been given in place of a path.
			return nil, fmt.Errorf("--prometheus-http-config takes the path of a YAML file, and cannot read the one given: %w", failure.Err)
		}
		if settings.HTTP, err = prometheus.ParseHTTPConfig(text, filepath.Dir(c.prometheusHTTPConfig)); err != nil {
			return nil, fmt.Errorf("--prometheus-http-config: %w", err)
		}
	}
	return prometheus.New(settings)
}

// someWorkloads observes each workload under its own policy, and drops the history of all others.
type someWorkloads struct {
	of       *controller
	policies map[recommender.Workload]*recommender.Policy
}

func (s someWorkloads) Observe(c recommender.Container, sample recommender.Sample) error {
	policy, wanted := s.policies[podkey.WithoutRole(c.Workload)]
	if !wanted {
		return nil
	}
	sample.Policy = policy
	return s.of.rec.Observe(c, sample)
}

func (s someWorkloads) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	policy, wanted := s.policies[podkey.WithoutRole(c.Workload)]
	if !wanted {
		return nil
	}
	kill.Policy = policy
	return s.of.rec.ObserveOOM(c, kill)
}

// Watermark returns the earliest of the workloads'.
func (s someWorkloads) Watermark(string) time.Time {
	earliest := time.Now()
	for workload := range s.policies {
		if at := s.of.watermarkOf(workload); at.Before(earliest) {
			earliest = at
		}
	}
	return earliest
}

// SetWatermark moves none of them back.
func (s someWorkloads) SetWatermark(_ string, at time.Time) error {
	for workload := range s.policies {
		if !at.After(s.of.watermarkOf(workload)) {
			continue
		}
		if err := s.of.rec.SetWatermark(s.of.watermarkName(workload), at); err != nil {
			return err
		}
	}
	return nil
}
