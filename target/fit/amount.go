package fit

import (
	"math/bits"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podspec"
)

// amount is a [podspec.Amount], or absent.
type amount podspec.Amount

const (
	// absent is a value that is not set. Only the solver tells it from zero, since it must know what to write.
	absent    amount = -1
	unbounded        = amount(podspec.Unbounded)
	largest          = amount(podspec.Largest)
	core             = amount(podspec.Core)
	kibibyte         = amount(podspec.Kibibyte)
	mebibyte         = amount(podspec.Mebibyte)
)

func amountOf(q *resource.Quantity, ifNil amount) amount {
	if q == nil {
		return ifNil
	}
	return amount(podspec.AmountOf(q))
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
func (a amount) roundUp(step amount) amount {
	return amount(podspec.Amount(a).RoundUp(podspec.Amount(step)))
}

// unit is the least step of a resource: a millicore or a byte.
type unit amount

const (
	millicore = unit(podspec.Millicore)
	wholeByte = unit(podspec.Byte)
)

func (u unit) resource() podspec.Resource {
	if u == millicore {
		return podspec.CPU
	}
	return podspec.Memory
}

func (u unit) fromFloat(value float64) amount       { return amount(u.resource().Amount(value)) }
func (u unit) quantity(a amount) *resource.Quantity { return u.resource().Quantity(podspec.Amount(a)) }
func (u unit) down(a amount) amount                 { return a.roundDown(amount(u)) }
func (u unit) up(a amount) amount                   { return a.roundUp(amount(u)) }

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
