package simulate

import (
	"context"
	"fmt"
	"time"
)

// The neighbours on a full node use from leastUse to mostUse of what they request.
const leastUse, mostUse = 0.8, 0.85

// moveNeighbours plays the pods that are not part of the scenario.
func (w *world) moveNeighbours(context.Context) error {
	switch {
	case w.Full:
		for _, n := range w.nodes {
			if w.from%time.Hour < w.Step {
				w.setNeighbours(n, n.neighbours.plus(room{millicores: n.free.millicores, bytes: n.free.bytes}))
			}
			n.neighboursUse = leastUse + (mostUse-leastUse)*w.random(-1, n.index)
		}
	case w.Neighbours != nil:
		wanted := w.Neighbours(w.from)
		if !isAmount(wanted) {
			return fmt.Errorf("%w: Neighbours returned %v cores", ErrInvalidScenario, wanted)
		}
		for _, n := range w.nodes {
			w.setNeighbours(n, room{millicores: min(millicores(wanted), n.free.millicores+n.neighbours.millicores)})
			n.neighboursUse = 1
		}
	}
	return nil
}

func (w *world) setNeighbours(n *node, taken room) {
	if taken == n.neighbours {
		return
	}
	n.free, n.neighbours = n.free.plus(n.neighbours).minus(taken), taken
	if object := neighbourObject(n.object.Name, taken); taken == (room{}) {
		w.cluster.Delete(object)
	} else {
		w.write(object)
	}
}
