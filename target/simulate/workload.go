package simulate

import (
	"context"
	"math"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
)

const (
	// rolloutSteps is over how many steps a release replaces the pods.
	rolloutSteps = 4
	// autoscalerTolerance and scaleDownWindow are the Horizontal Pod Autoscaler's defaults.
	autoscalerTolerance = 0.1
	scaleDownWindow     = 5 * time.Minute
)

func (w *world) createWorkload() {
	w.revision = "v1"
	if w.DaemonSet {
		w.Replicas = len(w.nodes)
	}
	w.cluster.Set(w.ownerObjects()...)
}

// release starts the rollouts that are due.
func (w *world) release() {
	for len(w.Releases) > 0 && w.Releases[0].At < w.to {
		w.revision, w.Releases = w.Releases[0].Revision, w.Releases[1:]
		w.cluster.Set(w.ownerObjects()...)
		for i, p := range w.pods {
			if p != nil {
				p.endsAt = min(p.endsAt, w.from+time.Duration(i%rolloutSteps)*w.Step)
			}
		}
	}
}

// reconcile plays the workload's controller and the scheduler.
func (w *world) reconcile(ctx context.Context) error {
	for len(w.pods) < w.Replicas {
		w.pods = append(w.pods, nil)
	}
	w.scheduled = 0
	for i, p := range w.pods {
		wanted := i < w.Replicas && (!w.DaemonSet || w.nodes[i].exists)
		if p != nil && (!wanted || p.endsAt <= w.from || p.node != nil && !p.node.exists) {
			w.deletePod(p)
			p = nil
		}
		if !wanted {
			continue
		}
		var err error
		if p == nil {
			p, err = w.createPod(ctx, i)
		}
		if err == nil && p.node == nil {
			err = w.schedule(ctx, p)
		}
		if err != nil {
			return err
		}
		if p.node != nil {
			w.scheduled++
		}
	}
	return nil
}

func (w *world) createPod(ctx context.Context, replica int) (*pod, error) {
	w.created++
	p := &pod{
		object:  w.podObject(w.Name+"-"+strconv.Itoa(w.created), replica),
		replica: replica, revision: w.revision,
		endsAt: never, resizeLandsAt: never,
	}
	if w.Lifetime > 0 {
		p.endsAt = w.from + w.Lifetime
	}
	if err := w.admit(ctx, p); err != nil {
		return nil, err
	}
	p.object.Status = corev1.PodStatus{
		Phase:      corev1.PodPending,
		QOSClass:   qosClass(p.wanted()),
		Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}},
	}
	w.pods[replica] = p
	return p, nil
}

func (w *world) schedule(ctx context.Context, p *pod) error {
	if p.node = w.chooseNode(p); p.node == nil {
		return nil
	}
	p.object.Spec.NodeName = p.node.object.Name
	p.object.Status.Phase = corev1.PodRunning
	p.object.Status.StartTime = new(metav1.NewTime(clock(w.from)))
	p.object.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: containerName, Image: p.revision}}
	p.allocate()
	p.memoryLimit = p.size.MemoryLimit
	p.start(w.from)
	if last, known := w.lastSize[p.node.Class]; known && !near(last, p.size, 0.1) {
		w.result.TimeToSettle = w.from
	}
	w.lastSize[p.node.Class] = p.size
	w.publish(p)
	// The pod has a node now, and with it a class.
	return w.resolve(ctx, p)
}

func near(a, b recommender.Resources, tolerance float64) bool {
	return within(a.CPURequest, b.CPURequest, tolerance) && within(a.CPULimit, b.CPULimit, tolerance) &&
		within(a.MemoryRequest, b.MemoryRequest, tolerance) && within(a.MemoryLimit, b.MemoryLimit, tolerance)
}

func within(base, value, tolerance float64) bool { return math.Abs(value-base) <= tolerance*base }

func (w *world) deletePod(p *pod) {
	if p.node != nil {
		p.node.allocate(p.size, recommender.Resources{})
	}
	if p.newPodAsked {
		w.result.NewPods++
	}
	w.cluster.Delete(p.object)
	w.pods[p.replica] = nil
}

// autoscale sets the replicas from the usage of the step that has ended.
func (w *world) autoscale() {
	a := w.Autoscaler
	if a == nil {
		return
	}
	var used, requested, measured float64
	for _, p := range w.pods {
		if p != nil && p.sampled {
			used += p.step.CPU
			requested += p.size.CPURequest
			measured++
		}
	}
	replicas := w.Replicas
	if ratio := used / requested / (float64(a.TargetPercent) / 100); requested > 0 && !within(1, ratio, autoscalerTolerance) {
		replicas = max(a.MinReplicas, int(min(math.Ceil(ratio*measured), float64(a.MaxReplicas))))
	}
	if replicas >= w.Replicas {
		w.fullyUsedAt = w.to
	}
	if replicas > w.Replicas || replicas < w.Replicas && w.to-w.fullyUsedAt >= scaleDownWindow {
		w.Replicas = replicas
		w.cluster.Set(w.ownerObjects()...)
	}
}
