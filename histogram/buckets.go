package histogram

import (
	"iter"
	"slices"
)

// buckets holds the weights of one unbroken run of indexes, and of zero apart.
type buckets struct {
	weights []float64
	first   int32 // the index of weights[0]
	zero    float64
	total   float64
}

// negligible is the share of the total that float64 can no longer add to it.
const negligible = 0x1p-60

func (b *buckets) add(index int32, weight float64) {
	if i := uint(index - b.first); i < uint(len(b.weights)) {
		b.weights[i] += weight
	} else {
		b.addOutside(index, weight)
	}
	b.total += weight
}

func (b *buckets) addOutside(index int32, weight float64) {
	if index == zeroIndex || weight == 0 {
		b.zero += weight
		return
	}
	if len(b.weights) == 0 {
		b.first = index
	}
	first := min(b.first, index)
	size := int(max(b.first+int32(len(b.weights)), index+1) - first)
	// Growing to the allocator's next size, where append would double, keeps many histograms small.
	grown := b.weights
	if size > cap(grown) {
		grown = slices.Grow([]float64(nil), size)
	}
	grown = grown[:size]
	shift := int(b.first - first)
	copy(grown[shift:], b.weights)
	clear(grown[:shift])
	clear(grown[shift+len(b.weights):])
	grown[index-first] = weight
	b.weights, b.first = grown, first
}

func (b *buckets) move(source, sink int32, weight float64) {
	from := &b.zero
	if source != zeroIndex {
		i := uint(source - b.first)
		if i >= uint(len(b.weights)) {
			return
		}
		from = &b.weights[i]
	}
	// What rounding would leave behind goes too, or it would pass for a sample.
	if weight > *from*(1-1e-9) {
		weight = *from
	}
	*from -= weight
	total := b.total
	b.add(sink, weight)
	b.total = total
	b.trim(0)
}

// scale multiplies every weight, and lets go of edges that have faded away.
func (b *buckets) scale(factor float64) {
	b.zero *= factor
	b.total = b.zero
	for i, weight := range b.weights {
		b.weights[i] = weight * factor
		b.total += b.weights[i]
	}
	b.trim(b.total * negligible)
	if len(b.weights) < cap(b.weights)/2 {
		b.weights = append([]float64(nil), b.weights...)
	}
}

func (b *buckets) trim(threshold float64) {
	start, end := 0, len(b.weights)
	for start < end && b.weights[end-1] <= threshold {
		end--
	}
	for start < end && b.weights[start] <= threshold {
		start++
	}
	if start > 0 {
		copy(b.weights, b.weights[start:end])
	}
	b.weights = b.weights[:end-start]
	b.first += int32(start)
}

// descending yields the index and weight of every bucket that has any.
func (b *buckets) descending() iter.Seq2[int32, float64] {
	return func(yield func(int32, float64) bool) {
		for i := len(b.weights) - 1; i >= -1; i-- {
			index, weight := int32(zeroIndex), b.zero
			if i >= 0 {
				index, weight = b.first+int32(i), b.weights[i]
			}
			if weight > 0 && !yield(index, weight) {
				return
			}
		}
	}
}
