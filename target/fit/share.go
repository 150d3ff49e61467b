package fit

import "sort"

// searchSteps is the number of steps in a search.
const searchSteps = 1 << 30

// lowering is how far a container's values may fall to bring the pod's total down.
type lowering int

const (
	keepRequest lowering = iota
	keepPolicyMin
	keepValid
)

// floor returns how far a value may be lowered.
func (c *containerResource) floor(side side, level lowering) amount {
	leastRequest := c.allowed[request].low.amount
	switch level {
	case keepRequest:
		leastRequest = c.value[request]
	case keepPolicyMin:
		leastRequest = max(leastRequest, min(c.policy.low.amount, c.value[request]))
	case keepValid:
	}
	return max(leastRequest, c.allowed[side].low.amount)
}

// lower brings a total down to most, giving up no more than it must. If that
// cannot be done, it changes nothing and returns false.
func (r *podResource) lower(side side, most bound, total func(side) amount) bool {
	if most.amount == absent || total(side) <= most.amount {
		return true
	}
	r.mark(side)
	r.move(side, func(c *containerResource) amount { return min(c.beforeSearch, c.floor(side, keepValid)) })
	possible := total(side) <= most.amount
	r.move(side, func(c *containerResource) amount { return c.beforeSearch })
	for level := keepRequest; possible && level <= keepValid; level++ {
		r.scaleDown(side, most, total, func(c *containerResource) amount { return c.floor(side, level) })
	}
	return possible
}

// scaleDown shrinks all values by one factor, the largest that brings the total
// down to most. Because of init containers the total is no plain sum, so the
// factor is found by bisection.
func (r *podResource) scaleDown(side side, most bound, total func(side) amount, floor func(*containerResource) amount) {
	if total(side) <= most.amount {
		return
	}
	r.search(side, most.cause, func(c *containerResource, cut amount) amount {
		return min(c.beforeSearch, max(floor(c), r.unit.readableDown(c.beforeSearch.times(searchSteps-cut, searchSteps))))
	}, func() bool { return total(side) <= most.amount })
}

// raise adds the same to each value, up to its ceiling, until the total reaches least.
func (r *podResource) raise(side side, least bound, total func(side) amount, ceiling func(*containerResource) amount) {
	if least.amount == absent {
		return
	}
	if now := total(side); now == absent || now >= least.amount {
		return
	}
	r.search(side, least.cause, func(c *containerResource, part amount) amount {
		from := c.beforeSearch
		if side == request && from == c.allowed[request].low.amount && from == c.current[request] {
			// Adding to a request that cannot fall back would add again at each fit.
			from = min(from, c.wantedRequest.amount)
		}
		added := from.plus(min(least.amount, largest).times(part, searchSteps))
		if added <= c.beforeSearch {
			return c.beforeSearch
		}
		return max(c.beforeSearch, min(ceiling(c), r.unit.readableUp(added), r.unit.up(least.amount), largest))
	}, func() bool { return total(side) >= least.amount })
	r.preferCurrent(side, least, total, ceiling)
}

// preferCurrent goes back to the values that the round started from, if they reach least
// as cheaply as those that raise has found. Which container carries the surplus does not
// matter, and moving it would shift the bounds of the next round, without end.
func (r *podResource) preferCurrent(side side, least bound, total func(side) amount, ceiling func(*containerResource) amount) {
	found := total(side)
	for c := range r.movable {
		if c.current[side] < c.beforeSearch || c.current[side] > max(c.beforeSearch, ceiling(c)) {
			return
		}
	}
	for c := range r.movable {
		c.beforeSearch, c.value[side] = c.value[side], c.current[side]
	}
	// Rounding each value to a readable one adds up to a fifteenth.
	if now := total(side); now < least.amount || now > found+found/15 {
		r.move(side, func(c *containerResource) amount { return c.beforeSearch })
	}
}

// search moves the values by the fewest steps that are enough, or by all of them.
func (r *podResource) search(side side, cause Cause, valueAt func(*containerResource, amount) amount, enough func() bool) {
	r.mark(side)
	try := func(step int) bool {
		r.move(side, func(c *containerResource) amount { return valueAt(c, amount(step)) })
		return enough()
	}
	try(sort.Search(searchSteps, try))
	for c := range r.movable {
		if c.value[side] != c.beforeSearch {
			c.cause[side] = cause
		}
	}
}

func (r *podResource) mark(side side) {
	for c := range r.movable {
		c.beforeSearch = c.value[side]
	}
}

func (r *podResource) move(side side, to func(*containerResource) amount) {
	for c := range r.movable {
		if c.beforeSearch != absent {
			c.value[side] = to(c)
		}
	}
}
