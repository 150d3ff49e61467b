// Package podspec is Kubernetes' own arithmetic on a pod: its containers and their
// sizes, its total, its QoS class, its defaults, its resizes and the patch that changes it.
// Nothing here is podfit's choice, and nothing writes to a list that it was given.
package podspec

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Role is the part that a container plays in its pod.
type Role uint8

const (
	// App is an ordinary container.
	App Role = iota
	// Sidecar is an init container that keeps running.
	Sidecar
	// Init is an init container that ends before the next starts.
	Init
)

// Containers yields the init containers in order, and then the ordinary ones.
func Containers(spec *corev1.PodSpec) iter.Seq2[*corev1.Container, Role] {
	return func(yield func(*corev1.Container, Role) bool) {
		for i := range spec.InitContainers {
			container, role := &spec.InitContainers[i], Init
			if policy := container.RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
				role = Sidecar
			}
			if !yield(container, role) {
				return
			}
		}
		for i := range spec.Containers {
			if !yield(&spec.Containers[i], App) {
				return
			}
		}
	}
}

// Find returns the named container, or nil.
func Find(spec *corev1.PodSpec, name string) *corev1.Container {
	for container := range Containers(spec) {
		if container.Name == name {
			return container
		}
	}
	return nil
}

// Status returns the named container's status, or nil.
func Status(status *corev1.PodStatus, name string) *corev1.ContainerStatus {
	for _, statuses := range [...][]corev1.ContainerStatus{status.ContainerStatuses, status.InitContainerStatuses} {
		for i := range statuses {
			if statuses[i].Name == name {
				return &statuses[i]
			}
		}
	}
	return nil
}

// ComesWithNode reports whether a pod is a DaemonSet's or a static one.
func ComesWithNode(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
}
