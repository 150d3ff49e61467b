package plan

import (
	"fmt"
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
	// byLabels is keyed by the labels that a pod selects nodes by, and then by
	// one of them with its value, or by the zero label for all.
	byLabels map[string]map[label][]corev1.Node
}

type label struct{ key, value string }

// seenBy returns nil for a pod that selects nodes by name.
func (k *nodeKinds) seenBy(spec *corev1.PodSpec) []corev1.Node {
	var keys []string
	var required []label
	for key, value := range spec.NodeSelector {
		keys, required = append(keys, key), append(required, label{key, value})
	}
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		terms := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		for _, term := range terms {
			if len(term.MatchFields) > 0 {
				return nil
			}
			for _, need := range term.MatchExpressions {
				keys = append(keys, need.Key)
				if len(terms) == 1 && need.Operator == corev1.NodeSelectorOpIn && len(need.Values) == 1 {
					required = append(required, label{need.Key, need.Values[0]})
				}
			}
		}
	}
	slices.Sort(keys)
	// A label such as the host's name makes every node a kind of its own.
	kinds := k.byLabel(slices.Compact(keys))
	fewest := kinds[label{}]
	for _, one := range required {
		if some := kinds[one]; len(some) > 0 && len(some) < len(fewest) {
			fewest = some
		}
	}
	return fewest
}

func (k *nodeKinds) byLabel(keys []string) map[label][]corev1.Node {
	name := strings.Join(keys, " ")
	if k.byLabels[name] == nil {
		kinds := map[label][]corev1.Node{{}: k.largestOfEachKind(keys)}
		for _, node := range kinds[label{}] {
			for _, key := range keys {
				one := label{key, node.Labels[key]}
				kinds[one] = append(kinds[one], node)
			}
		}
		k.byLabels[name] = kinds
	}
	return k.byLabels[name]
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
	for _, key := range labels {
		if value, has := node.Labels[key]; has {
			parts = append(parts, key+"="+value)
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
