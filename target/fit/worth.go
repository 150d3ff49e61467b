package fit

import "github.com/podfit/podfit/recommender"

// worthwhile reports whether the column's changes are worth disturbing a pod for.
func (c *column) worthwhile() bool {
	for i := range c.slots {
		if s := &c.slots[i]; s.value != s.original && (s.requestWorthwhile(c.unit) || s.limitWorthwhile(c.unit)) {
			return true
		}
	}
	before := c.combine(func(s *slot) amount { return s.original[request] }).plus(c.overhead)
	after := c.containerTotal(request).plus(c.overhead)
	return c.room != absent && before > c.room && after <= c.room
}

func (s *slot) requestWorthwhile(u unit) bool {
	before, after := s.original[request], s.value[request]
	inRange := func(a amount) bool { return a >= u.fromFloat(s.estimate.Lower) && a <= u.fromFloat(s.estimate.Upper) }
	if inRange(after) {
		return !inRange(before)
	}
	// A bound keeps the request out of the range, so the range says nothing.
	return differsByATenth(before, after)
}

func (s *slot) limitWorthwhile(u unit) bool {
	before, after := s.original[limit], s.value[limit]
	if after > before && s.killedUnder(before, u) {
		return true
	}
	// Otherwise a limit only follows its request, unless it has yet to meet it.
	return s.mode == recommender.LimitRequest && before != s.original[request] && differsByATenth(before, after)
}

func differsByATenth(before, after amount) bool {
	return before != after && max(after-before, before-after) >= before/10
}
