package report

import (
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
