package report

import (
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// resource lets one piece of code present both CPU and memory.
type resource int

const (
	cpu resource = iota
	memory
	resourceCount
)

func (r resource) String() string { return pick(r, "CPU", "memory") }

// key is the name in a manifest.
func (r resource) key() string { return string(r.inSpec().Name()) }

func pick[T any](r resource, forCPU, forMemory T) T {
	if r == cpu {
		return forCPU
	}
	return forMemory
}

func (r resource) of(answer *recommender.Recommendation) *recommender.Estimate {
	return pick(r, &answer.CPU, &answer.Memory)
}

// quantity returns a value to put in a manifest, so it rounds up.
func (r resource) quantity(value float64) string {
	const floatError = 1e-8
	whole := max(0, math.Ceil(pick(r, value*1000, value/mebibyte)-floatError))
	return strconv.FormatFloat(whole, 'f', 0, 64) + pick(r, "m", "Mi")
}

// unit returns the unit that suits values up to most, and its size.
func (r resource) unit(most float64) (name string, size float64) {
	if most < pick(r, 2.0, 2*gibibyte) {
		return pick(r, "m", "Mi"), pick(r, 0.001, mebibyte)
	}
	return pick(r, " cores", "Gi"), pick(r, 1.0, gibibyte)
}

// amount returns a value to read, in the unit that suits values up to most.
func (r resource) amount(value, most float64) string {
	name, size := r.unit(most)
	if value >= 100*size {
		return plainNumber(math.Round(value/size)) + name
	}
	return plainNumber(math.Round(value/size*10)/10) + name
}

func (r resource) inSpec() podspec.Resource { return pick(r, podspec.CPU, podspec.Memory) }

func (r resource) with(list corev1.ResourceList, value float64) corev1.ResourceList {
	if list == nil {
		list = corev1.ResourceList{}
	}
	list[r.inSpec().Name()] = *r.inSpec().Quantity(r.inSpec().Amount(value))
	return list
}

// manifest does not round up to MiB, which could take a request past its limit.
func (r resource) manifest(value float64) string {
	if r == memory && math.Mod(value, mebibyte) != 0 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return r.quantity(value)
}
