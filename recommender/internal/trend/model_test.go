package trend

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func sizeOf(cores float64) Size { return Size{cores, 4 * cores} }

func pointsOf(law func(cores float64) float64, cores ...float64) (points []Point) {
	for _, n := range cores {
		points = append(points, Point{Size: sizeOf(n), Need: law(n), Smooth: law(n), Trust: 1, Hours: 24, Related: true})
	}
	return points
}

func line(cores float64) float64 { return 50 + 20*cores }

func predict(points []Point, cores float64) Prediction {
	m := Fit(points)
	return m.Predict(sizeOf(cores))
}

func TestACurveIsBentOnlyWhereThatFitsBetter(t *testing.T) {
	straight := predict(pointsOf(line, 2, 8, 32), 16)
	assert.InEpsilon(t, line(16), straight.Need, 1e-6)
	assert.Equal(t, 1.0, straight.Curve.Exponent)
	bent := predict(pointsOf(math.Sqrt, 2, 8, 32, 64), 16)
	assert.InEpsilon(t, 4, bent.Need, 1e-6)
	assert.Equal(t, 0.5, bent.Curve.Exponent)
}

func TestOneOddClassMovesNothing(t *testing.T) {
	for _, factor := range []float64{0.05, 10} {
		for _, cores := range []float64{1, 6, 48} {
			odd := pointsOf(func(n float64) float64 { return factor * line(n) }, cores)
			assert.InEpsilon(t, line(16), predict(append(odd, pointsOf(line, 2, 8, 32)...), 16).Need, 1e-6, "%v times at %v cores", factor, cores)
		}
	}
}

func TestAFamilyOfOneSizeBorrowsTheShapeOfTheOthers(t *testing.T) {
	points := pointsOf(line, 2, 8, 32)
	for i := range points {
		points[i].Related = false
	}
	points = append(points, pointsOf(func(n float64) float64 { return 3 * line(n) }, 4)...)
	assert.InEpsilon(t, 3*line(32), predict(points, 32).Need, 1e-6)
}

func TestAPredictionNeverFallsAsTheNodeGrows(t *testing.T) {
	size := rapid.Custom(func(t *rapid.T) Size {
		return Size{rapid.Float64Range(0.1, 200).Draw(t, "cores"), rapid.Float64Range(0.1, 1000).Draw(t, "memory")}
	})
	point := rapid.Custom(func(t *rapid.T) Point {
		p := Point{Size: size.Draw(t, "size"), Trust: 1, Hours: rapid.Float64Range(0.5, 8).Draw(t, "hours"), Related: rapid.Bool().Draw(t, "related")}
		p.Need = line(p.Size[cores]) * rapid.Float64Range(0.2, 3).Draw(t, "scatter")
		p.Smooth = p.Need
		return p
	})
	rapid.Check(t, func(t *rapid.T) {
		m, small, more := Fit(rapid.SliceOfN(point, 1, 8).Draw(t, "points")), size.Draw(t, "small"), size.Draw(t, "more")
		for _, large := range []Size{{small[cores] + more[cores], small[memory]}, {small[cores], small[memory] + more[memory]}} {
			require.GreaterOrEqual(t, m.Predict(large).Need*(1+1e-12), m.Predict(small).Need)
		}
	})
}
