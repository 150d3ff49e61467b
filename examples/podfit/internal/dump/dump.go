// Package dump reads what "kubectl get" prints as YAML or JSON, object by object.
package dump

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// Objects gathers the objects of one or more dumps. The zero value is empty. Of an
// object that is read twice, the later copy is kept. Other kinds are skipped.
type Objects struct {
	// Namespace is that of the objects that name none, as in a chart. Empty means "default".
	Namespace string

	// encoded has each object as protobuf, which takes a fraction of the memory
	// and has an exact size to hold against the limit.
	encoded map[key][]byte
	size    int
	// outdated counts the objects by their kind and an API version that Kubernetes no longer has.
	outdated map[[2]string]int
}

type key struct{ kind, namespace, name string }

// Cluster is all the objects, and some of them again, sorted by namespace and name.
// The pods share their lists of resources, which must not be changed.
type Cluster struct {
	Snapshot  sizer.Snapshot
	Pods      []*corev1.Pod
	Nodes     []*corev1.Node
	Workloads []Workload
}

// Cluster moves the objects out of o.
func (o *Objects) Cluster() *Cluster {
	c, lists := new(Cluster), sharedLists{}
	for _, k := range slices.SortedFunc(maps.Keys(o.encoded), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind))
	}) {
		decoded := kindNamed(k.kind).empty()
		_ = decoded.Unmarshal(o.encoded[k]) // Marshal wrote it.
		delete(o.encoded, k)
		c.Snapshot.Set(decoded)
		if isWorkload(k.kind, decoded) {
			c.Workloads = append(c.Workloads, Workload{recommender.Workload{Namespace: k.namespace, Kind: k.kind, Name: k.name}, decoded})
		}
		switch decoded := decoded.(type) {
		case *corev1.Pod:
			lists.shareIn(decoded)
			c.Pods = append(c.Pods, decoded)
		case *corev1.Node:
			c.Nodes = append(c.Nodes, decoded)
		}
	}
	o.encoded, o.size = nil, 0
	return c
}
