package recommender

import "cmp"

// rules is a Policy for one container, in the form that answering needs.
type rules struct {
	depth      depth
	minHistory float64 // seconds
	resources  [resourceCount]rule
}

// rule is a ResourcePolicy in cores or bytes and in shares of one.
type rule struct {
	uncontrolled bool
	risk         Risk
	min, max     float64
	nodeShare    float64
	margin       float64
	// quantile and hpaTarget are zero unless they replace the default estimator.
	quantile, hpaTarget float64
}

func newRules(p *Policy, container string) *rules {
	own := p.ForContainer(container)
	r := &rules{
		depth:      nodeDepth,
		minHistory: float64(p.MinHistorySeconds),
		resources:  [...]rule{cpu: newRule(&own.CPU, cpu), memory: newRule(&own.Memory, memory)},
	}
	for d := range nodeDepth {
		if p.KeyBy == d.level() {
			r.depth = d
		}
	}
	return r
}

func newRule(p *ResourcePolicy, res resourceKind) rule {
	r := rule{
		uncontrolled: p.Controlled != nil && !*p.Controlled,
		risk:         p.Risk,
		max:          maxValue,
		nodeShare:    float64(cmp.Or(p.MaxNodePercent, 100)) / 100,
		margin:       1 + float64(p.MarginPercent)/100,
		quantile:     float64(p.Percentile) / 100,
		hpaTarget:    float64(p.HPATargetPercent) / 100,
	}
	if p.Min != nil {
		r.min = profiles[res].roundUp(p.Min.AsApproximateFloat64())
	}
	if p.Max != nil {
		r.max = profiles[res].roundDown(p.Max.AsApproximateFloat64())
	}
	return r
}

func (r *rule) replacesEstimator() bool { return r.quantile > 0 || r.hpaTarget > 0 }

// need reads a series as the rule says. Rules act here, not on what is observed,
// so a new policy applies at once to all history.
func (r *rule) need(s *series, res resourceKind) need {
	t := s.track(res)
	if t.held.value == 0 || r.replacesEstimator() || r.risk == RiskLow || r.risk == RiskHigh {
		s.backlog.flush()
	}
	var n need
	switch {
	case r.hpaTarget > 0:
		n = need{t.quantile(0.5) / r.hpaTarget, DriverHPA}
		n.atLeast(t.recentPeak(res), DriverRise)
		return n
	case r.quantile > 0:
		n = need{t.quantile(r.quantile), DriverPercentile}
	default:
		n = t.answer(res)
		n.value = r.atRisk(n.value, t, res)
	}
	n.value *= r.margin
	return n
}

// atRisk widens or narrows the room between typical usage and the answer, so it
// moves a volatile container's more than a steady one's.
func (r *rule) atRisk(value float64, t track, res resourceKind) float64 {
	if r.risk != RiskLow && r.risk != RiskHigh {
		return value
	}
	room := max(0, value-t.quantile(0.5))
	if r.risk == RiskLow {
		return value + max(room/2, value/10)
	}
	return min(value, max(value-room/3, t.recentPeak(res)))
}

func (t track) quantile(q float64) float64 {
	value, _ := t.values.Quantile(q)
	return value
}
