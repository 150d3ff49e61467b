package sizer

import (
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer/internal/pending"
)

// The rules that keep the sizer off a pod.

// leaveAlone writes nothing to a pod that is not the sizer's to change.
func leaveAlone(f *facts) proposal {
	cause := whyLeftAlone(f)
	if cause == "" {
		return proposal{}
	}
	p := noChange(Reason{Cause: cause})
	p.annotation = new("")
	return p
}

func whyLeftAlone(f *facts) Cause {
	switch p := f.subject; {
	case f.pod.DeletionTimestamp != nil || podspec.Finished(f.pod):
		return CauseFinished
	case p.Target.Unchangeable != nil:
		return CauseStaticPod
	case f.mode == ModeReport || p.isTemplate:
		return CauseMode
	case p.sizer.paused.Load():
		return CausePaused
	case p.managedByKueue():
		return CauseKueue
	}
	return ""
}

// awaitOwnWrite waits while the pod is older than the last change that this sizer
// sent. If that lasts, the annotation was not written, and is asked for again.
func awaitOwnWrite(f *facts) proposal {
	sent := f.subject.sizer.pending.Find(f.pod)
	if sent == nil {
		return proposal{}
	}
	p := wait(retrySoon, Reason{Cause: CauseInFlight})
	switch phase := sent.Phase(f.pod, f.stored, f.now, f.brakes.CoolDown); {
	case sent.Kind == pending.Eviction && sent.UID == f.pod.UID && phase != pending.Done,
		phase <= pending.Unrecorded && f.now.Sub(sent.At) < retrySoon:
		p.annotation = new("")
	case phase == pending.Unrecorded:
		p.annotation = &sent.State
	default:
		// If a lost resize was made after all, the pod's generation turns a second one down.
		return proposal{}
	}
	return p
}
