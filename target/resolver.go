package target

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
)

// Resolver turns pods into targets. The zero value resolves every pod but those
// of ReplicaSets and Jobs, and knows a class only where the pod names it. It is
// safe for concurrent use if its functions are, and never writes to what they return.
type Resolver struct {
	// Owner returns the metadata of a ReplicaSet or a Job; no other kind is
	// asked for. For one that does not exist it returns nil or a NotFound error.
	Owner func(ctx context.Context, namespace string, ref metav1.OwnerReference) (*metav1.ObjectMeta, error)
	// Node returns the named node. For one that does not exist it returns nil
	// or a NotFound error, and the pod resolves without the node's class.
	Node func(ctx context.Context, name string) (*corev1.Node, error)
	// Nodes lists the nodes. It is called only for a pod whose node is not
	// chosen yet. Leave it nil if larger nodes than today's appear on demand.
	Nodes func(ctx context.Context) ([]corev1.Node, error)
	// NodeLabels returns labels that the pod's node will have although the pod
	// does not select them yet, such as a Kueue ResourceFlavor's nodeLabels.
	NodeLabels func(pod *corev1.Pod) map[string]string
	// Classifier says which node labels make a class.
	Classifier recommender.Classifier
	// GroupBy is pod labels that name a workload, as bare pods and one-off owners need. The first
	// that a pod has does, as in "Group/task=etl", whatever its owner. A static pod is never regrouped.
	GroupBy []string
	// RoleBy is pod labels that name a role within a workload, which then has a history
	// of its own. The first that a pod has does, as in "StatefulSet/db:primary".
	RoleBy []string
	// Rename, if not nil, has the last word on the workload of any but a static pod. It is
	// given what the owners and the labels say, which has no name for a nameless bare pod.
	Rename func(pod *corev1.Pod, found recommender.Workload) recommender.Workload
}

// Target is a pod's place in the recommender's history.
type Target struct {
	// Workload is zero if the pod's owners could not be followed.
	Workload recommender.Workload
	// Owners is the pod's controller, then that one's, as far as they were followed.
	Owners []metav1.OwnerReference
	// Nodes is the pod's node or, before one is chosen, a nameless node for each
	// class that it may run on, sorted by class. It is empty if nothing is known.
	Nodes []recommender.Node
	// Allocatable is the most CPU and the most memory that any of those nodes
	// offers to pods; nil if that is not known.
	Allocatable corev1.ResourceList
	// LargestNode names the one of them with the most allocatable memory. What
	// its DaemonSets request is a fair guess at what a pod cannot have of Allocatable.
	LargestNode string
	// OS is the operating system of the pod's node, such as "linux"; empty if that is not known.
	OS string
	// Unchangeable is why no controller can change the pod, [ErrStaticPod], or nil.
	Unchangeable error

	// anywhere is true if the pod's own constraints rule out no class.
	anywhere bool
}

// Resolve finds the pod's workload and the nodes that it may run on. The pod's
// namespace must be set. The workload is the pod's owner or, for a LeaderWorkerSet,
// a JobSet, a DeploymentConfig or Spark, the pod's role there.
//
// With an error the target still holds what was found, such as the direct owner
// and the node, but never a workload that might be the wrong one.
func (r *Resolver) Resolve(ctx context.Context, pod *corev1.Pod) (Target, error) {
	var t Target
	err := errors.Join(r.findWorkload(ctx, pod, &t), r.findNodes(ctx, pod, &t))
	return t, err
}

// ResolveIf is Resolve for a caller that has no use for most pods. It reads no nodes
// unless accept returns nil for the pod's workload, and returns accept's error as it is.
func (r *Resolver) ResolveIf(ctx context.Context, pod *corev1.Pod, accept func(recommender.Workload) error) (t Target, err error) {
	if err = r.findWorkload(ctx, pod, &t); err == nil {
		err = accept(t.Workload)
	}
	if err == nil {
		err = r.findNodes(ctx, pod, &t)
	}
	return t, err
}

// Workload is the first half of Resolve. It reads no nodes, so it suits deciding
// whether a pod is of interest at all.
func (r *Resolver) Workload(ctx context.Context, pod *corev1.Pod) (recommender.Workload, error) {
	var t Target
	err := r.findWorkload(ctx, pod, &t)
	return t.Workload, err
}

// Node returns the pod's node, or the only class that it may run on. It is zero
// if there are several, or none is known.
func (t *Target) Node() recommender.Node {
	if len(t.Nodes) != 1 {
		return recommender.Node{}
	}
	return t.Nodes[0]
}
