package sizer

import (
	"time"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer/internal/pending"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// retrySoon is about the time that a kubelet and a cache take over a resize.
const retrySoon = 10 * time.Second

// proposal is what a rule would do to a pod.
type proposal struct {
	// final is false for one that leaves the pod to the next rule.
	final  bool
	action Action
	// sizes is for a resize, and has each container's.
	sizes      []podspec.Size
	reasons    []Reason
	retryAfter time.Duration
	// claim is the change's place among those under way.
	claim *pending.Claim
	// remember changes the pod's state if the proposal is carried out, and ifRefused
	// if the API server refuses it. Either may be nil.
	remember, ifRefused func(*podstate.State)
	// noBoost is true if the pod could not give its boost back.
	noBoost bool
	// annotation, if not nil, is written in place of the state. An empty one writes nothing.
	annotation *string
}

func noChange(reasons ...Reason) proposal { return proposal{final: true, reasons: reasons} }

func resizeTo(sizes []podspec.Size, reasons ...Reason) proposal {
	return proposal{final: true, action: ActionResize, sizes: sizes, reasons: reasons}
}

func newPod(reasons ...Reason) proposal {
	return proposal{final: true, action: ActionNewPod, reasons: reasons}
}

// wait changes nothing for a time, which is zero if it is not known.
func wait(d time.Duration, reasons ...Reason) proposal {
	return proposal{final: true, reasons: reasons, retryAfter: d}
}

// giveWay leaves the pod to the next rule, and keeps only the reasons.
func (p proposal) giveWay() proposal { return proposal{reasons: p.reasons, retryAfter: p.retryAfter} }

// sooner takes zero for a time that is not known.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || (b > 0 && b < a) {
		return b
	}
	return a
}
