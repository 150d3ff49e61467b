package recommender

import (
	"cmp"
	"math"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// These are the stages that keep an applied answer from doing harm. docs/loop.md has the rules.

// For how long after it was last seen an answer speaks of throttling, and of a leak or page cache.
const (
	throttledFor = timeline.Hour
	signsFor     = 2 * timeline.Day
)

// readTemplate finds what the owner has declared. It is the one place that decides the ceiling.
func (a *answerer) readTemplate(e *Estimate) {
	a.declared, a.change = a.template.sizes()[a.res], feedback.Change{}
	if h := a.history; h != nil {
		stated := a.template != Resources{}
		if !stated {
			a.declared, stated = h.Templates[a.res].Latest()
		}
		if stated {
			a.change = h.Templates[a.res].Change(a.declared)
		}
		if a.declared == (feedback.Size{}) {
			a.declared = h.Template(a.res)
		}
		e.NewTemplate, e.Setback = a.change.New, h.Setbacks[a.res].Active(a.now, feedback.AfterFailure)
		e.Starved = a.res == estimate.CPU && h.Starvation.Active(a.now, feedback.AfterStarvation)
	}
	e.Ceiling = cmp.Or(a.rule.max, min(a.declared.Ceiling(), estimate.MaxValue))
}

// reportSigns says what the samples have shown beside usage.
func (a *answerer) reportSigns(e *Estimate) {
	// Starts are rare, so a class may have seen none or only the end of one. Only a node's agent starts differently on each.
	group := a.ownGroup()
	if group != nil && (group.Depth == history.PodDepth || kinds.Is(a.history.Key.Workload.Kind, kinds.PerNode)) {
		e.StartupPeak = group.Starts[a.res].Peak()
	}
	if e.StartupPeak == 0 {
		e.StartupPeak = a.history.Workload.Starts[a.res].Peak()
	}
	if own := a.recall.Peak; own > 0 && a.profile.ByPeaks {
		e.StartupPeak = min(e.StartupPeak, own)
	}
	if a.change.Cap > 0 && a.change.Unseen {
		e.StartupPeak = 0 // those starts had more than the owner now gives
	}
	e.StartUnseen = e.StartupPeak == 0

	level := cmp.Or(a.member, a.class, &a.history.Workload)
	if a.profile.ByPeaks {
		e.Leaking = level.Leaked > 0 && a.now-level.Leaked < signsFor
		if a.now-level.Cached < signsFor {
			e.PageCache = math.Round(float64(level.PageCache))
		}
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

// recallRevision gives a revision that has come back, or that runs beside a newer one, its own size.
func (a *answerer) recallRevision(e *Estimate) {
	if !a.rule.IsDefaultEstimator() {
		return
	}
	if size := a.forRevision(e.Target, &a.rule.Rule); size != e.Target {
		e.Target, e.Driver = size, DriverRelease
	}
}

// forRevision brings a need from the history of all revisions to what the one in question has shown.
func (a *answerer) forRevision(need float64, rule *estimate.Rule) float64 {
	c, recall := &a.chosen, &a.recall
	if recall.ID == 0 || c.source == nil || c.basis.predicted() {
		return need
	}
	size, margin := c.source.SizeOf(recall.ID, a.res, rule.Risk), 1+rule.Margin
	if size > 0 && recall.Peak > 0 && a.profile.ByPeaks {
		need = min(need, max(size, recall.Peak*estimate.Margin)*margin)
	}
	if recall.KeepsSize {
		need = max(need, size*margin)
	}
	return need
}

// keepFilledSize keeps memory that follows its bound from being chased. A level that has
// not shown it yet goes no higher than a level above that has.
func (a *answerer) keepFilledSize(e *Estimate) {
	c := &a.chosen
	if !a.profile.ByPeaks || e.Leaking || a.hasExactPeaks() {
		return
	}
	for level := c.source; level != nil; level = level.Parent {
		filled := &level.FilledSize
		if !filled.Applies(a.now) || (level != c.source && c.source.Tracks[a.res].RecentPeak(a.profile) > float64(filled.Usage)) {
			continue
		}
		e.FollowsBound = true
		own := level == c.source && !c.basis.predicted() && !filled.AtMost
		if size := float64(filled.Bytes); own || size < e.Target {
			e.Target, e.Driver, e.AtCeiling = size, DriverHold, filled.AtMost && a.declared.Limit == 0
		}
		return
	}
}

// applyKills raises the estimate to what OOM kills call for, as far as the ceiling.
func (a *answerer) applyKills(e *Estimate) {
	if !a.profile.ByPeaks || (len(a.history.Workload.Kills) == 0 && (a.ownGroup() == nil || len(a.ownGroup().Kills) == 0)) {
		return
	}
	subject := a.history.KillSubject(a.chosen.source, a.revision, a.declared)
	subject.Job = a.jobForKills(e)
	floor, basis := a.killFloor(&subject)
	ceiling := cmp.Or(e.Ceiling, estimate.MaxValue)
	e.Limit = math.Ceil(min(floor.Step, ceiling))
	if floor.Limit == 0 {
		return
	}
	e.AtCeiling = e.AtCeiling || floor.Limit > ceiling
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

// killFloor returns what the kills that concern the query call for, and whose they are.
func (a *answerer) killFloor(s *feedback.Subject) (feedback.Floor, Basis) {
	h, group, source := a.history, a.ownGroup(), a.chosen.source
	if !a.byClass && group == nil {
		return h.Workload.Kills.Floor(s), BasisWorkload
	}
	floor, basis := h.UnplacedKills.Floor(s), BasisWorkload
	if a.byClass && (source == nil || source == &h.Workload) {
		// A class that has not shown its own need may well fare as most others have.
		floor = floor.Max(h.CommonKills(a.path.Node.Family, a.class, s).Floor(s))
	}
	if group != nil {
		own := group.Kills.Floor(s)
		if own.Limit > floor.Limit {
			basis = Basis(levelAt(group.Depth))
		}
		floor = floor.Max(own)
	}
	return floor, basis
}

// findLimit adds starts and growth to the least limit that kills call for.
func (a *answerer) findLimit(e *Estimate) {
	if e.FollowsBound || a.change.Cap > 0 {
		return
	}
	// A start that fitted the owner's limit is no reason to pass it, and one that is short of CPU is only slower.
	limit := cmp.Or(a.declared.Limit, estimate.MaxValue)
	needed := min(e.StartupPeak, limit)
	if c := &a.chosen; a.hasExactPeaks() {
		needed = min(e.Target, cmp.Or(e.Ceiling, estimate.MaxValue))
	} else if a.profile.ByPeaks {
		if needed = e.StartupPeak * estimate.Margin; e.StartupPeak <= limit {
			needed = min(needed, limit)
		}
		if c.source != nil && !c.basis.predicted() && a.declared.Limit > 0 {
			if ahead := a.forRevision(c.source.Tracks[a.res].AheadOfGrowth(a.profile), &estimate.Rule{}); ahead > limit && !a.limitWillDo(ahead) {
				// A heap would follow a smaller step unnoticed.
				needed = max(needed, ahead, limit*a.profile.LeastStep)
			}
		}
	}
	if needed > e.Ceiling && (a.rule.max > 0 || a.declared.Limit > 0) {
		e.AtCeiling = e.AtCeiling || (a.profile.ByPeaks && needed > a.declared.Limit)
		needed = e.Ceiling
	}
	e.Limit = max(e.Limit, a.profile.RoundUp(min(needed, estimate.MaxValue)))
}

// leastHeadroom is the room over the recent peak under which a memory limit is too low.
const leastHeadroom = 1.05

// limitWillDo reports whether the template's memory limit is near enough below a need. To pass it for
// the margin's sake alone, which is widest on the first day, would only have a heap grow.
func (a *answerer) limitWillDo(need float64) bool {
	c, limit := &a.chosen, a.declared.Limit
	if !a.profile.ByPeaks || need <= limit || c.source == nil || c.basis.predicted() {
		return false
	}
	track := &c.source.Tracks[a.res]
	peak := track.RecentPeak(a.profile) // zero in a summary
	return (need <= limit*estimate.Margin || track.WarmUp() > 0) && peak > 0 && peak*leastHeadroom <= limit
}

// applyCeiling bounds the request, as far as it does not rest on proof that the template is too small.
func (a *answerer) applyCeiling(e *Estimate) {
	if e.OOMFloor <= a.declared.Limit && a.limitWillDo(e.Target) {
		e.adjust(BoundTemplate, a.declared.Limit)
	}
	if a.rule.max > 0 {
		// The policy's own maximum is applied with its other bounds.
		e.AtCeiling = e.AtCeiling || e.Target > e.Ceiling
		return
	}
	most := max(a.declared.RequestCeiling(), e.OOMFloor)
	if e.Ceiling == 0 || e.Target <= most {
		return
	}
	if most = max(most, a.proven(e)); a.declared.Limit > 0 && !a.usagePasses(e.Ceiling) {
		most = min(most, e.Ceiling)
	}
	if e.Target > most {
		e.AtCeiling = e.AtCeiling || e.Target > e.Ceiling
		e.adjust(BoundCeiling, most)
	}
}

// proven is the most that the history calls for without an episode or a leak.
func (a *answerer) proven(e *Estimate) (most float64) {
	switch {
	case e.Leaking && a.declared.Limit == 0:
		return e.StartupPeak * estimate.Margin
	case a.chosen.basis.predicted() || e.Driver == DriverRelease || a.hasExactPeaks():
		return math.Inf(1)
	}
	// What is new to a young level may be usual in the one above.
	for level, young := a.chosen.source, true; level != nil && young; level = level.Parent {
		track := &level.Tracks[a.res]
		most, young = max(most, track.WithoutEpisodes(a.profile)), track.Young()
	}
	return most
}

// usagePasses reports whether the last two days show that no such limit is in force, as when a person has raised it.
func (a *answerer) usagePasses(limit float64) bool {
	const rounding = 1.01
	if !a.profile.ByPeaks {
		limit *= pinnedNeed
	}
	return a.chosen.source != nil && a.chosen.source.Tracks[a.res].Days.Highest(2) > limit*rounding
}
