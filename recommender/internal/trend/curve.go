package trend

import "math"

const (
	// Sizes within sameSize of each other are one size.
	sameSize = 1.15
	// A curve that climbs less than leastClimb over the sizes seen is noise.
	leastClimb = 1.1
	// Two curves whose relative errors are within equalFit fit equally well.
	equalFit = 0.025
	// A bend must leave less than bendGain of the error.
	bendGain = 0.9
)

// Curve is need as a function of one dimension of node size: Intercept + Slope × size^Exponent.
type Curve struct{ Intercept, Slope, Exponent float64 }

// At returns the need on a node of the given size.
func (c Curve) At(size float64) float64 { return c.Intercept + c.Slope*power(size, c.Exponent) }

// fit is a curve, and how well it describes the points.
type fit struct {
	Curve
	// explains is true if the curve says more than a constant would.
	explains bool
	// misfit is the root mean square of the relative errors.
	misfit float64
}

// fitCurve fits a straight line, and bends it only where that is clearly better,
// since a bend predicts less for a large node.
func fitCurve(points []Point, d dimension, seen sizeRange) fit {
	if seen.oneSize() {
		return fit{}
	}
	best := fitPower(points, d, seen, 1)
	for _, exponent := range [...]float64{0.75, 0.5} {
		if !best.explains || best.misfit < equalFit {
			break
		}
		if bent := fitPower(points, d, seen, exponent); bent.explains && bent.misfit < best.misfit*bendGain {
			best = bent
		}
	}
	return best
}

// fitPower is weighted least squares of need on size^exponent.
func fitPower(points []Point, d dimension, seen sizeRange, exponent float64) fit {
	var w, x, y, xx, xy, yy float64
	for _, p := range points {
		if size := power(p.Size[d], exponent); size > 0 {
			// Dividing by the need squared makes the errors relative ones.
			weight := p.Trust / (p.Smooth * p.Smooth)
			w += weight
			x += weight * size
			y += weight * p.Smooth
			xx += weight * size * size
			xy += weight * size * p.Smooth
			yy += weight * p.Smooth * p.Smooth
		}
	}
	c := Curve{Slope: (w*xy - x*y) / (w*xx - x*x), Exponent: exponent}
	c.Intercept = (y - c.Slope*x) / w
	if c.Intercept < 0 {
		// No node is so small that the container needs nothing on it.
		c.Intercept, c.Slope = 0, xy/xx
	}
	misfit := math.Sqrt(max(0, 1-(c.Intercept*y+c.Slope*xy)/yy))
	flatMisfit := math.Sqrt(max(0, 1-y*y/(w*yy)))
	climbs := c.At(seen.largest) > c.At(seen.smallest)*leastClimb
	return fit{Curve: c, misfit: misfit, explains: climbs && misfit < 0.8*flatMisfit}
}

// power is math.Pow, with a short cut for the exponent at which that is slow.
func power(x, exponent float64) float64 {
	if exponent == 0.75 {
		return math.Sqrt(x * math.Sqrt(x))
	}
	return math.Pow(x, exponent)
}

// sizeRange is the node sizes seen in one dimension; zero if none is known.
type sizeRange struct{ smallest, largest float64 }

func sizesOf(points []Point, d dimension) (seen sizeRange) {
	for _, p := range points {
		if size := p.Size[d]; size > 0 {
			if seen.largest == 0 {
				seen.smallest = size
			}
			seen = sizeRange{min(seen.smallest, size), max(seen.largest, size)}
		}
	}
	return seen
}

func (r sizeRange) oneSize() bool { return r.largest <= r.smallest*sameSize }

// above returns by how many doublings size is over the range.
func (r sizeRange) above(size float64) float64 {
	if r.largest == 0 || size <= r.largest {
		return 0
	}
	return math.Log2(size / r.largest)
}
