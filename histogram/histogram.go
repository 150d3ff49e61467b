// Package histogram keeps a distribution in which older samples weigh less.
//
// A sample's weight halves with every half life that passes. Quantiles are
// within the relative accuracy given to [New] for values from [MinValue] to
// [MaxValue], and memory follows the range of values seen: at an accuracy of
// 2%, 200 bytes for each doubling.
//
// Samples may come in any order. The caller supplies time, and the same calls
// give the same bits on every architecture. A Histogram is not safe for
// concurrent use while it is being changed.
package histogram

import (
	"errors"
	"fmt"
	"iter"
	"time"
)

const (
	// MinValue is the least value that is told from zero.
	MinValue = 0x1p-30
	// MaxValue is the largest value, and the largest weight, that is accepted.
	MaxValue = 0x1p60
)

// ErrInvalid means an argument that is NaN or out of range. Nothing was changed.
var ErrInvalid = errors.New("histogram: invalid argument")

// Histogram is a decaying distribution. Make one with [New] or by decoding.
type Histogram struct {
	layout  layout
	decay   decay
	buckets buckets
}

// New returns an empty histogram. relativeAccuracy is from 0.0001 to 0.5, and
// halfLife is a second or more.
func New(relativeAccuracy float64, halfLife time.Duration) (*Histogram, error) {
	if !(relativeAccuracy >= finestAccuracy && relativeAccuracy <= 0.5) {
		return nil, fmt.Errorf("%w: relative accuracy %v is not from %v to 0.5", ErrInvalid, relativeAccuracy, finestAccuracy)
	}
	if halfLife < time.Second {
		return nil, fmt.Errorf("%w: half life %v is under a second", ErrInvalid, halfLife)
	}
	return &Histogram{layout: layoutFor(relativeAccuracy), decay: newDecay(halfLife)}, nil
}

// Add counts a value that had the given weight at the given time. It takes
// constant time, and allocates only when the range of values grows.
func (h *Histogram) Add(value, weight float64, at time.Time) error {
	if !h.accepts(value, weight) {
		return h.rejection(value, weight)
	}
	if weight > 0 {
		h.buckets.add(h.layout.index(value), float64(weight*h.growthAt(at)))
	}
	return nil
}

// Sample is a value and its weight.
type Sample struct {
	Value, Weight float64
}

// AddAll is Add for samples that share a time, and quicker. It adds all or none.
func (h *Histogram) AddAll(samples []Sample, at time.Time) error {
	var total float64
	for _, s := range samples {
		if !inRange(s.Value) || !inRange(s.Weight) {
			return h.rejection(s.Value, s.Weight)
		}
		total += s.Weight
	}
	if h.layout == 0 {
		return h.rejection(0, 0)
	}
	if total > 0 {
		growth := h.growthAt(at)
		for _, s := range samples {
			h.buckets.add(h.layout.index(s.Value), float64(s.Weight*growth))
		}
	}
	return nil
}

// growthAt returns the factor for a weight that is about to be added.
func (h *Histogram) growthAt(at time.Time) float64 {
	age := h.decay.sinceLandmark(at)
	if age > maxGrowth || h.Empty() {
		h.moveLandmark(h.decay.landmarkFor(at))
		age = h.decay.sinceLandmark(at)
	}
	return exp2(age)
}

// Move changes the value of weight that was added at the given time, as when a
// running peak rises. It moves no more than from's bucket holds.
func (h *Histogram) Move(from, to, weight float64, at time.Time) error {
	if !h.accepts(from, weight) {
		return h.rejection(from, weight)
	}
	if !h.accepts(to, weight) {
		return h.rejection(to, weight)
	}
	if source, sink := h.layout.index(from), h.layout.index(to); source != sink {
		h.buckets.move(source, sink, weight*exp2(min(h.decay.sinceLandmark(at), maxGrowth)))
	}
	return nil
}

// Quantile returns the least value that has a share q of the weight at or below
// it. ok is false if the histogram is empty or q is not from 0 to 1.
func (h *Histogram) Quantile(q float64) (value float64, ok bool) {
	if h.Empty() || !(q >= 0 && q <= 1) {
		return 0, false
	}
	// Walking down from the top is shorter for the quantiles that size things.
	room := (1 - q) * h.buckets.total
	var found int32
	for index, weight := range h.buckets.descending() {
		found = index
		if room -= weight; room < 0 && q > 0 {
			break
		}
	}
	return h.layout.value(found), true
}

// Mean returns the weighted mean of the buckets' midpoints, or zero for an empty histogram.
func (h *Histogram) Mean() float64 {
	if len(h.buckets.weights) == 0 || h.Empty() {
		return 0
	}
	return h.layout.sum(h.buckets.first, h.buckets.weights) / h.buckets.total
}

// Descending yields the value of every bucket that has weight, highest first,
// with its share of the total.
func (h *Histogram) Descending() iter.Seq2[float64, float64] {
	return func(yield func(value, share float64) bool) {
		for index, weight := range h.buckets.descending() {
			if !yield(h.layout.value(index), weight/h.buckets.total) {
				return
			}
		}
	}
}

// Empty reports whether the histogram has no weight. Decay alone never empties it.
func (h *Histogram) Empty() bool {
	return h.buckets.total == 0
}

// Redate takes the weights as they stand at from to be those at to, and lets them
// fade from there with the given half life. With equal times it only changes the half life.
func (h *Histogram) Redate(from, to time.Time, halfLife time.Duration) error {
	if halfLife < time.Second || h.layout == 0 {
		return fmt.Errorf("%w: half life %v is under a second, or the histogram was not made by New", ErrInvalid, halfLife)
	}
	if halfLife == h.decay.halfLife && from.Equal(to) {
		return nil
	}
	// Whatever the times, the weights neither fade to nothing nor overflow.
	age := max(-maxGrowth, min(h.decay.sinceLandmark(from), maxGrowth))
	h.decay = newDecay(halfLife)
	h.decay.landmark = h.decay.landmarkFor(to)
	h.buckets.scale(exp2(h.decay.sinceLandmark(to) - age))
	return nil
}

func (h *Histogram) moveLandmark(landmark float64) {
	if !h.Empty() {
		h.buckets.scale(exp2(h.decay.landmark - landmark))
	}
	h.decay.landmark = landmark
}

func (h *Histogram) accepts(value, weight float64) bool {
	return inRange(value) && inRange(weight) && h.layout != 0
}

func (h *Histogram) rejection(value, weight float64) error {
	switch {
	case !inRange(value):
		return fmt.Errorf("%w: value %v is not from 0 to 2^60", ErrInvalid, value)
	case !inRange(weight):
		return fmt.Errorf("%w: weight %v is not from 0 to 2^60", ErrInvalid, weight)
	}
	return fmt.Errorf("%w: the histogram was not made by New", ErrInvalid)
}

func inRange(x float64) bool { return x >= 0 && x <= MaxValue }
