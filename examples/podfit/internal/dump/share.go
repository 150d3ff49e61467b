package dump

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// sharedLists has one copy of each list of resources. A container has up to five
// such maps, which would be most of a pod's memory, and its replicas have the same.
type sharedLists map[string]corev1.ResourceList

func (s sharedLists) shareIn(pod *corev1.Pod) {
	for container := range podspec.Containers(&pod.Spec) {
		s.share(&container.Resources.Requests)
		s.share(&container.Resources.Limits)
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			s.share(&statuses[i].AllocatedResources)
			if resources := statuses[i].Resources; resources != nil {
				s.share(&resources.Requests)
				s.share(&resources.Limits)
			}
		}
	}
}

func (s sharedLists) share(list *corev1.ResourceList) {
	if len(*list) == 0 {
		return
	}
	var key strings.Builder
	for _, name := range slices.Sorted(maps.Keys(*list)) {
		value := (*list)[name]
		key.WriteString(string(name) + "\x00" + value.String() + "\x00")
	}
	if shared, found := s[key.String()]; found {
		*list = shared
	} else {
		s[key.String()] = *list
	}
}
