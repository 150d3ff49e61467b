package sizer

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

const (
	// fallCoolDowns is how many cool-downs a fall waits. Too much does less harm than too little.
	fallCoolDowns = 4
	// riseMargin is about what the recommender settles on above a steady usage of CPU.
	riseMargin = 1.2
	// retrySoon is about the time that a kubelet and a cache take over a resize.
	retrySoon = 10 * time.Second
)

// smallStep is the change, in cores or bytes, that is never too large.
var smallStep = [kinds]float64{0.1, 128 << 20}

// move is one resource of one container, and where its estimate would take it.
type move struct {
	container *corev1.Container
	kind      kind
	// wants is what it would get without any brake.
	has, wants pair
	estimate   *recommender.Estimate
}

func (m *move) reason(cause Cause) Reason { return Reason{cause, m.container.Name, m.kind.name()} }

// killsRaise reports whether kills call for a higher limit.
func (m *move) killsRaise() bool {
	e := m.estimate
	return m.has.limit > 0 && e.OOMFloor > 0 && m.kind.amount(max(e.OOMFloor, e.OOMLimit, e.StartupPeak)) > m.has.limit
}

func (m *move) rises() bool {
	return m.kind.amount(m.estimate.Target) > m.has.request || m.killsRaise()
}

// cutsOnlyLimit reports whether the limit would fall, or be added, though the request would not fall.
func (m *move) cutsOnlyLimit() bool {
	return m.wants.request >= m.has.request && m.wants.limitIsUnder(m.has)
}

// lacks is a rise that is worth making for its own sake.
func (m *move) lacks() bool { return m.kind.amount(m.estimate.Lower) > m.has.request || m.killsRaise() }

// brake changes a move's estimate, or returns false to leave the resource as it is.
type brake func(m *move) bool

// fitWithin fits the pod to what a brake leaves of its targets. Braking before
// the fit, and not after it, keeps every constraint of the API server.
func (r *review) fitWithin(allows brake) (fit.Result, error) {
	advice := r.d.Advice
	advice.Containers = slices.Clone(advice.Containers)
	for container, role := range podspec.Containers(&r.pod.Spec) {
		if role == podspec.Init {
			continue
		}
		has, wanted := sizeOf(&container.Resources), adviceFor(&advice, container.Name)
		wants := sizeIn(r.unbraked, container)
		for k := range kinds {
			m := move{container, k, has[k], wants[k], k.estimate(&wanted.Recommendation)}
			if m.estimate.Status == recommender.StatusReady && !allows(&m) {
				*m.estimate = recommender.Estimate{}
			}
		}
	}
	return fit.Resize(r.pod, advice, r.options)
}

// sparingRestarts lets a container be restarted only for what it lacks.
func (r *review) sparingRestarts(m *move) bool {
	if restartsFor(m.container, m.kind) && !m.lacks() {
		r.holdMove(m, CauseNotWorthRestart, time.Time{})
		return false
	}
	return true
}

// allBrakes applies every brake that concerns one resource of one container.
func (r *review) allBrakes(m *move) bool {
	cause, until := r.whyHeld(m, m.rises())
	if cause != "" {
		r.holdMove(m, cause, until)
		return false
	}
	if !r.sparingRestarts(m) {
		return false
	}
	if m.rises() {
		r.completeRise(m)
		// A limit that is to equal the request may fall as the request rises.
		if cause, until = r.whyHeld(m, false); cause != "" {
			m.estimate.RaiseOnly = true
			if m.cutsOnlyLimit() {
				r.holdMove(m, cause, until)
			}
		}
	}
	r.limitStep(m)
	return true
}

// holdMove gives a reason only for a resource that is worth changing.
func (r *review) holdMove(m *move, cause Cause, until time.Time) {
	if m.lacks() || m.has.request > m.kind.amount(m.estimate.Upper) || m.cutsOnlyLimit() {
		r.hold(m.reason(cause), max(0, until.Sub(r.now)))
	}
}

// whyHeld returns the brake on a rise of the resource, or on a fall.
func (r *review) whyHeld(m *move, rise bool) (cause Cause, until time.Time) {
	status, wait := r.status(m.container.Name), r.state.wait(m.kind)
	coolDown, setback := r.brakes.CoolDown, wait.NoRiseUntil
	if !rise {
		coolDown, setback = fallCoolDowns*coolDown, wait.NoFallUntil
	}
	record := r.state.Containers[m.container.Name]
	boosted := m.kind == cpu && record.boosted()
	switch {
	case !isRunning(status):
		return CauseContainerDown, until
	case r.waitsUntil(setback):
		return CauseSetback, setback
	case rise && m.kind == memory && m.lacks() && killedSince(status, r.lastChange()):
		return "", until
	case r.heldByHand():
		return CauseResizedByHand, r.state.ByHandAt.Add(r.brakes.Hold)
	case boosted && !isReady(r.pod), !rise && (boosted || !isReady(r.pod)):
		return CauseStarting, until
	case r.within(r.state.ResizedAt, coolDown):
		return CauseCoolDown, r.state.ResizedAt.Add(coolDown)
	}
	return "", until
}

// completeRise keeps a rise from taking anything away, as a higher limit with a
// lower request would. It also takes CPU as far as the latest usage calls for, within
// the estimate's range: history follows a step in stages, and each would cost a resize.
func (r *review) completeRise(m *move) {
	e := m.estimate
	if usage := usageOf(r.usage, m.container.Name).CPU; m.kind == cpu && m.lacks() && usage.Valid && usage.Value*riseMargin > e.Target {
		e.Target = min(usage.Value*riseMargin, e.Upper)
	}
	e.Target = max(e.Target, valueOf(m.has.request))
	e.Upper = max(e.Upper, e.Target)
}

// limitStep brings the target within one step of the request. A kill's step is the recommender's to bound.
func (r *review) limitStep(m *move) {
	e, has := m.estimate, valueOf(m.has.request)
	if has == 0 {
		return
	}
	least := min(has/r.brakes.MaxStep, has-smallStep[m.kind])
	most := max(has*r.brakes.MaxStep, has+smallStep[m.kind], e.OOMFloor)
	if target := min(max(e.Target, least), most); target != e.Target {
		scale := target / e.Target
		e.Lower, e.Target, e.Upper = target, target, min(e.Upper*scale, 1.05*target)
		r.hold(m.reason(CauseLargestStep), 0)
	}
}

// within reports whether less than d has passed since t. A time that is further
// ahead than that came from a wrong clock, and must not hold the pod for good.
func (r *review) within(t time.Time, d time.Duration) bool {
	return !t.IsZero() && r.now.Sub(t).Abs() < d
}

func (r *review) waitsUntil(t time.Time) bool {
	return r.now.Before(t) && t.Sub(r.now) <= r.brakes.Hold<<maxDoublings
}

// afterSetback reports whether some change that failed is still held back.
func (r *review) afterSetback() bool {
	s := &r.state
	return slices.ContainsFunc([]time.Time{s.CPU.NoRiseUntil, s.CPU.NoFallUntil, s.Memory.NoRiseUntil, s.Memory.NoFallUntil}, r.waitsUntil)
}

// lastChange is when the pod got the size that it has.
func (r *review) lastChange() time.Time {
	return slices.MaxFunc([]time.Time{r.pod.CreationTimestamp.Time, r.state.ResizedAt, r.state.ByHandAt}, time.Time.Compare)
}
