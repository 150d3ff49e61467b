package trend

import (
	"math"
	"slices"
)

// Fit returns the model of one or more classes. It goes by the related ones if
// there are any, and leaves out one that is unlike all the rest.
func Fit(points []Point) Model {
	related, others := make([]Point, 0, MaxPoints), make([]Point, 0, MaxPoints)
	for _, p := range points {
		if p.Related {
			related = append(related, p)
		} else {
			others = append(others, p)
		}
	}
	if len(related) == 0 {
		return fitTypical(others)
	}
	family := fitTypical(related)
	if len(others) == 0 || !family.oneSize() {
		return family
	}
	// A family that was seen at one size borrows the shape of the others' trend.
	borrowed := fitTypical(others)
	if there, ok := borrowed.alongTrend(related[0].Size); ok {
		borrowed.scale(family.highest / there.Need)
		return borrowed
	}
	return family
}

func (m *Model) scale(factor float64) {
	m.highest *= factor
	for d := range m.fits {
		m.fits[d].Intercept *= factor
		m.fits[d].Slope *= factor
	}
}

// A class is odd if the rest agree to within the factor agreement, and it is off by more than oddFactor.
const (
	agreement = 1.35
	oddFactor = 2
)

// fitTypical fits the points, less an odd one.
func fitTypical(points []Point) Model {
	best := fitAll(points)
	if len(points) < 3 || best.worstError(points) <= agreement {
		return best
	}
	least := float64(agreement)
	buffer := make([]Point, 0, MaxPoints)
	for i, p := range points {
		rest := slices.Delete(append(buffer[:0], points...), i, i+1)
		m := fitAll(rest)
		// Two classes fit any line, so they can overrule only a third that lies between them.
		if len(rest) == 2 && !m.spans(p.Size) {
			continue
		}
		if worst := m.worstError(rest); worst < least && m.worstError(points[i:i+1]) > oddFactor {
			best, least = m, worst
		}
	}
	return best
}

// worstError is the largest factor by which the model is off at any of the points.
func (m *Model) worstError(points []Point) (worst float64) {
	for _, p := range points {
		expected := m.highest
		if trend, ok := m.alongTrend(p.Size); ok {
			expected = trend.Need
		}
		worst = math.Max(worst, max(expected/p.Smooth, p.Smooth/expected))
	}
	return worst
}

func (m *Model) spans(size Size) bool {
	for d, seen := range m.seen {
		if size[d] > seen.largest*sameSize || size[d] < seen.smallest/sameSize {
			return false
		}
	}
	return true
}
