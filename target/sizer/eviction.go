package sizer

import (
	"cmp"
	"slices"
	"time"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer/internal/pending"
)

// doNotDisrupt is the annotations by which owners keep node autoscalers and the descheduler off a pod.
var doNotDisrupt = map[string]func(value string) bool{
	"karpenter.sh/do-not-disrupt":                        func(value string) bool { return value != "false" },
	"karpenter.sh/do-not-evict":                          func(value string) bool { return value != "false" },
	"descheduler.alpha.kubernetes.io/prefer-no-eviction": func(value string) bool { return value != "false" },
	"cluster-autoscaler.kubernetes.io/safe-to-evict":     func(value string) bool { return value == "false" },
}

// mayEvict turns the call for a new pod into an eviction, in mode auto and where that is safe.
func mayEvict(f *facts, p proposal) proposal {
	if p.action != ActionNewPod || f.mode != ModeAuto {
		return p
	}
	cause, left := f.whyNotEvicted(), f.evictionWait()
	if cause == "" && slices.ContainsFunc(p.reasons, isUnderProvisioned) && f.getsWhatItLacksFromItsNode() {
		cause = CauseNodeHasIdleCPU
	}
	if cause == "" && left > 0 {
		cause, p.retryAfter = CauseReplacedLately, sooner(p.retryAfter, left)
	}
	if cause == "" {
		claim := f.claim(true)
		claim.Kind = pending.Eviction
		if cause = f.whyWait(claim); cause == "" {
			p.action, p.claim = ActionEvict, claim
			return p
		}
		p.retryAfter = sooner(p.retryAfter, retryAfter(cause))
	}
	p.reasons = append(p.reasons, Reason{Cause: cause})
	return p
}

func (f *facts) whyNotEvicted() Cause {
	owner, ready := &f.subject.owner, podspec.Ready(f.pod)
	for key, forbids := range doNotDisrupt {
		if value, marked := f.pod.Annotations[key]; marked && forbids(value) {
			return CauseDoNotDisrupt
		}
	}
	switch {
	case !owner.replacesPods:
		return CauseNotReplaceable
	case ready && owner.ready <= 1:
		return CauseOnlyReadyPod
	case ready && owner.ready < owner.want:
		return CauseOthersNotReady
	case f.subject.isPinned() && !f.canPreempt() && !f.newPodFitsItsNode():
		return CauseNoRoomForNewPod
	}
	return ""
}

// getsWhatItLacksFromItsNode reports whether the pod is short only of a CPU request, on a node that is known to have CPU to spare.
func (f *facts) getsWhatItLacksFromItsNode() bool {
	for m := range f.moves(nil) {
		idle := m.usage.NodeCPU.Valid && !f.subject.isBusy(m.usage.NodeCPU.Value)
		if m.underProvisioned() && (m.resource != cpu || m.limitTooLow() || m.starved || !idle) {
			return false
		}
	}
	return true
}

func isUnderProvisioned(r Reason) bool { return r.Cause == CauseUnderProvisioned }

func (f *facts) canPreempt() bool {
	if priority := f.pod.Spec.Priority; priority != nil {
		return *priority > 0
	}
	return f.pod.Spec.PriorityClassName != ""
}

// newPodFitsItsNode reports whether the room that the pod leaves is enough for its successor.
func (f *facts) newPodFitsItsNode() bool {
	for r := range podspec.Resources {
		var sum podspec.Sum
		for i, size := range f.newPod().sizes {
			sum.Add(f.containers[i].role, size[r].Request)
		}
		if sum.Total()+r.In(f.resizeOptions().Reserved) > cmp.Or(r.In(f.advice.Target.Allocatable), podspec.Unbounded) {
			return false
		}
	}
	return true
}

// evictionWait keeps replacements from being replaced in their turn, without end.
// A pod that would only save by it, and is not failing, must also have run for a day.
func (f *facts) evictionWait() (left time.Duration) {
	created, note := f.pod.CreationTimestamp.Time, f.subject.sizer.notes.get(podkey.WithoutRole(f.advice.Target.Workload))
	if rounds := note.rounds(f.isStarved()); isReplacement(created, rounds) {
		left = rounds.remaining(f.now, f.brakes.CoolDown)
	}
	if podspec.Ready(f.pod) && !slices.ContainsFunc(slices.Collect(f.moves(f.fitted())), (*move).underProvisioned) {
		left = max(left, f.remaining(created, f.brakes.Hold))
	}
	return left
}

// isReplacement reports whether a pod was created in the latest round of evictions, or since.
func isReplacement(created time.Time, rounds *backOff) bool {
	return rounds.steps == 0 || created.After(justBefore(rounds.at))
}
