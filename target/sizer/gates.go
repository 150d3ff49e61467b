package sizer

import (
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer/internal/pending"
)

// applyBrakes trims a resize to what the brakes allow. It gives way if that is not worth making.
func applyBrakes(f *facts, p proposal) proposal {
	if p.action != ActionResize {
		return p
	}
	result, braked := f.brake(f.fitted(), waitForCalm, spareRestart, keepLimitForNow, limitStep)
	if !result.Worthwhile {
		return braked
	}
	p.sizes, p.reasons, p.retryAfter = sizesWith(f.pod, result.Containers), braked.reasons, braked.retryAfter
	return p
}

// notRefusedLately lets the pod's other resizes go first for a time, after the API server has refused this one.
func notRefusedLately(f *facts, p proposal) proposal {
	refusedAt := f.state.RevertRefusedAt
	if p.reasons[0].Cause == CauseBoostEnded {
		refusedAt = f.state.BoostEndRefusedAt
	}
	if left := f.remaining(refusedAt, f.brakes.CoolDown); left > 0 {
		return wait(left, f.reasonsFor(p.sizes, CauseSetback)...).giveWay()
	}
	return p
}

// containersRun holds the resize of a container that is down. A kubelet would report it as done, and might not apply it.
func containersRun(f *facts, p proposal) proposal {
	if p.action != ActionResize {
		return p
	}
	for i := range f.changes(p.sizes) {
		if c := &f.containers[i]; !podspec.Running(c.status) {
			return wait(0, Reason{Cause: CauseContainerDown, Container: c.spec.Name})
		}
	}
	return p
}

// takeTurn holds a resize while other resizes, or a disruption budget, come first.
func takeTurn(f *facts, p proposal) proposal {
	if p.action != ActionResize {
		return p
	}
	restarts := false
	for i, r := range f.changes(p.sizes) {
		restarts = restarts || (f.pod.Spec.NodeName != "" && podspec.RestartsFor(f.containers[i].spec, r))
	}
	p.claim = f.claim(restarts)
	cause, err := f.subject.sizer.whyWait(f.ctx, p.claim)
	f.fail(err)
	switch cause {
	case "":
		return p
	case CauseClusterCap:
		return wait(0, Reason{Cause: cause}) // every pod of the cluster may be waiting, and must not all ask again so soon
	default:
		return wait(retrySoon, Reason{Cause: cause})
	}
}

func (f *facts) claim(restarts bool) *pending.Claim {
	after := f.state
	after.ResizedAt, after.Restarting = f.now, after.Restarting || restarts
	return &pending.Claim{Change: pending.Last(f.pod, &after, f.advice.Target.Workload), Disrupts: restarts, Ready: podspec.Ready(f.pod)}
}
