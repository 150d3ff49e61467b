package fit

import "sort"

// whole is the number of steps in a search.
const whole = 1 << 30

// sacrifice is how much a container gives up for the sake of the pod's total.
type sacrifice int

const (
	keepRequest sacrifice = iota
	keepPolicyMin
	keepValid
)

// floor returns how far a value may be lowered.
func (s *slot) floor(side side, level sacrifice) amount {
	leastRequest := s.allowed[request].low.amount
	switch level {
	case keepRequest:
		leastRequest = s.value[request]
	case keepPolicyMin:
		leastRequest = max(leastRequest, min(s.policy.low.amount, s.value[request]))
	case keepValid:
	}
	return max(leastRequest, s.allowed[side].low.amount)
}

// lower brings a total down to most, giving up no more than it must. If that
// cannot be done, it changes nothing and returns false.
func (c *column) lower(side side, most bound, total func(side) amount) bool {
	if most.amount == absent || total(side) <= most.amount {
		return true
	}
	c.mark(side)
	c.move(side, func(s *slot) amount { return min(s.from, s.floor(side, keepValid)) })
	possible := total(side) <= most.amount
	c.move(side, func(s *slot) amount { return s.from })
	for level := keepRequest; possible && level <= keepValid; level++ {
		c.scaleDown(side, most, total, func(s *slot) amount { return s.floor(side, level) })
	}
	return possible
}

// scaleDown shrinks all values by one factor, the largest that brings the total
// down to most. Because of init containers the total is no plain sum, so the
// factor is found by bisection.
func (c *column) scaleDown(side side, most bound, total func(side) amount, floor func(*slot) amount) {
	if total(side) <= most.amount {
		return
	}
	c.search(side, most.cause, func(s *slot, cut amount) amount {
		return min(s.from, max(floor(s), c.unit.readableDown(s.from.times(whole-cut, whole))))
	}, func() bool { return total(side) <= most.amount })
}

// raise adds the same to each value, up to its ceiling, until the total reaches least.
func (c *column) raise(side side, least bound, total func(side) amount, ceiling func(*slot) amount) {
	if now := total(side); now == absent || now >= least.amount {
		return
	}
	c.search(side, least.cause, func(s *slot, part amount) amount {
		added := s.from.plus(min(least.amount, largest).times(part, whole))
		if added == s.from {
			return s.from
		}
		return max(s.from, min(ceiling(s), c.unit.readableUp(added), c.unit.up(least.amount), largest))
	}, func() bool { return total(side) >= least.amount })
}

// search moves the values by the fewest steps that are enough, or by all of them.
func (c *column) search(side side, cause Cause, valueAt func(*slot, amount) amount, enough func() bool) {
	c.mark(side)
	try := func(step int) bool {
		c.move(side, func(s *slot) amount { return valueAt(s, amount(step)) })
		return enough()
	}
	try(sort.Search(whole, try))
	for s := range c.movable {
		if s.value[side] != s.from {
			s.cause[side] = cause
		}
	}
}

func (c *column) mark(side side) {
	for s := range c.movable {
		s.from = s.value[side]
	}
}

func (c *column) move(side side, to func(*slot) amount) {
	for s := range c.movable {
		if s.from != absent {
			s.value[side] = to(s)
		}
	}
}
