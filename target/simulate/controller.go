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

const (
	// glanceEvery is how often a pod's answer is looked at, and reviewEvery how often
	// the sizer is asked about a pod whose answer has not moved.
	glanceEvery, reviewEvery = 15 * time.Minute, day
	// replaceAfter is how long it takes somebody to replace a pod when the sizer asks for it.
	replaceAfter = 10 * time.Minute
)

// watch is what the controller keeps of a pod.
type watch struct {
	// subject is nil in mode off.
	subject *sizer.Subject
	// query asks for the pod's answer, and answer is what that was at the last review.
	query              recommender.Query
	answer             recommender.Recommendation
	wasThrottled       bool
	glanceAt, reviewAt time.Duration
	newPodAsked        bool
}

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

// needsReview spares the sizer the pods for which nothing has changed. A decision
// costs as much as a hundred samples, and would take nearly all of a run's time.
func (w *world) needsReview(p *pod) bool {
	switch {
	case p.subject == nil:
		return false
	case w.to >= p.reviewAt || p.step.Throttled && !p.wasThrottled:
		return true
	case w.to < p.glanceAt:
		return false
	}
	p.glanceAt = w.to + glanceEvery
	p.query.Time = clock(w.to)
	answer, err := w.options.Recommender.Ask(p.query)
	// The review reports the error.
	return err != nil || hasMoved(&p.answer.CPU, &answer.CPU, p.size.CPURequest) || hasMoved(&p.answer.Memory, &answer.Memory, p.size.MemoryRequest)
}

// hasMoved reports whether an estimate has changed in a way that the sizer may act on, or warn of.
func hasMoved(was, is *recommender.Estimate, request float64) bool {
	if was.Status != is.Status || was.RaiseOnly != is.RaiseOnly || was.OOMLimit != is.OOMLimit ||
		was.Throttled != is.Throttled || was.Leaking != is.Leaking || was.AtCeiling != is.AtCeiling {
		return true
	}
	return (request < is.Lower || request > is.Upper) && (was.Lower != is.Lower || was.Upper != is.Upper)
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

// remember keeps a decision's warnings, and what needsReview compares with.
func (w *world) remember(p *pod, decision *sizer.Decision, at time.Duration) {
	for _, warning := range decision.Warnings {
		if !slices.Contains(w.result.Warnings, warning.Kind) {
			w.result.Warnings = append(w.result.Warnings, warning.Kind)
		}
	}
	p.query = recommender.Query{Container: p.subject.Target.Container(p.object, containerName), Template: w.Template}
	if w.Policy != "" || w.Autoscaler != nil {
		p.query.Policy = decision.Advice.Policy
	}
	p.answer, p.wasThrottled = decision.Advice.Containers[0].Recommendation, p.step.Throttled
	switch {
	case decision.Action == sizer.ActionResize || !p.sampled:
		// The next step has more to show.
		p.reviewAt = at + watchLag
	case decision.RetryAfter > 0:
		p.reviewAt = at + decision.RetryAfter
	default:
		p.reviewAt = at + reviewEvery
	}
}

// acceptResize plays the API server, which also notes when the owner of the memory limit last wrote.
func (w *world) acceptResize(p *pod, at time.Duration, changesMemoryLimit bool) {
	w.result.Resizes++
	w.result.TimeToSettle = max(w.result.TimeToSettle, at)
	p.object.Generation++
	if fields := p.object.ManagedFields; changesMemoryLimit || len(fields) > 1 {
		p.object.ManagedFields = append(fields[:1], metav1.ManagedFieldsEntry{Subresource: "resize", Time: new(metav1.NewTime(clock(at)))})
	}
	if p.node != nil {
		p.resizeLandsAt = at + w.ResizeLag
		w.lastSize[p.node.Class] = p.wanted()
	}
}
