package fit

import "github.com/podfit/podfit/recommender"

// chooseRequest takes the request as near to the target as the container's own
// constraints allow.
func (c *column) chooseRequest(s *slot) {
	s.allowed[limit] = c.allowedLimits(s)
	s.allowed[request] = c.allowedRequests(s)
	for _, allowed := range s.allowed {
		if allowed.empty() {
			s.movable, s.cause[request] = false, allowed.high.cause
			return
		}
	}
	s.value[request], s.cause[request] = s.rounded, CauseRounded
	s.confine(request, s.policySpan(c.unit))
	s.confine(request, s.allowed[request])
}

func (s *slot) policySpan(u unit) span {
	policy := s.policy
	if s.ownTemplate && s.current[request] > 0 {
		policy.atMost(u.down(s.current[request]), CauseTemplate)
	}
	return policy
}

func (s *slot) needsOOMRaise(u unit) bool { return s.killedUnder(s.current[limit], u) }

// killedUnder reports whether a container that has run out of memory would do so
// again under a limit. The kill's floor fades, but the need that it revealed may not.
func (s *slot) killedUnder(limit amount, u unit) bool {
	e := s.estimate
	return limit > 0 && e.OOMFloor > 0 && u.fromFloat(max(e.OOMFloor, e.Lower)) > limit
}

// tracksRequest reports whether the limit is to equal the request.
func (s *slot) tracksRequest() bool {
	return s.mode == recommender.LimitRequest || s.pinned && s.mode != recommender.LimitKeep
}

// allowedLimits returns a span without bounds for a limit that stays absent.
func (c *column) allowedLimits(s *slot) span {
	allowed := anySpan()
	if !s.getsLimit() {
		return allowed
	}
	now := s.current[limit].or(unbounded)
	switch {
	case s.tracksRequest(), s.mode == recommender.LimitRatio && s.current[request] > 0:
		allowed.atLeast(min(now, s.limitFloor.amount), s.limitFloor.cause)
	case s.mode != recommender.LimitKeep && s.needsOOMRaise(c.unit):
		allowed.atLeast(now, CauseLimit)
		allowed.atMost(max(now, s.rounded), CauseLimit)
	default:
		allowed.atLeast(now, CauseLimit)
		allowed.atMost(now, CauseLimit)
	}
	for _, most := range [...]bound{{c.containerRule.max, CauseLimitRangeMax}, {c.podLevel[limit], CausePodResources}} {
		// A limit that is there may stay, although it is no whole number of bytes.
		if most.amount != absent && most.amount != now {
			most.amount = c.unit.down(most.amount)
		}
		allowed.atMost(most.amount, most.cause)
	}
	return allowed
}

// getsLimit reports whether the slot ends with a limit. Adding one counts as lowering it.
func (s *slot) getsLimit() bool {
	return s.current[limit] != absent || s.mode == recommender.LimitRequest && s.limitFloor.amount != unbounded
}

func (c *column) allowedRequests(s *slot) span {
	limits := s.allowed[limit]
	allowed := anySpan()
	allowed.atLeast(amount(c.unit), CauseRounded)
	allowed.atLeast(c.unit.up(max(c.containerRule.min, 0)), CauseLimitRangeMin)
	allowed.atLeast(c.containerRule.leastRequest(limits.low.amount, c.unit), CauseLimitRangeRatio)
	allowed.atMost(c.unit.down(limits.high.amount), limits.high.cause)
	if s.pinned {
		cause := limits.low.cause
		if cause == CauseLimit || cause == CauseLimitNotLowered {
			cause = CauseQoS
		}
		allowed.atLeast(c.unit.up(limits.low.amount), cause)
	}
	if s.infeasible {
		allowed.atMost(c.unit.down(max(s.current[request], 0)), CauseResizeInfeasible)
	}
	return allowed
}

// chooseLimit makes the limit follow the request, as the policy says.
func (c *column) chooseLimit(s *slot) {
	now, newRequest := s.current, s.value[request]
	switch {
	case s.tracksRequest():
		s.value[limit] = newRequest
	case now[limit] == absent:
	case s.mode == recommender.LimitRatio && now[request] > 0:
		if newRequest != now[request] {
			s.value[limit] = c.keepRatio(now, newRequest)
		}
	case s.mode != recommender.LimitKeep && s.needsOOMRaise(c.unit):
		s.set(limit, bound{max(now[limit], s.rounded), CauseOOM})
	}
	if s.wantedLimit == absent {
		s.wantedLimit = s.value[limit]
	}
	if !s.getsLimit() {
		s.set(limit, bound{absent, CauseLimitNotLowered})
		return
	}
	allowed := s.allowed[limit]
	allowed.atLeast(newRequest, CauseLimit)
	allowed.atMost(max(c.containerRule.mostLimit(newRequest, c.unit), allowed.low.amount), CauseLimitRangeRatio)
	s.confine(limit, allowed)
}

func (c *column) keepRatio(now pair, newRequest amount) amount {
	if now[limit] == now[request] {
		return newRequest
	}
	return min(c.unit.readableUp(now[limit].times(newRequest, now[request])), largest)
}
