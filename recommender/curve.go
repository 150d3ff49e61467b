package recommender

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

// witness is a class that has history, as a point to fit a curve to.
type witness struct {
	size    [resourceCount]float64
	need    float64
	weight  float64
	periods uint32
}

// curve is need fitted to one dimension of node size.
type curve struct {
	Trend
	// explains is true if the curve says more than a constant would.
	explains bool
	// misfit is the root mean square of the relative errors.
	misfit float64
}

// fitCurve fits a straight line, and bends it only where that is clearly better,
// since a bend predicts less for a large node.
func fitCurve(witnesses []witness, dimension resourceKind, seen sizeRange) curve {
	if seen.oneSize() {
		return curve{}
	}
	best := fitPower(witnesses, dimension, seen, 1)
	for _, exponent := range [...]float64{0.75, 0.5} {
		if !best.explains || best.misfit < equalFit {
			break
		}
		if bent := fitPower(witnesses, dimension, seen, exponent); bent.explains && bent.misfit < best.misfit*bendGain {
			best = bent
		}
	}
	return best
}

// fitPower is weighted least squares of need on size^exponent.
func fitPower(witnesses []witness, dimension resourceKind, seen sizeRange, exponent float64) curve {
	var w, x, y, xx, xy, yy float64
	for _, c := range witnesses {
		if size := power(c.size[dimension], exponent); size > 0 {
			w += c.weight
			x += c.weight * size
			y += c.weight * c.need
			xx += c.weight * size * size
			xy += c.weight * size * c.need
			yy += c.weight * c.need * c.need
		}
	}
	t := Trend{Slope: (w*xy - x*y) / (w*xx - x*x), Exponent: exponent}
	if t.Intercept = (y - t.Slope*x) / w; t.Intercept < 0 {
		// No node is so small that the container needs nothing on it.
		t.Intercept, t.Slope = 0, xy/xx
	}
	misfit := math.Sqrt(max(0, 1-(t.Intercept*y+t.Slope*xy)/yy))
	flatMisfit := math.Sqrt(max(0, 1-y*y/(w*yy)))
	climbs := t.At(seen.largest) > t.At(seen.smallest)*leastClimb
	return curve{Trend: t, misfit: misfit, explains: climbs && misfit < 0.8*flatMisfit}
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

func sizesOf(witnesses []witness, dimension resourceKind) (seen sizeRange) {
	for _, c := range witnesses {
		if size := c.size[dimension]; size > 0 {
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

// outside returns by how many doublings size is over or under the range.
func (r sizeRange) outside(size float64) float64 {
	return max(r.above(size), math.Log2(r.smallest/size))
}
