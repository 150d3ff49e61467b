package recommender

import (
	"cmp"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// rules is a Policy for one container, in the form that answering needs.
type rules struct {
	keyBy history.Depth
	// minHistory is zero for the default.
	minHistory timeline.Instant
	resources  [estimate.ResourceCount]rule
}

// rule is a ResourcePolicy in cores or bytes and in shares of one.
type rule struct {
	estimate.Rule
	uncontrolled bool
	// min and max are zero for none.
	min, max  float64
	nodeShare float64
}

func newRules(p *Policy, container string) rules {
	r := rules{keyBy: depthOf(p.KeyBy), minHistory: timeline.Instant(p.MinHistorySeconds) * timeline.Second}
	own, profiles := p.ForContainer(container), estimate.DefaultProfiles()
	for res, policy := range [...]*ResourcePolicy{estimate.CPU: &own.CPU, estimate.Memory: &own.Memory} {
		r.resources[res] = newRule(policy, &profiles[res])
	}
	return r
}

func newRule(p *ResourcePolicy, profile *estimate.Profile) rule {
	r := rule{
		Rule: estimate.Rule{
			Margin:      float64(p.MarginPercent) / 100,
			Quantile:    float64(p.Percentile) / 100,
			HPATarget:   float64(p.HPATargetPercent) / 100,
			FollowClock: isTrue(p.FollowClock),
		},
		uncontrolled: p.Controlled != nil && !*p.Controlled,
		nodeShare:    float64(cmp.Or(p.MaxNodePercent, 100)) / 100,
	}
	switch p.Risk {
	case RiskLow:
		r.Risk = estimate.LowRisk
	case RiskHigh:
		r.Risk = estimate.HighRisk
	default:
	}
	if p.Min != nil {
		r.min = profile.RoundUp(p.Min.AsApproximateFloat64())
	}
	if p.Max != nil {
		r.max = profile.RoundDown(p.Max.AsApproximateFloat64())
	}
	return r
}

func levelAt(d history.Depth) Level {
	return [...]Level{history.WorkloadDepth: LevelWorkload, history.ClassDepth: LevelClass, history.NodeDepth: LevelNode, history.PodDepth: LevelPod}[d]
}

func depthOf(l Level) history.Depth {
	for d := range history.PodDepth + 1 {
		if levelAt(d) == l {
			return d
		}
	}
	return history.NodeDepth
}
