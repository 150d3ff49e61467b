package recommender

import "math"

const (
	// maxWitnesses bounds the work of a prediction where classes are very many.
	maxWitnesses = 48
	// Sizes within sameSize of each other are one size.
	sameSize = 1.15
	// A line that climbs less than leastClimb over the sizes seen is noise.
	leastClimb = 1.15
	// Two lines whose relative errors are within equalFit fit equally well.
	equalFit = 0.03
	// maxMargin is the most that doubt multiplies a prediction by.
	maxMargin = 2
	// The margin grows by these shares for each doubling of size beyond those seen.
	trendDoubt, flatDoubt, oneSizeDoubt = 0.12, 0.12, 0.3
)

// witness is a class that has history, as a point to fit a line to.
type witness struct {
	size   [resourceCount]float64
	need   float64
	weight float64
}

// predict returns what the other classes say of q.node, or no opinion if its
// size or theirs is unknown.
func (q *question) predict() opinion {
	if q.node.CPU == 0 && q.node.Memory == 0 {
		return opinion{}
	}
	var buffer [maxWitnesses]witness
	witnesses, highest := q.witnesses(buffer[:0])
	if len(witnesses) == 0 {
		return opinion{}
	}
	o := opinion{need: highest, source: &q.history.workload.tracks[q.res]}
	var lines [resourceCount]line
	best, sizesDiffer := math.Inf(1), false
	for dimension := range resourceCount {
		l := &lines[dimension]
		*l = fitLine(witnesses, dimension, q.node.size(dimension))
		sizesDiffer = sizesDiffer || l.largest > l.smallest*sameSize
		if l.explains {
			best = min(best, l.misfit)
		}
	}
	if math.IsInf(best, 1) {
		doubt := flatDoubt
		if o.basis = BasisFlat; !sizesDiffer {
			o.basis, doubt = BasisOneSize, oneSizeDoubt
		}
		o.trend = Trend{Intercept: o.value}
		o.value *= min(maxMargin, 1+doubt*max(lines[cpu].above(), lines[memory].above()))
		return o
	}
	o.value = 0
	for dimension, basis := range [...]Basis{cpu: BasisTrendCores, memory: BasisTrendMemory} {
		if l := &lines[dimension]; l.explains && l.misfit <= best+equalFit {
			margin := l.shortfall * (1 + trendDoubt*max(l.above(), l.below()))
			if value := l.at(l.asked) * min(maxMargin, margin); value > o.value {
				o.value, o.basis, o.trend = value, basis, l.Trend
			}
		}
	}
	return o
}

// witnesses appends the classes that can speak for q.node, and also returns the
// highest need among them.
func (q *question) witnesses(into []witness) (witnesses []witness, highest need) {
	classes := q.history.classes
	if !q.history.workload.tracks[q.res].known() {
		return nil, need{}
	}
	stride := (len(classes) + maxWitnesses - 1) / maxWitnesses
	for i := 0; i < len(classes); i += stride {
		class := classes[i]
		trust := q.trust(class, profiles[q.res].classTrust)
		if class == q.class || trust < 0.25 || class.node.CPU == 0 && class.node.Memory == 0 {
			continue
		}
		n := q.rule.need(&class.tracks[q.res], q.res)
		highest.atLeast(n.value, n.driver)
		// Dividing by the need squared makes least squares weigh relative errors.
		into = append(into, witness{[...]float64{class.node.CPU, class.node.Memory}, n.value, trust / (n.value * n.value)})
	}
	return into, highest
}
