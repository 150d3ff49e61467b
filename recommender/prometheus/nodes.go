package prometheus

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/podfit/podfit/recommender"
)

// nodes is where pods ran around a part, and what those nodes were like.
type nodes struct {
	config *Config
	usage  *schema
	// classKeys is the classifier's keys, and targetLabels their names on usage series.
	classKeys, targetLabels []string

	pods, labels facts
	// cores and bytes hold each node's size.
	cores, bytes map[object]points
}

func (r *reader) nodes(ctx context.Context, pods set[object], used usage) (*nodes, error) {
	n := &nodes{config: &r.config, usage: r.layout[memoryUsage], classKeys: r.config.Classifier.Keys()}
	var err error
	if n.pods, err = r.soughtFacts(ctx, r.layout[podInfo], podInfo.says, pods); err != nil {
		return nil, err
	}
	names := set[object]{}
	for _, all := range n.pods {
		for _, info := range all {
			names.add(object{name: info.says[0]})
		}
	}
	for about, all := range used {
		for _, s := range all {
			names.add(object{name: n.nameOf(about.object, s.labels, s.life())})
		}
	}
	delete(names, object{})

	var stateLabels []string
	for _, key := range n.classKeys {
		n.targetLabels = append(n.targetLabels, targetLabelName(key))
		stateLabels = append(stateLabels, r.layout[nodeLabels].stateLabelName(key))
	}
	if n.labels, err = r.soughtFacts(ctx, r.layout[nodeLabels], stateLabels, names); err != nil {
		return nil, err
	}
	return n, r.sizeNodes(ctx, n, names)
}

// sizeNodes prefers capacity, then cAdvisor's figures, from which the kubelet
// derives it. Allocatable is somewhat less, but better than no size at all.
func (r *reader) sizeNodes(ctx context.Context, n *nodes, unsized set[object]) error {
	n.cores, n.bytes = map[object]points{}, map[object]points{}
	for _, m := range []*metric{nodeCapacity, machineCores, machineMemory, nodeAllocatable} {
		sizes, err := r.soughtFacts(ctx, r.layout[m], nil, unsized)
		if err != nil {
			return err
		}
		for about := range sizes {
			known := n.bytes
			if m == machineCores || about.resource == "cpu" {
				known = n.cores
			}
			if known[about.object] == nil {
				known[about.object] = sizes.values(about)
			}
		}
		maps.DeleteFunc(unsized, func(node object, _ bool) bool { return n.cores[node] != nil && n.bytes[node] != nil })
	}
	return nil
}

// nameOf trusts the kubelet that reported the usage over kube_pod_info, which
// lists a pod on two nodes for a while after it moves.
func (n *nodes) nameOf(pod object, usage model.Metric, life span) string {
	if name := n.usage.get(usage, nodeLabel); name != "" {
		return name
	}
	instance := string(usage[instanceLabel])
	scheduled := slices.DeleteFunc(slices.Clone(n.pods[topic{object: pod}]), func(info *fact) bool { return info.says[0] == "" })
	switch {
	case slices.ContainsFunc(scheduled, func(info *fact) bool { return info.says[0] == instance }):
		return instance
	case len(scheduled) > 0:
		return holding(scheduled, life).says[0]
	case strings.Contains(instance, ":"):
		return "" // An address, not a node's name.
	}
	return instance
}

// of describes a pod's node. usage is the labels of one of its series, or nil.
func (n *nodes) of(pod object, usage model.Metric, life span) recommender.Node {
	name := n.nameOf(pod, usage, life)
	listed := holding(n.labels[topic{object: object{name: name}}], life)
	labelled := false
	label := func(key string) (value string) {
		if i := slices.Index(n.classKeys, key); i >= 0 {
			if value = string(usage[model.LabelName(n.targetLabels[i])]); value == "" && listed != nil {
				value = listed.says[i]
			}
		}
		labelled = labelled || value != ""
		return value
	}
	middle := life.from + life.length()/2
	node := n.config.Classifier.Node(name, label, n.cores[object{name: name}].at(middle), n.bytes[object{name: name}].at(middle))
	if n.config.LiveNode == nil || name == "" || labelled && node.CPU > 0 && node.Memory > 0 {
		return node
	}
	if live, found := n.config.LiveNode(name); found && (!labelled || live.Class == node.Class) {
		return live
	}
	return node
}
