package sizer

import (
	"cmp"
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
	if !found || !r.state.ResizedAt.Before(sent.at) || r.now.Sub(sent.at) > r.brakes.CoolDown {
		return false
	}
	r.hold(Reason{Cause: CauseInFlight}, retrySoon)
	if r.now.Sub(sent.at) >= retrySoon {
		r.d.Annotations = map[string]string{StateAnnotation: sent.state}
	}
	return true
}

// makeSchedulable needs no brakes, since nothing runs yet.
func (r *review) makeSchedulable(ctx context.Context) error {
	if scheduled := condition(r.pod, corev1.PodScheduled); scheduled == nil || scheduled.Reason != corev1.PodReasonUnschedulable {
		r.d.because(CauseNotPlaced)
		return nil
	}
	result, err := r.fitTargets(ctx)
	if err != nil || !result.Worthwhile {
		r.leave(&result)
		return err
	}
	return r.resize(ctx, result.Containers, Reason{Cause: CauseUnschedulable})
}

// correctClass resizes a pod once, in any mode that sizes, when its node has got its class label.
func (r *review) correctClass(ctx context.Context) (bool, error) {
	if !r.state.Unlabelled || r.heldByHand() {
		return false, nil
	}
	if labelled, err := r.sizer.hasClassLabel(ctx, r.pod.Spec.NodeName); !labelled {
		return false, err
	}
	result, err := r.fitTargets(ctx)
	if err == nil && result.Worthwhile {
		result, err = r.fitWithin(r.sparingRestarts)
	}
	if err != nil {
		return true, err
	}
	if !result.Worthwhile {
		r.leave(&result)
	} else if err := r.resize(ctx, result.Containers, Reason{Cause: CauseNodeLabelled}); err != nil || r.d.Action != ActionResize {
		return true, err
	}
	if r.d.Action != ActionNewPod {
		r.state.Unlabelled, r.stateChanged = false, true
	}
	return true, nil
}

// followTargets is the ordinary resize, under all the brakes.
func (r *review) followTargets(ctx context.Context) error {
	result, err := r.fitTargets(ctx)
	if err != nil || !result.Worthwhile {
		r.leave(&result)
		return err
	}
	braked, err := r.fitWithin(r.allBrakes)
	switch {
	case err != nil:
		return err
	case braked.Worthwhile:
		return r.resize(ctx, braked.Containers)
	case result.NeedsNewPod:
		r.leave(&result)
		return nil
	}
	return r.askForNewPodIfRefused(ctx)
}

// leave explains a result that is not sent.
func (r *review) leave(result *fit.Result) {
	switch {
	case result.NeedsNewPod && !r.heldByHand():
		r.d.Action = ActionNewPod
		r.d.because(CauseNotInPlace)
	case result.Changed():
		r.d.because(CauseNearEnough)
	}
}

// fitTargets fits the pod to its targets as they are.
func (r *review) fitTargets(ctx context.Context) (result fit.Result, err error) {
	options := &r.options
	// A quota must keep room for the replicas that are missing, and for one more.
	options.Peers = 1 + max(0, int(r.owner.want-r.owner.have))
	options.KeepQoS = keepsQoS(r.state.Containers, r.d.Advice.Policy) || r.pod.Status.QOSClass == corev1.PodQOSGuaranteed
	options.Template = r.template
	options.Usage = r.memoryInUse()
	if r.pod.Spec.NodeName != "" {
		// Neighbours only hold back growth, and most pods want no change, so most need not read them.
		result, err = fit.Resize(r.pod, r.d.Advice, *options)
	}
	if err == nil && (r.pod.Spec.NodeName == "" || result.Worthwhile) {
		if options.Reserved, err = r.reserved(ctx); err == nil {
			result, err = fit.Resize(r.pod, r.d.Advice, *options)
		}
	}
	r.d.Constraints = result.Reasons
	return result, err
}

func (r *review) templateSpec() *corev1.PodSpec {
	spec := &corev1.PodSpec{Containers: make([]corev1.Container, 0, len(r.state.Containers))}
	for container := range podspec.Containers(&r.pod.Spec) {
		from := container
		if r.owner.template != nil { // mostly it has the very size, which spares a copy
			from = cmp.Or(podspec.Find(r.owner.template, container.Name), container)
		}
		record := r.state.Containers[container.Name]
		original := record.template(container.Name, &from.Resources)
		spec.Containers = append(spec.Containers, corev1.Container{Name: original.Name, Resources: original.Resources})
	}
	return spec
}

// memoryInUse leaves out the containers whose limit cannot fall, which are most.
func (r *review) memoryInUse() map[string]corev1.ResourceList {
	var inUse map[string]corev1.ResourceList
	for _, usage := range r.usage {
		container := podspec.Find(&r.pod.Spec, usage.Container)
		if container == nil || !usage.Memory.Valid || !(usage.Memory.Value >= 0) {
			continue
		}
		has, mode := sizeOf(&container.Resources)[memory], r.Policy.ForContainer(usage.Container).Memory.Limit
		if has.request != has.limit && mode != recommender.LimitRatio && mode != recommender.LimitRequest {
			continue
		}
		if inUse == nil {
			inUse = map[string]corev1.ResourceList{}
		}
		inUse[usage.Container] = with(nil, memory, *memory.quantity(memory.amount(usage.Memory.Value)))
	}
	return inUse
}

// resize decides on the given resources, unless a container is down or other resizes come first.
func (r *review) resize(ctx context.Context, containers []fit.Container, reasons ...Reason) error {
	f := r.newFlight()
	for c := range changes(r.pod, containers) {
		if f.placed && !isRunning(r.status(c.container.Name)) {
			r.hold(Reason{Cause: CauseContainerDown, Container: c.container.Name}, 0)
			return nil
		}
		for k := range kinds {
			f.restarts = f.restarts || f.placed && c.from[k] != c.to[k] && restartsFor(c.container, k)
		}
	}
	cause, err := r.sizer.whyWait(ctx, f)
	if cause != "" || err != nil {
		r.hold(Reason{Cause: cause}, retrySoon)
		return err
	}
	r.commit(f, containers, reasons)
	return nil
}

// commit makes the decision a resize, and notes it in the state.
func (r *review) commit(f *flight, containers []fit.Container, reasons []Reason) {
	for c := range changes(r.pod, containers) {
		record := r.state.Containers[c.container.Name]
		for k := range kinds {
			if c.from[k] != c.to[k] {
				record.Previous[k] = c.from[k]
			}
		}
		if from, to := c.from[memory], c.to[memory]; from != to {
			record.Unproven = from.limit > 0 && to.limit > from.limit && killedSince(r.status(c.container.Name), r.now.Add(-provenAfter))
		}
		record.Given = c.to
		r.state.Containers[c.container.Name] = record
	}
	r.state.ResizedAt, r.state.Restarted, r.state.Restored = f.at, f.restarts, r.Mode == ModeRestore
	r.stateChanged = true
	r.d.setContainers(layered(r.pod, containers))
	r.d.Reasons = append(r.d.Reasons, reasons...)
	r.d.Restarts, r.d.flight = f.restarts, f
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

func condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == kind {
			return c
		}
	}
	return nil
}

// isReady goes by the phase for a pod that has no such condition.
func isReady(pod *corev1.Pod) bool {
	if ready := condition(pod, corev1.PodReady); ready != nil {
		return ready.Status == corev1.ConditionTrue
	}
	return pod.Status.Phase == corev1.PodRunning
}
