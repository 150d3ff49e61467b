package report

import (
	"fmt"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// NodeType is what the DaemonSets would be admitted with on an empty node.
type NodeType struct {
	Node recommender.Node
	Pods []sizer.DaemonPod
	// Absent is the DaemonSets that would not run there.
	Absent []recommender.Workload
}

// describe gives the containers and the reasons that a pod on such a node would have.
func describe(pod *sizer.DaemonPod) (containers []change, reasons []string) {
	for _, c := range pod.Containers {
		containers = append(containers, change{name: c.Name, before: c.Resources, after: c.Resources})
	}
	if pod.Err != nil {
		return containers, []string{pod.Err.Error()}
	}
	return containers, (&PlannedPod{Workload: pod.Workload, Advice: pod.Advice, Constraints: pod.Constraints}).reasons()
}

// reserved is what the scheduler counts for all the pods, as quantities.
func (t *NodeType) reserved() map[string]string {
	var cores, bytes float64
	for _, pod := range t.Pods {
		cores += pod.CPU
		bytes += pod.Memory
	}
	return map[string]string{cpu.key(): cpu.quantity(cores), memory.key(): memory.quantity(bytes)}
}

func nodeTypesGrid(types []NodeType) grid {
	g := grid{Columns: []column{
		{Title: "Node class"}, {Title: "DaemonSet"}, {Title: "Container"},
		{"CPU", true}, {"CPU limit", true}, {"Memory", true}, {"Memory limit", true}, {Title: "Basis"}, {Title: "Reasons"},
	}}
	for _, t := range types {
		for _, pod := range t.Pods {
			containers, reasons := describe(&pod)
			g.addGroup([]string{t.Node.Class, pod.Workload.Namespace + "/" + pod.Workload.Name}, linesOf(containers), reasons)
		}
		for _, w := range t.Absent {
			g.addGroup([]string{t.Node.Class, w.Namespace + "/" + w.Name}, nil, []string{"would not run on a node with these labels and taints"})
		}
		reserved := t.reserved()
		g.addGroup([]string{t.Node.Class, fmt.Sprintf("(all %d)", len(t.Pods)), "", reserved[cpu.key()], "", reserved[memory.key()]}, nil, nil)
	}
	return g.tidy()
}
