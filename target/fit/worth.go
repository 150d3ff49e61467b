package fit

import (
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// worthwhile reports whether one resource's changes are worth disturbing a pod for.
func (r *podResource) worthwhile() bool {
	before := r.combine(func(c *containerResource) amount { return c.original[request] }).plus(r.overhead)
	after := r.containerTotal(request).plus(r.overhead)
	for i := range r.containers {
		c := &r.containers[i]
		// An init container's request matters only through the pod's total.
		counts := c.role != podspec.Init || differsByATenth(before, after)
		if c.value != c.original && (c.withdrawn || c.limitWorthwhile() || (counts && c.requestWorthwhile())) {
			return true
		}
	}
	return r.room != absent && before > r.room && after <= r.room
}

func (c *containerResource) requestWorthwhile() bool {
	before, after := c.original[request], c.value[request]
	inRange := func(a amount) bool { return a >= c.lower && a <= c.upper }
	if inRange(after) {
		return !inRange(before)
	}
	// A bound keeps the request out of the range, so the range says nothing.
	return differsByATenth(before, after)
}

func (c *containerResource) limitWorthwhile() bool {
	before, after := c.original[limit], c.value[limit]
	if after > before && c.limitTooLow {
		return true
	}
	if after < before && !c.tracksRequest() && c.mode != recommender.LimitRatio && after == c.restingLimit {
		return true
	}
	// Otherwise a limit only follows its request, unless it has yet to meet it.
	return c.mode == recommender.LimitRequest && before != c.original[request] && differsByATenth(before, after)
}

func differsByATenth(before, after amount) bool {
	return before != after && max(after-before, before-after) >= before/10
}
