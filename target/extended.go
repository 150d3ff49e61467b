package target

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/internal/podspec"
)

// isExtended reports whether only some nodes have a resource, such as a GPU or huge pages.
func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// extendedResources returns how much of each the pod needs at once; nil for none.
func extendedResources(pod *corev1.Pod) corev1.ResourceList {
	var needed corev1.ResourceList
	for container := range podspec.Containers(&pod.Spec) {
		for _, list := range [...]corev1.ResourceList{container.Resources.Requests, container.Resources.Limits} {
			for name, amount := range list {
				if !isExtended(name) || amount.Sign() <= 0 {
					continue
				}
				if needed == nil {
					needed = corev1.ResourceList{}
				}
				needed[name] = *resource.NewQuantity(int64(podspec.Request(pod, name).Value()), resource.DecimalSI)
			}
		}
	}
	return needed
}

// hasResources counts capacity too, since allocatable is zero while a device plugin restarts.
func hasResources(node *corev1.Node, needed corev1.ResourceList) bool {
	for name := range needed {
		if max(valueOf(node.Status.Capacity, name), valueOf(node.Status.Allocatable, name)) < valueOf(needed, name) {
			return false
		}
	}
	return true
}

// acceleratorFamily returns the family of a node with these resources, or "".
func acceleratorFamily(resources corev1.ResourceList) string {
	for name, amount := range resources {
		if amount.Sign() > 0 && isExtended(name) && podkey.IsAccelerator(string(name)) {
			return podkey.GPUFamily
		}
	}
	return ""
}
