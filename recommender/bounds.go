package recommender

import (
	"cmp"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
)

// A request from lowerShare to upperShare of the target is near enough. With
// little history Upper is higher, by up to one more target:
//
//	history  none  2h    12h   1 day
//	upper    2.05  1.51  1.12  1.05
const lowerShare, upperShare = 0.92, 1.05

// leastCPU, in cores, is enough for an idle service to start on a busy node before its probes give up.
const leastCPU = 0.01

// applyBounds rounds the target, bounds it by the template, the policy and the node, and sets Lower and Upper.
// A later bound wins.
func (a *answerer) applyBounds(e *Estimate) {
	p := a.profile
	e.Target = p.RoundUp(min(e.Target, estimate.MaxValue))
	least, most := e.OOMFloor, float64(estimate.MaxValue)
	atLeast := func(bound Bound, floor float64) {
		if floor == 0 {
			return
		}
		floor = p.RoundUp(floor)
		if least, most = max(least, floor), max(most, floor); e.Target < floor {
			e.adjust(bound, floor)
		}
	}
	atMost := func(bound Bound, limit float64) {
		if limit == 0 {
			return
		}
		limit = p.RoundDown(limit)
		if most = min(most, limit); e.Target > limit {
			e.adjust(bound, limit)
		}
	}

	if a.change.Cap > 0 {
		// Only kills under the new template count, and those overrule it.
		atMost(BoundTemplate, max(a.change.Cap, e.OOMFloor))
	}
	atLeast(BoundTemplate, a.change.Floor)
	if e.Setback {
		atLeast(BoundSetback, a.declared.Request)
	}
	atLeast(BoundFloor, a.leastRequest())
	atLeast(BoundMin, a.rule.min)
	atMost(BoundMax, a.rule.max)
	atMost(BoundNode, a.path.Node.Capacity()[a.res]*a.rule.nodeShare)

	upper := e.Target * (upperShare + 1)
	if c := &a.chosen; c.source != nil && !e.Basis.predicted() {
		track := &c.source.Tracks[a.res]
		upper, least = e.Target*(upperShare+track.WarmUp()), max(least, track.RecentPeak(p))
	}
	if e.AtCeiling {
		upper = e.Target
	}
	e.Lower = min(e.Target, p.RoundUp(max(e.Target*lowerShare, least)))
	e.Upper = min(most, p.RoundUp(upper))
}

// leastRequest is higher for the CPU of a container whose size is known, as its answers may be applied.
func (a *answerer) leastRequest() float64 {
	if a.profile.ByPeaks || (a.declared == feedback.Size{} && a.template == Resources{}) {
		return a.profile.Least
	}
	return min(leastCPU, cmp.Or(a.declared.Request, leastCPU))
}

func (e *Estimate) adjust(bound Bound, target float64) {
	e.Adjustments.before[bound] = e.Target
	e.Adjustments.applied[bound] = true
	e.Target = target
}
