package replay

import (
	"math"

	"github.com/podfit/podfit/recommender"
)

// changeThreshold is how far an answer must be from the request to replace it.
// The comparison is in plain floating point, as for the published figures, so a
// step of exactly 10% may fall on either side.
const changeThreshold = 0.1

// request follows one resource of one container.
type request struct {
	value float64
	set   bool

	// day is the last UTC day with a scored sample, if there was any.
	day             int64
	hasDay, ranOver bool

	// These describe the open hour.
	target    recommender.Reading
	sum, peak float64
	samples   int
}

// decide opens an hour with the candidate's answer.
func (r *request) decide(target recommender.Reading, t *tally) {
	if !target.Valid {
		target.Value = 0
	}
	r.target, r.sum, r.peak, r.samples = target, 0, 0, 0
	switch {
	case !r.set:
		r.value, r.set = target.Value, true
	case target.Value != r.value && math.Abs(target.Value-r.value) >= changeThreshold*r.value:
		r.value = target.Value
		t.changes++
	}
}

func (r *request) score(usage recommender.Reading, day int64, t *tally) {
	if !usage.Valid {
		return
	}
	r.sum += usage.Value
	r.peak = max(r.peak, usage.Value)
	r.samples++

	t.addSample(usage.Value, r.value)
	if !r.hasDay || r.day != day {
		r.day, r.hasDay, r.ranOver = day, true, false
		t.days++
	}
	if usage.Value > r.value && !r.ranOver {
		r.ranOver = true
		t.daysOver++
	}
}

func (r *request) outcome() Outcome {
	outcome := Outcome{Target: r.target, Request: r.value}
	if r.samples > 0 {
		outcome.Mean = recommender.Measured(r.sum / float64(r.samples))
		outcome.Peak = recommender.Measured(r.peak)
	}
	return outcome
}
