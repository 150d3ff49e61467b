package simulate

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
)

// room is an amount of what nodes offer and pods request. It is whole numbers, so that sums are exact.
type room struct{ millicores, bytes, pods int64 }

func (r room) plus(o room) room {
	return room{r.millicores + o.millicores, r.bytes + o.bytes, r.pods + o.pods}
}

func (r room) minus(o room) room {
	return room{r.millicores - o.millicores, r.bytes - o.bytes, r.pods - o.pods}
}

func (r room) fitsIn(o room) bool {
	return r.millicores <= o.millicores && r.bytes <= o.bytes && r.pods <= o.pods
}

func (r room) cores() float64 { return float64(r.millicores) / 1000 }

// bulk puts CPU and memory on one scale, on which a core weighs as much as 8Gi, about as clouds price them.
func (r room) bulk() float64 { return r.cores() + float64(r.bytes)/(8*gi) }

// millicores rounds as a quantity does, in which any CPU at all is at least 1m.
func millicores(cores float64) int64 {
	if cores == 0 {
		return 0
	}
	return max(1, int64(math.Round(1000*cores)))
}

// roomFor returns what a pod of such containers requests.
func roomFor(sizes []recommender.Resources) room {
	r := room{pods: 1}
	for _, size := range sizes {
		r = r.plus(room{millicores: millicores(size.CPURequest), bytes: int64(size.MemoryRequest)})
	}
	return r
}

func (n *Node) offers() room { return room{millicores(n.CPU), int64(n.Memory), int64(n.Pods)} }

// node is a [Node] during a run.
type node struct {
	Node
	index  int
	object *corev1.Node
	pods   []*pod
	// free is what nobody requests, and neighbours what the pods outside the scenario do.
	free, neighbours room
	// neighboursUse is the share of their requests that those use.
	neighboursUse float64
	// used is the cores that all its pods used in the latest step.
	used float64
	// changedAt is when a pod last came or went, or the provisioner last tried to do without the node.
	readyAt, changedAt time.Duration
}

// hold sets what one of the node's pods has of it.
func (n *node) hold(p *pod, r room) { n.free, p.held = n.free.plus(p.held).minus(r), r }

func (w *world) joinAndLeave() {
	for i := range w.Nodes {
		switch n := &w.Nodes[i]; {
		case n.From <= w.from && n.From > w.from-w.Step && (n.Until == 0 || n.Until > w.from):
			w.addNode(i, n, w.from)
		case n.Until != 0 && n.Until <= w.from && n.Until > w.from-w.Step:
			if at := slices.IndexFunc(w.nodes, func(n *node) bool { return n.index == i }); at >= 0 {
				w.removeNode(w.nodes[at])
			}
		}
	}
}

func (w *world) addNode(index int, kind *Node, readyAt time.Duration) *node {
	n := &node{Node: *kind, index: index, object: nodeObject("node-"+strconv.Itoa(index), kind), free: kind.offers(), readyAt: readyAt, changedAt: w.from}
	n.object.CreationTimestamp = w.stamp(w.from)
	w.nodes = append(w.nodes, n)
	w.write(n.object)
	for _, o := range w.daemons {
		o.addSlot(&slot{replica: index, until: never, node: n})
	}
	return n
}

// removeNode deletes the node's pods too.
func (w *world) removeNode(n *node) {
	for _, o := range w.daemons {
		i := slices.IndexFunc(o.slots, func(s *slot) bool { return s.node == n })
		if p := o.slots[i].pod; p != nil {
			w.deletePod(p)
		}
		o.slots, o.stale = slices.Delete(o.slots, i, i+1), true
	}
	for len(n.pods) > 0 {
		w.deletePod(n.pods[0])
	}
	w.setNeighbours(n, room{})
	w.nodes = slices.DeleteFunc(w.nodes, func(other *node) bool { return other == n })
	w.cluster.Delete(n.object)
}

func (w *world) runNodes(ctx context.Context) error {
	for _, n := range w.nodes {
		for _, p := range n.pods {
			if err := w.runPod(ctx, p); err != nil {
				return err
			}
		}
		if err := w.shareMemory(ctx, n); err != nil {
			return err
		}
		w.shareCPU(n)
	}
	return nil
}
