package podspec

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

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
		if run == nil || run.Reason != "OOMKilled" {
			continue
		}
		at := run.FinishedAt
		if at.Unix() <= 0 { // some runtimes report no end for a container that died at once
			at = run.StartedAt
		}
		if at.Unix() > 0 && !slices.ContainsFunc(times, at.Time.Equal) {
			times = slices.Insert(times, 0, at.Time)
		}
	}
	return times
}
