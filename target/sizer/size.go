package sizer

import (
	"fmt"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/quantity"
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

// unit is the cores or bytes in one of a pair's whole numbers.
func (k kind) unit() float64 { return [...]float64{0.001, 1}[k] }

func (k kind) estimate(r *recommender.Recommendation) *recommender.Estimate {
	return [...]*recommender.Estimate{&r.CPU, &r.Memory}[k]
}

// amount rounds cores or bytes up to a pair's whole numbers.
func (k kind) amount(value float64) int64 {
	const slack = 1e-6 // a float holds 70m as a little more or less
	return int64(min(max(math.Ceil(value/k.unit()-slack), 0), 1<<56))
}

func (k kind) value(amount int64) float64 { return float64(amount) * k.unit() }

func (k kind) in(list corev1.ResourceList) int64 {
	q, listed := list[k.name()]
	if !listed {
		return 0
	}
	return k.amount(q.AsApproximateFloat64())
}

func (k kind) quantity(amount int64) *resource.Quantity {
	switch {
	case k == cpu:
		return resource.NewMilliQuantity(amount, resource.DecimalSI)
	case amount%(1<<20) != 0 && amount%1000 == 0:
		return resource.NewQuantity(amount, resource.DecimalSI)
	}
	return resource.NewQuantity(amount, resource.BinarySI)
}

// pair is in millicores or bytes. Zero means none.
type pair struct{ request, limit int64 }

// size is one container's CPU and memory.
type size [kinds]pair

func sizeOf(resources *corev1.ResourceRequirements) (s size) {
	for k := range kinds {
		s[k] = pair{k.in(resources.Requests), k.in(resources.Limits)}
	}
	return s
}

// writeTo sets the values that differ. The lists must not be shared.
func (s size) writeTo(resources *corev1.ResourceRequirements) {
	for k := range kinds {
		k.set(&resources.Requests, s[k].request)
		k.set(&resources.Limits, s[k].limit)
		if s[k].request == 0 && s[k].limit > 0 { // one that is left out would become the limit
			put(&resources.Requests, k.name(), resource.Quantity{})
		}
	}
}

func (k kind) set(list *corev1.ResourceList, amount int64) {
	switch {
	case amount == k.in(*list):
	case amount == 0:
		delete(*list, k.name())
	default:
		put(list, k.name(), *k.quantity(amount))
	}
}

func put(list *corev1.ResourceList, name corev1.ResourceName, value resource.Quantity) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = value
}

// MarshalText gives each request and limit, CPU first: "100m/0 64Mi/128Mi".
func (s size) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%s/%s %s/%s", cpu.quantity(s[cpu].request), cpu.quantity(s[cpu].limit),
		memory.quantity(s[memory].request), memory.quantity(s[memory].limit)), nil
}

func (s *size) UnmarshalText(text []byte) error {
	rest := string(text)
	for i, to := range [...]*int64{&s[cpu].request, &s[cpu].limit, &s[memory].request, &s[memory].limit} {
		var field string
		field, rest, _ = strings.Cut(rest, [...]string{"/", " "}[i%2])
		if field == "" || quantity.MayStall([]byte(field)) {
			return fmt.Errorf("%.80q is no size", text)
		}
		q, err := resource.ParseQuantity(field)
		if err != nil {
			return err
		}
		*to = kind(i / 2).amount(q.AsApproximateFloat64())
	}
	return nil
}
