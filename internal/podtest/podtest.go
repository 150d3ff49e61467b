// Package podtest builds pods and their constraints for tests, by hand or at random.
package podtest

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// List parses text such as "cpu=100m memory=1Gi". It is nil for "".
func List(text string) corev1.ResourceList {
	var list corev1.ResourceList
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		set(&list, corev1.ResourceName(name), resource.MustParse(value))
	}
	return list
}

func set(list *corev1.ResourceList, name corev1.ResourceName, value resource.Quantity) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = value
}

// Container returns a container with requests and limits in the form that [List] parses.
func Container(name, requests, limits string) corev1.Container {
	return corev1.Container{Name: name, Image: "app", Resources: corev1.ResourceRequirements{Requests: List(requests), Limits: List(limits)}}
}

// Sidecar is [Container] for a native sidecar.
func Sidecar(name, requests, limits string) corev1.Container {
	container := Container(name, requests, limits)
	container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	return container
}

// Pod returns the pod shop/pod.
func Pod(containers ...corev1.Container) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "pod"},
		Spec:       corev1.PodSpec{Containers: containers},
	}
}

// OwnedBy returns the owner references of an object with one controller.
func OwnedBy(apiVersion, kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, Controller: new(true)}}
}

// Run gives a pod the status of one that runs with the resources in its spec.
func Run(pod *corev1.Pod) *corev1.Pod {
	statuses := func(containers []corev1.Container) (all []corev1.ContainerStatus) {
		for _, container := range containers {
			all = append(all, corev1.ContainerStatus{
				Name:      container.Name,
				State:     corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
				Resources: container.Resources.DeepCopy(),
			})
		}
		return all
	}
	pod.Spec.NodeName, pod.Status.Phase = "n1", corev1.PodRunning
	pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses = statuses(pod.Spec.InitContainers), statuses(pod.Spec.Containers)
	return pod
}
