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

// NewSample returns a container's usage, in the form that the metrics API reports it,
// together with its uptime, the requests and limits in force, and its image as the revision.
func NewSample(pod *corev1.Pod, container string, at time.Time, window time.Duration, usage corev1.ResourceList) recommender.Sample {
	sample := recommender.Sample{
		Time:   at,
		Window: window,
		CPU:    reading(usage, corev1.ResourceCPU),
		Memory: reading(usage, corev1.ResourceMemory),
	}
	var resources *corev1.ResourceRequirements
	if spec := podspec.Find(&pod.Spec, container); spec != nil {
		resources, sample.Revision = &spec.Resources, revision(spec)
	}
	status := podspec.Status(&pod.Status, container)
	if status != nil {
		// During a resize the spec is only a wish.
		resources = cmp.Or(status.Resources, resources)
		if start := startBefore(status, at); !start.IsZero() {
			sample.Uptime = at.Sub(start)
		}
	}
	if resources == nil {
		return sample
	}
	sample.CPURequest, sample.MemoryRequest = requestIn(resources, corev1.ResourceCPU), requestIn(resources, corev1.ResourceMemory)
	sample.CPULimit = limitIn(pod, resources, corev1.ResourceCPU)
	// A sample's limit stands in for that of a kill which states none, so it must be as certain.
	if status == nil || len(killsIn(pod, status)) == 0 || !podspec.LastLimitResize(pod, status).MayHaveMissed {
		sample.MemoryLimit = limitIn(pod, resources, corev1.ResourceMemory)
	}
	return sample
}

// revision is the image as the spec names it, which a resize leaves alone and
// kube-state-metrics exports too.
func revision(container *corev1.Container) string { return container.Image }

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
	for _, ended := range podspec.EndedRuns(status) {
		if ended != nil && !ended.StartedAt.After(at) {
			return ended.StartedAt.Time
		}
	}
	return time.Time{}
}

func requestIn(resources *corev1.ResourceRequirements, name corev1.ResourceName) float64 {
	return podspec.RequestIn(resources, name).Value()
}

// limitIn returns a container's own limit, or else the pod's.
func limitIn(pod *corev1.Pod, resources *corev1.ResourceRequirements, name corev1.ResourceName) float64 {
	limit := valueOf(resources.Limits, name)
	if limit == 0 && pod.Spec.Resources != nil {
		return valueOf(pod.Spec.Resources.Limits, name)
	}
	return limit
}
