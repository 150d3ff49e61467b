package simulate

import (
	"context"
	"time"

	"github.com/podfit/podfit/target/sizer"
)

// checkEvery is how often the sizer is asked about pods to which nothing has happened.
const checkEvery = 30 * time.Minute

// likeness is what makes the sizer decide alike for two untroubled pods of a workload.
type likeness struct {
	revision *revision
	class    string
	held     room
	// replica is set where each pod may have a history of its own.
	replica int
}

func (p *pod) likeness() likeness {
	l := likeness{revision: p.revision, class: p.node.Class, held: p.held}
	if kind := p.owner.Kind; kind == DaemonSet || kind == StatefulSet {
		l.replica = p.slot.replica
	}
	return l
}

func (p *pod) troubled() bool { return p.starved || p.resizeWaits || !p.sampled() }

// reviewPods shows the sizer the pods that are due or in trouble, and at each check the others too.
// A decision costs as much as dozens of samples, so once the sizer has had nothing to do for
// one of those, its likes are passed over. They take turns to be the first.
func (w *world) reviewPods(ctx context.Context, o *owner) error {
	if o.Mode == sizer.ModeOff {
		return nil
	}
	clear(w.quiet)
	first := int(w.to / checkEvery)
	for i := range o.slots {
		p := o.slots[(first+i)%len(o.slots)].pod
		if p == nil {
			continue
		}
		due := w.to >= p.reviewAt || p.troubled()
		if !due && (!w.checks || w.quiet[p.likeness()]) {
			continue
		}
		if err := w.review(ctx, p, w.to); err != nil {
			return err
		}
		if !due && p.reviewAt == never {
			w.quiet[p.likeness()] = true
		}
	}
	return nil
}
