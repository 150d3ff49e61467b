package recommender

import "math"

// line is need fitted to one dimension of node size.
type line struct {
	Trend
	// explains is true if the line says more than a constant would.
	explains bool
	// misfit is the root mean square of the relative errors.
	misfit float64
	// shortfall is the factor that would lift the line over every witness.
	shortfall float64
	// asked is the size to predict for, and smallest and largest are those seen.
	asked, smallest, largest float64
}

func fitLine(witnesses []witness, dimension resourceKind, asked float64) line {
	l := line{asked: asked, smallest: math.Inf(1), shortfall: 1}
	var w, x, y, xx, xy, yy float64
	for _, c := range witnesses {
		if size := c.size[dimension]; size > 0 {
			l.smallest, l.largest = min(l.smallest, size), max(l.largest, size)
			w += c.weight
			x += c.weight * size
			y += c.weight * c.need
			xx += c.weight * size * size
			xy += c.weight * size * c.need
			yy += c.weight * c.need * c.need
		}
	}
	if asked == 0 || l.largest <= l.smallest*sameSize {
		return l
	}
	l.Slope = (w*xy - x*y) / (w*xx - x*x)
	if l.Intercept = (y - l.Slope*x) / w; l.Intercept < 0 {
		// No node is so small that the container needs nothing on it.
		l.Trend = Trend{Slope: xy / xx}
	}
	if !(l.Slope > 0) {
		return l
	}
	for _, c := range witnesses {
		if size := c.size[dimension]; size > 0 {
			l.shortfall = max(l.shortfall, c.need/l.at(size))
		}
	}
	l.misfit = math.Sqrt(max(0, 1-(l.Intercept*y+l.Slope*xy)/yy))
	flatMisfit := math.Sqrt(max(0, 1-y*y/(w*yy)))
	l.explains = l.at(l.largest) > l.at(l.smallest)*leastClimb && l.misfit < 0.8*flatMisfit
	return l
}

func (l *line) at(size float64) float64 { return l.Intercept + l.Slope*size }

// above returns by how many doublings the size asked for is over those seen.
func (l *line) above() float64 {
	if l.largest == 0 || l.asked <= l.largest {
		return 0
	}
	return math.Log2(l.asked / l.largest)
}

// below returns by how many halvings it is under them.
func (l *line) below() float64 {
	return max(0, math.Log2(l.smallest/l.asked))
}
