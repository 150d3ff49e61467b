package fit

import (
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// bound is a value, and the cause to give when something is held at it.
type bound struct {
	amount amount
	cause  Cause
}

// span is the values that something may take.
type span struct{ low, high bound }

func anySpan() span { return span{high: bound{amount: unbounded}} }

func (s *span) atLeast(a amount, cause Cause) {
	if a > s.low.amount {
		s.low = bound{a, cause}
	}
}

func (s *span) atMost(a amount, cause Cause) {
	if a != absent && a < s.high.amount {
		s.high = bound{a, cause}
	}
}

func (s *span) empty() bool { return s.low.amount > s.high.amount }

// slot is one resource of one container.
type slot struct {
	role     podspec.Role
	original pair // the spec's values, after defaults
	held     pair // the status's values; absent before a resize
	// skipped is why the slot is not sized, or "".
	skipped Cause

	estimate *recommender.Estimate
	target   amount
	rounded  amount // target, made readable
	policy   span   // for the request; gives way to what the API server demands
	// ownTemplate is set if the policy's MaxTemplate refers to the pod itself.
	ownTemplate bool
	mode        recommender.LimitMode
	limitFloor  bound // for lowering the limit; unbounded forbids that
	infeasible  bool  // the kubelet has turned the request down

	// The rest is worked out anew in each round.
	current pair // what the round starts from
	movable bool
	pinned  bool // the limit must equal the request
	allowed [2]span
	value   pair
	cause   [2]Cause
	from    amount // scratch for moving all slots together

	// The explanation is that of the last round that changed the value.
	reported    [2]Cause
	wantedLimit amount
}

func (s *slot) set(side side, to bound) {
	if s.value[side] != to.amount {
		s.value[side], s.cause[side] = to.amount, to.cause
	}
}

func (s *slot) confine(side side, to span) {
	if s.value[side] < to.low.amount {
		s.set(side, to.low)
	}
	if s.value[side] > to.high.amount {
		s.set(side, to.high)
	}
}
