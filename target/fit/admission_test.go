package fit_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podspec"
)

// This file models the API server's admission in quantities, and shares no
// arithmetic with the package.

var resources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// fill adds to a list what it lacks of the others, the earliest first.
func fill(list *corev1.ResourceList, others ...corev1.ResourceList) {
	filled := corev1.ResourceList{}
	for _, other := range slices.Backward(others) {
		maps.Copy(filled, other)
	}
	maps.Copy(filled, *list)
	*list = filled
}

func defaulted(pod *corev1.Pod, limitRanges []corev1.LimitRange) *corev1.Pod {
	pod = pod.DeepCopy()
	for container := range podspec.Containers(&pod.Spec) {
		r := &container.Resources
		fill(&r.Requests, r.Limits)
		for _, item := range items(limitRanges, corev1.LimitTypeContainer) {
			fill(&r.Limits, item.Default, item.Max)
			fill(&r.Requests, item.DefaultRequest, item.Default, item.Max, item.Min)
		}
	}
	return pod
}

func items(limitRanges []corev1.LimitRange, kind corev1.LimitType) (found []corev1.LimitRangeItem) {
	for _, limitRange := range limitRanges {
		for _, item := range limitRange.Spec.Limits {
			if item.Type == kind {
				found = append(found, item)
			}
		}
	}
	return found
}

func sum(a, b corev1.ResourceList) corev1.ResourceList {
	total := corev1.ResourceList{}
	for _, list := range []corev1.ResourceList{a, b} {
		for name, value := range list {
			q := total[name].DeepCopy()
			q.Add(value)
			total[name] = q
		}
	}
	return total
}

func aggregate(spec *corev1.PodSpec, of func(corev1.ResourceRequirements) corev1.ResourceList) corev1.ResourceList {
	var stages []corev1.ResourceList
	total := corev1.ResourceList{}
	for container, role := range podspec.Containers(spec) {
		if next := sum(total, of(container.Resources)); role == podspec.Init {
			stages = append(stages, next)
		} else {
			total = next
		}
	}
	for _, stage := range stages {
		raiseTo(total, stage)
	}
	return total
}

func raiseTo(list, least corev1.ResourceList) {
	for name, value := range least {
		if now, has := list[name]; !has || value.Cmp(now) > 0 {
			list[name] = value
		}
	}
}

func requestsOf(r corev1.ResourceRequirements) corev1.ResourceList { return r.Requests }
func limitsOf(r corev1.ResourceRequirements) corev1.ResourceList   { return r.Limits }

func podTotals(spec *corev1.PodSpec) corev1.ResourceRequirements {
	totals := *cmp.Or(spec.Resources, &corev1.ResourceRequirements{})
	fill(&totals.Requests, aggregate(spec, requestsOf), totals.Limits)
	fill(&totals.Limits, aggregate(spec, limitsOf))
	return totals
}

func atMost(what string, list, most corev1.ResourceList) error {
	for name, bound := range most {
		if value, has := list[name]; has && value.Cmp(bound) > 0 {
			return fmt.Errorf("%s: %s %s is above %s", what, name, &value, &bound)
		}
	}
	return nil
}

func present(what string, wanted, list corev1.ResourceList) error {
	for name := range wanted {
		if _, has := list[name]; !has {
			return fmt.Errorf("%s: %s is not set", what, name)
		}
	}
	return nil
}

func meets(item corev1.LimitRangeItem, r corev1.ResourceRequirements) error {
	for name, ratio := range item.MaxLimitRequestRatio {
		request, limit := r.Requests[name], r.Limits[name]
		if request.IsZero() || limit.IsZero() || float64(limit.MilliValue())/float64(request.MilliValue())*1000 > float64(ratio.MilliValue()) {
			return fmt.Errorf("%s ratio of %s to %s", item.Type, &limit, &request)
		}
	}
	return errors.Join(
		present("min", item.Min, r.Requests), atMost("min", item.Min, r.Requests), atMost("min", item.Min, r.Limits),
		present("max", item.Max, r.Limits), atMost("max", r.Requests, item.Max), atMost("max", r.Limits, item.Max))
}

// admit judges a defaulted pod.
func admit(pod *corev1.Pod, limitRanges []corev1.LimitRange, quota corev1.ResourceList) error {
	podLevel, totals := cmp.Or(pod.Spec.Resources, &corev1.ResourceRequirements{}), podTotals(&pod.Spec)
	quotaRequests, quotaLimits := corev1.ResourceList{}, corev1.ResourceList{}
	for _, name := range resources {
		for prefix, list := range map[corev1.ResourceName]corev1.ResourceList{"requests.": quotaRequests, "limits.": quotaLimits} {
			if hard, has := quota[prefix+name]; has {
				list[name] = hard
			}
		}
	}
	errs := []error{
		atMost("pod-level request", aggregate(&pod.Spec, requestsOf), podLevel.Requests),
		atMost("pod-level limit", totals.Requests, podLevel.Limits),
		atMost("quota", totals.Requests, quotaRequests), atMost("quota", totals.Limits, quotaLimits),
	}
	for container, role := range podspec.Containers(&pod.Spec) {
		r := container.Resources
		errs = append(errs, atMost("request", r.Requests, r.Limits))
		if role == podspec.App {
			errs = append(errs, atMost("pod-level limit", r.Limits, podLevel.Limits))
		}
		if len(podLevel.Requests)+len(podLevel.Limits) == 0 {
			errs = append(errs, present("quota", quotaRequests, r.Requests), present("quota", quotaLimits, r.Limits))
		}
		for _, item := range items(limitRanges, corev1.LimitTypeContainer) {
			errs = append(errs, meets(item, r))
		}
	}
	for _, item := range items(limitRanges, corev1.LimitTypePod) {
		errs = append(errs, meets(item, totals))
	}
	return errors.Join(errs...)
}

func qosClass(pod *corev1.Pod) corev1.PodQOSClass {
	set, equal, values := 0, 0, 0
	for container := range podspec.Containers(&pod.Spec) {
		for _, name := range resources {
			request, limit := container.Resources.Requests[name], container.Resources.Limits[name]
			values++
			if !request.IsZero() || !limit.IsZero() {
				set++
			}
			if !limit.IsZero() && limit.Equal(request) {
				equal++
			}
		}
	}
	switch {
	case set == 0:
		return corev1.PodQOSBestEffort
	case equal == values:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}

// usedBy returns what a quota's status shows with just this pod. A lowered value
// counts until the container's status shows it.
func usedBy(pod *corev1.Pod) corev1.ResourceList {
	pod = pod.DeepCopy()
	for container := range podspec.Containers(&pod.Spec) {
		if status := podspec.Status(&pod.Status, container.Name); status != nil {
			raiseTo(container.Resources.Requests, status.Resources.Requests)
			raiseTo(container.Resources.Limits, status.Resources.Limits)
		}
	}
	used, totals := map[corev1.ResourceName]resource.Quantity{}, podTotals(&pod.Spec)
	for _, name := range resources {
		used["requests."+name], used["limits."+name] = totals.Requests[name], totals.Limits[name]
	}
	return used
}
