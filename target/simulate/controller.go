package simulate

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// replaceAfter is how long it takes somebody to replace a pod when the sizer asks for it.
const replaceAfter = 10 * time.Minute

func (w *world) resolve(ctx context.Context, p *pod) (err error) {
	if p.subject, err = w.sizer.Resolve(ctx, p.object); errors.Is(err, sizer.ErrNotOptedIn) {
		return nil
	}
	p.reviewAt = w.from
	return err
}

func (w *world) admit(ctx context.Context, p *pod) error {
	if err := w.resolve(ctx, p); err != nil || p.subject == nil {
		return err
	}
	decision, err := p.subject.Admit(ctx, clock(w.from))
	decision.Apply(&p.object.ObjectMeta, &p.object.Spec)
	return err
}

func (p *pod) usage() sizer.Usage {
	return sizer.Usage{
		Container: containerName,
		CPU:       recommender.Reading{Value: p.step.CPU, Valid: p.sampled},
		Memory:    recommender.Reading{Value: p.step.Memory, Valid: p.sampled},
	}
}

func (w *world) observe(p *pod) error {
	if p.subject == nil {
		return nil
	}
	return p.subject.Observe(clock(w.to), min(w.Step, w.to-p.startedAt), p.usage())
}

// review shows the sizer the pod's status, and carries out its decision.
func (w *world) review(ctx context.Context, p *pod, at time.Duration) error {
	if p.subject == nil {
		return nil
	}
	if err := p.subject.ObserveStatus(); err != nil {
		return err
	}
	decision, err := p.subject.Decide(ctx, clock(at), p.usage())
	if err == nil {
		err = w.sizer.Send(ctx, &decision, nil)
	}
	if err != nil {
		return err
	}
	w.remember(p, &decision, at)
	for _, warning := range decision.Warnings {
		if !slices.Contains(w.result.Warnings, warning.Kind) {
			w.result.Warnings = append(w.result.Warnings, warning.Kind)
		}
	}
	if decision.Action == sizer.ActionNewPod {
		p.endsAt, p.newPodAsked = min(p.endsAt, at+replaceAfter), true
	}
	if decision.Action != sizer.ActionResize && len(decision.Annotations) == 0 {
		return nil
	}
	limit := p.wanted().MemoryLimit
	decision.Apply(&p.object.ObjectMeta, &p.object.Spec)
	if decision.Action == sizer.ActionResize {
		w.acceptResize(p, at, p.wanted().MemoryLimit != limit)
	}
	switch {
	case p.node == nil:
		p.subject.Update(p.object)
	case p.resizeLandsAt <= at:
		w.landResize(p, at)
	default:
		w.publish(p)
	}
	return nil
}

// acceptResize plays the API server, which also notes when the owner of the memory limit last wrote.
func (w *world) acceptResize(p *pod, at time.Duration, changesMemoryLimit bool) {
	w.result.Resizes++
	w.result.TimeToSettle = max(w.result.TimeToSettle, at)
	p.object.Generation++
	if changesMemoryLimit || len(p.object.ManagedFields) > 1 {
		p.object.ManagedFields = append(p.object.ManagedFields[:1], metav1.ManagedFieldsEntry{Subresource: "resize", Time: new(metav1.NewTime(clock(at)))})
	}
	if p.node != nil {
		p.resizeLandsAt = at + w.ResizeLag
		w.lastSize[p.node.Class] = p.wanted()
	}
}
