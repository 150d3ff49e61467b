package sizer

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/fit"
)

// The lists of resources belong to the caller's cache, so nothing here changes one in place.

func with(list corev1.ResourceList, k kind, value resource.Quantity) corev1.ResourceList {
	changed := corev1.ResourceList{}
	maps.Copy(changed, list)
	changed[k.name()] = value
	return changed
}

func withAmount(list corev1.ResourceList, k kind, amount int64) corev1.ResourceList {
	if amount == k.in(list) {
		return list
	}
	return with(list, k, *k.quantity(amount))
}

// onto returns a container that has the size, and any other resources that it had.
func (s size) onto(name string, had *corev1.ResourceRequirements) fit.Container {
	resources := *had
	for k := range kinds {
		resources.Requests = withAmount(resources.Requests, k, s[k].request)
		resources.Limits = withAmount(resources.Limits, k, s[k].limit)
	}
	return fit.Container{Name: name, Resources: resources}
}

// withDefaults adds what the API server does before it calls a webhook, which a template lacks.
func withDefaults(resources corev1.ResourceRequirements, limitRanges []corev1.LimitRange) corev1.ResourceRequirements {
	resources.Requests = withMissing(resources.Requests, resources.Limits)
	for i := range limitRanges {
		for _, item := range limitRanges[i].Spec.Limits {
			if item.Type == corev1.LimitTypeContainer {
				resources.Limits = withMissing(resources.Limits, item.Default, item.Max)
				resources.Requests = withMissing(resources.Requests, item.DefaultRequest, item.Default, item.Max, item.Min)
			}
		}
	}
	return resources
}

func withMissing(list corev1.ResourceList, defaults ...corev1.ResourceList) corev1.ResourceList {
	for _, from := range defaults {
		for k := range kinds {
			_, has := list[k.name()]
			if value, given := from[k.name()]; given && !has {
				list = with(list, k, value)
			}
		}
	}
	return list
}

// withResources returns a shallow copy of a pod, in which some containers have other resources.
func withResources(pod *corev1.Pod, containers ...fit.Container) *corev1.Pod {
	changed := *pod
	changed.Spec.InitContainers = slices.Clone(pod.Spec.InitContainers)
	changed.Spec.Containers = slices.Clone(pod.Spec.Containers)
	for _, c := range containers {
		podspec.Find(&changed.Spec, c.Name).Resources = c.Resources
	}
	return &changed
}

// layered returns every container's resources, from the last layer that has it or else from the pod.
func layered(from *corev1.Pod, layers ...[]fit.Container) []fit.Container {
	containers := make([]fit.Container, 0, len(from.Spec.InitContainers)+len(from.Spec.Containers))
	for container := range podspec.Containers(&from.Spec) {
		c := fit.Container{Name: container.Name, Resources: container.Resources}
		for _, layer := range layers {
			if i := slices.IndexFunc(layer, func(other fit.Container) bool { return other.Name == c.Name }); i >= 0 {
				c = layer[i]
			}
		}
		containers = append(containers, c)
	}
	return containers
}

// keepsClass reports whether the pod's QoS class stays, as a resize requires.
func (r *review) keepsClass(containers []fit.Container) bool {
	return qosClass(r.pod, containers) == qosClass(r.pod, nil)
}

func qosClass(pod *corev1.Pod, changed []fit.Container) corev1.PodQOSClass {
	anySet, allEqual := false, true
	for container := range podspec.Containers(&pod.Spec) {
		for _, p := range sizeIn(changed, container) {
			anySet = anySet || p != pair{}
			allEqual = allEqual && p.limit > 0 && p.request == p.limit
		}
	}
	switch {
	case !anySet:
		return corev1.PodQOSBestEffort
	case allEqual:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}
