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

// applyLoop changes an estimate by what has come of applying earlier ones.
func (q *question) applyLoop(e *Estimate, c *candidate) {
	// Starts are rare, so a node goes by its class.
	group, now := q.ownGroup(), q.history.Now()
	e.StartupPeak = cmp.Or(group, &q.history.Workload).Starts[q.res].Peak()
	// A shortage of one resource throttles, and of the other kills.
	level := cmp.Or(q.member, q.class, &q.history.Workload)
	if !q.profile.ByPeaks {
		e.Throttled = level.Throttled > 0 && now-level.Throttled < throttledFor
		e.NoClockHistory = q.rule.FollowClock && q.rule.IsDefaultEstimator() && e.Known() && q.history.Workload.Tracks[q.res].Hours == nil
		q.recallRevision(e, c, now)
		return
	}
	e.Leaking = level.Leaked > 0 && now-level.Leaked < leakingFor
	if c.source != nil && !e.Leaking {
		q.holdAtBound(e, c, now)
	}
	q.recallRevision(e, c, now)
	origin := feedback.Origin{Request: q.template.MemoryRequest, Limit: q.template.MemoryLimit}
	if origin == (feedback.Origin{}) {
		origin = q.history.Origin
	}
	e.Ceiling = cmp.Or(q.rule.max, min(origin.Ceiling(), estimate.MaxValue))
	q.applyKills(e, c, now, origin.Request)
	if q.rule.max > 0 {
		// The policy's own maximum is applied with its other bounds.
		e.AtCeiling = e.AtCeiling || e.Target > e.Ceiling
	} else if origin.Limit > 0 {
		q.applyCeiling(e, c)
	}
}

// ownGroup returns the class's level, or under keyBy: pod the pod's; nil if there is none.
func (q *question) ownGroup() *history.Level {
	if q.member != nil && q.member.Depth == history.PodDepth {
		return q.member
	}
	return q.class
}

// recallRevision gives a revision that has come back the size that it had.
func (q *question) recallRevision(e *Estimate, c *candidate, now timeline.Instant) {
	id := q.history.Releases.Remembered(q.revision, now)
	if id == 0 || c.source == nil || c.basis.predicted() || !q.rule.IsDefaultEstimator() {
		return
	}
	if size := c.source.SizeOf(id, q.res) * (1 + q.rule.Margin); size > e.Target {
		e.Target, e.Driver = size, DriverRelease
	}
}

// holdAtBound keeps memory that follows its bound from being chased. A level that has
// not shown it yet goes no higher than a level above that has.
func (q *question) holdAtBound(e *Estimate, c *candidate, now timeline.Instant) {
	recentPeak := c.source.Tracks[q.res].RecentPeak(q.profile)
	for level := c.source; level != nil; level = level.Parent {
		hold := &level.Hold
		if !hold.Holds(now, recentPeak) {
			continue
		}
		e.FollowsBound = true
		own := level == c.source && !c.basis.predicted() && !hold.AtMost
		if held := float64(hold.Bytes); own || held < e.Target {
			e.Target, e.Driver = held, DriverHold
		}
		return
	}
}

// applyKills raises the estimate to what OOM kills call for, as far as the ceiling.
// Where no usage has been seen, the original request stands in for its peak.
func (q *question) applyKills(e *Estimate, c *candidate, now timeline.Instant, peak float64) {
	if len(q.history.Workload.Kills) == 0 && (q.ownGroup() == nil || len(q.ownGroup().Kills) == 0) {
		return
	}
	if c.source != nil {
		peak = c.source.Tracks[q.res].Days.Highest(estimate.KeptDays)
	}
	floor, basis := q.killFloor(c, now, peak)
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
func (q *question) killFloor(c *candidate, now timeline.Instant, peak float64) (feedback.Floor, Basis) {
	h, group := q.history, q.ownGroup()
	if !q.byClass && group == nil {
		return h.Workload.Kills.Floor(now, peak), BasisWorkload
	}
	floor := h.UnplacedKills.Floor(now, peak)
	if q.byClass && (c.source == nil || c.source == &h.Workload) {
		// A class that has not shown its own need may well fare as most others have.
		floor = floor.Max(h.CommonKills(q.path.Node.Family, q.class).Floor(now, peak))
	}
	if group != nil {
		if own := group.Kills.Floor(now, peak); own.Limit > floor.Limit {
			return floor.Max(own), Basis(levelAt(group.Depth))
		}
	}
	return floor, BasisWorkload
}

// applyCeiling is for a container with a limit, which its request cannot pass.
func (q *question) applyCeiling(e *Estimate, c *candidate) {
	if e.Target <= e.Ceiling {
		return
	}
	// Usage that is already above it shows that a person has raised the limit.
	const rounding = 1.01
	if c.source == nil || c.source.Tracks[q.res].RecentPeak(q.profile) <= e.Ceiling*rounding {
		e.adjust(BoundCeiling, e.Ceiling)
		e.AtCeiling = true
	}
}
