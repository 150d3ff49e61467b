package podspec

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Condition returns the pod's condition of that type, or nil.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == kind {
			return c
		}
	}
	return nil
}

// Ready goes by the phase for a pod that has no such condition.
func Ready(pod *corev1.Pod) bool {
	if ready := Condition(pod, corev1.PodReady); ready != nil {
		return ready.Status == corev1.ConditionTrue
	}
	return pod.Status.Phase == corev1.PodRunning
}

// Finished reports whether all of a pod's containers have ended for good.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Running is false for a nil status.
func Running(status *corev1.ContainerStatus) bool {
	return status != nil && status.State.Running != nil
}

// Uptime is zero for a container that is not running.
func Uptime(status *corev1.ContainerStatus, now time.Time) time.Duration {
	if !Running(status) {
		return 0
	}
	return now.Sub(status.State.Running.StartedAt.Time)
}

// LastRun returns the latest run that has ended, or nil.
func LastRun(status *corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if status == nil {
		return nil
	}
	return cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
}

// EndOf returns when a run ended. Some runtimes report only the start of one that died at once.
func EndOf(run *corev1.ContainerStateTerminated) time.Time {
	if run.FinishedAt.Unix() <= 0 {
		return run.StartedAt.Time
	}
	return run.FinishedAt.Time
}

// OOMKilled is false for a nil run.
func OOMKilled(run *corev1.ContainerStateTerminated) bool {
	return run != nil && run.Reason == "OOMKilled"
}

// EndedRuns returns the newer run first. Either may be nil.
func EndedRuns(status *corev1.ContainerStatus) [2]*corev1.ContainerStateTerminated {
	return [...]*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated}
}

// Down reports whether a container has run and does not run now.
func Down(status *corev1.ContainerStatus) bool {
	return status.State.Running == nil && EndedRuns(status) != [2]*corev1.ContainerStateTerminated{}
}

// OOMKills returns the times of the kills that a status shows, the older first.
func OOMKills(status *corev1.ContainerStatus) []time.Time {
	var times []time.Time
	for _, run := range EndedRuns(status) {
		if OOMKilled(run) && EndOf(run).Unix() > 0 && !slices.ContainsFunc(times, EndOf(run).Equal) {
			times = slices.Insert(times, 0, EndOf(run))
		}
	}
	return times
}
