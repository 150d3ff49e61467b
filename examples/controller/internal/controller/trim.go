package controller

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target"
)

// maxSharedLists bounds a trimmer's memory. A full one starts again.
const maxSharedLists = 4096

// trimmer makes objects small for the cache. The zero value works.
type trimmer struct {
	mu sync.Mutex
	// lists is by their CPU and memory. Each takes some 700 bytes, a container
	// has five, and the pods of one workload mostly have the same.
	lists map[[2]string]corev1.ResourceList
}

// trim drops the bulk of an object, which has no bearing on its size, before it
// is cached. A cached object must therefore never be written back whole.
func (t *trimmer) trim(cached any) (any, error) {
	if object, ok := cached.(client.Object); ok {
		target.TrimManagedFields(object)
		// The key stays, since a patch depends on whether there are any annotations.
		if annotations := object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
			annotations[corev1.LastAppliedConfigAnnotation] = ""
		}
	}
	switch o := cached.(type) {
	case *corev1.Node:
		o.Status.Images = nil
	case *corev1.Pod:
		t.trimSpec(&o.Spec)
		for _, statuses := range [][]corev1.ContainerStatus{o.Status.InitContainerStatuses, o.Status.ContainerStatuses} {
			for i := range statuses {
				status := &statuses[i]
				status.VolumeMounts, status.User, status.ImageID = nil, nil, ""
				t.share(&status.AllocatedResources)
				if status.Resources != nil {
					t.share(&status.Resources.Requests, &status.Resources.Limits)
				}
			}
		}
	case client.Object:
		if template := podspec.Template(o); template != nil {
			t.trimSpec(&template.Spec)
		}
	}
	return cached, nil
}

func (t *trimmer) trimSpec(spec *corev1.PodSpec) {
	spec.Volumes, spec.SecurityContext, spec.ImagePullSecrets = nil, nil, nil
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i, c := range containers {
			t.share(&c.Resources.Requests, &c.Resources.Limits)
			containers[i] = corev1.Container{Name: c.Name, Image: c.Image, Resources: c.Resources, ResizePolicy: c.ResizePolicy, RestartPolicy: c.RestartPolicy}
		}
	}
}

// share replaces each list that has only CPU and memory with an equal one that the cache has already.
func (t *trimmer) share(lists ...*corev1.ResourceList) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, list := range lists {
		var key [2]string
		others := len(*list)
		for k, name := range resourceNames {
			if amount, found := (*list)[name]; found {
				key[k] = amount.String()
				others--
			}
		}
		if others > 0 || len(*list) == 0 {
			continue
		}
		if t.lists == nil || len(t.lists) >= maxSharedLists {
			t.lists = map[[2]string]corev1.ResourceList{}
		}
		if t.lists[key] == nil {
			t.lists[key] = *list
		}
		*list = t.lists[key]
	}
}
