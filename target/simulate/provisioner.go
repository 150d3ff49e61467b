package simulate

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// provision adds nodes for the pending pods, as far as some type has room for them.
func (w *world) provision(ctx context.Context, readyAt time.Duration) error {
	for len(w.pending) > 0 {
		kind := w.bestType()
		if kind == nil {
			return nil
		}
		n, err := w.launch(ctx, kind, readyAt)
		if err != nil {
			return err
		}
		waiting := len(w.pending)
		w.bindWhere(func(p *pod) *node { return cmp.Or(p.slot.node, n) })
		if len(w.pending) == waiting {
			return nil // its DaemonSets took more than was expected, which the next step knows
		}
	}
	return nil
}

// bestType returns the type that costs least for the pending pods that it would take, or nil if none takes any.
func (w *world) bestType() (best *Node) {
	var bestPrice, bestBulk float64
	for i := range w.NodeTypes {
		kind := &w.NodeTypes[i]
		free, bulk := w.roomOn(kind), 0.0
		for _, p := range w.pending {
			if p.slot.node == nil && p.wanted.fitsIn(free) {
				// A pod without requests still takes a place.
				free, bulk = free.minus(p.wanted), bulk+max(p.wanted.bulk(), leastCPUWeight)
			}
		}
		if price := kind.Price / bulk; bulk > 0 && (best == nil || price < bestPrice || (price == bestPrice && bulk > bestBulk)) {
			best, bestPrice, bestBulk = kind, price, bulk
		}
	}
	return best
}

// roomOn returns what a new node would have left beside its DaemonSets. It
// expects of each what it was last given on that class, or else its template.
func (w *world) roomOn(kind *Node) room {
	free := kind.offers()
	for _, o := range w.daemons {
		sizes, known := o.lastSizes[kind.Class]
		if !known {
			sizes = o.latest.sizes
		}
		free = free.minus(roomFor(sizes))
	}
	return free
}

// launch adds a node, with its DaemonSets' pods.
func (w *world) launch(ctx context.Context, kind *Node, readyAt time.Duration) (*node, error) {
	n := w.addNode(len(w.Nodes)+w.launched, kind, readyAt)
	w.launched++
	for _, o := range w.daemons {
		if err := w.createPod(ctx, o, o.slots[len(o.slots)-1]); err != nil {
			return nil, err
		}
	}
	return n, w.placeDaemons(ctx)
}

// byPrice puts the smaller type first where prices are equal, or not given.
func byPrice(a, b Node) int {
	return cmp.Or(cmp.Compare(a.Price, b.Price), cmp.Compare(a.offers().bulk(), b.offers().bulk()))
}

// worthBuying sorts types by price, and drops each that offers no more than a cheaper one. That is most of a cloud's list.
func worthBuying(types []Node) (kept []Node) {
	for _, kind := range slices.SortedStableFunc(slices.Values(types), byPrice) {
		if !slices.ContainsFunc(kept, func(cheaper Node) bool { return kind.offers().fitsIn(cheaper.offers()) }) {
			kept = append(kept, kind)
		}
	}
	return kept
}
