package target

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// Container returns the key under which to observe one of the pod's containers.
func (t *Target) Container(pod *corev1.Pod, name string) recommender.Container {
	return recommender.Container{Workload: t.Workload, Name: name, Pod: pod.Name, Node: t.Node()}
}

// NewSample returns a container's usage, in the form that the metrics API
// reports it, together with its uptime and the limits in force.
func NewSample(pod *corev1.Pod, container string, at time.Time, window time.Duration, usage corev1.ResourceList) recommender.Sample {
	sample := recommender.Sample{
		Time:        at,
		Window:      window,
		CPU:         reading(usage, corev1.ResourceCPU),
		Memory:      reading(usage, corev1.ResourceMemory),
		CPULimit:    limitInForce(pod, container, corev1.ResourceCPU),
		MemoryLimit: limitInForce(pod, container, corev1.ResourceMemory),
	}
	if status := podspec.Status(&pod.Status, container); status != nil {
		if start := startBefore(status, at); !start.IsZero() {
			sample.Uptime = at.Sub(start)
		}
	}
	return sample
}

func reading(usage corev1.ResourceList, name corev1.ResourceName) recommender.Reading {
	_, measured := usage[name]
	return recommender.Reading{Value: valueOf(usage, name), Valid: measured}
}

// startBefore returns the start of the run that was measured at the given time.
// Metrics lag, so the status may show a later run already.
func startBefore(status *corev1.ContainerStatus, at time.Time) time.Time {
	if running := status.State.Running; running != nil && !running.StartedAt.After(at) {
		return running.StartedAt.Time
	}
	for _, ended := range endedRuns(status) {
		if ended != nil && !ended.StartedAt.After(at) {
			return ended.StartedAt.Time
		}
	}
	return time.Time{}
}

// endedRuns returns the newer run first. Either may be nil.
func endedRuns(status *corev1.ContainerStatus) [2]*corev1.ContainerStateTerminated {
	return [...]*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated}
}

// limitInForce prefers the status, since during a resize the spec is only a wish.
func limitInForce(pod *corev1.Pod, container string, name corev1.ResourceName) float64 {
	if status := podspec.Status(&pod.Status, container); status != nil && status.Resources != nil {
		return cmp.Or(valueOf(status.Resources.Limits, name), podLimit(pod, name))
	}
	return limitInSpec(pod, container, name)
}

func limitInSpec(pod *corev1.Pod, container string, name corev1.ResourceName) float64 {
	if spec := podspec.Find(&pod.Spec, container); spec != nil {
		return cmp.Or(valueOf(spec.Resources.Limits, name), podLimit(pod, name))
	}
	return 0
}

func podLimit(pod *corev1.Pod, name corev1.ResourceName) float64 {
	if pod.Spec.Resources == nil {
		return 0
	}
	return valueOf(pod.Spec.Resources.Limits, name)
}
