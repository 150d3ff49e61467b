package replay

import (
	"time"

	"github.com/podfit/podfit/recommender"
)

// Candidate is a recommender under test.
type Candidate interface {
	recommender.Observer
	// Targets returns what c should request from the given time on.
	Targets(c recommender.Container, at time.Time) Targets
}

// Targets is a [Candidate]'s answer. A missing reading is no answer.
type Targets struct {
	// CPU is in cores and Memory in bytes.
	CPU, Memory recommender.Reading
}

// Adapt returns r as a [Candidate] that answers wherever an estimate is
// [recommender.Estimate.Known]. It asks with the time and the pod's name, so a
// policy may follow the clock or be keyed by pod.
func Adapt(r *recommender.Recommender) Candidate {
	return adapter{r}
}

type adapter struct{ *recommender.Recommender }

func (a adapter) Targets(c recommender.Container, at time.Time) Targets {
	answer, err := a.Ask(recommender.Query{Container: c, Time: at})
	if err != nil {
		// The time is out of range. Observing that hour's samples reports it.
		return Targets{}
	}
	return Targets{CPU: target(&answer.CPU), Memory: target(&answer.Memory)}
}

func target(e *recommender.Estimate) recommender.Reading {
	if !e.Known() {
		return recommender.Reading{}
	}
	return recommender.Measured(e.Target)
}
