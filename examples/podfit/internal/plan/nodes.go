package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

// nodeKinds keeps a plan linear. The sizer looks at every node for a pod that has none
// yet, although of the nodes that the pod cannot tell apart only the largest counts.
type nodeKinds struct {
	nodes    []*corev1.Node
	resolver target.Resolver
	// byLabels is keyed by the labels that a pod selects nodes by.
	byLabels map[string][]corev1.Node
}

// seenBy returns nil for a pod that selects nodes by name.
func (k *nodeKinds) seenBy(spec *corev1.PodSpec) []corev1.Node {
	labels := slices.Collect(maps.Keys(spec.NodeSelector))
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if len(term.MatchFields) > 0 {
				return nil
			}
			for _, need := range term.MatchExpressions {
				labels = append(labels, need.Key)
			}
		}
	}
	slices.Sort(labels)
	key := strings.Join(slices.Compact(labels), " ")
	if k.byLabels[key] == nil {
		k.byLabels[key] = k.largestOfEachKind(strings.Fields(key))
	}
	return k.byLabels[key]
}

func (k *nodeKinds) largestOfEachKind(labels []string) (largest []corev1.Node) {
	places := map[string]int{}
	for _, node := range k.nodes {
		kind := k.kindOf(node, labels)
		if i, seen := places[kind]; !seen {
			places[kind], largest = len(largest), append(largest, *node)
		} else if node.Status.Allocatable.Memory().Cmp(*largest[i].Status.Allocatable.Memory()) > 0 {
			largest[i] = *node
		}
	}
	return largest
}

// kindOf leaves out memory, in which nodes of one type differ by some KiB.
func (k *nodeKinds) kindOf(node *corev1.Node, labels []string) string {
	described := k.resolver.Describe(node)
	parts := []string{fmt.Sprint(recommender.Node{Class: described.Class, Family: described.Family, CPU: described.CPU})}
	for _, label := range labels {
		if value, has := node.Labels[label]; has {
			parts = append(parts, label+"="+value)
		}
	}
	for _, taint := range node.Spec.Taints {
		parts = append(parts, taint.ToString())
	}
	for name, amount := range node.Status.Allocatable {
		if name != corev1.ResourceMemory && name != corev1.ResourceEphemeralStorage {
			parts = append(parts, string(name)+" "+amount.String())
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}
