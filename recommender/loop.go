package recommender

import (
	"cmp"
	"math"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// For how long after it was last seen an answer speaks of throttling, and of a leak.
const (
	throttledFor = timeline.Hour
	leakingFor   = 2 * timeline.Day
)

// findCeiling is the one place that decides how far podfit may raise a container.
func (a *answerer) findCeiling(e *Estimate) {
	if !a.profile.ByPeaks {
		return
	}
	a.declared = feedback.Size{Request: a.template.MemoryRequest, Limit: a.template.MemoryLimit}
	if a.declared == (feedback.Size{}) && a.history != nil {
		a.declared = a.history.Origin
	}
	e.Ceiling = cmp.Or(a.rule.max, min(a.declared.Ceiling(), estimate.MaxValue))
}

// reportSigns says what the samples have shown beside usage.
func (a *answerer) reportSigns(e *Estimate) {
	// Starts are rare, so a node goes by its class.
	e.StartupPeak = cmp.Or(a.ownGroup(), &a.history.Workload).Starts[a.res].Peak()
	level := cmp.Or(a.member, a.class, &a.history.Workload)
	if a.profile.ByPeaks {
		e.Leaking = level.Leaked > 0 && a.now-level.Leaked < leakingFor
		return
	}
	e.Throttled = level.Throttled > 0 && a.now-level.Throttled < throttledFor
	e.NoClockHistory = a.rule.FollowClock && a.rule.IsDefaultEstimator() && e.Known() && a.history.Workload.Tracks[a.res].Hours == nil
}

// ownGroup returns the class's level, or under keyBy: pod the pod's; nil if there is none.
func (a *answerer) ownGroup() *history.Level {
	if a.member != nil && a.member.Depth == history.PodDepth {
		return a.member
	}
	return a.class
}

// recallRevision gives a revision that has come back the size that it had.
func (a *answerer) recallRevision(e *Estimate) {
	c, id := &a.chosen, a.history.Releases.Remembered(a.revision, a.now)
	if id == 0 || c.source == nil || c.basis.predicted() || !a.rule.IsDefaultEstimator() {
		return
	}
	if size := c.source.SizeOf(id, a.res) * (1 + a.rule.Margin); size > e.Target {
		e.Target, e.Driver = size, DriverRelease
	}
}

// keepFilledSize keeps memory that follows its bound from being chased. A level that has
// not shown it yet goes no higher than a level above that has.
func (a *answerer) keepFilledSize(e *Estimate) {
	c := &a.chosen
	if !a.profile.ByPeaks || c.source == nil || e.Leaking {
		return
	}
	recentPeak := c.source.Tracks[a.res].RecentPeak(a.profile)
	for level := c.source; level != nil; level = level.Parent {
		filled := &level.FilledSize
		if !filled.Applies(a.now, recentPeak) {
			continue
		}
		e.FollowsBound = true
		own := level == c.source && !c.basis.predicted() && !filled.AtMost
		if held := float64(filled.Bytes); own || held < e.Target {
			e.Target, e.Driver = held, DriverHold
		}
		return
	}
}

// applyKills raises the estimate to what OOM kills call for, as far as the ceiling.
// Where no usage has been seen, the original request stands in for its peak.
func (a *answerer) applyKills(e *Estimate) {
	if !a.profile.ByPeaks || (len(a.history.Workload.Kills) == 0 && (a.ownGroup() == nil || len(a.ownGroup().Kills) == 0)) {
		return
	}
	c, peak := &a.chosen, a.declared.Request
	if c.source != nil {
		peak = c.source.Tracks[a.res].Days.Highest(estimate.KeptDays)
	}
	floor, basis := a.killFloor(c, a.now, peak)
	if floor.Limit == 0 {
		return
	}
	ceiling := cmp.Or(e.Ceiling, estimate.MaxValue)
	e.AtCeiling = floor.Limit > ceiling
	e.OOMFloor, e.OOMLimit = math.Ceil(min(floor.Request, ceiling)), math.Ceil(min(floor.Limit, ceiling))
	// A kill shows that more is needed than there was, and nothing of how little would do.
	if e.Status != StatusReady {
		e.Status, e.RaiseOnly, e.Basis = StatusReady, true, cmp.Or(e.Basis, basis)
	}
	if e.OOMFloor > e.Target {
		e.adjust(BoundOOM, e.OOMFloor)
		e.Driver = DriverOOM
	}
}

// killFloor returns what the kills that concern the question call for, and whose they are.
func (a *answerer) killFloor(c *candidate, now timeline.Instant, peak float64) (feedback.Floor, Basis) {
	h, group := a.history, a.ownGroup()
	if !a.byClass && group == nil {
		return h.Workload.Kills.Floor(now, peak), BasisWorkload
	}
	floor := h.UnplacedKills.Floor(now, peak)
	if a.byClass && (c.source == nil || c.source == &h.Workload) {
		// A class that has not shown its own need may well fare as most others have.
		floor = floor.Max(h.CommonKills(a.path.Node.Family, a.class).Floor(now, peak))
	}
	if group != nil {
		if own := group.Kills.Floor(now, peak); own.Limit > floor.Limit {
			return floor.Max(own), Basis(levelAt(group.Depth))
		}
	}
	return floor, BasisWorkload
}

// applyCeiling bounds the request of a container with a limit, which it cannot pass.
func (a *answerer) applyCeiling(e *Estimate) {
	c := &a.chosen
	if e.Ceiling == 0 || e.Target <= e.Ceiling {
		return
	}
	// The policy's own maximum is applied with its other bounds.
	if a.rule.max > 0 || a.declared.Limit == 0 {
		e.AtCeiling = e.AtCeiling || a.rule.max > 0
		return
	}
	// Usage that is already above it shows that a person has raised the limit.
	const rounding = 1.01
	if c.source == nil || c.source.Tracks[a.res].RecentPeak(a.profile) <= e.Ceiling*rounding {
		e.adjust(BoundCeiling, e.Ceiling)
		e.AtCeiling = true
	}
}
