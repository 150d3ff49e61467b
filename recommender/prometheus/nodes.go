package prometheus

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/recommender"
)

// nodes is where pods ran around a part, and what those nodes were like.
type nodes struct {
	config *Config
	usage  *schema
	// keys is the classifier's keys, those of the class first, and targetLabels
	// their names on usage series.
	keys, targetLabels []string
	classKeyCount      int

	pods, labels facts
	// accelerated is the nodes that have a GPU or the like.
	accelerated set[object]
	// cores and bytes hold each node's size.
	cores, bytes map[object]points
}

func (r *reader) nodes(ctx context.Context, pods set[object], used usage) (*nodes, error) {
	classKeys := r.config.Classifier.Keys()
	n := &nodes{config: &r.config, usage: r.layout[memoryUsage], keys: append(classKeys, r.config.Classifier.FamilyKeys()...), classKeyCount: len(classKeys)}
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

	for _, key := range n.keys {
		n.targetLabels = append(n.targetLabels, targetLabelName(key))
	}
	if n.labels, err = r.soughtFacts(ctx, r.layout[nodeLabels], r.layout[nodeLabels].stateLabelNames(n.keys), names); err != nil {
		return nil, err
	}
	if n.accelerated, err = r.accelerated(ctx, names); err != nil {
		return nil, err
	}
	return n, r.sizeNodes(ctx, n, names)
}

func (r *reader) accelerated(ctx context.Context, names set[object]) (set[object], error) {
	devices, err := r.facts(ctx, nodeDevices, names)
	found := set[object]{}
	for about := range devices {
		if podkey.IsAccelerator(about.resource) && slices.ContainsFunc(devices.values(about), func(p model.SamplePair) bool { return p.Value > 0 }) {
			found.add(about.object)
		}
	}
	return found, err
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
		i := slices.Index(n.keys, key)
		if value = string(usage[model.LabelName(n.targetLabels[i])]); value == "" && listed != nil {
			value = listed.says[i]
		}
		labelled = labelled || value != "" && i < n.classKeyCount
		return value
	}
	middle := life.from + life.length()/2
	node := n.config.Classifier.Node(name, label, n.cores[object{name: name}].at(middle), n.bytes[object{name: name}].at(middle))
	if node.Family == "" && n.accelerated[object{name: name}] {
		node.Family = podkey.GPUFamily
	}
	if n.config.LiveNode == nil || name == "" {
		return node
	}
	live, found := n.config.LiveNode(name)
	switch {
	case !found || labelled && live.Class != node.Class:
		return node
	case !labelled || node.CPU == 0 || node.Memory == 0:
		return live
	}
	node.Family = cmp.Or(live.Family, node.Family) // Few servers export a family's labels.
	return node
}
