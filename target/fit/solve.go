package fit

import "github.com/podfit/podfit/internal/podspec"

// solve chooses one resource's values: each container's on its own, then within
// what holds for their sum, first for the requests and then for the limits.
func (r *podResource) solve() {
	var charged pair
	if r.quota != (pair{absent, absent}) {
		charged = pair{r.charged(request), r.charged(limit)}
	}
	for c := range r.movable {
		r.chooseRequest(c)
	}
	r.raise(request, bound{r.policyPodMin, CausePodMin}, r.sizedTotal, func(c *containerResource) amount {
		if c.role == podspec.Init {
			return 0
		}
		return min(c.allowed[request].high.amount, c.policyInterval(r.unit).high.amount)
	})
	r.lowerToNode()
	r.lower(request, bound{lesser(r.podLevel[request], r.podLevel[limit]), CausePodResources}, r.containerTotal)
	r.lowerToNamespace(request, charged[request])
	r.raise(request, bound{r.podRule.min, CauseLimitRangeMin}, r.podTotal, func(c *containerResource) amount {
		return c.allowed[request].high.amount
	})

	for c := range r.movable {
		r.chooseLimit(c)
	}
	r.lowerToNamespace(limit, charged[limit])
	r.raise(limit, bound{r.podRule.min, CauseLimitRangeMin}, r.podTotal, func(c *containerResource) amount {
		return r.unit.down(min(c.allowed[limit].high.amount, r.containerRule.mostLimit(c.value[request], r.unit)))
	})
	for c := range r.movable {
		if c.guaranteed || c.value[limit] != absent && c.value[limit] < c.value[request] {
			c.set(request, bound{r.unit.down(c.value[limit]), c.cause[limit]})
		}
	}
	r.keepPodRatio()
	r.keepWholeCores()
}

// scheduled is what the pod takes of its node.
func (r *podResource) scheduled(side side) amount { return r.podTotal(side).plus(r.overhead) }

func (r *podResource) lowerToNode() {
	if r.room == absent {
		return
	}
	room := bound{r.room, CauseNode}
	if r.daemon && !r.onNode {
		// It has no other node to go to. Within its template it may preempt, as it would have without sizing.
		entitled := r.combine(func(c *containerResource) amount { return min(c.value[request], c.template[request]) })
		room.amount = max(r.room, min(entitled.plus(r.overhead), r.allocatable))
	}
	held := func(c *containerResource) amount { return c.inStatus[request].or(c.current[request]) }
	if has := r.combine(held).plus(r.overhead); r.onNode && has > r.room {
		// A pod never has to give up what it already holds there.
		if r.scheduled(request) > has {
			r.stopGrowth(request, CauseNode, held)
		}
		return
	}
	if r.tooLargeForNode = !r.lower(request, room, r.scheduled); r.tooLargeForNode {
		r.stopGrowth(request, CauseNode, func(c *containerResource) amount { return c.current[request] })
	}
}

// lowerToNamespace takes what the quotas charged before the round began.
func (r *podResource) lowerToNamespace(side side, charged amount) {
	r.lower(side, bound{r.podRule.max, CauseLimitRangeMax}, r.podTotal)
	if r.quota[side] == absent {
		return
	}
	share := r.quota[side] / r.sharers
	if r.charged(side) > max(share, charged) && (charged > share || !r.lower(side, bound{share, CauseQuota}, r.charged)) {
		r.stopGrowth(side, CauseQuota, func(c *containerResource) amount { return c.current[side] })
	}
	r.lower(side, bound{r.quota[side], CauseQuota}, r.charged)
}

// stopGrowth keeps each value from rising above what its container has.
func (r *podResource) stopGrowth(side side, cause Cause, has func(*containerResource) amount) {
	for c := range r.movable {
		if most := has(c); most <= 0 {
			if c.value[side] > c.current[side] {
				c.value, c.cause, c.movable = c.current, [2]Cause{cause, cause}, false
			}
		} else if most = max(most, c.floor(side, keepValid)); c.value[side] > most {
			c.set(side, bound{most, cause})
		}
	}
}

func (r *podResource) keepPodRatio() {
	if r.podRule.ratio == absent {
		return
	}
	most := bound{r.podRule.mostLimit(r.podTotal(request), r.unit), CauseLimitRangeRatio}
	r.scaleDown(limit, most, r.podTotal, func(c *containerResource) amount { return c.floor(limit, keepRequest) })
	least := bound{r.podRule.leastRequest(r.podTotal(limit), r.unit), CauseLimitRangeRatio}
	r.raise(request, least, r.podTotal, func(c *containerResource) amount {
		return min(c.allowed[request].high.amount, r.unit.down(c.value[limit].or(unbounded)))
	})
}
