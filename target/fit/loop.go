package fit

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
)

// applyLoopRules sets the bounds that keep an applied answer from harming the container,
// or from feeding on the usage that it brings about.
func (p *problem) applyLoopRules(r *podResource, c *containerResource) {
	c.wantedRequest = bound{c.rounded, CauseRounded}
	c.requestFloor, c.neededLimit = bound{}, bound{}
	c.limitFloor = p.limitFloor(r, c)
	c.limitCeiling = bound{amount: unbounded}
	if ceiling := r.unit.fromFloat(c.estimate.Ceiling); ceiling > 0 && c.policyMax == absent {
		// A policy's maximum bounds the request, and through it a limit that follows.
		c.limitCeiling = bound{ceiling, CauseCeiling}
	}
	if r.name == corev1.ResourceMemory {
		ceiling := cmp.Or(wholeByte.fromFloat(c.estimate.Ceiling), c.policyMax.or(largest))
		p.boundMemoryGrowth(c, ceiling)
		if c.atCeiling && c.current[request] > ceiling && c.policyMax == absent && !c.estimate.FollowsBound {
			// A person has given it more, and a capped target does not show that to be too much.
			c.requestFloor = bound{c.current[request], CauseCeiling}
		}
	}
	if cause := c.whyTemplateHolds(); cause != "" && c.current[limit] != absent && c.template[limit] > max(c.current[limit], c.neededLimit.amount) {
		c.neededLimit, c.limitTooLow = bound{c.template[limit], cause}, true
	}
	if !p.limitFollowsUp(c) {
		c.limitCeiling = bound{0, CauseLimit}
	}
	if c.raiseOnly {
		c.requestFloor = bound{c.current[request], CauseRaiseOnly}
	}
	c.keepWhatIsReliedOn()
	// A limit that was raised comes down again once a fifth of it is spare, or the template's will do.
	c.restingLimit = c.current[limit].or(unbounded)
	if back := max(c.template[limit], c.limitFloor.amount, r.unit.readableUp(c.upper)); c.template[limit] > 0 && p.mayGoBack(c) && (back <= c.restingLimit-c.restingLimit/5 || back == c.template[limit]) {
		c.restingLimit = min(back, c.restingLimit)
	}
	if c.wholeCores {
		c.wantWholeCores()
	}
}

func (c *containerResource) whyTemplateHolds() Cause {
	switch {
	case c.estimate.Setback:
		return CauseSetback
	case c.estimate.NewTemplate:
		return CauseNewTemplate
	}
	return ""
}

// mayGoBack reports whether a limit that is above the template's may fall as far as that.
func (p *problem) mayGoBack(c *containerResource) bool {
	return c.mode != recommender.LimitKeep && !p.opts.RaisedByHand && (c.lowerLimit == nil || *c.lowerLimit)
}

func (c *containerResource) policyMovesLimit() bool {
	return c.mode == recommender.LimitRatio || c.mode == recommender.LimitRequest
}

// limitFollowsUp reports whether the limit rises with the request. A class that is
// kept unasked is no reason for that.
func (p *problem) limitFollowsUp(c *containerResource) bool {
	return c.policyMovesLimit() || (c.guaranteed && (p.resizing || p.opts.KeepQoS))
}

