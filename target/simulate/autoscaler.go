package simulate

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// autoscalerTolerance and scaleDownWindow are the Horizontal Pod Autoscaler's defaults.
const (
	autoscalerTolerance = 0.1
	scaleDownWindow     = 5 * time.Minute
)

// autoscale sets the replicas from the usage of the step that has ended.
func (w *world) autoscale(o *owner) {
	a := o.Autoscaler
	if a == nil {
		return
	}
	wanted := 0.0
	for _, metric := range a.Metrics {
		wanted = max(wanted, o.replicasFor(metric))
	}
	replicas := max(a.MinReplicas, int(min(wanted, float64(a.MaxReplicas))))
	if replicas >= o.Replicas {
		o.fullyUsedAt = w.to
	}
	if replicas == o.Replicas || (replicas < o.Replicas && w.to-o.fullyUsedAt < scaleDownWindow) {
		return
	}
	o.Replicas, o.stale = replicas, true
	for _, s := range o.slots[min(replicas, len(o.slots)):] {
		s.until = w.to
	}
}

// replicasFor returns how many replicas would put one metric at its target.
func (o *owner) replicasFor(metric Metric) float64 {
	var used, requested, measured float64
	for _, s := range o.slots {
		if s.pod == nil || !s.pod.sampled() {
			continue
		}
		measured++
		for i := range s.pod.containers {
			switch c := &s.pod.containers[i]; {
			case metric.Container != "" && metric.Container != c.Name:
			case metric.Resource == corev1.ResourceCPU:
				used, requested = used+c.cpu, requested+c.size.CPURequest
			default:
				used, requested = used+c.memory, requested+c.size.MemoryRequest
			}
		}
	}
	load := ratio(used, requested) / (float64(metric.TargetPercent) / 100)
	if requested == 0 || within(1, load, o.Autoscaler.Tolerance) {
		return float64(o.Replicas)
	}
	return math.Ceil(load*measured - 1e-9) // a whole number may come out a little above itself
}
