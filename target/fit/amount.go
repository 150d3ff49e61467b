package fit

import (
	"math"
	"math/bits"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// amount is thousandths of a core or of a byte. The API server keeps that
// precision, so a limit of 1.2Gi, which is no whole number of bytes, is exact.
type amount int64

const (
	// absent is a request or limit that is not set, which differs from zero.
	absent amount = -1
	// unbounded is above any value that is sized. Arithmetic stops at it.
	unbounded amount = 1<<62 - 1
	// largest is the most that is sized: 1Pi, or as many cores.
	largest amount = 1000 << 50

	kibibyte amount = 1000 << 10
	mebibyte amount = 1000 << 20
)

func amountOf(q *resource.Quantity, ifNil amount) amount {
	if q == nil {
		return ifNil
	}
	// Comparing as floats keeps an exponent such as 1e999999999 from being expanded.
	switch value := q.AsApproximateFloat64(); {
	case q.Sign() <= 0:
		return 0
	case !(value*1000 <= float64(largest)):
		return unbounded
	case value < 0.001:
		return 1
	}
	return amount(q.MilliValue())
}

func amountIn(list corev1.ResourceList, name corev1.ResourceName, ifMissing amount) amount {
	if q, listed := list[name]; listed {
		return amountOf(&q, ifMissing)
	}
	return ifMissing
}

// plus counts an absent amount as nothing, and is absent only if both are.
func (a amount) plus(b amount) amount {
	if a == absent || b == absent {
		return max(a, b)
	}
	return min(a+b, unbounded)
}

// or returns b if a is absent.
func (a amount) or(b amount) amount {
	if a == absent {
		return b
	}
	return a
}

// times returns a × num / den, rounded down. The product has 128 bits.
func (a amount) times(num, den amount) amount {
	high, low := bits.Mul64(uint64(a), uint64(num))
	if high >= uint64(den) {
		return unbounded
	}
	quotient, _ := bits.Div64(high, low, uint64(den))
	return amount(min(quotient, uint64(unbounded)))
}

func (a amount) roundDown(step amount) amount { return a - a%step }
func (a amount) roundUp(step amount) amount   { return min(a+step-1, unbounded).roundDown(step) }

// unit is the least step of a resource: a millicore or a byte.
type unit amount

const (
	millicore unit = 1
	wholeByte unit = 1000
)

func (u unit) down(a amount) amount { return a.roundDown(amount(u)) }
func (u unit) up(a amount) amount   { return a.roundUp(amount(u)) }

// readableStep is a step that people can read and that is within 2% of a.
func (u unit) readableStep(a amount) amount {
	switch {
	case u == millicore || a < 64*kibibyte:
		return amount(u)
	case a < 64*mebibyte:
		return kibibyte
	}
	return mebibyte
}

// readableUp prefers whole Mi where that adds at most a fifteenth, as it always does from 15Mi.
func (u unit) readableUp(a amount) amount {
	if whole := a.roundUp(mebibyte); u == wholeByte && whole-a <= a/15 {
		return whole
	}
	return a.roundUp(u.readableStep(a))
}

// readableUpTo takes a finer step, or none, rather than round past most.
func (u unit) readableUpTo(a, most amount) amount {
	for _, rounded := range [...]amount{u.readableUp(a), a.roundUp(u.readableStep(a))} {
		if rounded <= most {
			return rounded
		}
	}
	return a
}

func (u unit) readableDown(a amount) amount { return a.roundDown(u.readableStep(a)) }

// fromFloat rounds cores or bytes up, forgiving the error in a value such as 0.07.
func (u unit) fromFloat(value float64) amount {
	if !(value > 0) {
		return 0
	}
	steps := math.Ceil(float64(value*float64(1000/u)) - 1e-6)
	return amount(min(max(steps, 1), float64(largest/amount(u)))) * amount(u)
}

func (u unit) quantity(a amount) resource.Quantity {
	switch {
	case u == millicore || a%amount(wholeByte) != 0:
		return *resource.NewMilliQuantity(int64(a), resource.DecimalSI)
	case a%kibibyte == 0:
		return *resource.NewQuantity(int64(a/1000), resource.BinarySI)
	}
	return *resource.NewQuantity(int64(a/1000), resource.DecimalSI)
}
