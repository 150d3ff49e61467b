package sizer

import (
	"time"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer/internal/pending"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// applyBrakes trims a resize to what the brakes allow. It gives way if that is not worth making.
func applyBrakes(f *facts, p proposal) proposal {
	result, braked := f.brake(f.fitted(), waitForCalm, spareRestart, keepLimitForNow, limitStep)
	if !result.Worthwhile {
		return braked
	}
	p.sizes, p.reasons, p.retryAfter = sizesWith(f.pod, result.Containers), braked.reasons, braked.retryAfter
	return p
}

// notBlocked gives way to the pod's other resizes while a part of this one has lately failed.
func notBlocked(f *facts, p proposal) proposal {
	if p.action != ActionResize {
		return p
	}
	for i, r := range f.changes(p.sizes) {
		if left := f.blockedTo(&f.containers[i], r, p.sizes[i][r]); left > 0 {
			return wait(left, f.containers[i].reason(CauseSetback, r)).giveWay()
		}
	}
	return p
}

func (f *facts) blockedTo(c *container, r podspec.Resource, to podspec.Pair) (left time.Duration) {
	if to.Exceeds(c.has[r]) {
		left = f.blockedFor(r, podstate.Rise)
	} else if c.has[r].Exceeds(to) {
		left = f.blockedFor(r, podstate.Fall)
	}
	return left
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
	if cause := f.whyWait(p.claim); cause != "" {
		return wait(retryAfter(cause), Reason{Cause: cause})
	}
	return p
}

func retryAfter(cause Cause) time.Duration {
	if cause == CauseClusterCap {
		return 0 // every pod of the cluster may be waiting, and must not all ask again so soon
	}
	return retrySoon
}

func (f *facts) claim(restarts bool) *pending.Claim {
	after := f.state
	after.ResizedAt, after.Restarting = f.now, after.Restarting || restarts
	return &pending.Claim{Change: pending.Last(f.pod, &after, f.advice.Target.Workload), Disrupts: restarts, Ready: podspec.Ready(f.pod)}
}
