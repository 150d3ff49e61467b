package simulate

import (
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// Scaled is a recommender with all its targets multiplied, to see what a wider or a narrower margin would cost.
type Scaled struct {
	sizer.Recommender
	// CPU and Memory are the factors, and must be above zero.
	CPU, Memory float64
}

// Ask implements [sizer.Recommender].
func (s Scaled) Ask(q recommender.Query) (recommender.Recommendation, error) {
	answer, err := s.Recommender.Ask(q)
	scale(&answer.CPU, s.CPU)
	scale(&answer.Memory, s.Memory)
	return answer, err
}

func scale(e *recommender.Estimate, factor float64) {
	e.Lower, e.Target, e.Upper = factor*e.Lower, factor*e.Target, factor*e.Upper
}
