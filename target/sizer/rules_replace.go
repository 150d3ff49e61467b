package sizer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// The rules that ask for a new pod.

// endOOMLoop asks for a new pod where a resize cannot end a container's kills:
// one step has not helped, or the container is down or may not be resized.
func endOOMLoop(f *facts) proposal {
	var reasons []Reason
	for i := range f.containers {
		c := &f.containers[i]
		switch {
		case c.state.Unconfirmed && c.killedSince(f.state.ResizedAt):
			reasons = append(reasons, c.reason(CauseKilledAgain, memory))
		case !c.inOOMLoop(f.now):
		case f.mode == ModeInPlace && c.role != podspec.Init && podspec.Running(c.status):
		default:
			if has, gets := c.has[memory], f.newPodSizes()[i][memory]; gets.Limit > has.Limit || (has.Limit == 0 && gets.Request > has.Request) {
				reasons = append(reasons, c.reason(CauseKillsGoOn, memory))
			}
		}
	}
	if reasons == nil {
		return proposal{}
	}
	return newPod(reasons...)
}

// askForNewPod comes last, where the brakes have held the whole resize. It asks for a new
// pod if no resize can give the targets, or the node has turned down a rise that a new pod would get.
func askForNewPod(f *facts) proposal {
	if f.fitted().NeedsNewPod {
		return f.withoutResize(f.fitted())
	}
	for m := range f.moves(f.fitted()) {
		blocked := f.blockedFor(m.resource, podstate.Rise) > 0 && podspec.Running(m.status)
		if blocked && m.underProvisioned() && f.newPodSizes()[m.index][m.resource].Request > m.from.Request {
			return newPod(Reason{Cause: CauseNotInPlace})
		}
	}
	return noChange()
}

// withoutResize explains a result that is not sent, and asks for a new pod if that would really differ.
func (f *facts) withoutResize(result *fit.Result) proposal {
	if !result.NeedsNewPod {
		if result.Changed() {
			return noChange(Reason{Cause: CauseNearEnough})
		}
		return noChange()
	}
	for i := range f.containers {
		// After one kill it is back in a moment. endOOMLoop deals with more.
		c := &f.containers[i]
		if podspec.OOMKilled(podspec.LastRun(c.status)) && podspec.Down(c.status) && !c.inOOMLoop(f.now) && f.pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
			return wait(retrySoon, Reason{Cause: CauseContainerDown, Container: c.spec.Name})
		}
	}
	missed := slices.ContainsFunc(result.Reasons, func(reason fit.Reason) bool { return reason.Cause == fit.CauseResizeMissed })
	switch {
	case !missed && f.byHandFor() > 0:
		return noChange(Reason{Cause: CauseResizedByHand})
	case missed || !slices.Equal(f.newPodSizes(), f.sizes()):
		return newPod(Reason{Cause: CauseNotInPlace})
	}
	return noChange()
}
