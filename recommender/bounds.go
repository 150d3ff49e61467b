package recommender

import (
	"cmp"

	"github.com/podfit/podfit/recommender/internal/estimate"
)

// A request from lowerShare to upperShare of the target is near enough. With
// little history Upper is higher, by up to one more target:
//
//	history  none  2h    12h   1 day
//	upper    2.15  1.61  1.22  1.15
const (
	lowerShare = 0.92
	upperShare = 1.15
)

// applyBounds rounds the target, applies the policy's bounds and sets Lower and Upper.
func (a *answerer) applyBounds(e *Estimate) {
	p, c := a.profile, &a.chosen
	e.Target = p.RoundUp(min(e.Target, estimate.MaxValue))
	if e.Target < p.Least {
		e.adjust(BoundFloor, p.Least)
	}
	if e.Target < a.rule.min {
		e.adjust(BoundMin, a.rule.min)
	}
	most := cmp.Or(a.rule.max, estimate.MaxValue)
	if e.Target > most {
		e.adjust(BoundMax, most)
	}
	if size := a.path.Node.Capacity()[a.res]; size > 0 {
		most = min(most, p.RoundDown(size*a.rule.nodeShare))
		if e.Target > most {
			e.adjust(BoundNode, most)
		}
	}
	doubt, least := 1.0, max(p.Least, a.rule.min, e.OOMFloor)
	if c.source != nil && !e.Basis.predicted() {
		track := &c.source.Tracks[a.res]
		doubt, least = track.WarmUp(), max(least, track.RecentPeak(p))
	}
	e.Lower = min(e.Target, p.RoundUp(max(e.Target*lowerShare, least)))
	e.Upper = min(most, p.RoundUp(e.Target*(upperShare+doubt)))
}

func (e *Estimate) adjust(bound Bound, target float64) {
	e.Adjustments.before[bound] = e.Target
	e.Adjustments.applied[bound] = true
	e.Target = target
}
