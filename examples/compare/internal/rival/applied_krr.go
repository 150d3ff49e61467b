package rival

import (
	"time"

	"github.com/podfit/podfit/recommender"
)

// AppliedKRR puts KRR's rule behind a sizer. KRR applies nothing itself, so here a request
// is changed when it is off by a tenth, as VPA's are, and limits stay as they are.
type AppliedKRR struct {
	*KRR
	now time.Time
}

// NewAppliedKRR returns one without history.
func NewAppliedKRR() *AppliedKRR { return &AppliedKRR{KRR: NewKRR()} }

// Observe implements [recommender.Observer].
func (a *AppliedKRR) Observe(c recommender.Container, s recommender.Sample) error {
	if s.Time.After(a.now) {
		a.now = s.Time
	}
	return a.KRR.Observe(c, s)
}

// Policy is the default.
func (*AppliedKRR) Policy(recommender.Workload) *recommender.Policy { return nil }

// Ask answers as of the newest sample.
func (a *AppliedKRR) Ask(q recommender.Query) (recommender.Recommendation, error) {
	targets := a.Targets(q.Container, a.now)
	estimate := func(target recommender.Reading, least float64) recommender.Estimate {
		if !target.Valid {
			return recommender.Estimate{}
		}
		value := max(target.Value, least)
		return recommender.Estimate{
			Status: recommender.StatusReady, Basis: recommender.BasisWorkload, Driver: recommender.DriverPercentile,
			Lower: value / (1 + leastChange), Target: value, Upper: value / (1 - leastChange), Ceiling: noCeiling,
		}
	}
	return recommender.Recommendation{CPU: estimate(targets.CPU, 0.001), Memory: estimate(targets.Memory, 1<<20)}, nil
}

// noCeiling is above any node, in cores as in bytes. Without a ceiling, package fit would supply one.
const noCeiling = 1e14
