package simulate

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// nodeStart is how long a new node takes to run its first pods.
const nodeStart = time.Minute

// schedule places the pending pods, on new nodes if need be.
func (w *world) schedule(ctx context.Context) error {
	if err := w.placePending(ctx); err != nil {
		return err
	}
	// The cluster is there at the start, so its first nodes keep no pod waiting.
	if w.from == 0 {
		if err := w.provision(ctx, 0); err != nil {
			return err
		}
	}
	for _, p := range w.pending {
		unschedulable := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}
		if w.setCondition(p, w.from, unschedulable) {
			w.publish(p, w.from)
			if err := w.review(ctx, p, w.from); err != nil {
				return err
			}
		}
	}
	return w.provision(ctx, w.from+nodeStart)
}

// placePending binds the pods that fit on the nodes that exist: those of DaemonSets first,
// then those that the provisioner has found a place for, and the rest in an order that the seed sets.
func (w *world) placePending(ctx context.Context) error {
	if len(w.pending) == 0 {
		return nil
	}
	if err := w.placeDaemons(ctx); err != nil {
		return err
	}
	w.shuffle.Shuffle(len(w.pending), func(i, j int) { w.pending[i], w.pending[j] = w.pending[j], w.pending[i] })
	w.bindWhere(func(p *pod) *node { return p.nominated })
	vacancies := w.vacancies()
	w.bindWhere(func(p *pod) *node {
		if v := fullestFit(vacancies, p.wanted, nil); v != nil && p.slot.node == nil {
			v.free = v.free.minus(p.wanted)
			return v.node
		}
		return nil
	})
	return nil
}

// bindWhere binds each pending pod for which choose returns a node that has room.
func (w *world) bindWhere(choose func(*pod) *node) {
	w.pending = slices.DeleteFunc(w.pending, func(p *pod) bool {
		if n := choose(p); n != nil && p.wanted.fitsIn(n.free) {
			w.bind(p, n)
		}
		p.nominated = nil
		return p.node != nil
	})
}

// vacancy is a copy of what a node has free, to plan with. A list of them is also much quicker to search than the nodes.
type vacancy struct {
	free room
	node *node
}

func (w *world) vacancies() []vacancy {
	all := make([]vacancy, len(w.nodes))
	for i, n := range w.nodes {
		all[i] = vacancy{n.free, n}
	}
	return all
}

// fullestFit returns the least room that is enough, or nil.
func fullestFit(vacancies []vacancy, wanted room, except *node) (best *vacancy) {
	for i := range vacancies {
		if v := &vacancies[i]; wanted.fitsIn(v.free) && v.node != except && (best == nil || v.free.bulk() < best.free.bulk()) {
			best = v
		}
	}
	return best
}

// placeDaemons binds the pending pods of DaemonSets, and has the pods that they preempt replaced.
func (w *world) placeDaemons(ctx context.Context) error {
	var victims []*pod
	for _, p := range slices.Clone(w.pending) {
		if n := p.slot.node; n != nil {
			victims = append(victims, w.preempt(p, n)...)
			if p.wanted.fitsIn(n.free) {
				w.bind(p, n)
			}
		}
	}
	w.pending = slices.DeleteFunc(w.pending, func(p *pod) bool { return p.node != nil })
	return w.replace(ctx, victims)
}

// preempt makes room for a DaemonSet's pod if it can: first from the neighbours, and
// then by deleting other pods, the largest first. It returns those.
func (w *world) preempt(daemon *pod, n *node) (victims []*pod) {
	others, most := n.movable(), n.free.plus(n.neighbours)
	for _, p := range others {
		most = most.plus(p.held)
	}
	if !daemon.wanted.fitsIn(most) {
		return nil
	}
	lack := daemon.wanted.minus(n.free)
	w.setNeighbours(n, room{
		millicores: max(0, n.neighbours.millicores-max(0, lack.millicores)),
		bytes:      max(0, n.neighbours.bytes-max(0, lack.bytes)),
	})
	for ; !daemon.wanted.fitsIn(n.free); others = others[1:] {
		w.deletePod(others[0])
		victims = append(victims, others[0])
	}
	return victims
}

// movable returns the node's pods that could run elsewhere, the largest first.
func (n *node) movable() []*pod {
	pods := slices.DeleteFunc(slices.Clone(n.pods), func(p *pod) bool { return p.slot.node != nil })
	slices.SortStableFunc(pods, func(a, b *pod) int { return cmp.Compare(b.held.bulk(), a.held.bulk()) })
	return pods
}

// replace creates successors for pods that were deleted to run elsewhere.
func (w *world) replace(ctx context.Context, moved []*pod) error {
	for _, p := range moved {
		p.owner.step.Moves++
		if err := w.createPod(ctx, p.owner, p.slot); err != nil {
			return err
		}
		if successor := p.slot.pod; successor != nil {
			successor.nominated = p.nominated
		}
	}
	return nil
}
