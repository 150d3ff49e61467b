package simulate

import (
	"fmt"
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
)

// node is a [Node] during a run.
type node struct {
	Node
	object *corev1.Node
	exists bool
	// cores and bytes are what the workload's pods request of it.
	cores, bytes float64
	// neighbours is the cores that other pods have taken.
	neighbours float64
}

func (w *world) createNodes() {
	w.nodes = make([]node, len(w.Nodes))
	for i := range w.Nodes {
		w.nodes[i] = node{Node: w.Nodes[i], object: nodeObject("node-"+strconv.Itoa(i), &w.Nodes[i])}
	}
}

func (w *world) joinAndLeave() {
	for i := range w.nodes {
		n := &w.nodes[i]
		if n.exists == n.existsAt(w.from) {
			continue
		}
		n.exists = !n.exists
		if n.exists {
			w.cluster.Set(n.object)
		} else {
			w.cluster.Delete(n.object)
		}
	}
}

func (n *node) freeCores() float64 { return n.CPU - n.cores - n.neighbours }

// hasRoom reports whether a pod's requests may change from one size to another.
func (n *node) hasRoom(from, to recommender.Resources) bool {
	return n.exists && fitsIn(to, n.freeCores()+from.CPURequest, n.Memory-n.bytes+from.MemoryRequest)
}

func (n *node) allocate(from, to recommender.Resources) {
	n.cores += to.CPURequest - from.CPURequest
	n.bytes += to.MemoryRequest - from.MemoryRequest
}

// chooseNode returns the emptiest node that has room for the pod, or nil.
func (w *world) chooseNode(p *pod) (best *node) {
	candidates := w.nodes
	if w.DaemonSet {
		candidates = w.nodes[p.replica : p.replica+1]
	}
	wanted := p.wanted()
	for i := range candidates {
		n := &candidates[i]
		if n.hasRoom(recommender.Resources{}, wanted) && (best == nil || n.share() < best.share()) {
			best = n
		}
	}
	return best
}

func (n *node) share() float64 { return (n.cores+n.neighbours)/n.CPU + n.bytes/n.Memory }

func (w *world) moveNeighbours() error {
	if w.Neighbours == nil {
		return nil
	}
	wanted := w.Neighbours(w.from)
	if !isAmount(wanted) {
		return fmt.Errorf("%w: Neighbours returned %v cores", ErrInvalidScenario, wanted)
	}
	moved := false
	for i := range w.nodes {
		n := &w.nodes[i]
		taken := math.Round(1000*min(wanted, n.CPU-n.cores)) / 1000
		if n.exists && taken != n.neighbours {
			n.neighbours, moved = taken, true
			w.cluster.Set(neighbourObject(n.object.Name, taken))
		}
	}
	for _, p := range w.pods {
		if moved && p != nil {
			p.reviewAt = w.from
		}
	}
	return nil
}
