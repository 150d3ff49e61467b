package simulate

import (
	"context"
	"errors"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// unresolved is no version of any owner.
const unresolved = -1

// resolve leaves a pod without a subject if it has not opted in, or an [Edit] has spoilt its annotations.
func (w *world) resolve(ctx context.Context, p *pod) (err error) {
	w.publishOwner(p.owner)
	p.subject, err = w.sizer.Resolve(ctx, p.object)
	p.resolvedAt = p.owner.version
	if errors.Is(err, sizer.ErrNotOptedIn) || (errors.Is(err, sizer.ErrInvalidAnnotation) && p.owner.edited) {
		return nil
	}
	return err
}

func (w *world) admit(ctx context.Context, p *pod) error {
	if err := w.resolve(ctx, p); err != nil || p.subject == nil {
		return err
	}
	decision, err := p.subject.Admit(ctx, w.date(w.from))
	w.note(p, &decision, w.from)
	decision.Apply(&p.object.ObjectMeta, &p.object.Spec)
	// The pod has no name yet.
	p.subject, p.resolvedAt = nil, unresolved
	return err
}

func (w *world) note(p *pod, decision *sizer.Decision, at time.Duration) {
	for _, warning := range decision.Warnings {
		p.owner.step.warn(warning.Kind)
	}
	if w.options.OnDecision != nil {
		w.options.OnDecision(PodDecision{at, p.owner.index, p.slot.replica, decision})
	}
}

// usage returns the latest sample, which within a step is that of the step before.
func (c *container) usage(on *node) sizer.Usage {
	usage := sizer.Usage{
		Container: c.Name,
		CPU:       recommender.Reading{Value: c.cpu, Valid: c.measured && !c.NoCPUSamples},
		Memory:    recommender.Reading{Value: c.memory, Valid: c.measured && !c.NoMemorySamples},
	}
	if on != nil {
		usage.NodeCPU = recommender.Measured(on.used)
	}
	return usage
}

// control ends the step for one workload after another, which keeps each in the processor's cache.
func (w *world) control(ctx context.Context) error {
	for _, o := range w.owners {
		for _, s := range o.slots {
			w.count(o, s.pod)
			if s.pod == nil || s.pod.node == nil {
				continue
			}
			if err := w.observe(ctx, s.pod); err != nil {
				return err
			}
		}
		if err := w.reviewPods(ctx, o); err != nil {
			return err
		}
		w.autoscale(o)
	}
	return nil
}

// observe gives the sizer the pod's samples.
func (w *world) observe(ctx context.Context, p *pod) error {
	if p.resolvedAt == unresolved {
		if err := w.resolve(ctx, p); err != nil {
			return err
		}
	}
	for i := range p.containers {
		if c := &p.containers[i]; c.sampled && p.subject != nil && (!c.NoCPUSamples || !c.NoMemorySamples) {
			if err := p.subject.Observe(w.now, min(w.Step, w.to-c.startedAt), c.usage(p.node)); err != nil {
				return err
			}
		}
	}
	return nil
}

// review shows the sizer the pod's status, and carries out its decision.
func (w *world) review(ctx context.Context, p *pod, at time.Duration) error {
	if p.owner.Mode == sizer.ModeOff {
		return nil
	}
	// A subject holds what its owner was like, and for a pending pod the nodes too.
	if p.owner.stale || p.resolvedAt != p.owner.version || p.node == nil {
		if err := w.resolve(ctx, p); err != nil {
			return err
		}
	}
	if p.reviewAt = never; p.subject == nil {
		return nil
	}
	if err := p.subject.ObserveStatus(); err != nil {
		return err
	}
	w.usage = w.usage[:0]
	for i := range p.containers {
		w.usage = append(w.usage, p.containers[i].usage(p.node))
	}
	decision, err := p.subject.Decide(ctx, w.date(at), w.usage...)
	if err == nil {
		err = w.sizer.Send(ctx, &decision, nil)
	}
	if err == nil {
		w.carryOut(p, &decision, at)
	}
	return err
}

func (w *world) carryOut(p *pod, decision *sizer.Decision, at time.Duration) {
	w.note(p, decision, at)
	if decision.RetryAfter > 0 {
		p.reviewAt = at + decision.RetryAfter
	}
	if decision.Action == sizer.ActionEvict {
		p.endsAt, p.object.DeletionTimestamp = min(p.endsAt, at), new(w.stamp(at))
		p.owner.step.NewPods++
		p.owner.step.Moves++
	} else if decision.Action != sizer.ActionResize && len(decision.Annotations) == 0 {
		return
	}
	before := p.specSizes()
	decision.Apply(&p.object.ObjectMeta, &p.object.Spec)
	if decision.Action == sizer.ActionResize {
		w.acceptResize(p, at, before)
	}
	// A controller sees its own write.
	p.reviewAt = at
	w.publish(p, at)
	if p.resizeLandsAt <= at {
		w.landResize(p, at)
	}
}
