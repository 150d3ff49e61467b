package fit

import "sort"

// whole is the number of steps in a search.
const whole = 1 << 30

// solve chooses the column's values: each container's on its own, then within
// what holds for their sum, first for the requests and then for the limits.
func (c *column) solve() {
	quota := pair{c.quotaShare(request), c.quotaShare(limit)}
	room, requested := c.roomOnNode(), c.scheduled(request)
	for s := range c.movable {
		c.chooseRequest(s)
	}
	c.raise(request, bound{c.policyPodMin, CausePodMin}, c.sizedTotal, func(s *slot) amount {
		return min(s.allowed[request].high.amount, s.policySpan(c.unit).high.amount)
	})
	c.tooLargeForNode = !c.lower(request, bound{room, CauseNode}, c.scheduled)
	if c.tooLargeForNode {
		c.lower(request, bound{max(requested, 0), CauseNode}, c.scheduled)
	}
	c.lower(request, bound{lesser(c.podLevel[request], c.podLevel[limit]), CausePodResources}, c.containerTotal)
	c.lowerToNamespace(request, quota[request])
	c.raise(request, bound{c.podRule.min, CauseLimitRangeMin}, c.podTotal, func(s *slot) amount {
		return s.allowed[request].high.amount
	})

	for s := range c.movable {
		c.chooseLimit(s)
	}
	c.lowerToNamespace(limit, quota[limit])
	c.raise(limit, bound{c.podRule.min, CauseLimitRangeMin}, c.podTotal, func(s *slot) amount {
		return c.unit.down(min(s.allowed[limit].high.amount, c.containerRule.mostLimit(s.value[request], c.unit)))
	})
	for s := range c.movable {
		if s.pinned || s.value[limit] != absent && s.value[limit] < s.value[request] {
			s.set(request, bound{c.unit.down(s.value[limit]), s.cause[limit]})
		}
	}
	c.keepPodRatio()
}

// scheduled is what the pod takes of its node.
func (c *column) scheduled(side side) amount { return c.podTotal(side).plus(c.overhead) }

// roomOnNode never asks a pod to give up what it already holds there.
func (c *column) roomOnNode() amount {
	if c.room == absent || !c.bound {
		return c.room
	}
	held := c.combine(func(s *slot) amount { return s.held[request].or(s.current[request]) })
	return max(c.room, held.plus(c.overhead))
}

func (c *column) lowerToNamespace(side side, quotaShare amount) {
	c.lower(side, bound{c.podRule.max, CauseLimitRangeMax}, c.podTotal)
	if !c.lower(side, bound{quotaShare, CauseQuota}, c.charged) {
		c.lower(side, bound{c.quota[side], CauseQuota}, c.charged)
	}
}

func (c *column) keepPodRatio() {
	if c.podRule.ratio == absent {
		return
	}
	most := bound{c.podRule.mostLimit(c.podTotal(request), c.unit), CauseLimitRangeRatio}
	c.scaleDown(limit, most, c.podTotal, func(s *slot) amount { return s.floor(limit, keepRequest) })
	least := bound{c.podRule.leastRequest(c.podTotal(limit), c.unit), CauseLimitRangeRatio}
	c.raise(request, least, c.podTotal, func(s *slot) amount {
		return min(s.allowed[request].high.amount, c.unit.down(s.value[limit].or(unbounded)))
	})
}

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
