// Package dump reads what "kubectl get" prints as YAML or JSON, and serves a
// [target.Resolver]'s look-ups from it.
package dump

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/target"
)

// Objects is the objects of one or more dumps. The zero value is empty. Of an
// object that is read twice, the later copy is kept. Other kinds are skipped.
type Objects struct {
	pods        map[key]corev1.Pod
	nodes       map[key]corev1.Node
	limitRanges map[key]corev1.LimitRange
	quotas      map[key]corev1.ResourceQuota
	owners      map[key]metav1.PartialObjectMetadata // ReplicaSets and Jobs
}

type key struct{ kind, namespace, name string }

// Pods returns the pods, sorted by namespace and name.
func (o *Objects) Pods() []corev1.Pod { return sorted(o.pods) }

// Nodes returns the nodes, sorted by name.
func (o *Objects) Nodes() []corev1.Node { return sorted(o.nodes) }

// LimitRanges returns the LimitRanges of all namespaces.
func (o *Objects) LimitRanges() []corev1.LimitRange { return sorted(o.limitRanges) }

// Quotas returns the ResourceQuotas of all namespaces.
func (o *Objects) Quotas() []corev1.ResourceQuota { return sorted(o.quotas) }

func sorted[T any](objects map[key]T) []T {
	keys := slices.SortedFunc(maps.Keys(objects), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	values := make([]T, len(keys))
	for i, k := range keys {
		values[i] = objects[k]
	}
	return values
}

// Resolver returns a resolver over what has been read so far.
func (o *Objects) Resolver() target.Resolver {
	nodes := o.Nodes()
	return target.Resolver{
		Owner: func(_ context.Context, namespace string, ref metav1.OwnerReference) (*metav1.ObjectMeta, error) {
			owner, found := o.owners[key{ref.Kind, namespace, ref.Name}]
			if !found {
				return nil, target.ErrOwnerNotFound
			}
			return &owner.ObjectMeta, nil
		},
		Node: func(_ context.Context, name string) (node *corev1.Node, _ error) {
			if found, listed := o.nodes[key{kind: "Node", name: name}]; listed {
				node = &found
			}
			return node, nil
		},
		Nodes: func(context.Context) ([]corev1.Node, error) { return nodes, nil },
	}
}
