package sizertest

import (
	"slices"
	"sync"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// Recommender is a [sizer.Recommender] with fixed answers, which keeps what it is shown.
// The zero value has no data. It is safe for concurrent use while Answers is not changed.
type Recommender struct {
	// Answers is by container name. No policy or kill changes one.
	Answers map[string]recommender.Recommendation

	mu      sync.Mutex
	samples []recommender.Sample
	kills   []recommender.OOMKill
}

var _ sizer.Recommender = (*Recommender)(nil)

// Answer returns a recommendation that is ready, with the given targets and a tenth around each as its range.
func Answer(targets string) recommender.Recommendation {
	estimate := func(target recommender.Reading) recommender.Estimate {
		if !target.Valid {
			return recommender.Estimate{}
		}
		return recommender.Estimate{
			Status: recommender.StatusReady, Basis: recommender.BasisWorkload, Driver: recommender.DriverUsage,
			Lower: 0.9 * target.Value, Target: target.Value, Upper: 1.1 * target.Value,
		}
	}
	parsed := sizer.NewUsage("", Resources(targets))
	return recommender.Recommendation{CPU: estimate(parsed.CPU), Memory: estimate(parsed.Memory)}
}

// Ask returns the container's answer.
func (r *Recommender) Ask(q recommender.Query) (recommender.Recommendation, error) {
	return r.Answers[q.Container.Name], nil
}

// Policy returns nil, which is the default.
func (*Recommender) Policy(recommender.Workload) *recommender.Policy { return nil }

// Observe keeps the sample.
func (r *Recommender) Observe(_ recommender.Container, s recommender.Sample) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.samples = append(r.samples, s)
	return nil
}

// ObserveOOM keeps the kill.
func (r *Recommender) ObserveOOM(_ recommender.Container, kill recommender.OOMKill) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kills = append(r.kills, kill)
	return nil
}

// Observed returns the samples and the kills so far, repeats included.
func (r *Recommender) Observed() ([]recommender.Sample, []recommender.OOMKill) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.samples), slices.Clone(r.kills)
}
