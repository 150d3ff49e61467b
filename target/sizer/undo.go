package sizer

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/throttling"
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
	if r.Mode != ModeInPlace {
		return false, nil
	}
	var containers []fit.Container
	var reasons []Reason
	var hurt [kinds]bool
	for container, role := range podspec.Containers(&r.pod.Spec) {
		record := r.state.Containers[container.Name]
		to := record.Given
		for k := range kinds {
			if role != podspec.Init && r.hurtByShrink(container.Name, k, &record) {
				to[k], hurt[k] = record.Previous[k], true
				reasons = append(reasons, Reason{CauseReverted, container.Name, k.name()})
			}
		}
		if to != record.Given {
			containers = append(containers, to.onto(container.Name, &container.Resources))
		}
	}
	if len(containers) == 0 || !r.resizable() || !r.keepsClass(containers) {
		return false, nil
	}
	decided, err := r.resizeUnlessRefused(ctx, &r.state.RevertRefusedAt, containers, reasons)
	var until time.Time
	switch {
	case r.d.Action == ActionResize:
		until = r.setback()
	case decided:
		return true, err
	default:
		until = r.now.Add(r.brakes.Hold) // the resizes that go ahead must not shrink it further
	}
	for k := range kinds {
		if hurt[k] {
			r.state.wait(k).NoFallUntil = until
		}
	}
	return decided, nil
}

func (r *review) hurtByShrink(container string, k kind, record *record) bool {
	before, after, at := record.Previous[k], record.Given[k], record.ChangedAt[k]
	if at.IsZero() {
		at = r.pod.CreationTimestamp.Time
	}
	if !r.within(at, r.brakes.Hold) {
		return false
	}
	if k == memory {
		// Without a limit it is the node that kills, and it picks those that are furthest above their request.
		shrunk := after.limit < before.limit || after.limit == 0 && after.request < before.request
		return shrunk && killedSince(r.status(container), justBefore(at))
	}
	usage := usageOf(r.usage, container)
	return after.limit < before.limit &&
		(throttling.Heavy(usage.CPUThrottled) || usage.CPU.Valid && throttling.Pinned(usage.CPU.Value, valueOf(after.limit)))
}

// withdraw sends the part of the last resize back that the node cannot carry out, and
// nothing else. The kubelet does none of a resize while a part of it is stuck.
func (r *review) withdraw(ctx context.Context) (bool, error) {
	pending, progress := condition(r.pod, corev1.PodResizePending), condition(r.pod, corev1.PodResizeInProgress)
	infeasible := pending != nil && pending.Reason == corev1.PodReasonInfeasible
	if !infeasible && (progress == nil || progress.Reason != corev1.PodReasonError) || r.Mode != ModeInPlace && r.state.ResizedAt.IsZero() {
		return false, nil
	}
	if _, err := r.fitTargets(ctx); err != nil {
		return true, err
	}
	result, err := r.fitWithin(func(*move) bool { return false })
	switch {
	case err != nil || !result.Changed():
		return err != nil, err
	case !infeasible && r.heldByHand():
		r.d.because(CauseResizedByHand)
		return true, nil
	case !infeasible && r.within(r.state.ResizedAt, errorPatience):
		r.hold(Reason{Cause: CauseInFlight}, errorPatience)
		return true, nil
	}
	f := r.newFlight()
	f.restarts, f.exempt = r.state.Restarting, true
	r.commit(f, result.Containers, nil)
	until := r.setback()
	for c := range changes(r.pod, result.Containers) {
		for k := range kinds {
			switch {
			case c.from[k] == c.to[k]:
				continue
			case infeasible && c.from[k].exceeds(c.to[k]): // after an error, only a limit's cut is withdrawn
				r.state.wait(k).NoRiseUntil = until
			default:
				r.state.wait(k).NoFallUntil = until
			}
			r.stopWatching(c.container.Name, k)
			r.d.Reasons = append(r.d.Reasons, Reason{CauseWithdrawn, c.container.Name, k.name()})
		}
	}
	return true, nil
}

// stopWatching keeps a change that only undoes another from being undone in its turn.
func (r *review) stopWatching(container string, k kind) {
	record := r.state.Containers[container]
	record.stopWatching(k)
	r.state.Containers[container] = record
}
