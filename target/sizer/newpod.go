package sizer

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/fit"
)

// provenAfter is how long a container must stay up to show that a raised limit has reached it.
const provenAfter = time.Hour

// noteProof ends the doubt about a raised limit once the container has used more
// than the old one, or has stayed up.
func (r *review) noteProof() {
	for name, record := range r.state.Containers {
		if !record.Unproven {
			continue
		}
		inUse := usageOf(r.usage, name).Memory
		if inUse.Valid && inUse.Value > valueOf(record.Previous[memory].limit) || uptime(r.status(name), r.now) >= provenAfter {
			record.Unproven, r.stateChanged = false, true
			r.state.Containers[name] = record
		}
	}
}

// endOOMLoop asks for a new pod where a resize cannot end a container's kills:
// one step has not helped, or the container is down or may not be resized.
func (r *review) endOOMLoop(ctx context.Context) (bool, error) {
	for container, role := range podspec.Containers(&r.pod.Spec) {
		status := r.status(container.Name)
		cause := CauseKilledAgain
		if !r.state.Containers[container.Name].Unproven || !killedSince(status, r.state.ResizedAt) {
			if !inOOMLoop(status, r.now) || r.Mode == ModeInPlace && role != podspec.Init && isRunning(status) {
				continue
			}
			successor, err := r.Admit(ctx, r.now)
			if err != nil {
				return true, err
			}
			has, gets := sizeOf(&container.Resources)[memory], successor.sizeAfter(container)[memory]
			if gets.limit <= has.limit && (has.limit > 0 || gets.request <= has.request) {
				continue
			}
			cause = CauseKillsGoOn
		}
		r.d.Action = ActionNewPod
		r.d.Reasons = append(r.d.Reasons, Reason{cause, container.Name, memory.name()})
	}
	return r.d.Action == ActionNewPod, nil
}

// leave explains a result that is not sent, and asks for a new pod if that would really differ.
func (r *review) leave(ctx context.Context, result *fit.Result) error {
	if !result.NeedsNewPod {
		if result.Changed() {
			r.d.because(CauseNearEnough)
		}
		return nil
	}
	for container := range podspec.Containers(&r.pod.Spec) {
		// After one kill it is back in a moment. endOOMLoop deals with more.
		status := r.status(container.Name)
		if lastKill(status) != nil && podspec.Down(status) && !inOOMLoop(status, r.now) && r.pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
			r.hold(Reason{Cause: CauseContainerDown, Container: container.Name}, retrySoon)
			return nil
		}
	}
	missed := slices.ContainsFunc(result.Reasons, func(reason fit.Reason) bool { return reason.Cause == fit.CauseResizeMissed })
	if r.heldByHand() && !missed {
		r.d.because(CauseResizedByHand)
		return nil
	}
	successor, err := r.Admit(ctx, r.now)
	if missed || successor.Action == ActionResize {
		r.d.Action = ActionNewPod
		r.d.because(CauseNotInPlace)
	}
	return err
}

// askForNewPodIfRefused does so where the node has turned down a rise that a new pod would get.
func (r *review) askForNewPodIfRefused(ctx context.Context) error {
	for _, reason := range r.d.Reasons {
		k := cpu
		if reason.Resource == memory.name() {
			k = memory
		}
		if reason.Cause != CauseSetback || !r.waitsUntil(r.state.wait(k).NoRiseUntil) {
			continue
		}
		successor, err := r.Admit(ctx, r.now)
		if err != nil {
			return err
		}
		if container := podspec.Find(&r.pod.Spec, reason.Container); successor.sizeAfter(container)[k].request > k.in(container.Resources.Requests) {
			r.d.Action = ActionNewPod
			r.d.because(CauseNotInPlace)
			break
		}
	}
	return nil
}
