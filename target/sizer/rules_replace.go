package sizer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// The rules that ask for a new pod.

// endCrashLoop asks for a new pod where a resize cannot end a container's failures:
// one step has not helped, or the container is down or may not be resized.
func endCrashLoop(f *facts) proposal {
	var reasons []Reason
	for i := range f.containers {
		c := &f.containers[i]
		switch {
		case c.state.Unconfirmed && c.killedSince(f.state.ResizedAt):
			reasons = append(reasons, c.reason(CauseKilledAgain, memory))
		case !inCrashLoop(c.status, f.now):
		case f.mode.resizes() && c.role != podspec.Init && podspec.Running(c.status):
		case c.inOOMLoop(f.now):
			if has, gets := c.has[memory], f.newPod().sizes[i][memory]; gets.Limit > has.Limit || (has.Limit == 0 && gets.Request > has.Request) {
				reasons = append(reasons, c.reason(CauseKillsGoOn, memory))
			}
		default:
			for r := range podspec.Resources {
				if isCut(c.has[r], c.state.Template[r]) && isCut(c.has[r], f.newPod().sizes[i][r]) {
					reasons = append(reasons, c.reason(CauseFailsAfterCut, r))
				}
			}
		}
	}
	if reasons == nil {
		return proposal{}
	}
	return newPod(reasons...)
}

// askForNewPod comes last, where there is no resize to make. It asks for a new pod if that would get what no resize can give.
func askForNewPod(f *facts) proposal {
	// A job would lose its work so far, so it gets only the warning.
	job := f.subject.isJob()
	for m := range f.moves(nil) {
		if !job && f.isKeptShort(m) && f.newPodGetsMore(m) && f.byHandFor() == 0 && podspec.Running(m.status) {
			return newPod(m.reason(CauseUnderProvisioned, m.resource), Reason{Cause: CauseNotInPlace})
		}
	}
	if !f.followsTargets() {
		return noChange(Reason{Cause: CauseMode})
	}
	for m := range f.moves(f.fitted()) {
		// Page cache makes a kubelet refuse a lower limit for as long as the container runs.
		if m.resource == memory && f.state.LimitCutFailed && m.to.LimitIsUnder(m.from) && f.newPod().sizes[m.index][memory].LimitIsUnder(m.from) {
			return newPod(Reason{Cause: CauseNotInPlace})
		}
	}
	return f.withoutResize(f.fitted())
}

// withoutResize explains a result that is not sent, and asks for a new pod if that would really differ.
func (f *facts) withoutResize(result *fit.Result) proposal {
	if !result.NeedsNewPod {
		if result.Changed() && !result.Worthwhile {
			return noChange(Reason{Cause: CauseNearEnough})
		}
		return noChange()
	}
	for i := range f.containers {
		// After one kill it is back in a moment. endCrashLoop deals with more.
		c := &f.containers[i]
		if podspec.OOMKilled(podspec.LastRun(c.status)) && podspec.Down(c.status) && !c.inOOMLoop(f.now) && restarts(f.pod, c.spec) {
			return wait(retrySoon, Reason{Cause: CauseContainerDown, Container: c.spec.Name})
		}
	}
	missed := slices.ContainsFunc(result.Reasons, func(reason fit.Reason) bool { return reason.Cause == fit.CauseResizeMissed })
	switch {
	case !missed && f.byHandFor() > 0:
		return noChange(Reason{Cause: CauseResizedByHand})
	case missed || !slices.Equal(f.newPod().sizes, f.sizes()):
		return newPod(Reason{Cause: CauseNotInPlace})
	}
	return noChange()
}

// restarts reports whether a container that has failed runs again. Its own policy counts before the pod's.
func restarts(pod *corev1.Pod, container *corev1.Container) bool {
	if own := container.RestartPolicy; own != nil {
		return *own != corev1.ContainerRestartPolicy(corev1.RestartPolicyNever)
	}
	return pod.Spec.RestartPolicy != corev1.RestartPolicyNever
}

// farUnder is the factor from which a request is too low, whatever is in use just now.
const farUnder = 1.5

// isKeptShort reports whether a container is under its need, shows it, and will not get it in place.
func (f *facts) isKeptShort(m *move) bool {
	if !m.underProvisioned() {
		return false
	}
	usage, granted := m.usage.of(m.resource), m.from.Request.Value()
	far := m.limitTooLow() || (m.starved && m.resource == cpu) || m.estimate.Target >= farUnder*granted
	switch {
	case whyLeftAlone(f) != "" || !f.followsTargets():
		return far
	case !far && usage.Valid && usage.Value <= granted:
		return false
	case f.blockedFor(m.resource, podstate.Rise) > 0, m.from != m.has[m.resource] && f.remaining(f.state.ResizedAt, kubeletPatience) == 0:
		return true
	}
	reach := sizesWith(f.pod, f.fitted().Containers)[m.index][m.resource]
	return m.resource.Amount(m.estimate.Lower) > reach.Request || (reach.Limit > 0 && m.neededLimit() > reach.Limit)
}

// newPodGetsMore reports whether a successor would get a tenth more than the container has.
func (f *facts) newPodGetsMore(m *move) bool {
	gets := f.newPod().sizes[m.index][m.resource]
	return gets.Request > m.from.Request+m.from.Request/10 || (m.limitTooLow() && gets.Limit > m.from.Limit)
}
