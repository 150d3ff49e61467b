package sizer

import (
	"iter"
	"time"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

const (
	// fallCoolDowns is how many cool-downs a fall waits. Too much does less harm than too little.
	fallCoolDowns = 4
	// riseMargin is about what the recommender settles on above a steady usage of CPU.
	riseMargin = 1.2
)

// smallStep is the change, in cores or bytes, that is never too large.
var smallStep = [podspec.Resources]float64{0.1, 128 << 20}

// move is what a resize would do to one resource of one container.
type move struct {
	*container
	index    int
	resource podspec.Resource
	// from is what the kubelet has granted.
	from, to podspec.Pair
	estimate *recommender.Estimate
}

// moves yields one for each resource that can be resized and has a target. Without a result, none goes anywhere.
func (f *facts) moves(result *fit.Result) iter.Seq[*move] {
	return func(yield func(*move) bool) {
		for i := range f.containers {
			c := &f.containers[i]
			from, to := c.has, c.has
			if state, _ := podspec.StateOfResize(f.pod); state == podspec.ResizeDeferred || state == podspec.ResizeInfeasible {
				from = podspec.Granted(c.spec, c.status)
			}
			if result != nil {
				to = podspec.SizeOf(resourcesWith(c.spec, result.Containers))
			}
			for r := range podspec.Resources {
				m := move{c, i, r, from[r], to[r], estimateOf(c.advice, r)}
				if c.role != podspec.Init && m.estimate.Status == recommender.StatusReady && !yield(&m) {
					return
				}
			}
		}
	}
}

func (m *move) neededLimit() podspec.Amount { return m.leastLimit[m.resource] }
func (m *move) limitTooLow() bool           { return m.from.Limit > 0 && m.neededLimit() > m.from.Limit }

// undoesCut reports whether a pod of the workload has failed, and this one still has less than its template.
func (m *move) undoesCut() bool {
	return m.estimate.Setback && m.underProvisioned() && isCut(m.from, m.state.Template[m.resource])
}

func (m *move) direction() podstate.Direction {
	if m.resource.Amount(m.estimate.Target) > m.from.Request || m.limitTooLow() {
		return podstate.Rise
	}
	return podstate.Fall
}

// underProvisioned reports a rise that is worth making for its own sake.
func (m *move) underProvisioned() bool {
	return m.resource.Amount(m.estimate.Lower) > m.from.Request || m.limitTooLow()
}

// cutsOnlyLimit reports whether the limit would fall, or be added, though the request would not fall.
func (m *move) cutsOnlyLimit() bool {
	return m.to.Request >= m.from.Request && m.to.LimitIsUnder(m.from)
}

func (m *move) matters() bool {
	return m.underProvisioned() || m.from.Request > m.resource.Amount(m.estimate.Upper) || m.cutsOnlyLimit()
}

// A brake is a gate for one move. The zero verdict passes it.
type brake func(f *facts, m *move) verdict

type verdict struct {
	fit.Bound
	// cause is empty for a bound that is not worth a reason.
	cause Cause
	wait  time.Duration
}

// hold gives a reason only for a resource that is worth changing.
func (m *move) hold(cause Cause, wait time.Duration) verdict {
	if !m.matters() {
		cause, wait = "", 0
	}
	return verdict{fit.Bound{Hold: true}, cause, wait}
}

// brake fits the pod to what the brakes leave of a result. The proposal has only their reasons.
func (f *facts) brake(result *fit.Result, brakes ...brake) (*fit.Result, proposal) {
	var bounds []fit.Bound
	var braked proposal
	for m := range f.moves(result) {
		for _, brake := range brakes {
			v := brake(f, m)
			if v.Bound != (fit.Bound{}) {
				v.Container, v.Resource = m.spec.Name, m.resource.Name()
				bounds = append(bounds, v.Bound)
			}
			if v.cause != "" {
				braked.reasons = append(braked.reasons, m.reason(v.cause, m.resource))
				braked.retryAfter = sooner(braked.retryAfter, v.wait)
			}
			if v.Hold {
				break
			}
		}
	}
	if bounds != nil {
		result = f.fitWithin(bounds)
	}
	return result, braked
}

// waitForCalm holds a move while the pod is down, starting, or has lately been changed.
func waitForCalm(f *facts, m *move) verdict {
	if cause, wait := f.whyNotNow(m, m.direction()); cause != "" {
		return m.hold(cause, wait)
	}
	return verdict{}
}

func (f *facts) whyNotNow(m *move, direction podstate.Direction) (Cause, time.Duration) {
	rise, coolDown := direction == podstate.Rise, f.brakes.CoolDown
	if !rise {
		coolDown *= fallCoolDowns
	}
	boosted, ready := m.resource == cpu && m.state.Boosted(), podspec.Ready(f.pod)
	switch {
	case !podspec.Running(m.status):
		return CauseContainerDown, 0
	case f.blockedFor(m.resource, direction) > 0:
		return CauseSetback, f.blockedFor(m.resource, direction)
	case !rise && f.state.Refused:
		return CauseRefused, 0
	case rise && m.resource == memory && m.underProvisioned() && m.killedSince(f.state.LastChange(f.pod)):
		return "", 0
	case f.byHandFor() > 0:
		return CauseResizedByHand, f.byHandFor()
	case rise && m.undoesCut():
		return "", 0
	case boosted && !ready, !rise && (boosted || !ready):
		return CauseStarting, 0
	case f.remaining(f.state.ResizedAt, coolDown) > 0:
		return CauseCoolDown, f.remaining(f.state.ResizedAt, coolDown)
	}
	return "", 0
}

// spareRestart lets a container be restarted only to give it more, never to shrink it.
func spareRestart(_ *facts, m *move) verdict {
	if podspec.RestartsFor(m.spec, m.resource) && !m.underProvisioned() {
		return m.hold(CauseNotWorthRestart, 0)
	}
	return verdict{}
}

// keepLimitForNow brakes a lower limit as a fall, also where the request rises.
func keepLimitForNow(f *facts, m *move) (v verdict) {
	if cause, wait := f.whyNotNow(m, podstate.Fall); cause != "" {
		if v.RaiseOnly = true; m.cutsOnlyLimit() {
			v.cause, v.wait = cause, wait
		}
	}
	return v
}

// aim returns where a move should take the request. A rise takes nothing away, as a higher limit with a
// lower request would. It takes CPU as far as the latest usage calls for, within the estimate's
// range: history follows a step in stages, and each would cost a resize.
func (m *move) aim() float64 {
	aim := m.estimate.Target
	if m.direction() == podstate.Fall {
		return aim
	}
	if m.resource == cpu && m.underProvisioned() && m.usage.CPU.Valid {
		aim = max(aim, min(m.usage.CPU.Value*riseMargin, m.estimate.Upper))
	}
	return max(aim, m.from.Request.Value())
}

// limitStep keeps a move within one step of the request. A kill's step is the recommender's to
// bound, and the way back to the template after a failure is one step.
func limitStep(f *facts, m *move) (v verdict) {
	aim, has, r := m.aim(), m.from.Request.Value(), m.resource
	least := min(has/f.brakes.MaxStep, has-smallStep[r])
	most := max(has*f.brakes.MaxStep, has+smallStep[r], m.estimate.OOMFloor)
	if least <= m.estimate.Upper {
		least = 0 // a step that ends within the range would be the last, and stay above the target
	}
	if m.undoesCut() {
		most, v.cause = max(most, m.state.Template[r].Request.Value()), CauseReverted
	}
	if step := min(max(aim, least), most); has > 0 && step != aim {
		step = r.Amount(step).RoundUp(readableStep[r]).Value()
		v.Least, v.Most, v.cause = step, step, CauseLargestStep
	} else if aim > m.estimate.Target {
		v.Least = aim
	}
	return v
}
