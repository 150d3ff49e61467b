package recommender

import (
	"strings"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender/internal/history"
)

// KindStaticPod is the Kind of a static pod's workload.
const KindStaticPod = kinds.StaticPod

// Workload names the owner of a set of pods. It holds no UID, so history
// outlives an object that is deleted and created again.
type Workload struct {
	Namespace string `json:"namespace,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Name      string `json:"name,omitempty"`
}

// NewWorkload returns the key of an owner in the given API group. The group
// joins the kind, as in "Job.batch.volcano.sh", only where a custom kind shares
// a built-in kind's name. A source that does not know the group passes "".
func NewWorkload(namespace, group, kind, name string) Workload {
	if own, builtIn := kinds.Group(kind); builtIn && group != "" && group != own {
		kind += "." + group
	}
	return Workload{Namespace: namespace, Kind: kind, Name: name}
}

// StaticPodWorkload returns the key that a static pod shares with its copies
// on other nodes: "etcd" for the pod "etcd-n1" on the node "n1".
func StaticPodWorkload(namespace, pod, node string) Workload {
	return Workload{Namespace: namespace, Kind: KindStaticPod, Name: strings.TrimSuffix(pod, "-"+node)}
}

// String returns namespace, kind and name, joined by slashes, less any that is empty.
func (w Workload) String() string {
	return joinNames(w.Namespace, w.Kind, w.Name)
}

// Container names one container of one pod, and the node that the pod is on.
// Only Workload.Name is required. The names together take at most 2,000 bytes.
type Container struct {
	Workload Workload
	// Name is the container's name in the pod's spec.
	Name string
	// Pod tells replicas apart when observing; see [Dropped.Unnamed]. Recommending reads it only under keyBy: pod.
	Pod  string
	Node Node
}

// String returns the workload and the container's name.
func (c Container) String() string {
	return joinNames(c.Workload.String(), c.Name)
}

func (c *Container) key() history.Key {
	return history.Key{Workload: history.Workload(c.Workload), Container: c.Name}
}

// path leads to the most specific level, down to keyBy, that c names.
func (c *Container) path(keyBy history.Depth) history.Path {
	path := history.Path{Node: history.Node(c.Node), Pod: c.Pod}
	if node := &path.Node; node.Class == "" && (node.CPU > 0 || node.Memory > 0) {
		node.Class, node.ClassLabels = classBySize(node.CPU, node.Memory), ""
	}
	switch {
	case keyBy == history.PodDepth && c.Pod != "" && kinds.Is(c.Workload.Kind, kinds.NamedPods):
		path.Depth = history.PodDepth
	case keyBy >= history.NodeDepth && c.Node.Name != "" && kinds.Is(c.Workload.Kind, kinds.PerNode):
		path.Depth = history.NodeDepth
	case keyBy >= history.ClassDepth && path.Node.Class != "":
		path.Depth = history.ClassDepth
	}
	return path
}

func joinNames(names ...string) string {
	var joined strings.Builder
	for _, name := range names {
		if name != "" && joined.Len() > 0 {
			joined.WriteByte('/')
		}
		joined.WriteString(name)
	}
	return joined.String()
}
