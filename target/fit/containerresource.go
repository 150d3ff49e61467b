package fit

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// bound is a value, and the cause to give when something is held at it.
type bound struct {
	amount amount
	cause  Cause
}

func (b *bound) raiseTo(a amount, cause Cause) {
	if a > b.amount {
		*b = bound{a, cause}
	}
}

// interval is the values that something may take.
type interval struct{ low, high bound }

func anyValue() interval { return interval{high: bound{amount: unbounded}} }

func (i *interval) atLeast(a amount, cause Cause) { i.low.raiseTo(a, cause) }

func (i *interval) atMost(a amount, cause Cause) {
	if a != absent && a < i.high.amount {
		i.high = bound{a, cause}
	}
}

func (i *interval) empty() bool { return i.low.amount > i.high.amount }

// containerResource is one resource of one container.
type containerResource struct {
	name     string
	role     podspec.Role
	status   *corev1.ContainerStatus // nil unless the pod is being resized
	original pair                    // the spec's values, after defaults
	template pair                    // the template's; the same as original if there is none
	inStatus pair                    // the status's; absent without one
	// skipped is why the resource is not sized, or "".
	skipped Cause

	estimate *recommender.Estimate
	// These are the estimate's, within the caller's bounds.
	lower, target, upper amount
	raiseOnly            bool
	rounded              amount   // target, made readable
	policy               interval // for the request; gives way to what the API server demands
	policyMax            amount   // absent if there is none
	mode                 recommender.LimitMode
	lowerLimit           *bool
	relies               reliance
	// ownTemplate is set if the policy's MaxTemplate refers to the pod itself.
	ownTemplate bool
	guaranteed  bool // the limit must equal the request
	wholeCores  bool // both must be whole cores
	infeasible  bool // the kubelet has refused a higher request
	withdrawn   bool // fitting starts from the status's values

	// The rest is worked out anew in each round.
	wantedRequest bound
	requestFloor  bound  // for lowering the request
	neededLimit   bound  // the limit rises to it; zero if it need not
	limitFloor    bound  // for lowering the limit; unbounded forbids that
	limitCeiling  bound  // for a limit that follows the request up
	restingLimit  amount // for a limit that does not follow the request
	current       pair   // what the round starts from
	movable       bool
	allowed       [2]interval
	value         pair
	cause         [2]Cause
	beforeSearch  amount

	// The explanation is that of the last round that changed the value.
	reported    [2]Cause
	wantedLimit amount
	// These are set if they held in any round.
	limitTooLow, atCeiling bool
}

func (c *containerResource) set(side side, to bound) {
	if c.value[side] != to.amount {
		c.value[side], c.cause[side] = to.amount, to.cause
	}
}

func (c *containerResource) confine(side side, to interval) {
	if c.value[side] < to.low.amount {
		c.set(side, to.low)
	}
	if c.value[side] > to.high.amount {
		c.set(side, to.high)
	}
}
