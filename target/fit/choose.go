package fit

import "github.com/podfit/podfit/recommender"

// chooseRequest takes the request as near to the target as the container's own
// constraints allow.
func (r *podResource) chooseRequest(c *containerResource) {
	c.allowed[limit] = r.allowedLimits(c)
	c.allowed[request] = r.allowedRequests(c)
	for _, allowed := range c.allowed {
		if allowed.empty() {
			c.movable, c.cause[request] = false, allowed.high.cause
			return
		}
	}
	c.value[request], c.cause[request] = c.wantedRequest.amount, c.wantedRequest.cause
	if c.guaranteed && c.neededLimit.amount > c.value[request] {
		c.set(request, c.neededLimit)
	}
	c.confine(request, c.policyInterval(r.unit))
	c.confine(request, c.allowed[request])
	if r.onNode {
		// Where room is short, no container gives up what it has and needs for another to grow.
		c.allowed[request].atLeast(r.unit.down(max(0, min(c.value[request], c.inStatus[request].or(c.current[request])))), CauseNode)
	}
}

func (c *containerResource) policyInterval(u unit) interval {
	policy := c.policy
	if c.ownTemplate && c.current[request] > 0 {
		policy.atMost(u.down(c.current[request]), CauseTemplate)
	}
	return policy
}

// tracksRequest reports whether the limit is to equal the request.
func (c *containerResource) tracksRequest() bool {
	return c.mode == recommender.LimitRequest || (c.guaranteed && c.mode != recommender.LimitKeep)
}

// allowedLimits returns an interval without bounds for a limit that stays absent.
func (r *podResource) allowedLimits(c *containerResource) interval {
	allowed := anyValue()
	if !c.getsLimit() {
		return allowed
	}
	now := c.current[limit].or(unbounded)
	highest := bound{max(now, c.neededLimit.amount), CauseLimit}
	if c.tracksRequest() || (c.mode == recommender.LimitRatio && c.current[request] > 0) {
		allowed.atLeast(min(now, c.limitFloor.amount), c.limitFloor.cause)
		highest = bound{max(highest.amount, c.limitCeiling.amount), c.limitCeiling.cause}
	} else {
		allowed.atLeast(c.restingLimit, CauseLimit)
	}
	allowed.atMost(highest.amount, highest.cause)
	for _, most := range [...]bound{{r.containerRule.max, CauseLimitRangeMax}, {r.podLevel[limit], CausePodResources}} {
		// A limit that is there may stay, although it is no whole number of bytes.
		if most.amount != absent && most.amount != now {
			most.amount = r.unit.down(most.amount)
		}
		allowed.atMost(most.amount, most.cause)
	}
	return allowed
}

// getsLimit reports whether the container ends with a limit. Adding one counts as lowering it.
func (c *containerResource) getsLimit() bool {
	return c.current[limit] != absent || (c.mode == recommender.LimitRequest && c.limitFloor.amount != unbounded)
}

func (r *podResource) allowedRequests(c *containerResource) interval {
	limits := c.allowed[limit]
	allowed := anyValue()
	allowed.atLeast(amount(r.unit), CauseRounded)
	allowed.atLeast(r.unit.up(max(r.containerRule.min, 0)), CauseLimitRangeMin)
	allowed.atLeast(r.containerRule.leastRequest(limits.low.amount, r.unit), CauseLimitRangeRatio)
	allowed.atMost(r.unit.down(limits.high.amount), limits.high.cause)
	if c.guaranteed {
		cause := limits.low.cause
		if cause == CauseLimit || cause == CauseLimitNotLowered {
			cause = CauseQoS
		}
		allowed.atLeast(r.unit.up(limits.low.amount), cause)
	}
	allowed.atLeast(min(c.requestFloor.amount, allowed.high.amount), c.requestFloor.cause)
	if c.wholeCores {
		allowed.atLeast(allowed.low.amount.roundUp(core), CauseWholeCores)
	}
	if c.infeasible {
		allowed.atMost(r.unit.down(max(c.current[request], 0)), CauseResizeInfeasible)
	}
	return allowed
}

// chooseLimit makes the limit follow the request, as the policy says.
func (r *podResource) chooseLimit(c *containerResource) {
	now, newRequest := c.current, c.value[request]
	switch {
	case c.tracksRequest():
		c.value[limit] = newRequest
	case now[limit] == absent:
	case c.mode == recommender.LimitRatio && now[request] > 0:
		if newRequest != now[request] {
			c.value[limit] = r.keepRatio(now, newRequest)
		}
	default:
		c.value[limit] = c.restingLimit
	}
	if !c.guaranteed && c.neededLimit.amount > max(c.value[limit], 0) {
		c.set(limit, c.neededLimit)
	}
	if c.wantedLimit == absent {
		c.wantedLimit = c.value[limit]
	}
	if !c.getsLimit() {
		c.set(limit, bound{absent, c.limitFloor.cause})
		return
	}
	allowed := c.allowed[limit]
	allowed.atLeast(newRequest, CauseLimit)
	allowed.atMost(max(r.containerRule.mostLimit(newRequest, r.unit), allowed.low.amount), CauseLimitRangeRatio)
	c.confine(limit, allowed)
}

func (r *podResource) keepRatio(now pair, newRequest amount) amount {
	if now[limit] == now[request] {
		return newRequest
	}
	return min(r.unit.readableUp(now[limit].times(newRequest, now[request])), largest)
}
