package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target"
)

// ResizeState is how the kubelet is getting on with a pod's last resize. It is
// empty if none is outstanding.
type ResizeState string

const (
	// ResizeInProgress means that the kubelet has accepted it.
	ResizeInProgress ResizeState = "in-progress"
	// ResizeError means that an attempt failed. The kubelet tries again, and a
	// new target may be sent meanwhile.
	ResizeError ResizeState = "error"
	// ResizeDeferred means that the node is full for now. The kubelet tries
	// again, and a new target may be sent meanwhile.
	ResizeDeferred ResizeState = "deferred"
	// ResizeInfeasible means that the node can never grant it. Nobody tries
	// again, and [Resize] raises no request.
	ResizeInfeasible ResizeState = "infeasible"
)

func resizeState(pod *corev1.Pod) ResizeState {
	var state ResizeState
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == corev1.PodResizePending && condition.Reason == corev1.PodReasonInfeasible:
			return ResizeInfeasible
		case condition.Type == corev1.PodResizePending:
			return ResizeDeferred
		case condition.Type == corev1.PodResizeInProgress && condition.Reason == corev1.PodReasonError:
			state = ResizeError
		case condition.Type == corev1.PodResizeInProgress:
			state = ResizeInProgress
		}
	}
	return state
}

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

func (p *problem) readStatus(c *column, s *slot, container string) {
	s.infeasible = p.state == ResizeInfeasible
	running := p.pod.Status.Phase == corev1.PodRunning
	if status := podspec.Status(&p.pod.Status, container); status != nil {
		s.held, running = pairIn(status.Resources, c.name), status.State.Running != nil
		if status.Resources != nil {
			s.held[request] = s.held[request].or(0)
		}
	}
	if c.name != corev1.ResourceMemory || s.limitFloor.amount == unbounded {
		return
	}
	if used := amountIn(p.opts.Usage[container], c.name, absent); used != absent {
		if floor := min(c.unit.readableUp(used.plus(used/10)), largest); floor > s.limitFloor.amount {
			s.limitFloor = bound{floor, CauseMemoryInUse}
		}
	} else if running {
		s.limitFloor = bound{unbounded, CauseUsageUnknown}
	}
}

// obstacle returns why nothing about the pod may change, or "".
func (p *problem) obstacle() Cause {
	pod := p.pod
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	switch {
	case mirror || p.advice.Target.Unchangeable != nil:
		return CauseStaticPod
	case p.resizing && (pod.DeletionTimestamp != nil || finished(pod)):
		return CauseFinished
	case p.keepsQoS() && p.qosClass() == corev1.PodQOSBestEffort:
		return CauseBestEffort
	case !p.resizing:
		return ""
	case hasPodLevel(&pod.Spec):
		return CausePodLevelResize
	case pod.Spec.OS != nil && pod.Spec.OS.Name == corev1.Windows, slices.ContainsFunc(pod.Status.ContainerStatuses, hidesResources):
		return CauseResizeUnsupported
	case p.lacksDefaults():
		return CauseLimitRangeDefaults
	}
	return ""
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// hidesResources is how the API server knows a kubelet that cannot resize.
func hidesResources(status corev1.ContainerStatus) bool {
	return status.State.Running != nil && status.Resources == nil
}

// lacksDefaults reports whether the pod is older than a LimitRange, whose
// defaults the API server would slip into a resize.
func (p *problem) lacksDefaults() bool {
	for item := range p.limitRangeItems(corev1.LimitTypeContainer) {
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

// needsNewPod reports whether a new pod would get something worthwhile that the resize cannot give.
func needsNewPod(pod *corev1.Pod, resized *Result, advice target.Advice, opts Options) bool {
	if resized.ResizeState == ResizeInfeasible && !resized.Changed() {
		return true
	}
	if !slices.ContainsFunc(resized.Reasons, func(r Reason) bool { return r.Cause.onlyInPlace() }) {
		return false
	}
	successor := &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: *pod.Spec.DeepCopy()}
	resized.Apply(&successor.Spec)
	opts.Quotas = nil // what they have left does not count this pod's share
	created, err := Pod(successor, advice, opts)
	return err == nil && created.Worthwhile
}
