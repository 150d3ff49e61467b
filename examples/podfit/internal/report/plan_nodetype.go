package report

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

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

// reasons are those that a pod on such a node would have.
func (t *NodeType) reasons(pod *sizer.DaemonPod) []string {
	planned := PlannedPod{Workload: pod.Workload, Advice: pod.Advice, Constraints: pod.Constraints}
	if pod.Err != nil {
		planned = PlannedPod{Notes: []string{pod.Err.Error()}}
	}
	return planned.reasons()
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
		{"CPU", true}, {"CPU limit", true}, {"Memory", true}, {"Memory limit", true}, {Title: "Reasons"},
	}}
	for _, t := range types {
		add := func(cells ...string) {
			row := gridRow{Cells: make([]string, len(g.Columns))}
			copy(row.Cells, append([]string{t.Node.Class}, cells...))
			g.Rows = append(g.Rows, row)
		}
		for _, pod := range t.Pods {
			reasons := t.reasons(&pod)
			for i := range max(len(pod.Containers), len(reasons)) {
				cells := make([]string, len(g.Columns)-1)
				cells[0] = pod.Workload.Namespace + "/" + pod.Workload.Name
				if i < len(pod.Containers) {
					c := change{name: pod.Containers[i].Name, before: pod.Containers[i].Resources, after: pod.Containers[i].Resources}
					copy(cells[1:], slices.Concat([]string{c.name}, c.cells(corev1.ResourceCPU), c.cells(corev1.ResourceMemory)))
				}
				if i < len(reasons) {
					cells[len(cells)-1] = reasons[i]
				}
				add(cells...)
			}
		}
		for _, w := range t.Absent {
			add(w.Namespace+"/"+w.Name, "", "", "", "", "", "would not run on a node with these labels and taints")
		}
		reserved := t.reserved()
		add(fmt.Sprintf("(all %d)", len(t.Pods)), "", reserved[cpu.key()], "", reserved[memory.key()])
	}
	return g.tidy()
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

type jsonNodeType struct {
	NodeClass  string            `json:"nodeClass"`
	NodeCPU    float64           `json:"nodeCPU"`
	NodeMemory float64           `json:"nodeMemory"`
	Requests   map[string]string `json:"requests"`
	DaemonSets []jsonDaemonSet   `json:"daemonSets"`
	Absent     []string          `json:"absent,omitempty"`
}

type jsonDaemonSet struct {
	Namespace  string          `json:"namespace"`
	Workload   string          `json:"workload"`
	Reason     string          `json:"reason,omitempty"`
	Reasons    []string        `json:"reasons"`
	Containers []jsonContainer `json:"containers"`
}

func (t *NodeType) json() jsonNodeType {
	out := jsonNodeType{NodeClass: t.Node.Class, NodeCPU: t.Node.CPU, NodeMemory: t.Node.Memory, Requests: t.reserved(), DaemonSets: []jsonDaemonSet{}}
	for _, pod := range t.Pods {
		set := jsonDaemonSet{Namespace: pod.Workload.Namespace, Workload: pod.Workload.Name, Reason: textOf(pod.Err), Reasons: t.reasons(&pod), Containers: []jsonContainer{}}
		for _, c := range pod.Containers {
			set.Containers = append(set.Containers, (&change{name: c.Name, after: c.Resources}).json())
		}
		out.DaemonSets = append(out.DaemonSets, set)
	}
	for _, w := range t.Absent {
		out.Absent = append(out.Absent, w.Namespace+"/"+w.Name)
	}
	return out
}
