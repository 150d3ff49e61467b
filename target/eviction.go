package target

import (
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/quantity"
	"github.com/podfit/podfit/recommender"
)

// A kubelet's message names each container that used more than its request. It is all
// that a pod keeps of an eviction: the kubelet's annotations go on the event.
const lowOnMemory = "The node was low on resource: memory."

var usageInEviction = regexp.MustCompile(`Container (\S+) was using (\S+),`)

// evictionSample returns what a container used when its pod was evicted for memory.
func evictionSample(pod *corev1.Pod, container string) (sample recommender.Sample, evicted bool) {
	message, at := pod.Status.Message, time.Time{}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.DisruptionTarget && strings.Contains(condition.Message, lowOnMemory) {
			message, at = condition.Message, condition.LastTransitionTime.Time
		}
	}
	if !strings.Contains(message, lowOnMemory) {
		return sample, false
	}
	if at.IsZero() {
		at = lastChange(pod, container)
	}
	for _, match := range usageInEviction.FindAllStringSubmatch(message, -1) {
		if bytes := quantity.Value(match[2]); match[1] == container && bytes > 0 && at.Unix() > 0 {
			sample = NewSample(pod, container, at, 0, nil)
			sample.Memory = recommender.Measured(bytes)
			return sample, true
		}
	}
	return sample, false
}

// lastChange returns the latest time that a pod shows, for itself or one container.
func lastChange(pod *corev1.Pod, container string) time.Time {
	last := pod.CreationTimestamp.Time
	note := func(at time.Time) {
		if at.After(last) {
			last = at
		}
	}
	for _, condition := range pod.Status.Conditions {
		note(condition.LastTransitionTime.Time)
	}
	if status := podspec.Status(&pod.Status, container); status != nil && status.State.Terminated != nil {
		note(status.State.Terminated.FinishedAt.Time)
	}
	return last
}
