package recommender

import (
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

func (q *question) findLevels(pod *history.Pod) {
	path := &q.path
	q.byClass = q.path.Node.Class != "" && (path.Depth == history.ClassDepth || path.Depth == history.NodeDepth)
	level := pod.HomeAt(path.Depth)
	if level == nil {
		level = q.history.Find(path)
	}
	for ; level.Parent != nil; level = level.Parent {
		if level.Depth == history.ClassDepth {
			q.class = level
		} else {
			q.member = level
		}
	}
}

// chooseLevel starts from the most specific level that is fully trusted, or else from
// a prediction or the workload, and blends in each level below that.
func (q *question) chooseLevel(c *candidate) {
	memberTrust := q.member.Trust(q.res, q.profile.NodeTrust)
	if memberTrust < 1 {
		classTrust := q.class.Trust(q.res, q.profile.ClassTrust)
		if classTrust < 1 && q.byClass && q.predict(c) {
			// The workload may be much older than any class that the prediction rests on.
			classTrust = q.class.Trust(q.res, min(q.profile.ClassTrust, c.periods))
		} else if classTrust < 1 {
			q.blend(c, &q.history.Workload, 1)
		}
		q.blend(c, q.class, classTrust)
	}
	q.blend(c, q.member, memberTrust)
}

func (q *question) predict(c *candidate) bool {
	pooled := &q.history.Workload
	if !pooled.Tracks[q.res].Known() {
		return false
	}
	p, ok := q.history.Predict(q.res, &q.rule.Rule, &q.path.Node, q.class)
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
func (q *question) blend(c *candidate, level *history.Level, trust float64) {
	if trust == 0 || !level.Tracks[q.res].Known() {
		return
	}
	track, above := &level.Tracks[q.res], c.Value
	own := q.rule.NeedAt(q.profile, track, q.at)
	if trust >= 0.5 || own.Value > above && !track.Undersampled() || c.source == nil {
		*c = candidate{Need: own, basis: Basis(levelAt(level.Depth)), source: level}
	}
	c.Value = own.Value + (1-trust)*max(0, above-own.Value)
}
