package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// ResizeState is how the kubelet is getting on with a pod's last resize. It is
// empty if none is outstanding.
type ResizeState string

const (
	// ResizeInProgress means that the kubelet has accepted it.
	ResizeInProgress = ResizeState(podspec.ResizeInProgress)
	// ResizeError means that an attempt failed. The kubelet tries again, and a
	// new target may be sent meanwhile. [Resize] withdraws a cut of a memory limit.
	ResizeError = ResizeState(podspec.ResizeError)
	// ResizeDeferred means that the node is full for now. The kubelet tries
	// again, and [Resize] trims the rise to the room that there is.
	ResizeDeferred = ResizeState(podspec.ResizeDeferred)
	// ResizeInfeasible means that the node can never grant it. Nobody tries
	// again, and [Resize] withdraws the part that was refused.
	ResizeInfeasible = ResizeState(podspec.ResizeInfeasible)
)

func (s ResizeState) cause() Cause {
	switch s {
	case ResizeError:
		return CauseResizeError
	case ResizeDeferred:
		return CauseResizeDeferred
	case ResizeInfeasible:
		return CauseResizeInfeasible
	default:
		return ""
	}
}

func (c *containerResource) readStatus(status *corev1.ContainerStatus, name corev1.ResourceName) {
	c.status = status
	if status != nil && status.Resources != nil {
		c.inStatus = pairIn(status.Resources, name)
		c.inStatus[request] = c.inStatus[request].or(0)
	}
	switch {
	case c.skipped != "":
	case c.role == podspec.Init:
		c.skipped = CauseInitContainerResize
	case status != nil && podspec.Down(status):
		// The kubelet would report the resize as done, and might not apply it.
		c.skipped = CauseContainerDown
	}
}

// runs reports whether a container that is being resized is running.
func (p *problem) runs(c *containerResource) bool {
	if c.status != nil {
		return c.status.State.Running != nil
	}
	return p.resizing && p.pod.Status.Phase == corev1.PodRunning
}

// obstacle returns why nothing about the pod may change, or "".
func (p *problem) obstacle() Cause {
	pod := p.pod
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	switch {
	case mirror || p.advice.Target.Unchangeable != nil:
		return CauseStaticPod
	case p.resizing && (pod.DeletionTimestamp != nil || podspec.Finished(pod)):
		return CauseFinished
	case p.keepsClass && p.class == corev1.PodQOSBestEffort:
		return CauseBestEffort
	case !p.resizing:
		return ""
	case podspec.HasPodLevel(&pod.Spec):
		return CausePodLevelResize
	case !podspec.Resizable(pod, p.advice.Target.OS):
		return CauseResizeUnsupported
	case p.lacksDefaults():
		return CauseLimitRangeDefaults
	}
	return ""
}

// lacksDefaults reports whether the pod is older than a LimitRange, whose
// defaults the API server would slip into a resize.
func (p *problem) lacksDefaults() bool {
	for item := range podspec.LimitRangeItems(p.opts.LimitRanges, corev1.LimitTypeContainer) {
		for container := range podspec.Containers(&p.pod.Spec) {
			requests, limits := container.Resources.Requests, container.Resources.Limits
			if lacksAny(item.Default, limits) || lacksAny(item.Max, limits) ||
				lacksAny(item.DefaultRequest, requests, limits) || lacksAny(item.Min, requests, limits) {
				return true
			}
		}
	}
	return false
}

// lacksAny reports whether some resource of wanted is in none of the lists.
func lacksAny(wanted corev1.ResourceList, lists ...corev1.ResourceList) bool {
	for name := range wanted {
		if !slices.ContainsFunc(lists, func(list corev1.ResourceList) bool { _, has := list[name]; return has }) {
			return true
		}
	}
	return false
}
