package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer"
)

// daemonSets returns those to size for each type of node. Where the dump has only
// a DaemonSet's pods, the first of them stands for its template.
func (p *Planner) daemonSets(ctx context.Context, objects *dump.Cluster) []appsv1.DaemonSet {
	if len(p.ForNodes) == 0 {
		return nil
	}
	var sets []appsv1.DaemonSet
	seen := map[recommender.Workload]bool{}
	add := func(set *appsv1.DaemonSet) {
		if w := workloadOf(set); p.includes(w.Namespace) && !seen[w] {
			sets, seen[w] = append(sets, *set), true
			p.history.want(w, &set.Spec.Template.Spec)
			template := sizer.Template{APIVersion: "apps/v1", Kind: w.Kind, Object: set.ObjectMeta, Pod: &set.Spec.Template, Settings: sizer.Settings{Mode: sizer.ModeCreate}}
			// An error shows when the DaemonSet is sized.
			if subject, err := p.sizer.ResolveTemplate(ctx, template); err == nil {
				p.history.notePolicy(subject)
			}
		}
	}
	for _, w := range objects.Workloads {
		if set, isSet := w.Object.(*appsv1.DaemonSet); isSet {
			add(set)
		}
	}
	for _, pod := range objects.Pods {
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "DaemonSet" && owner.APIVersion == "apps/v1" {
			set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: owner.Name}}
			set.Spec.Template = corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
			// The controller has put the pod's node in place of the template's affinity.
			set.Spec.Template.Spec.NodeName, set.Spec.Template.Spec.Affinity = "", nil
			add(set)
		}
	}
	return sets
}

func workloadOf(set *appsv1.DaemonSet) recommender.Workload {
	return recommender.Workload{Namespace: set.Namespace, Kind: "DaemonSet", Name: set.Name}
}

func (p *Planner) sizeNodeTypes(ctx context.Context, now time.Time) error {
	if len(p.ForNodes) > 0 && len(p.sets) == 0 {
		return errors.New("--for-node sizes DaemonSets, and the objects hold none, nor a pod of one")
	}
	daemons, err := p.sizer.Daemons(ctx, now, p.sets, sizer.Settings{Mode: sizer.ModeCreate})
	if err != nil {
		return err
	}
	for _, asked := range p.ForNodes {
		node, err := p.newNode(asked, p.nodes)
		if err != nil {
			return err
		}
		p.history.family = asked.Family
		nodeType := report.NodeType{Node: asked, Pods: daemons.On(node)}
		for i := range p.sets {
			w := workloadOf(&p.sets[i])
			if !slices.ContainsFunc(nodeType.Pods, func(pod sizer.DaemonPod) bool { return pod.Workload == w }) {
				nodeType.Absent = append(nodeType.Absent, w)
			}
		}
		p.NodeTypes = append(p.NodeTypes, nodeType)
	}
	return nil
}

// newNode has the labels and taints that the dump's nodes of its class share or,
// for a new class, those of its family or else all of them. DaemonSets select nodes by those.
func (p *Planner) newNode(asked recommender.Node, nodes []*corev1.Node) (*corev1.Node, error) {
	resolver := target.Resolver{Classifier: p.Classifier}
	node := &corev1.Node{Status: corev1.NodeStatus{Capacity: corev1.ResourceList{}}}
	node.Labels = map[string]string{corev1.LabelOSStable: string(corev1.Linux)}
	alike := slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool { return resolver.Describe(n).Class != asked.Class })
	if len(alike) == 0 && asked.Family != "" {
		alike = slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool { return resolver.Describe(n).Family != asked.Family })
	}
	if len(alike) > 0 {
		nodes = alike
		maps.Copy(node.Status.Capacity, alike[0].Status.Capacity)
	}
	if len(nodes) > 0 {
		labels, taints := maps.Clone(nodes[0].Labels), slices.Clone(nodes[0].Spec.Taints)
		for _, other := range nodes {
			maps.DeleteFunc(labels, func(key, value string) bool { return other.Labels[key] != value })
			taints = slices.DeleteFunc(taints, func(t corev1.Taint) bool {
				return !slices.ContainsFunc(other.Spec.Taints, func(theirs corev1.Taint) bool { return t.MatchTaint(&theirs) })
			})
		}
		maps.Copy(node.Labels, labels)
		node.Spec.Taints = taints
	}
	if slices.Contains([]string{"arm64", "ppc64le", "s390x"}, asked.Family) {
		node.Labels[corev1.LabelArchStable] = asked.Family
	}
	node.Status.Capacity[corev1.ResourceCPU] = *resource.NewMilliQuantity(int64(asked.CPU*1000), resource.DecimalSI)
	node.Status.Capacity[corev1.ResourceMemory] = *resource.NewQuantity(int64(asked.Memory), resource.BinarySI)

	keys := p.Classifier.Keys()[:max(1, len(p.Classifier.Labels))]
	values := strings.Split(asked.Class, ",")
	if len(values) != len(keys) {
		return nil, fmt.Errorf("--for-node: the class %q needs one value for each of the labels %s", asked.Class, strings.Join(keys, ", "))
	}
	for i, key := range keys {
		node.Labels[key] = values[i]
	}
	return node, nil
}
