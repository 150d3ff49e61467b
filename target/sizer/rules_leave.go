package sizer

import (
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer/internal/pending"
)

// The rules that keep the sizer off a pod.

// leaveAlone writes nothing to a pod that is not the sizer's to change.
func leaveAlone(f *facts) proposal {
	var cause Cause
	switch p := f.subject; {
	case f.pod.DeletionTimestamp != nil || podspec.Finished(f.pod):
		cause = CauseFinished
	case p.Target.Unchangeable != nil:
		cause = CauseStaticPod
	case f.mode == ModeReport || p.isTemplate:
		cause = CauseMode
	case p.sizer.paused.Load():
		cause = CausePaused
	case p.managedByKueue():
		cause = CauseKueue
	default:
		return proposal{}
	}
	p := noChange(Reason{Cause: cause})
	p.annotation = new("")
	return p
}

// awaitOwnWrite waits while the pod is older than the last resize that this sizer
// sent. If that lasts, the annotation was not written, and is asked for again.
func awaitOwnWrite(f *facts) proposal {
	sent := f.subject.sizer.pending.Find(f.pod)
	if sent == nil {
		return proposal{}
	}
	p := wait(retrySoon, Reason{Cause: CauseInFlight})
	switch phase := sent.Phase(f.pod, f.stored, f.now, f.brakes.CoolDown); {
	case phase <= pending.Unrecorded && f.now.Sub(sent.At) < retrySoon:
		p.annotation = new("")
	case phase == pending.Unrecorded:
		p.annotation = &sent.State
	default:
		// If a lost resize was made after all, the pod's generation turns a second one down.
		return proposal{}
	}
	return p
}
