// Package checkpoint carries history over from the Vertical Pod Autoscaler
// (VPA). [Read] takes the output, in JSON or YAML, of
//
//	kubectl get verticalpodautoscalers,verticalpodautoscalercheckpoints -A -o json
//
// and [Import] gives it to a recommender.
//
// A checkpoint names its VerticalPodAutoscaler, not its workload, which is why
// the dump should hold both. It has no record of nodes or of the time of day,
// so it starts the workload's history only. Where a target is an operator's resource,
// add statefulsets,deployments,daemonsets to the kinds, since pods are keyed by those.
//
// Checkpoints must be of version v3, with VPA's default bucket layout. A dump
// is read object by object. It may be up to 1 GiB, one object 4 MiB, and the two
// kinds together 256 MiB as compact JSON.
package checkpoint

import (
	"errors"
	"fmt"

	"github.com/podfit/podfit/recommender"
)

// ErrNoWorkload means a checkpoint whose workload is not known.
var ErrNoWorkload = errors.New("the workload is not known")

// Checkpoint is VPA's history of one container.
type Checkpoint struct {
	// Namespace and Name are those of the VerticalPodAutoscalerCheckpoint.
	Namespace, Name string
	// VPA is the name of the VerticalPodAutoscaler that it belongs to.
	VPA string
	// Workload is that object's target. It is zero if the dump does not tell,
	// and the caller may then set it.
	Workload recommender.Workload
	// MayBeOperator is set where Workload is of a custom kind, and the dump has no workloads
	// to show whether it owns one. If it does, no pod has this key, and the history is not used.
	MayBeOperator bool
	// Container is the container's name in the pod's spec.
	Container string
	// Bounds is those of its VerticalPodAutoscaler, for all containers. [Import] sets no policy.
	Bounds Bounds
	// Summary has each of VPA's buckets at its upper edge, as VPA reads them.
	Summary recommender.Summary
}

// Import gives the checkpoints to r, and returns how many it took. One that
// fails does not stop the others: the error joins one for each, and wraps
// [ErrNoWorkload] for those without a workload.
func Import(r *recommender.Recommender, checkpoints []Checkpoint) (int, error) {
	var failures []error
	for i := range checkpoints {
		c := &checkpoints[i]
		if err := c.importTo(r); err != nil {
			failures = append(failures, fmt.Errorf("checkpoint %s/%s: %w", c.Namespace, c.Name, err))
		}
	}
	return len(checkpoints) - len(failures), errors.Join(failures...)
}

func (c *Checkpoint) importTo(r *recommender.Recommender) error {
	if c.Workload.Name == "" {
		return fmt.Errorf("%w: the dump has no VerticalPodAutoscaler %s with a targetRef; dump both kinds together", ErrNoWorkload, c.VPA)
	}
	return r.ObserveSummary(recommender.Container{Workload: c.Workload, Name: c.Container}, c.Summary)
}
