package sizer

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/recommender"
)

// kind is CPU or memory.
type kind int

const (
	cpu kind = iota
	memory
	kinds
)

func (k kind) name() corev1.ResourceName {
	return [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}[k]
}

func (k kind) estimate(r *recommender.Recommendation) *recommender.Estimate {
	return [...]*recommender.Estimate{&r.CPU, &r.Memory}[k]
}

// An amount is in thousandths of a core or of a byte, as the API server keeps them: 1.2Gi is no whole number of bytes.
const (
	whole    = 1000
	mebibyte = whole << 20
	// largest leaves room to add amounts up.
	largest = 1 << 57
)

// amount rounds cores up to a millicore, and bytes to a byte.
func (k kind) amount(value float64) int64 {
	const slack = 1e-6 // a float holds 70m as a little more or less
	if k == cpu {
		value = math.Ceil(value*whole - slack)
	} else {
		value = math.Ceil(value) * whole
	}
	return int64(min(max(value, 0), largest))
}

// valueOf returns an amount in cores or bytes.
func valueOf(amount int64) float64 { return float64(amount) / whole }

func (k kind) in(list corev1.ResourceList) int64 {
	q, listed := list[k.name()]
	if !listed || q.Sign() <= 0 {
		return 0
	}
	if q.AsApproximateFloat64() >= largest/whole {
		return largest
	}
	return q.MilliValue()
}

func (k kind) quantity(amount int64) *resource.Quantity {
	if k == memory && amount%(whole<<10) == 0 {
		return resource.NewQuantity(amount/whole, resource.BinarySI)
	}
	return resource.NewMilliQuantity(amount, resource.DecimalSI)
}

// pair holds amounts. Zero means none.
type pair struct{ request, limit int64 }

// exceeds reports whether the request or the limit is higher than the other's.
func (p pair) exceeds(other pair) bool { return p.request > other.request || p.limit > other.limit }

// limitIsUnder takes no limit for the highest.
func (p pair) limitIsUnder(other pair) bool {
	return p.limit > 0 && (other.limit == 0 || p.limit < other.limit)
}

// size is one container's CPU and memory.
type size [kinds]pair

func sizeOf(resources *corev1.ResourceRequirements) (s size) {
	for k := range kinds {
		s[k] = pair{k.in(resources.Requests), k.in(resources.Limits)}
	}
	return s
}
