package prometheus

import (
	"math"
	"sort"

	"github.com/prometheus/common/model"
)

// points is in order of time.
type points []model.SamplePair

// life returns the times of the first point and the last.
func (p points) life() span { return span{p[0].Timestamp, p[len(p)-1].Timestamp} }

// upTo returns the points that are no later than t.
func (p points) upTo(t model.Time) points {
	return p[:sort.Search(len(p), func(i int) bool { return p[i].Timestamp > t })]
}

// at returns the value that held at t, or else the first. It is zero for no
// points and for a value that makes no sense.
func (p points) at(t model.Time) float64 {
	if len(p) == 0 {
		return 0
	}
	if value := p[max(0, len(p.upTo(t))-1)].Value; usable(value) {
		return float64(value)
	}
	return 0
}

// rise returns how far a counter rose during a span. One that is new, or has
// been reset, rose from zero.
func (p points) rise(during span) float64 {
	before, after := p.upTo(during.from).at(during.from), p.upTo(during.to).at(during.to)
	if after < before {
		return after
	}
	return after - before
}

// usable rules out NaN, infinities and negative numbers.
func usable(value model.SampleValue) bool { return value >= 0 && value <= math.MaxFloat64 }

// withoutStaleMarkers drops each lone NaN. That marks a series that has ended
// or missed a scrape, and VictoriaMetrics returns it where Prometheus does not.
func (p points) withoutStaleMarkers() points {
	kept, afterSound := p[:0], true
	for i, point := range p {
		beforeSound := i+1 == len(p) || usable(p[i+1].Value)
		if !math.IsNaN(float64(point.Value)) || !afterSound || !beforeSound {
			kept = append(kept, point)
		}
		afterSound = usable(point.Value)
	}
	return kept
}
