package simulate

import (
	"cmp"
	"context"
	"slices"
	"sort"
)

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
	var vacancies []vacancy
	for _, n := range due {
		// It may have taken an earlier one's pods.
		if !isDue(n) {
			continue
		}
		if n.changedAt = w.from; vacancies == nil {
			vacancies = w.vacancies()
		}
		if plan, found := w.planDrain(n, vacancies); found {
			if err := w.drain(ctx, n, &plan); err != nil {
				return err
			}
			vacancies = nil
		}
	}
	return nil
}

// drainPlan has another node for each of a node's pods. Those with none need a new node, of the type substitute.
type drainPlan struct {
	pods       []*pod
	places     []*node
	substitute *Node
}

// planDrain finds one if the node's pods fit on the others, and on at most one new node of a cheaper type.
func (w *world) planDrain(n *node, vacancies []vacancy) (plan drainPlan, found bool) {
	if plan.pods = n.movable(); slices.ContainsFunc(plan.pods, (*pod).mustStay) {
		return plan, false
	}
	// The types are sorted by price.
	cheaper := w.NodeTypes[:sort.Search(len(w.NodeTypes), func(i int) bool { return byPrice(w.NodeTypes[i], n.Node) >= 0 })]
	var rest room
	for _, p := range plan.pods {
		if v := fullestFit(vacancies, p.held, n); v != nil {
			plan.places, v.free = append(plan.places, v.node), v.free.minus(p.held)
			defer func() { v.free = v.node.free }()
			continue
		}
		for rest = rest.plus(p.held); len(cheaper) > 0 && !rest.fitsIn(w.roomOn(&cheaper[0])); {
			cheaper = cheaper[1:]
		}
		if len(cheaper) == 0 {
			return plan, false
		}
		plan.places, plan.substitute = append(plan.places, nil), &cheaper[0]
	}
	return plan, true
}

func (w *world) drain(ctx context.Context, n *node, plan *drainPlan) (err error) {
	var substitute *node
	if plan.substitute != nil {
		// The old node goes once the new one is ready, so nothing waits.
		if substitute, err = w.launch(ctx, plan.substitute, w.from); err != nil {
			return err
		}
	}
	for i, p := range plan.pods {
		p.nominated = cmp.Or(plan.places[i], substitute)
	}
	w.removeNode(n)
	if err := w.replace(ctx, plan.pods); err != nil {
		return err
	}
	return w.schedule(ctx)
}

// mustStay reports whether the pod keeps the provisioner from removing its node.
func (p *pod) mustStay() bool {
	o := p.owner
	return o.Kind == CronJob || (o.MaxUnavailable != nil && o.disruptionsAllowed() == 0) ||
		o.Annotations["karpenter.sh/do-not-disrupt"] == "true" || o.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false"
}
