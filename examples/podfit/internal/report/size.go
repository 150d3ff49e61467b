package report

import (
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// size is a container's requests and limits.
type size podspec.Size

func sizeOf(resources corev1.ResourceRequirements) size {
	return size(podspec.SizeOf(new(podspec.WithDefaults(resources, nil))))
}

func (s size) request(res resource) float64 { return s[res.inSpec()].Request.Value() }

func (s size) limit(res resource) float64 { return s[res.inSpec()].Limit.Value() }

// resources returns what the largest pod has.
func (r Requests) resources() (resources corev1.ResourceRequirements) {
	for res := range resourceCount {
		request, limit := pick(res, r.Largest.CPURequest, r.Largest.MemoryRequest), pick(res, r.Largest.CPULimit, r.Largest.MemoryLimit)
		if limit > 0 {
			resources.Limits = res.with(resources.Limits, limit)
		}
		// A request that is not known must not be taken to equal its limit.
		if request > 0 || limit > 0 {
			resources.Requests = res.with(resources.Requests, request)
		}
	}
	return resources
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