// limitFloor returns how far the limit may fall, or how low a new one may be.
func (p *problem) limitFloor(r *podResource, c *containerResource) bound {
	e, u, memory := c.estimate, r.unit, r.name == corev1.ResourceMemory
	// Keeping a class is no reason to lower a limit: a start that was never observed may need it.
	mayLower := memory && c.policyMovesLimit()
	if c.lowerLimit != nil {
		mayLower = *c.lowerLimit
	}
	// These keep it from going under the template's.
	floor := bound{cause: c.whyTemplateHolds()}
	switch {
	case !mayLower:
		floor.cause = CauseLimitNotLowered
	case e.FollowsBound:
		floor.cause = CauseFollowsBound
	case e.StartUnseen:
		floor.cause = CauseStartUnseen
	}
	switch {
	case c.raiseOnly && mayLower:
		return bound{unbounded, CauseRaiseOnly}
	case floor.cause != "" && (c.raiseOnly || !p.mayGoBack(c) || c.template[limit] <= 0 || c.current[limit] <= c.template[limit]):
		return bound{unbounded, floor.cause}
	case c.withdrawn:
		return bound{unbounded, ResizeState(p.state).cause()}
	case floor.cause != "":
		floor.amount = c.template[limit]
	}
	if !memory {
		floor.raiseTo(u.fromFloat(e.StartupPeak), CauseStartup)
		return floor
	}
	// A pod that is made to fit by a limit that it cannot live under only crashes.
	floor.raiseTo(min(u.readableDown(c.lower), c.target), CauseMemoryNeeded)
	floor.raiseTo(withHeadroom(u.fromFloat(e.StartupPeak)), CauseStartup)
	floor.raiseTo(u.readableUp(u.fromFloat(max(e.OOMFloor, e.OOMLimit))), CauseOOM)
	floor.raiseTo(u.readableUp(u.fromFloat(e.Limit)), CauseMemoryNeeded)
	if used := amountIn(p.opts.Usage[c.name], r.name, absent); p.resizing && used != absent {
		floor.raiseTo(withHeadroom(used), CauseMemoryInUse)
	} else if p.runs(c) {
		return bound{unbounded, CauseUsageUnknown}
	}
	return floor
}

// withHeadroom adds a tenth to memory, for what sampling misses.
func withHeadroom(used amount) amount {
	return min(wholeByte.readableUp(used.plus(used/10)), largest)
}

// boundMemoryGrowth works out what kills and starts call for, and holds it to the ceiling.
func (p *problem) boundMemoryGrowth(c *containerResource, ceiling amount) {
	e := c.estimate
	c.atCeiling = c.atCeiling || e.AtCeiling
	if c.current[limit] == absent {
		return
	}
	if e.FollowsBound && c.rounded < ceiling {
		// The target is a size that the container has had, so a new pod may go back up to it.
		c.limitCeiling = bound{c.rounded, CauseFollowsBound}
	}
	if c.mode == recommender.LimitKeep {
		return
	}
	needed := p.neededLimit(c)
	c.atCeiling = c.atCeiling || (needed.amount > ceiling && needed.cause != CauseGrowth)
	if most := min(wholeByte.readableUp(needed.amount), ceiling); most > c.current[limit] {
		c.neededLimit, c.limitTooLow = bound{most, needed.cause}, true
	}
}

// neededLimit returns zero if the memory limit will do as it is.
func (p *problem) neededLimit(c *containerResource) bound {
	e, killed := c.estimate, max(c.estimate.OOMFloor, c.estimate.OOMLimit)
	needed := bound{amount: c.current[limit]}
	needed.raiseTo(wholeByte.fromFloat(killed), CauseOOM)
	// A kill's floor fades, but the need that it revealed may not. A running container
	// shows that it can live under its limit, so only a new kill raises that.
	if killed > 0 && !p.runs(c) && c.lower > needed.amount {
		needed = bound{c.rounded, CauseOOM}
	}
	// Headroom is added only where the start would not fit, or a heap that is filled
	// at the start would grow by it with each new pod.
	start, mayRaise := wholeByte.fromFloat(e.StartupPeak), killed > 0
	if p.limitFollowsUp(c) {
		mayRaise = start > c.target
	}
	if mayRaise && start > needed.amount && !e.FollowsBound {
		needed = bound{withHeadroom(start), CauseStartup}
	}
	needed.raiseTo(wholeByte.fromFloat(e.Limit), CauseGrowth)
	if needed.cause == "" {
		return bound{}
	}
	return needed
}

// wantWholeCores rounds the request up, unless it is already near enough below the target.
func (c *containerResource) wantWholeCores() {
	if c.limitFloor.amount >= c.current[limit] && c.wantedRequest.amount <= c.current[request] {
		return // the limit stays, and the request with it
	}
	least := max(c.lower, c.policy.low.amount)
	cores := max(c.wantedRequest.amount, least).roundUp(core)
	if c.current[request] >= least {
		cores = min(cores, c.current[request])
	}
	if cores != c.wantedRequest.amount {
		c.wantedRequest = bound{cores, CauseWholeCores}
	}
}
