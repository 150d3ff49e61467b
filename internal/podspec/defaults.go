package podspec

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
)

// LimitRangeItems yields the items of one type.
func LimitRangeItems(limitRanges []corev1.LimitRange, kind corev1.LimitType) iter.Seq[*corev1.LimitRangeItem] {
	return func(yield func(*corev1.LimitRangeItem) bool) {
		for i := range limitRanges {
			for j := range limitRanges[i].Spec.Limits {
				if item := &limitRanges[i].Spec.Limits[j]; item.Type == kind && !yield(item) {
					return
				}
			}
		}
	}
}

// WithDefaults adds the CPU and memory that the API server does before it calls a webhook, and again after.
func WithDefaults(resources corev1.ResourceRequirements, limitRanges []corev1.LimitRange) corev1.ResourceRequirements {
	resources.Requests = withMissing(resources.Requests, resources.Limits)
	for item := range LimitRangeItems(limitRanges, corev1.LimitTypeContainer) {
		// The API server fills in a LimitRange's own defaults in this order.
		resources.Limits = withMissing(resources.Limits, item.Default, item.Max)
		resources.Requests = withMissing(resources.Requests, item.DefaultRequest, item.Default, item.Max, item.Min)
	}
	return resources
}

// PodLevelWithDefaults returns the pod-level resources as the API server completes them: where there
// are limits, a missing request is what the containers ask for or, if none does, the limit.
func PodLevelWithDefaults(spec *corev1.PodSpec) *corev1.ResourceRequirements {
	if spec.Resources == nil || len(spec.Resources.Limits) == 0 {
		return spec.Resources
	}
	asked := corev1.ResourceList{}
	for r := range Resources {
		var sum Sum
		for container, role := range Containers(spec) {
			if request, listed := WithDefaults(container.Resources, nil).Requests[r.Name()]; listed {
				sum.Add(role, AmountOf(&request))
				asked[r.Name()] = *r.Quantity(sum.Total())
			}
		}
	}
	own := *spec.Resources
	own.Requests = withMissing(own.Requests, asked, own.Limits)
	return &own
}

func withMissing(list corev1.ResourceList, defaults ...corev1.ResourceList) corev1.ResourceList {
	for r := range Resources {
		for _, from := range defaults {
			if _, has := list[r.Name()]; has {
				break
			}
			if value, given := from[r.Name()]; given {
				list = with(list, r.Name(), value)
			}
		}
	}
	return list
}
