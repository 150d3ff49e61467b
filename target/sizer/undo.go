package sizer

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/fit"
)

const (
	// errorPatience is how long a kubelet may fail to lower a memory limit.
	errorPatience = time.Minute
	// maxDoublings bounds the wait after setbacks.
	maxDoublings = 5
	// memoryMargin is how far above the memory in use a limit stays, as in package fit.
	memoryMargin = 1.1
)

// setback counts a change that failed, and returns until when it is not tried again.
func (r *review) setback() time.Time {
	r.state.Setbacks = max(r.state.Setbacks, 0) + 1
	return r.now.Add(r.brakes.Hold << min(r.state.Setbacks-1, maxDoublings))
}

// revert goes back to the last good size where a kill or throttling has followed a shrink.
func (r *review) revert(ctx context.Context) (bool, error) {
	if r.Mode != ModeInPlace || !r.within(r.lastChange(), r.brakes.Hold) {
		return false, nil
	}
	var containers []fit.Container
	var reasons []Reason
	var hurt [kinds]bool
	for container, role := range podspec.Containers(&r.pod.Spec) {
		record := r.state.Containers[container.Name]
		to := record.Given
		for k := range kinds {
			if role != podspec.Init && r.hurtByShrink(container.Name, k, record.Previous[k], record.Given[k]) {
				to[k], hurt[k] = record.Previous[k], true
				reasons = append(reasons, Reason{CauseReverted, container.Name, k.name()})
			}
		}
		if to != record.Given {
			containers = append(containers, sized(container, to))
		}
	}
	if len(containers) == 0 || !r.keepsClass(containers) {
		return false, nil
	}
	if err := r.resize(ctx, containers, reasons...); err != nil || r.d.Action != ActionResize {
		return true, err
	}
	until := r.setback()
	for k := range kinds {
		if hurt[k] {
			r.state.wait(k).NoFallUntil = until
		}
	}
	return true, nil
}

func (r *review) hurtByShrink(container string, k kind, before, after pair) bool {
	if k == memory {
		// Without a limit it is the node that kills, and it picks those that are furthest above their request.
		shrunk := after.limit < before.limit || after.limit == 0 && after.request < before.request
		return shrunk && killedSince(r.status(container), r.lastChange())
	}
	usage := usageOf(r.usage, container)
	return after.limit < before.limit &&
		(usage.CPUThrottled >= heavyThrottling || usage.CPU.Valid && usage.CPU.Value >= atLimit*cpu.value(after.limit))
}

// atLimit is the share of its CPU limit from which mean usage stands for heavy throttling.
const atLimit = 0.97

// withdraw takes back the part of the last resize that the node cannot carry out,
// since the kubelet does none of a resize while a part of it is stuck.
func (r *review) withdraw() bool {
	pending, progress := condition(r.pod, corev1.PodResizePending), condition(r.pod, corev1.PodResizeInProgress)
	infeasible := r.isCurrent(pending, corev1.PodReasonInfeasible)
	if !infeasible && (!r.isCurrent(progress, corev1.PodReasonError) || r.heldByHand() || r.within(r.state.ResizedAt, errorPatience)) {
		return false
	}
	k := memory
	if infeasible {
		k = r.infeasibleKind()
	}
	var containers []fit.Container
	var reasons []Reason
	for container, role := range podspec.Containers(&r.pod.Spec) {
		to, held := sizeOf(&container.Resources), r.held(container)
		if role != podspec.Init && to[k] != held[k] && (infeasible || to[k].limit < held[k].limit) {
			to[k] = held[k]
			containers = append(containers, sized(container, to))
			reasons = append(reasons, Reason{CauseWithdrawn, container.Name, k.name()})
		}
	}
	if len(containers) == 0 || !r.keepsClass(containers) {
		return false
	}
	f := r.newFlight()
	f.restarts, f.exempt = r.state.Restarted, true
	r.commit(f, containers, reasons)
	r.stopWatching(containers, k)
	if infeasible {
		r.state.wait(k).NoRiseUntil = r.setback()
	} else {
		r.state.wait(k).NoFallUntil = r.setback()
	}
	return true
}

// isCurrent reports whether a condition holds for the given reason, and is about the pod's present spec.
func (r *review) isCurrent(c *corev1.PodCondition, reason string) bool {
	return c != nil && c.Status == corev1.ConditionTrue && c.Reason == reason &&
		(c.ObservedGeneration == 0 || c.ObservedGeneration >= r.pod.Generation)
}

// infeasibleKind returns the resource that the node is too small for. If neither
// is, CPU goes first, because a container can live with too little of it.
func (r *review) infeasibleKind() kind {
	var wanted [kinds]int64
	var changed [kinds]bool
	for container, role := range podspec.Containers(&r.pod.Spec) {
		has, held := sizeOf(&container.Resources), r.held(container)
		for k := range kinds {
			if role != podspec.Init {
				wanted[k] += has[k].request
				changed[k] = changed[k] || has[k] != held[k]
			}
		}
	}
	room := memory.in(r.Target.Allocatable)
	if !changed[cpu] || changed[memory] && room > 0 && wanted[memory] > room {
		return memory
	}
	return cpu
}

