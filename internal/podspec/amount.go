package podspec

import (
	"maps"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Amount is thousandths of a core or of a byte. The API server keeps that
// precision, so a limit of 1.2Gi, which is no whole number of bytes, is exact.
type Amount int64

// Some amounts.
const (
	Millicore Amount = 1
	Core      Amount = 1000
	Byte      Amount = 1000
	Kibibyte         = Byte << 10
	Mebibyte         = Byte << 20
	// Largest is the most that is sized: 1Pi, or as many cores.
	Largest = Byte << 50
	// Unbounded stands for any value above Largest. Sums stop at it.
	Unbounded Amount = 1<<62 - 1
)

// AmountOf takes a negative quantity for zero.
func AmountOf(q *resource.Quantity) Amount {
	// Comparing as floats keeps an exponent such as 1e999999999 from being expanded.
	switch value := q.AsApproximateFloat64(); {
	case q.Sign() <= 0:
		return 0
	case !(value*1000 <= float64(Largest)):
		return Unbounded
	case value < 0.001:
		return 1
	}
	return Amount(q.MilliValue())
}

// Value returns cores or bytes.
func (a Amount) Value() float64 { return float64(a) / 1000 }

// RoundUp returns a multiple of step.
func (a Amount) RoundUp(step Amount) Amount {
	a = min(a+step-1, Unbounded)
	return a - a%step
}

// Resource is CPU or memory.
type Resource int

// The resources that are sized, and their number.
const (
	CPU Resource = iota
	Memory
	Resources
)

// Name returns the resource's key in a list.
func (r Resource) Name() corev1.ResourceName {
	return [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}[r]
}

// Unit is the resource's least step: a millicore or a byte.
func (r Resource) Unit() Amount { return [...]Amount{Millicore, Byte}[r] }

// In returns zero for a resource that is not listed.
func (r Resource) In(list corev1.ResourceList) Amount {
	if q, listed := list[r.Name()]; listed {
		return AmountOf(&q)
	}
	return 0
}

// Amount rounds cores or bytes up to a whole unit, forgiving the error in a value such as 0.07.
func (r Resource) Amount(value float64) Amount {
	if !(value > 0) {
		return 0
	}
	unit := r.Unit()
	units := math.Ceil(float64(value*float64(1000/unit)) - 1e-6)
	return Amount(min(max(units, 1), float64(Largest/unit))) * unit
}

// Quantity returns an amount as people write it.
func (r Resource) Quantity(a Amount) *resource.Quantity {
	switch {
	case r == CPU || a%Byte != 0:
		return resource.NewMilliQuantity(int64(a), resource.DecimalSI)
	case a%Kibibyte == 0:
		return resource.NewQuantity(int64(a/Byte), resource.BinarySI)
	}
	return resource.NewQuantity(int64(a/Byte), resource.DecimalSI)
}

// With returns a list that has the amount. It is a copy unless nothing changes.
func (r Resource) With(list corev1.ResourceList, a Amount) corev1.ResourceList {
	if a == r.In(list) {
		return list
	}
	return with(list, r.Name(), *r.Quantity(a))
}

func with(list corev1.ResourceList, name corev1.ResourceName, value resource.Quantity) corev1.ResourceList {
	changed := make(corev1.ResourceList, len(list)+1)
	maps.Copy(changed, list)
	changed[name] = value
	return changed
}
