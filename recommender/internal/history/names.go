package history

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unique"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
)

// Workload names the owner of a set of pods.
type Workload struct{ Namespace, Kind, Name string }

// Key names a history: one container of one workload.
type Key struct {
	Workload  Workload
	Container string
}

// Node is where a pod runs. It has the fields of the recommender's Node.
type Node struct {
	Name, Class, ClassLabels, Family string
	CPU, Memory                      float64
}

// Depth says which kind of level a level is.
type Depth uint8

// A class lies below the workload, a node below its class if it has one, and a pod below the workload.
const (
	WorkloadDepth Depth = iota
	ClassDepth
	NodeDepth
	PodDepth
)

// Path leads to one level of a history.
type Path struct {
	Depth Depth
	Node  Node
	Pod   string
}

// cloned returns a key that keeps no buffer of the caller's alive.
func (k *Key) cloned() Key {
	w := &k.Workload
	return Key{Workload{interned(w.Namespace), interned(w.Kind), strings.Clone(w.Name)}, interned(k.Container)}
}

// interned copies a name that many histories have, so that they mostly share one copy.
func interned(name string) string { return unique.Make(name).Value() }

// PodID is a hash of a pod's name, which is smaller to keep than the name.
type PodID uint64

// PodIDOf hashes a pod's name.
func PodIDOf(name string) PodID { return PodID(hashName(name)) }

// RevisionIDOf hashes a revision's name. The empty name gives zero.
func RevisionIDOf(name string) feedback.RevisionID {
	if name == "" {
		return 0
	}
	return feedback.RevisionID(hashName(name))
}

// hashName must never change, since records hold its results.
func hashName(name string) uint64 {
	hash := 0x243f6a8885a308d3 + uint64(len(name))*0xbf58476d1ce4e5b9
	if len(name) < 8 {
		var word uint64
		for i := range len(name) {
			word = word<<8 | uint64(name[i])
		}
		return mix(hash, word)
	}
	last := name[len(name)-8:]
	for ; len(name) > 8; name = name[8:] {
		hash = mix(hash, binary.LittleEndian.Uint64([]byte(name[:8])))
	}
	return mix(hash, binary.LittleEndian.Uint64([]byte(last)))
}

func mix(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash^word, 0x9e3779b97f4a7c15)
	return high ^ low
}

// Capacity is the node's size in each resource.
func (n *Node) Capacity() [estimate.ResourceCount]float64 {
	return [...]float64{estimate.CPU: n.CPU, estimate.Memory: n.Memory}
}
