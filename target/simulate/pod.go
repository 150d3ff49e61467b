package simulate

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// pod is a pod during a run.
type pod struct {
	object     *corev1.Pod
	owner      *owner
	slot       *slot
	revision   *revision
	containers []container
	// node is nil while the pod is pending. nominated is where the provisioner means it to go.
	node, nominated *node
	// wanted is what its spec requests, and held what its node has granted.
	wanted, held room
	// endsAt is when its owner deletes it.
	endsAt time.Duration
	ready  bool
	// starved means that it did not get all the CPU that it needed in the last step.
	starved bool

	resizeLandsAt time.Duration
	// resizeWaits means that the kubelet has seen the last resize, and could not carry it out.
	resizeWaits bool

	// subject is nil for a pod that has not opted in. It is as of the owner's version resolvedAt.
	subject    *sizer.Subject
	resolvedAt int
	reviewAt   time.Duration
}

// container is a [Container] during a run.
type container struct {
	*Container
	// size is what the status shows, and startSize what it showed when the container started.
	size, startSize recommender.Resources
	// memoryLimit is the one in force, which may be lower than the status shows.
	memoryLimit float64

	running bool
	runs    int
	// startedAt is in the future for a container that is down.
	startedAt, backOff time.Duration
	exit               exit
	// doomed means that one of the scenario's NodeKills is about to strike it.
	doomed bool

	// These are of the current step. sampled means that it will run until the step's end.
	need    Need
	kills   int
	sampled bool
	// cpu and memory are what it used in the last step that has ended, if it was measured then.
	cpu, memory float64
	measured    bool
}

func (p *pod) sampled() bool {
	for i := range p.containers {
		if !p.containers[i].sampled {
			return false
		}
	}
	return true
}

func (p *pod) finished() bool { return podspec.Finished(p.object) }

// specSizes returns what the spec gives each container.
func (p *pod) specSizes() []recommender.Resources {
	sizes := make([]recommender.Resources, len(p.containers))
	for i := range sizes {
		sizes[i] = sizeOf(&p.object.Spec.Containers[i].Resources)
	}
	return sizes
}

// createPod leaves the slot empty if admission refuses the pod.
func (w *world) createPod(ctx context.Context, o *owner, s *slot) error {
	r := o.revisionOf(s)
	p := &pod{object: podObject(o, s, r), owner: o, slot: s, revision: r, endsAt: never, resizeLandsAt: never}
	for i := range o.Containers {
		p.containers = append(p.containers, container{Container: &o.Containers[i]})
	}
	if err := w.admit(ctx, p); err != nil {
		return err
	}
	if w.refuses(p) {
		return nil
	}
	o.created++
	if p.object.Name == "" {
		p.object.Name = p.object.GenerateName + strconv.Itoa(o.created)
	}
	p.object.UID = types.UID("pod-" + strconv.Itoa(o.index) + "-" + strconv.Itoa(o.created))
	p.object.Generation, p.object.CreationTimestamp = 1, w.stamp(w.from)
	p.object.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kube-controller-manager"}}
	p.object.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: podspec.QoSClass(podspec.Sizes(&p.object.Spec)...)}
	p.wanted = roomFor(p.specSizes())
	if o.Lifetime > 0 {
		p.endsAt = w.from + o.Lifetime
	}
	s.pod = p
	o.pods++
	w.pending = append(w.pending, p)
	return nil
}

func (w *world) refuses(p *pod) bool {
	if w.Admission == nil {
		return false
	}
	refusal := w.Admission(p.object)
	if refusal != nil {
		p.owner.refusal, p.owner.stale = refusal, true
		p.owner.step.Refusals++
	}
	return refusal != nil
}

func (w *world) deletePod(p *pod) {
	if n := p.node; n != nil {
		n.hold(p, room{})
		n.pods, n.changedAt = slices.DeleteFunc(n.pods, func(other *pod) bool { return other == p }), w.from
		p.owner.scheduled--
	} else {
		w.pending = slices.DeleteFunc(w.pending, func(other *pod) bool { return other == p })
	}
	p.setReady(false)
	p.owner.pods--
	p.slot.pod, p.owner.stale = nil, true
	w.cluster.Delete(p.object)
}

func (p *pod) setReady(ready bool) {
	switch {
	case ready == p.ready:
		return
	case ready:
		p.owner.ready++
	default:
		p.owner.ready--
	}
	p.ready, p.owner.stale = ready, true
}

// bind puts a pending pod on a node, which starts it as soon as it is ready itself.
func (w *world) bind(p *pod, n *node) {
	p.node, p.nominated, p.reviewAt = n, nil, w.from
	n.pods, n.changedAt = append(n.pods, p), w.from
	p.owner.scheduled++
	p.object.Spec.NodeName = n.object.Name
	p.object.Status.StartTime = new(w.stamp(w.from))
	w.setCondition(p, w.from, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue})
	for i := range p.containers {
		p.object.Status.ContainerStatuses = append(p.object.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: p.containers[i].Name, Image: p.revision.image,
			State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}},
		})
	}
	p.grant()
	for i := range p.containers {
		c := &p.containers[i]
		c.memoryLimit, c.startedAt = c.size.MemoryLimit, max(w.from, n.readyAt)
	}
	sizes := p.specSizes()
	if last, known := p.owner.lastSizes[n.Class]; known && !slices.EqualFunc(last, sizes, near) {
		p.owner.step.TimeToSettle = w.from
	}
	p.owner.lastSizes[n.Class] = sizes
	// With a node comes a class, so the pod is resolved again.
	p.subject, p.resolvedAt = nil, unresolved
	w.publish(p, w.from)
}

func near(a, b recommender.Resources) bool {
	const tolerance = 0.1
	return within(a.CPURequest, b.CPURequest, tolerance) && within(a.CPULimit, b.CPULimit, tolerance) &&
		within(a.MemoryRequest, b.MemoryRequest, tolerance) && within(a.MemoryLimit, b.MemoryLimit, tolerance)
}

func within(base, value, tolerance float64) bool { return math.Abs(value-base) <= tolerance*base }
