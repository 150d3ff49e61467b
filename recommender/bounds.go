package recommender

import "math"

// A request from lowerShare to upperShare of the target is near enough. With
// little history Upper is higher, by up to one more target:
//
//	history  none  2h    1 day  1 week
//	upper    2.15  1.65  1.23   1.16
const (
	lowerShare = 0.92
	upperShare = 1.15
)

// bound rounds the target, applies the policy's bounds and sets Lower and Upper.
// source is the history behind the target, if any.
func (q *question) bound(e *Estimate, source *series) {
	p := &profiles[q.res]
	e.Target = p.roundUp(min(e.Target, maxValue))
	if e.Target < p.least {
		e.adjust(BoundFloor, p.least)
	}
	if e.Target < q.rule.min {
		e.adjust(BoundMin, q.rule.min)
	}
	most := q.rule.max
	if e.Target > most {
		e.adjust(BoundMax, most)
	}
	if size := q.node.size(q.res); size > 0 {
		most = min(most, p.roundDown(size*q.rule.nodeShare))
		if e.Target > most {
			e.adjust(BoundNode, most)
		}
	}
	doubt, least := 1.0, max(p.least, q.rule.min, e.OOMFloor)
	if source != nil && !e.Basis.predicted() {
		t := source.track(q.res)
		doubt, least = t.youth(), max(least, t.recentPeak(q.res))
	}
	e.Lower = min(e.Target, p.roundUp(max(e.Target*lowerShare, least)))
	e.Upper = min(most, p.roundUp(e.Target*(upperShare+doubt)))
}

func (e *Estimate) adjust(bound Bound, target float64) {
	e.Adjustments.before[bound], e.Adjustments.applied[bound] = e.Target, true
	e.Target = target
}

func (n *Node) size(res resourceKind) float64 {
	if res == cpu {
		return n.CPU
	}
	return n.Memory
}

// roundingSlack keeps 0.07 cores, which a float holds as a little more or less, at 70m.
const roundingSlack = 1e-6

func (p *profile) roundUp(x float64) float64 {
	return max(0, math.Ceil(x*p.unit-roundingSlack)) / p.unit
}

// roundDown never returns zero, which as a request would mean none.
func (p *profile) roundDown(x float64) float64 {
	return max(1, math.Floor(x*p.unit+roundingSlack)) / p.unit
}
