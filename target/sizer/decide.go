package sizer

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

// Decide says what to do about a pod that exists. Hand the decision to [Sizer.Send].
//
// Usage is the pod's latest, and may be left out. Without it no memory limit is
// lowered, and throttling after a shrink is not noticed. With an error the
// decision changes nothing.
func (p *Subject) Decide(ctx context.Context, now time.Time, usage ...Usage) (Decision, error) {
	if year := now.Year(); year < 1970 || year > 9000 {
		return Decision{}, fmt.Errorf("%w: the time is %v", recommender.ErrInvalidValue, now)
	}
	options, err := p.namespaceRules(ctx)
	if err != nil {
		return Decision{}, err
	}
	r := review{Subject: p, brakes: &p.sizer.config.Brakes, now: now, usage: usage, options: options, state: readState(p.pod)}
	r.hadState = r.state.Containers != nil
	r.state.Containers = p.records(r.state.Containers, options.LimitRanges)
	r.template = r.templateSpec()
	asker, err := p.newAsker(ctx, now, r.template)
	if err != nil {
		return Decision{}, err
	}
	advice, err := asker.advice(&p.Target)
	if err != nil {
		return Decision{}, err
	}
	r.d = Decision{Advice: advice, Warnings: warnings(p.pod, &advice, usage, now), pod: p.pod, records: r.state.Containers}
	reported := r.d
	if err := r.decide(ctx); err != nil {
		return reported, err
	}
	if r.stateChanged {
		r.d.Annotations = map[string]string{StateAnnotation: r.state.String()}
	}
	if r.d.flight != nil {
		r.d.flight.state = r.d.Annotations[StateAnnotation]
	}
	return r.d, nil
}

// review is one look at a pod that exists.
type review struct {
	*Subject
	brakes *Brakes
	now    time.Time
	usage  []Usage
	d      Decision
	// options is complete once fitTargets has run.
	options fit.Options
	// unbraked is what fitTargets has found.
	unbraked []fit.Container
	// template has the containers with their sizes before any sizing.
	template *corev1.PodSpec
	// state has a record for each container.
	state                  state
	hadState, stateChanged bool
}

func (r *review) decide(ctx context.Context) error {
	if cause := r.whyLeftAlone(); cause != "" {
		r.d.because(cause)
		return nil
	}
	if r.awaitsOwnWrite() {
		return nil
	}
	r.noteResizeByHand()
	r.noteProof()
	r.noteRestartDone()
	if decided, err := r.withdraw(ctx); decided {
		return err
	}
	if r.Mode == ModeRestore {
		return r.restore(ctx)
	}
	if r.pod.Spec.NodeName == "" {
		return r.makeSchedulable(ctx)
	}
	// The first of these that applies decides.
	for _, step := range [...]func(context.Context) (bool, error){r.endOOMLoop, r.revert, r.endBoost, r.correctClass} {
		if decided, err := step(ctx); decided || err != nil {
			return err
		}
	}
	if r.Mode != ModeInPlace {
		r.d.because(CauseMode)
		return nil
	}
	return r.followTargets(ctx)
}

func (r *review) whyLeftAlone() Cause {
	switch phase := r.pod.Status.Phase; {
	case r.pod.DeletionTimestamp != nil || phase == corev1.PodSucceeded || phase == corev1.PodFailed:
		return CauseFinished
	case r.Target.Unchangeable != nil:
		return CauseStaticPod
	case r.Mode == ModeReport || r.isTemplate:
		return CauseMode
	case r.sizer.paused.Load():
		return CausePaused
	case r.managedByKueue():
		return CauseKueue
	}
	return ""
}

// awaitsOwnWrite reports whether the pod is older than the last resize that this
// sizer sent. If that lasts, the annotation was not written, and is asked for again.
func (r *review) awaitsOwnWrite() bool {
	sent, found := r.sizer.flights.find(r.pod)
	if !found || !r.state.ResizedAt.Before(sent.at) || r.now.Sub(sent.at).Abs() >= writePatience {
		return false
	}
	if r.now.Sub(sent.at) >= retrySoon {
		if sent.mayBeLost(r.pod) {
			return false // if it was made after all, the pod's generation turns a second one down
		}
		r.d.Annotations = map[string]string{StateAnnotation: sent.state}
	}
	r.hold(Reason{Cause: CauseInFlight}, retrySoon)
	return true
}

// makeSchedulable needs few brakes, since nothing runs yet.
func (r *review) makeSchedulable(ctx context.Context) error {
	if scheduled := condition(r.pod, corev1.PodScheduled); scheduled == nil || scheduled.Reason != corev1.PodReasonUnschedulable {
		r.d.because(CauseNotPlaced)
		return nil
	}
	if r.heldByHand() {
		r.d.because(CauseResizedByHand)
		return nil
	}
	result, err := r.fitTargets(ctx)
	if err != nil {
		return err
	}
	if !result.Worthwhile {
		return r.leave(ctx, &result)
	}
	return r.resize(ctx, result.Containers, Reason{Cause: CauseUnschedulable})
}

// correctClass resizes a pod once, in any mode that sizes, when its node has got its class label.
func (r *review) correctClass(ctx context.Context) (bool, error) {
	if !r.state.Unlabelled || r.Target.Allocatable == nil || r.heldByHand() {
		return false, nil
	}
	if node, err := r.sizer.node(ctx, r.pod.Spec.NodeName); err != nil || !hasClassLabel(r.sizer.config.Classifier, node) {
		return false, err
	}
	// The correction has few brakes, so it waits. What the pod lacks need not.
	if !isReady(r.pod) || r.afterSetback() {
		return true, r.followTargets(ctx)
	}
	result, err := r.fitTargets(ctx)
	if err == nil && result.Worthwhile {
		result, err = r.fitWithin(r.sparingRestarts)
	}
	if err != nil {
		return true, err
	}
	var done bool
	if result.Worthwhile {
		err = r.resize(ctx, result.Containers, Reason{Cause: CauseNodeLabelled})
		done = r.d.Action == ActionResize
	} else {
		err = r.leave(ctx, &result)
		done = r.d.Action == ActionNone && !r.d.Has(CauseContainerDown)
	}
	if done {
		r.state.Unlabelled, r.stateChanged = false, true
	}
	return true, err
}

// followTargets is the ordinary resize, under all the brakes.
func (r *review) followTargets(ctx context.Context) error {
	result, err := r.fitTargets(ctx)
	if err != nil {
		return err
	}
	if !result.Worthwhile {
		return r.leave(ctx, &result)
	}
	braked, err := r.fitWithin(r.allBrakes)
	switch {
	case err != nil:
		return err
	case braked.Worthwhile:
		return r.resize(ctx, braked.Containers)
	case result.NeedsNewPod:
		return r.leave(ctx, &result)
	}
	return r.askForNewPodIfRefused(ctx)
}

// hold notes a brake, and when it may let go if that is known.
func (r *review) hold(reason Reason, wait time.Duration) {
	if !slices.Contains(r.d.Reasons, reason) {
		r.d.Reasons = append(r.d.Reasons, reason)
	}
	if wait > 0 && (r.d.RetryAfter == 0 || wait < r.d.RetryAfter) {
		r.d.RetryAfter = wait
	}
}

func (r *review) status(container string) *corev1.ContainerStatus {
	return podspec.Status(&r.pod.Status, container)
}
