package target

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podfit/podfit/recommender"
)

func (r *Resolver) findNodes(ctx context.Context, pod *corev1.Pod, t *Target) error {
	place := r.placement(pod)
	t.OS = place.os()
	if name := cmp.Or(pod.Spec.NodeName, place.onlyNode()); name != "" {
		return r.findNamedNode(ctx, name, &place, t)
	}
	// A node does not show which devices it has for a resource claim, so the pod may need one that is not there yet.
	if r.Nodes != nil && len(pod.Spec.ResourceClaims) == 0 {
		nodes, err := r.Nodes(ctx)
		if err != nil {
			return fmt.Errorf("list nodes: %w", err)
		}
		place.extended = extendedResources(pod)
		r.findPossibleNodes(nodes, &place, t)
		if len(t.Nodes) == 0 && len(place.extended) > 0 {
			// A queue or an admission plugin has yet to add the toleration for its devices' nodes.
			place.tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			r.findPossibleNodes(nodes, &place, t)
		}
	}
	for _, named := range place.namedClasses(r.Classifier) {
		named.Family = cmp.Or(named.Family, acceleratorFamily(extendedResources(pod)))
		t.anywhere = false
		if classIndex(t.Nodes, named) < 0 {
			// An autoscaler may yet add such a node, of a size that we cannot know.
			t.Nodes, t.Allocatable, t.LargestNode = append(t.Nodes, named), nil, ""
		}
	}
	slices.SortFunc(t.Nodes, func(a, b recommender.Node) int { return cmp.Compare(a.Class, b.Class) })
	return nil
}

func (r *Resolver) findNamedNode(ctx context.Context, name string, place *placement, t *Target) error {
	var node *corev1.Node
	var err error
	if r.Node != nil {
		node, err = r.Node(ctx, name)
	}
	if node != nil && err == nil {
		t.Nodes = []recommender.Node{r.describe(name, node)}
		t.OS = cmp.Or(node.Labels[corev1.LabelOSStable], t.OS)
		t.widenAllocatable(node)
		return nil
	}
	t.Nodes = make([]recommender.Node, 1)
	if named := place.namedClasses(r.Classifier); len(named) == 1 {
		t.Nodes = named
	}
	t.Nodes[0].Name = name
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("node %s: %w", name, err)
	}
	return nil
}

func (r *Resolver) findPossibleNodes(nodes []corev1.Node, place *placement, t *Target) {
	var ruledOut []recommender.Node
	for i := range nodes {
		node := &nodes[i]
		if !place.tolerates(node) {
			continue
		}
		if place.selects(node) && hasResources(node, place.extended) {
			t.Nodes = keepLargest(t.Nodes, r.describe("", node))
			t.widenAllocatable(node)
		} else {
			ruledOut = keepLargest(ruledOut, r.describe("", node))
		}
	}
	t.anywhere = !slices.ContainsFunc(ruledOut, func(node recommender.Node) bool { return classIndex(t.Nodes, node) < 0 })
}

// CanRunOn reports whether a pod's selector, affinity and tolerations allow a node. It
// looks at neither room nor extended resources, and so is true where a DaemonSet puts a pod.
func (r *Resolver) CanRunOn(pod *corev1.Pod, node *corev1.Node) bool {
	place := r.placement(pod)
	return (pod.Spec.NodeName == "" || pod.Spec.NodeName == node.Name) && place.tolerates(node) && place.selects(node)
}

// Describe returns a node's name, class, family and size, as the recommender takes them.
func (r *Resolver) Describe(node *corev1.Node) recommender.Node { return r.describe(node.Name, node) }

func (r *Resolver) describe(name string, node *corev1.Node) recommender.Node {
	described := r.Classifier.Node(name, func(key string) string { return node.Labels[key] },
		valueOf(node.Status.Capacity, corev1.ResourceCPU), valueOf(node.Status.Capacity, corev1.ResourceMemory))
	if described.Family == "" {
		described.Family = acceleratorFamily(node.Status.Capacity)
	}
	return described
}

// keepLargest adds a node to a list that has one for each class. A class such
// as a node pool can hold several sizes.
func keepLargest(classes []recommender.Node, node recommender.Node) []recommender.Node {
	i := classIndex(classes, node)
	if i < 0 {
		return append(classes, node)
	}
	classes[i].CPU, classes[i].Memory = max(classes[i].CPU, node.CPU), max(classes[i].Memory, node.Memory)
	// A new node lists its devices late, and a cache lists nodes in no fixed order.
	classes[i].Family = max(classes[i].Family, node.Family)
	return classes
}

func classIndex(classes []recommender.Node, node recommender.Node) int {
	return slices.IndexFunc(classes, func(other recommender.Node) bool {
		return other.Class == node.Class && other.ClassLabels == node.ClassLabels
	})
}

func (t *Target) widenAllocatable(node *corev1.Node) {
	// A cache lists in no fixed order, so names break a tie.
	memory, most := valueOf(node.Status.Allocatable, corev1.ResourceMemory), valueOf(t.Allocatable, corev1.ResourceMemory)
	if memory > most || memory == most && node.Name < t.LargestNode {
		t.LargestNode = node.Name
	}
	for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if valueOf(node.Status.Allocatable, name) > valueOf(t.Allocatable, name) {
			if t.Allocatable == nil {
				t.Allocatable = corev1.ResourceList{}
			}
			t.Allocatable[name] = node.Status.Allocatable[name].DeepCopy()
		}
	}
}

// valueOf returns cores or bytes, and zero for a resource that is not listed.
func valueOf(list corev1.ResourceList, name corev1.ResourceName) float64 {
	quantity := list[name]
	return quantity.AsApproximateFloat64()
}
