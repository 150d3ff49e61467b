package report

import (
	"io"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
)

type jsonPlan struct {
	Pods      []jsonPod      `json:"pods"`
	NodeTypes []jsonNodeType `json:"nodeTypes,omitempty"`
}

type jsonPod struct {
	Namespace           string          `json:"namespace"`
	Pod                 string          `json:"pod"`
	Kind                string          `json:"kind"`
	Workload            string          `json:"workload"`
	NodeClass           string          `json:"nodeClass"`
	PossibleNodeClasses []string        `json:"possibleNodeClasses,omitempty"`
	Changed             bool            `json:"changed"`
	Reasons             []string        `json:"reasons"`
	Containers          []jsonContainer `json:"containers"`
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

type jsonContainer struct {
	Name     string              `json:"name"`
	Requests corev1.ResourceList `json:"requests"`
	Limits   corev1.ResourceList `json:"limits"`
	Basis    recommender.Basis   `json:"basis,omitempty"`
}

// WriteJSON writes a row for each pod and type of node. No list or map in it is null.
func (p Plan) WriteJSON(w io.Writer) error {
	out := jsonPlan{Pods: []jsonPod{}}
	for _, pod := range p.Pods {
		row := jsonPod{
			Namespace: pod.Namespace, Pod: pod.Name, Kind: pod.Workload.Kind, Workload: pod.Workload.Name,
			Changed: pod.Fitted != nil, Reasons: pod.reasons(), Containers: jsonContainers(pod.changes()),
		}
		if classes := pod.classes(); len(classes) == 1 {
			row.NodeClass = classes[0]
		} else {
			row.PossibleNodeClasses = classes
		}
		out.Pods = append(out.Pods, row)
	}
	for _, t := range p.NodeTypes {
		out.NodeTypes = append(out.NodeTypes, t.json())
	}
	return writeJSON(w, out)
}

func (t *NodeType) json() jsonNodeType {
	out := jsonNodeType{NodeClass: t.Node.Class, NodeCPU: t.Node.CPU, NodeMemory: t.Node.Memory, Requests: t.reserved(), DaemonSets: []jsonDaemonSet{}}
	for _, pod := range t.Pods {
		containers, reasons := describe(&pod)
		set := jsonDaemonSet{Namespace: pod.Workload.Namespace, Workload: pod.Workload.Name, Reasons: reasons, Containers: jsonContainers(containers)}
		if pod.Err != nil {
			set.Reason = pod.Err.Error()
		}
		out.DaemonSets = append(out.DaemonSets, set)
	}
	for _, w := range t.Absent {
		out.Absent = append(out.Absent, w.Namespace+"/"+w.Name)
	}
	return out
}

func jsonContainers(changes []change) []jsonContainer {
	orEmpty := func(list corev1.ResourceList) corev1.ResourceList {
		if list == nil {
			return corev1.ResourceList{}
		}
		return list
	}
	out := make([]jsonContainer, len(changes))
	for i, c := range changes {
		out[i] = jsonContainer{c.name, orEmpty(c.after.Requests), orEmpty(c.after.Limits), c.basis}
	}
	return out
}
