package controller

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// resolve is where every look at a pod starts.
func (c *controller) resolve(ctx context.Context, pod *corev1.Pod) (*sizer.Subject, error) {
	if len(c.namespaces) > 0 && !slices.Contains(c.namespaces, pod.Namespace) {
		return nil, sizer.ErrNotOptedIn
	}
	var settings sizer.Settings
	if c.handedOver(ctx, pod) {
		settings.Mode = sizer.ModeReport
	}
	subject, err := c.sizer.ResolveWith(ctx, pod, settings)
	if err == nil {
		c.workloads.see(subject)
	}
	return subject, err
}

// lastGoodSettings goes by the workload's status first, which outlives a restart and is the same for
// every replica. A workload that has never had valid annotations is only reported on.
func (c *controller) lastGoodSettings(ctx context.Context, workload recommender.Workload) sizer.Settings {
	if owner, _ := c.cluster.owner(ctx, workload); owner != nil {
		if s := publishedSummary(owner); s.Policy != nil && s.Policy.Validate() == nil {
			return sizer.Settings{Mode: s.Mode, Policy: s.Policy}
		}
	}
	if seen := c.workloads.settings(workload); seen.Policy != nil {
		return seen
	}
	return sizer.Settings{Mode: sizer.ModeReport, Policy: new(c.defaultPolicy())}
}

// paused is also true when the switch cannot be read.
func (c *controller) paused(ctx context.Context) bool {
	return !apierrors.IsNotFound(c.cluster.Get(ctx, c.ownNamespace, pauseName, new(corev1.ConfigMap)))
}
