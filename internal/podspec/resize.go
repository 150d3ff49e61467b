package podspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// ResizeState is how the kubelet is getting on with a pod's last resize. It is empty if none is outstanding.
type ResizeState string

// The states of a resize.
const (
	ResizeInProgress ResizeState = "in-progress"
	ResizeError      ResizeState = "error"
	ResizeDeferred   ResizeState = "deferred"
	ResizeInfeasible ResizeState = "infeasible"
)

// StateOfResize also returns the condition that tells of the state; nil if there is none.
func StateOfResize(pod *corev1.Pod) (state ResizeState, by *corev1.PodCondition) {
	for i := range pod.Status.Conditions {
		switch condition := &pod.Status.Conditions[i]; {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == corev1.PodResizePending && condition.Reason == corev1.PodReasonInfeasible:
			return ResizeInfeasible, condition
		case condition.Type == corev1.PodResizePending:
			return ResizeDeferred, condition
		case condition.Type == corev1.PodResizeInProgress && condition.Reason == corev1.PodReasonError:
			state, by = ResizeError, condition
		case condition.Type == corev1.PodResizeInProgress:
			state, by = ResizeInProgress, condition
		}
	}
	return state, by
}

// Resizable reports whether the API server resizes such a pod at all. nodeOS may be empty.
func Resizable(pod *corev1.Pod, nodeOS string) bool {
	spec, windows := &pod.Spec, string(corev1.Windows)
	onWindows := nodeOS == windows || spec.NodeSelector[corev1.LabelOSStable] == windows || (spec.OS != nil && spec.OS.Name == corev1.Windows)
	// A kubelet that cannot resize reports no resources.
	oldKubelet := slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.State.Running != nil && status.Resources == nil
	})
	return !onWindows && !oldKubelet && !HasPodLevel(spec)
}

// RestartsFor reports whether a resize of the resource restarts the container.
func RestartsFor(container *corev1.Container, r Resource) bool {
	return slices.Contains(container.ResizePolicy, corev1.ContainerResizePolicy{ResourceName: r.Name(), RestartPolicy: corev1.RestartContainer})
}

// Applied reports whether a container's status shows the size that its spec asks for.
func Applied(container *corev1.Container, status *corev1.ContainerStatus) bool {
	if status == nil || status.Resources == nil {
		return false
	}
	// A cgroup has no CPU request under 2m, and memory in pages. A kubelet that enforces no CPU limit keeps reporting the old one.
	a, b := SizeOf(status.Resources), SizeOf(&container.Resources)
	near := func(x, y Amount) bool { return max(x-y, y-x) < Mebibyte }
	return near(a[Memory].Request, b[Memory].Request) && near(a[Memory].Limit, b[Memory].Limit) &&
		max(a[CPU].Request, 2) == max(b[CPU].Request, 2)
}

// Granted returns a container's size as far as the kubelet has carried its resizes out.
func Granted(container *corev1.Container, status *corev1.ContainerStatus) Size {
	if status == nil || status.Resources == nil || Applied(container, status) {
		return SizeOf(&container.Resources)
	}
	return SizeOf(status.Resources)
}
