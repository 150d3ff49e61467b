package simulate

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
)

// acceptResize plays the API server, which also notes when the owner of a memory limit last wrote.
func (w *world) acceptResize(p *pod, at time.Duration, before []recommender.Resources) {
	sizes, step := p.specSizes(), &p.owner.step
	step.Resizes++
	step.TimeToSettle = max(step.TimeToSettle, at)
	p.object.Generation++
	p.wanted = roomFor(sizes)
	for i := range sizes {
		if sizes[i].MemoryLimit != before[i].MemoryLimit || len(p.object.ManagedFields) > 1 {
			p.object.ManagedFields = append(p.object.ManagedFields[:1], metav1.ManagedFieldsEntry{Subresource: "resize", Time: new(w.stamp(at))})
		}
	}
	if p.node != nil {
		p.resizeLandsAt, p.resizeWaits = at+w.ResizeLag, false
		p.owner.lastSizes[p.node.Class] = sizes
	}
}

// landResize plays the kubelet, which carries out all of a resize or nothing.
func (w *world) landResize(p *pod, at time.Duration) {
	p.resizeLandsAt, p.object.Status.ObservedGeneration = never, p.object.Generation
	var obstacle corev1.PodCondition
	if obstacle, p.resizeWaits = p.obstacle(); p.resizeWaits {
		if w.setCondition(p, at, obstacle) {
			p.removeConditions(otherResizeCondition(obstacle.Type))
			w.publish(p, at)
		}
		return
	}
	p.removeConditions(corev1.PodResizePending, corev1.PodResizeInProgress)
	p.grant()
	for i := range p.containers {
		switch c := &p.containers[i]; {
		case c.running && c.exit.cause == outOfMemory && c.size.MemoryLimit > c.memoryLimit:
			c.memoryLimit, c.exit = c.size.MemoryLimit, exit{} // the raise may have come in time
		case c.running || c.runs == 0:
			c.memoryLimit = c.size.MemoryLimit
		default:
			// The pod's cgroup keeps its old limit (kubernetes/kubernetes#138760), and the back-off is cleared.
			c.memoryLimit = min(c.memoryLimit, c.size.MemoryLimit)
			c.startedAt, c.backOff = at, 0
		}
	}
	p.reviewAt = at
	w.publish(p, at)
}

func otherResizeCondition(kind corev1.PodConditionType) corev1.PodConditionType {
	if kind == corev1.PodResizePending {
		return corev1.PodResizeInProgress
	}
	return corev1.PodResizePending
}

// obstacle returns the condition that says why the pod cannot have what its spec asks for.
func (p *pod) obstacle() (c corev1.PodCondition, found bool) {
	c = corev1.PodCondition{Type: corev1.PodResizePending, Status: corev1.ConditionTrue}
	switch {
	case !p.wanted.fitsIn(p.node.offers()):
		c.Reason, c.Message = corev1.PodReasonInfeasible, "Node didn't have enough capacity"
		return c, true
	case !p.wanted.fitsIn(p.node.free.plus(p.held)):
		c.Reason, c.Message = corev1.PodReasonDeferred, "Node didn't have enough resource"
		return c, true
	}
	for i, size := range p.specSizes() {
		if has := &p.containers[i]; has.running && size.MemoryLimit < has.size.MemoryLimit && size.MemoryLimit <= has.memory+has.need.IdleCache {
			c.Type, c.Reason = corev1.PodResizeInProgress, corev1.PodReasonError
			c.Message = fmt.Sprintf("cannot decrease memory limits: attempting to set container %q memory limit (%.0f) below current usage", has.Name, size.MemoryLimit)
			return c, true
		}
	}
	return c, false
}

// grant gives the pod the sizes that its spec asks for.
func (p *pod) grant() {
	p.node.hold(p, p.wanted)
	p.object.Status.ObservedGeneration = p.object.Generation
	for i, size := range p.specSizes() {
		p.containers[i].size = size
		status := p.status(i)
		status.Resources = p.object.Spec.Containers[i].Resources.DeepCopy()
		status.AllocatedResources = status.Resources.Requests
	}
}
