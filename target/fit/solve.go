package fit

// solve chooses the column's values: each container's on its own, then within
// what holds for their sum, first for the requests and then for the limits.
func (c *column) solve() {
	charged := pair{c.charged(request), c.charged(limit)}
	for s := range c.movable {
		c.chooseRequest(s)
	}
	c.raise(request, bound{c.policyPodMin, CausePodMin}, c.sizedTotal, func(s *slot) amount {
		return min(s.allowed[request].high.amount, s.policySpan(c.unit).high.amount)
	})
	c.lowerToNode()
	c.lower(request, bound{lesser(c.podLevel[request], c.podLevel[limit]), CausePodResources}, c.containerTotal)
	c.lowerToNamespace(request, charged[request])
	c.raise(request, bound{c.podRule.min, CauseLimitRangeMin}, c.podTotal, func(s *slot) amount {
		return s.allowed[request].high.amount
	})

	for s := range c.movable {
		c.chooseLimit(s)
	}
	c.lowerToNamespace(limit, charged[limit])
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

func (c *column) lowerToNode() {
	room := bound{c.room, CauseNode}
	held := func(s *slot) amount { return s.held[request].or(s.current[request]) }
	if has := c.combine(held).plus(c.overhead); c.bound && c.room != absent && has > c.room {
		// A pod never has to give up what it already holds there.
		if c.scheduled(request) > has {
			c.stopGrowth(request, CauseNode, held)
		}
		return
	}
	if c.tooLargeForNode = !c.lower(request, room, c.scheduled); c.tooLargeForNode {
		c.stopGrowth(request, CauseNode, func(s *slot) amount { return s.current[request] })
	}
}

// lowerToNamespace takes what the quotas charged before the round began.
func (c *column) lowerToNamespace(side side, charged amount) {
	c.lower(side, bound{c.podRule.max, CauseLimitRangeMax}, c.podTotal)
	if c.quota[side] == absent {
		return
	}
	share := c.quota[side] / c.sharers
	if c.charged(side) > max(share, charged) && (charged > share || !c.lower(side, bound{share, CauseQuota}, c.charged)) {
		c.stopGrowth(side, CauseQuota, func(s *slot) amount { return s.current[side] })
	}
	c.lower(side, bound{c.quota[side], CauseQuota}, c.charged)
}

// stopGrowth keeps each value from rising above what its container has.
func (c *column) stopGrowth(side side, cause Cause, has func(*slot) amount) {
	for s := range c.movable {
		if most := has(s); most <= 0 {
			if s.value[side] > s.current[side] {
				s.value, s.cause, s.movable = s.current, [2]Cause{cause, cause}, false
			}
		} else if most = max(most, s.floor(side, keepValid)); s.value[side] > most {
			s.set(side, bound{most, cause})
		}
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
