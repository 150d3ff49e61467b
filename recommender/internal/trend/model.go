// Package trend predicts a container's need on a class of node that it has not
// run on, from how its need follows node size on the others.
//
// A prediction never falls as the node grows.
package trend

import "math"

// MaxPoints is the most classes that [Fit] takes.
const MaxPoints = 48

type dimension uint8

const (
	cores dimension = iota
	memory
	dimensions
)

// Size is a node's cores, then its bytes of memory. Zero is unknown.
type Size [dimensions]float64

// Point is a class that has history.
type Point struct {
	Size Size
	// Need is the class's answer, and Smooth the same without hysteresis. Both are positive.
	Need, Smooth float64
	// Trust weighs the point, from above 0 to 1.
	Trust float64
	// Hours is for how long the class has been observed.
	Hours float64
	// Related is true for a class of the family that is asked about.
	Related bool
}

// Basis says what a prediction rests on.
type Basis uint8

// The bases.
const (
	Flat Basis = iota
	OneSize
	ByCores
	ByMemory
)

// Prediction is the need on one size of node.
type Prediction struct {
	Need  float64
	Basis Basis
	Curve Curve
	// Tentative is true where the trend calls for more than its evidence bears out yet.
	// Need then counts only part of the curve's rise above the highest class.
	Tentative bool
}

// Model is what some classes say of any other.
type Model struct {
	fits [dimensions]fit
	seen [dimensions]sizeRange
	// highest is the highest need of any class.
	highest float64
	// confidence grows from 0 to 1 with the hours observed.
	confidence float64
}

// trustedHours, summed over the classes, make a trend count in full.
const trustedHours = 12

func fitAll(points []Point) (m Model) {
	var hours float64
	for _, p := range points {
		m.highest = max(m.highest, p.Need)
		hours += p.Hours
	}
	m.confidence = min(1, hours*hours/(trustedHours*trustedHours))
	for d := range dimensions {
		m.seen[d] = sizesOf(points, d)
		m.fits[d] = fitCurve(points, d, m.seen[d])
	}
	return m
}

// Predict returns the need on a node of the given size.
func (m *Model) Predict(size Size) Prediction {
	trend, ok := m.alongTrend(size)
	if !ok {
		return m.withoutTrend(size)
	}
	if m.confidence == 1 {
		return trend
	}
	// A young trend may be noise, which a much larger node would multiply.
	cautious := m.withoutTrend(size)
	if excess := trend.Need - cautious.Need; excess > 0 {
		trend.Need = cautious.Need + m.confidence*excess
		trend.Tentative = true
	}
	return trend
}

// alongTrend reads the curve that fits best, or the higher of two that fit equally well.
func (m *Model) alongTrend(size Size) (p Prediction, ok bool) {
	best := math.Inf(1)
	for d := range dimensions {
		if m.fits[d].explains && size[d] > 0 {
			best = min(best, m.fits[d].misfit)
		}
	}
	for d, basis := range [...]Basis{cores: ByCores, memory: ByMemory} {
		f, seen := &m.fits[d], m.seen[d]
		if !f.explains || size[d] == 0 || f.misfit > best+equalFit {
			continue
		}
		need := f.At(size[d])
		if size[d] < seen.smallest {
			// Under the sizes seen, need is trusted to fall only two thirds as far as the curve does.
			need += (f.At(seen.smallest) - need) / 3
		}
		// The scatter of the classes around the curve is the least doubt that is due.
		need *= max(1+f.misfit, distanceMargin(seen.above(size[d])))
		if need > p.Need {
			p = Prediction{Need: need, Basis: basis, Curve: f.Curve}
		}
	}
	return p, p.Need > 0
}

// withoutTrend gives the highest class's need, with the doubt that is due. Need is
// not shown to be flat in a dimension that was seen at one size only.
func (m *Model) withoutTrend(size Size) Prediction {
	basis, margin := Flat, 1.0
	if m.oneSize() {
		basis = OneSize
	}
	for d, seen := range m.seen {
		doublings := seen.above(size[d])
		margin = max(margin, distanceMargin(doublings))
		if seen.oneSize() && doublings > math.Log2(sameSize) {
			basis = OneSize
			margin = max(margin, oneSizeMargin(doublings))
		}
	}
	return Prediction{Need: m.highest * margin, Basis: basis, Curve: Curve{Intercept: m.highest, Exponent: 1}}
}

func (m *Model) oneSize() bool { return m.seen[cores].oneSize() && m.seen[memory].oneSize() }

// The margins grow with how many doublings a size is above those seen:
//
//	doublings       1     2     3     4     5
//	distanceMargin  1.04  1.16  1.36  1.64  2
//	oneSizeMargin   1.3   1.6   1.9   2     2
func distanceMargin(doublings float64) float64 { return min(2, 1+0.04*doublings*doublings) }

func oneSizeMargin(doublings float64) float64 { return min(2, 1+0.3*doublings) }
