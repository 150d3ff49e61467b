package recommender

import (
	"iter"
	"math"
)

// maxWitnesses bounds the work of a prediction where classes are very many.
const maxWitnesses = 48

// distanceMargin grows with how many doublings a size is beyond those seen:
//
//	doublings      1     2     3     4     5
//	with a trend   1.04  1.16  1.36  1.64  2
//	one size seen  1.3   1.6   1.9   2     2
func distanceMargin(doublings float64, basis Basis) float64 {
	if basis == BasisOneSize {
		return min(2, 1+0.3*doublings)
	}
	return min(2, 1+0.04*doublings*doublings)
}

// predict returns what the other classes say of q.node, or no opinion if its
// size or theirs is unknown.
func (q *question) predict() opinion {
	pooled := &q.history.workload
	if q.node.CPU == 0 && q.node.Memory == 0 || !pooled.track(q.res).known() {
		return opinion{}
	}
	var buffer [maxWitnesses]witness
	witnesses, highest := q.witnesses(buffer[:0])
	if len(witnesses) == 0 {
		return opinion{}
	}
	var seen [resourceCount]sizeRange
	var curves [resourceCount]curve
	best := math.Inf(1)
	for dimension := range resourceCount {
		if seen[dimension] = sizesOf(witnesses, dimension); q.node.size(dimension) > 0 {
			curves[dimension] = fitCurve(witnesses, dimension, seen[dimension])
		}
		if curves[dimension].explains {
			best = min(best, curves[dimension].misfit)
		}
	}
	o := opinion{need: need{driver: highest.driver}, source: pooled}
	for i := range witnesses {
		o.periods = max(o.periods, witnesses[i].periods)
	}
	if math.IsInf(best, 1) {
		basis, margin := q.withoutTrend(seen)
		o.value, o.basis, o.trend = highest.value*margin, basis, Trend{Intercept: highest.value, Exponent: 1}
		return o
	}
	for dimension, basis := range [...]Basis{cpu: BasisTrendCores, memory: BasisTrendMemory} {
		c, size := &curves[dimension], q.node.size(resourceKind(dimension))
		if !c.explains || c.misfit > best+equalFit {
			continue
		}
		// The scatter of the classes around the curve is the least doubt that is due.
		margin := max(1+c.misfit, distanceMargin(seen[dimension].outside(size), basis))
		if value := c.At(size) * margin; value > o.value {
			o.value, o.basis, o.trend = value, basis, c.Trend
		}
	}
	return o
}

// withoutTrend says why no curve explains the classes, and how much doubt is due.
// Need is not shown to be flat in a dimension that was seen at one size only.
func (q *question) withoutTrend(seen [resourceCount]sizeRange) (basis Basis, margin float64) {
	if basis, margin = BasisFlat, 1; seen[cpu].oneSize() && seen[memory].oneSize() {
		basis = BasisOneSize
	}
	for dimension := range resourceCount {
		doublings, own := seen[dimension].above(q.node.size(dimension)), BasisFlat
		if seen[dimension].oneSize() && doublings > math.Log2(sameSize) {
			basis, own = BasisOneSize, BasisOneSize
		}
		margin = max(margin, distanceMargin(doublings, own))
	}
	return basis, margin
}

// witnesses appends the classes that can speak for q.node, and also returns the
// highest need among them.
func (q *question) witnesses(into []witness) (witnesses []witness, highest need) {
	for class := range q.history.someClasses() {
		trust := q.trust(class, profiles[q.res].classTrust)
		if class == q.class || trust < 0.25 || class.node.CPU == 0 && class.node.Memory == 0 {
			continue
		}
		n := q.rule.need(class, q.res)
		highest.atLeast(n.value, n.driver)
		// The steps in which an answer is held would pass for a trend, or hide one.
		if t := class.track(q.res); t.held.value > 0 && !q.rule.replacesEstimator() {
			n.value *= t.held.latest / t.answer(q.res).value
		}
		// Dividing by the need squared makes least squares weigh relative errors.
		into = append(into, witness{[...]float64{class.node.CPU, class.node.Memory}, n.value, trust / (n.value * n.value), class.track(q.res).periods})
	}
	return into, highest
}

// someClasses yields all the classes, or maxWitnesses of them evenly spread.
func (h *history) someClasses() iter.Seq[*series] {
	return func(yield func(*series) bool) {
		stride := (len(h.classes) + maxWitnesses - 1) / maxWitnesses
		for i := 0; i < len(h.classes); i += stride {
			if !yield(h.classes[i]) {
				return
			}
		}
	}
}
