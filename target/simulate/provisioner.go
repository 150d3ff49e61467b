package simulate

import (
	"cmp"
	"context"
	"slices"
	"sort"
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

// consolidate tries to do without each of the provisioner's nodes that has been left alone for long enough, the emptiest first.
func (w *world) consolidate(ctx context.Context) error {
	isDue := func(n *node) bool { return n.index >= len(w.Nodes) && w.from-n.changedAt >= w.ConsolidateAfter }
	var due []*node
	for _, n := range w.nodes {
		if isDue(n) {
			due = append(due, n)
		}
	}
	used := func(n *node) float64 { return 1 - n.free.bulk()/n.offers().bulk() }
	slices.SortStableFunc(due, func(a, b *node) int { return cmp.Compare(used(a), used(b)) })
	for _, n := range due {
		// It may have taken an earlier one's pods.
		if !isDue(n) {
			continue
		}
		n.changedAt = w.from
		if err := w.drain(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

// drain removes a node if its pods fit on the others, and on at most one new node of a cheaper type.
func (w *world) drain(ctx context.Context, n *node) (err error) {
	pods := n.movable()
	if slices.ContainsFunc(pods, (*pod).mustStay) {
		return nil
	}
	places, kind, found := w.findPlaces(pods, n)
	if !found {
		return nil
	}
	var substitute *node
	if kind != nil {
		// The old node goes once the new one is ready, so nothing waits.
		if substitute, err = w.launch(ctx, kind, w.from); err != nil {
			return err
		}
	}
	for i, p := range pods {
		p.nominated = cmp.Or(places[i], substitute)
	}
	w.removeNode(n)
	if err := w.replace(ctx, pods); err != nil {
		return err
	}
	return w.schedule(ctx)
}

// findPlaces returns another node for each of a node's pods. Where that is nil, the
// pod needs a new node of the returned type, which is the cheapest that takes all such pods.
func (w *world) findPlaces(pods []*pod, from *node) (places []*node, kind *Node, found bool) {
	// The types are sorted by price.
	cheaper := w.NodeTypes[:sort.Search(len(w.NodeTypes), func(i int) bool { return byPrice(w.NodeTypes[i], from.Node) >= 0 })]
	var rest room
	for _, p := range pods {
		n := w.fullestFit(p.held, from)
		if places = append(places, n); n != nil {
			n.free = n.free.minus(p.held)
			defer func() { n.free = n.free.plus(p.held) }()
			continue
		}
		for rest = rest.plus(p.held); len(cheaper) > 0 && !rest.fitsIn(w.roomOn(&cheaper[0])); {
			cheaper = cheaper[1:]
		}
		if len(cheaper) == 0 {
			return nil, nil, false
		}
		kind = &cheaper[0]
	}
	return places, kind, true
}

// mustStay reports whether the pod keeps the provisioner from removing its node.
func (p *pod) mustStay() bool {
	o := p.owner
	return o.Kind == CronJob || (o.MaxUnavailable != nil && o.disruptionsAllowed() == 0) ||
		o.Annotations["karpenter.sh/do-not-disrupt"] == "true" || o.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false"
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
