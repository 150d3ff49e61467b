package recommender

import (
	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/trend"
)

// candidate is what a level, or a prediction, says that the container needs.
type candidate struct {
	estimate.Need
	basis Basis
	// source is the history behind it; nil for no candidate.
	source *history.Level
	// These are for a prediction; see [history.Prediction].
	trend     Trend
	tentative bool
	periods   uint32
}

func (a *answerer) findLevels(pod *history.Pod) {
	path := &a.path
	a.byClass = a.path.Node.Class != "" && (path.Depth == history.ClassDepth || path.Depth == history.NodeDepth)
	level := pod.HomeAt(path.Depth)
	if level == nil {
		level = a.history.Find(path)
	}
	for ; level.Parent != nil; level = level.Parent {
		if level.Depth == history.ClassDepth {
			a.class = level
		} else {
			a.member = level
		}
	}
}

// chooseLevel starts from the most specific level that is fully trusted, or else from
// a prediction or the workload, and blends in each level below that.
func (a *answerer) chooseLevel(c *candidate) {
	memberTrust := a.member.Trust(a.res, a.profile.NodeTrust)
	if memberTrust < 1 {
		classTrust := a.class.Trust(a.res, a.profile.ClassTrust)
		if classTrust < 1 && a.byClass && a.predict(c) {
			// The workload may be much older than any class that the prediction rests on.
			classTrust = a.class.Trust(a.res, min(a.profile.ClassTrust, c.periods))
		} else if classTrust < 1 {
			a.blend(c, &a.history.Workload, 1)
		}
		a.blend(c, a.class, classTrust)
	}
	a.blend(c, a.member, memberTrust)
}

func (a *answerer) predict(c *candidate) bool {
	pooled := &a.history.Workload
	if !pooled.Tracks[a.res].Known() {
		return false
	}
	p, ok := a.history.Predict(a.res, &a.rule.Rule, &a.path.Node, a.class)
	if ok {
		bases := [...]Basis{trend.Flat: BasisFlat, trend.OneSize: BasisOneSize, trend.ByCores: BasisTrendCores, trend.ByMemory: BasisTrendMemory}
		*c = candidate{
			Need: estimate.Need{Value: p.Need, Driver: p.Driver}, basis: bases[p.Basis], source: pooled,
			trend: Trend(p.Curve), tentative: p.Tentative, periods: p.Periods,
		}
	}
	return ok
}

// blend replaces the candidate from above with a level's own, moved towards it by as
// much as the level lacks trust. It is moved up only: a short history can miss a
// need, but not invent one.
func (a *answerer) blend(c *candidate, level *history.Level, trust float64) {
	if trust == 0 || !level.Tracks[a.res].Known() {
		return
	}
	track, above := &level.Tracks[a.res], c.Value
	own := a.rule.NeedAt(a.profile, track, a.at)
	if trust >= 0.5 || own.Value > above && !track.Undersampled() || c.source == nil {
		*c = candidate{Need: own, basis: Basis(levelAt(level.Depth)), source: level}
	}
	c.Value = own.Value + (1-trust)*max(0, above-own.Value)
}

// reportUnlikePods looks for replicas that are far under the others on most days. A node's agent has a size for each node.
func (a *answerer) reportUnlikePods(e *Estimate) {
	if c := &a.chosen; a.profile.ByPeaks && c.source != nil && !a.job && !kinds.Is(a.history.Key.Workload.Kind, kinds.PerNode) {
		e.Unlike = c.source.Tracks[a.res].HasUnlikePods()
	}
}