// held returns what the kubelet says that a container has.
func (r *review) held(container *corev1.Container) size {
	if status := r.status(container.Name); status != nil && status.Resources != nil {
		return sizeOf(status.Resources)
	}
	return sizeOf(&container.Resources)
}

// stopWatching keeps a change that only undoes another from being undone in its turn.
func (r *review) stopWatching(containers []fit.Container, k kind) {
	for _, c := range containers {
		record := r.state.Containers[c.Name]
		record.Previous[k] = pair{}
		record.Unproven = record.Unproven && k != memory
		r.state.Containers[c.Name] = record
	}
}

// endBoost gives the start-up boost back once the pod is ready.
func (r *review) endBoost(ctx context.Context) (bool, error) {
	var containers []fit.Container
	var reasons []Reason
	for container := range podspec.Containers(&r.pod.Spec) {
		record := r.state.Containers[container.Name]
		if !record.boosted() || !isReady(r.pod) {
			continue
		}
		to := record.Given
		if to[cpu] = record.Steady[cpu]; to == record.Given {
			record.Steady, r.stateChanged = size{}, true
			r.state.Containers[container.Name] = record
			continue
		}
		containers = append(containers, sized(container, to))
		reasons = append(reasons, Reason{CauseBoostEnded, container.Name, cpu.name()})
	}
	if len(containers) == 0 {
		return false, nil
	}
	if !r.resizable() || !r.keepsClass(containers) {
		return false, nil
	}
	if err := r.resize(ctx, containers, reasons...); err != nil || r.d.Action != ActionResize {
		return true, err
	}
	r.stopWatching(containers, cpu)
	for _, c := range containers {
		record := r.state.Containers[c.Name]
		record.Steady = size{}
		r.state.Containers[c.Name] = record
	}
	return true, nil
}

// restore gives the pod as much of its template's size as a resize can.
func (r *review) restore(ctx context.Context) error {
	// The mode overrules an earlier resize by hand, but not one that answers it.
	if r.heldByHand() && r.state.Restored && r.state.ByHandAt.After(r.state.ResizedAt) {
		r.hold(Reason{Cause: CauseResizedByHand}, r.state.ByHandAt.Add(r.brakes.Hold).Sub(r.now))
		return nil
	}
	var containers []fit.Container
	whole := true
	for container, role := range podspec.Containers(&r.pod.Spec) {
		record := r.state.Containers[container.Name]
		to := record.Given
		for k := range kinds {
			if role != podspec.Init && r.canGoBack(container.Name, k, record.Given[k], record.Template[k]) {
				to[k] = record.Template[k]
			}
		}
		whole = whole && to == record.Template
		if to != record.Given {
			containers = append(containers, sized(container, to))
		}
	}
	if len(containers) > 0 && r.resizable() && r.keepsClass(containers) {
		return r.resize(ctx, containers, Reason{Cause: CauseRestored})
	}
	if len(containers) > 0 || !whole {
		r.d.Action = ActionNewPod
		r.d.because(CauseNotInPlace)
	}
	return nil
}

// canGoBack is false where a resize would remove a value, or set a memory limit too near what is in use.
func (r *review) canGoBack(container string, k kind, from, to pair) bool {
	if to.request == 0 && from.request > 0 || to.limit == 0 && from.limit > 0 {
		return false
	}
	if wait := r.state.wait(k); to.request > from.request && r.waitsUntil(wait.NoRiseUntil) {
		return false
	}
	if k == memory && to.limit < from.limit {
		inUse := usageOf(r.usage, container).Memory
		return inUse.Valid && inUse.Value*memoryMargin <= memory.value(to.limit)
	}
	return true
}

// keepsClass reports whether the pod's QoS class stays, as a resize requires.
func (r *review) keepsClass(containers []fit.Container) bool {
	return qosClass(r.pod, containers) == qosClass(r.pod, nil)
}

func qosClass(pod *corev1.Pod, changed []fit.Container) corev1.PodQOSClass {
	anySet, allEqual := false, true
	for container := range podspec.Containers(&pod.Spec) {
		resources := &container.Resources
		if i := slices.IndexFunc(changed, func(c fit.Container) bool { return c.Name == container.Name }); i >= 0 {
			resources = &changed[i].Resources
		}
		for _, p := range sizeOf(resources) {
			anySet = anySet || p != pair{}
			allEqual = allEqual && p.limit > 0 && p.request == p.limit
		}
	}
	switch {
	case !anySet:
		return corev1.PodQOSBestEffort
	case allEqual:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}
