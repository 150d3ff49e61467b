// Package dump reads what "kubectl get" prints as YAML or JSON, and serves
// look-ups from it.
package dump

import (
	"cmp"
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/target"
)

// Objects is the objects of one or more dumps. The zero value is empty. Of an
// object that is read twice, the later copy is kept. Other kinds are skipped.
type Objects struct {
	// encoded has each object as protobuf, which takes a fraction of the memory
	// and has an exact size to hold against the limit.
	encoded map[key][]byte
	size    int
	// outdated counts the objects by their kind and an API version that Kubernetes no longer has.
	outdated map[[2]string]int
}

type key struct{ kind, namespace, name string }

// Pods returns the pods, sorted by namespace and name.
func (o *Objects) Pods() []corev1.Pod { return all[corev1.Pod](o, "Pod") }

// Nodes returns the nodes, sorted by name.
func (o *Objects) Nodes() []corev1.Node { return all[corev1.Node](o, "Node") }

// LimitRanges returns the LimitRanges of all namespaces.
func (o *Objects) LimitRanges() []corev1.LimitRange { return all[corev1.LimitRange](o, "LimitRange") }

// Quotas returns the ResourceQuotas of all namespaces.
func (o *Objects) Quotas() []corev1.ResourceQuota {
	return all[corev1.ResourceQuota](o, "ResourceQuota")
}

// DaemonSets returns the DaemonSets of all namespaces.
func (o *Objects) DaemonSets() []appsv1.DaemonSet { return all[appsv1.DaemonSet](o, "DaemonSet") }

// Autoscalers returns the HorizontalPodAutoscalers of all namespaces.
func (o *Objects) Autoscalers() []autoscalingv2.HorizontalPodAutoscaler {
	return all[autoscalingv2.HorizontalPodAutoscaler](o, kindAutoscaler)
}

// Owner returns a workload, a ReplicaSet or a Job with its pod template, or nils.
func (o *Objects) Owner(kind, namespace, name string) (metav1.Object, *corev1.PodTemplateSpec) {
	encoded, found := o.encoded[key{kind, namespace, name}]
	if !found {
		return nil, nil
	}
	owner := kindNamed(kind).empty()
	_ = owner.Unmarshal(encoded) // Marshal wrote it.
	return owner, templateOf(owner)
}

func all[T any, P interface {
	*T
	object
}](o *Objects, kind string) []T {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(o.encoded)), func(k key) bool { return k.kind != kind })
	slices.SortFunc(keys, func(a, b key) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	objects := make([]T, len(keys))
	for i, k := range keys {
		_ = P(&objects[i]).Unmarshal(o.encoded[k]) // Marshal wrote it.
	}
	return objects
}

// Resolver returns a resolver over what has been read so far.
func (o *Objects) Resolver() target.Resolver {
	nodes := o.Nodes()
	return target.Resolver{
		Owner: func(_ context.Context, namespace string, ref metav1.OwnerReference) (*metav1.ObjectMeta, error) {
			owner, _ := o.Owner(ref.Kind, namespace, ref.Name)
			if owner == nil {
				return nil, target.ErrOwnerNotFound
			}
			return owner.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta), nil
		},
		Node: func(_ context.Context, name string) (node *corev1.Node, _ error) {
			if i, found := slices.BinarySearchFunc(nodes, name, func(n corev1.Node, name string) int { return cmp.Compare(n.Name, name) }); found {
				node = &nodes[i]
			}
			return node, nil
		},
		Nodes: func(context.Context) ([]corev1.Node, error) { return nodes, nil },
	}
}
