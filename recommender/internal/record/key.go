package record

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/podfit/podfit/recommender/internal/history"
)

// keyPrefix marks the recommender's records. Others may share its store.
const keyPrefix = "history/"

// IsKey reports whether a key is the recommender's.
func IsKey(key string) bool { return strings.HasPrefix(key, keyPrefix) }

// Name is what a key stands for: one level of one history.
type Name struct {
	history.Key
	history.Path
}

// NameOf returns a level's name. It reads only what never changes.
func NameOf(l *history.Level) Name {
	node := history.Node{Name: l.Node.Name, Class: l.Node.Class, ClassLabels: l.Node.ClassLabels}
	return Name{Key: l.History.Key, Path: history.Path{Depth: l.Depth, Node: node, Pod: l.Pod}}
}

// String returns the key, with each name escaped:
//
//	history/namespace/kind/workload/container[/pod | /class labels/class[/node]]
func (n *Name) String() string {
	names := append(make([]string, 0, 7), n.Workload.Namespace, n.Workload.Kind, n.Workload.Name, n.Container)
	labels := n.Node.ClassLabels
	if n.Node.Class == "" {
		labels = ""
	}
	switch n.Depth {
	case history.WorkloadDepth:
	case history.ClassDepth:
		names = append(names, labels, n.Node.Class)
	case history.NodeDepth:
		names = append(names, labels, n.Node.Class, n.Node.Name)
	case history.PodDepth:
		names = append(names, n.Pod)
	}
	for i, name := range names {
		names[i] = url.PathEscape(name)
	}
	return keyPrefix + strings.Join(names, "/")
}

// ParseKey undoes [Name.String].
func ParseKey(key string) (Name, error) {
	var names [7]string
	count := 0
	for name := range strings.SplitSeq(strings.TrimPrefix(key, keyPrefix), "/") {
		if count < len(names) {
			names[count], _ = url.PathUnescape(name) // a bad escape fails the comparison below
		}
		count++
	}
	n := Name{Key: history.Key{Workload: history.Workload{Namespace: names[0], Kind: names[1], Name: names[2]}, Container: names[3]}}
	switch count {
	case 5:
		n.Depth, n.Pod = history.PodDepth, names[4]
	case 6:
		n.Depth, n.Node = history.ClassDepth, history.Node{ClassLabels: names[4], Class: names[5]}
	case 7:
		n.Depth, n.Node = history.NodeDepth, history.Node{ClassLabels: names[4], Class: names[5], Name: names[6]}
	}
	if n.Workload.Name == "" || n.String() != key || n.Depth != history.WorkloadDepth && names[count-1] == "" {
		return Name{}, fmt.Errorf("%w: its key names no series", ErrDamaged)
	}
	return n, nil
}
