package histogram

import (
	"math"
	"math/bits"
)

// layout maps values to buckets. It is the number n of equal buckets into which
// each doubling is cut, so a float's own bits give the index without a logarithm.
// The worst relative error is 1/(2n+1), in the first bucket of a doubling:
//
//	accuracy  n
//	5%        10
//	2%        25
//	1%        50
type layout uint32

const (
	finestAccuracy        = 0.0001
	finestLayout   layout = 5000

	// zeroIndex is the bucket of values under MinValue.
	zeroIndex = 0

	mantissaBits = 52
	exponentBias = 1023
)

func layoutFor(relativeAccuracy float64) layout {
	// Rounding down and adding one leaves room for floating-point error at an edge.
	return layout((1/relativeAccuracy-1)/2) + 1
}

func (l layout) index(value float64) int32 {
	if value < MinValue {
		return zeroIndex
	}
	// Read as a fixed-point number, a float is its exponent plus its fraction.
	index, _ := bits.Mul64(math.Float64bits(value), uint64(l)<<(64-mantissaBits))
	return int32(index)
}

// value returns the point of a bucket that is relatively nearest to both edges.
func (l layout) value(index int32) float64 {
	if index == zeroIndex {
		return 0
	}
	exponent, step := uint32(index)/uint32(l), uint32(index)%uint32(l)
	low := int64(l) + int64(step)
	harmonicMean := float64(2*low*(low+1)) / float64((2*low+1)*int64(l))
	return harmonicMean * math.Float64frombits(uint64(exponent)<<mantissaBits)
}

// sum adds up weight times midpoint over a run of buckets. Those of one doubling are equally wide, so it needs no division for each.
func (l layout) sum(first int32, weights []float64) (sum float64) {
	exponent, step := uint32(first)/uint32(l), uint32(first)%uint32(l)
	width := math.Float64frombits(uint64(exponent)<<mantissaBits) / float64(l)
	for ; len(weights) > 0; width, step = 2*width, 0 {
		doubling := weights[:min(len(weights), int(uint32(l)-step))]
		var widths float64
		middle := float64(uint32(l)+step) + 0.5
		for _, weight := range doubling {
			widths += float64(weight * middle)
			middle++
		}
		sum, weights = sum+float64(widths*width), weights[len(doubling):]
	}
	return sum
}
