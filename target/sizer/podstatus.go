package sizer

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

func condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == kind {
			return c
		}
	}
	return nil
}

// isReady goes by the phase for a pod that has no such condition.
func isReady(pod *corev1.Pod) bool {
	if ready := condition(pod, corev1.PodReady); ready != nil {
		return ready.Status == corev1.ConditionTrue
	}
	return pod.Status.Phase == corev1.PodRunning
}

// lastKill returns the container's latest run that has ended, if it ran out of memory.
func lastKill(status *corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if status == nil {
		return nil
	}
	run := status.State.Terminated
	if run == nil {
		run = status.LastTerminationState.Terminated
	}
	if run == nil || run.Reason != "OOMKilled" {
		return nil
	}
	return run
}

func killedSince(status *corev1.ContainerStatus, since time.Time) bool {
	// Some runtimes report no end for a container that died at once.
	kill := lastKill(status)
	return kill != nil && (kill.FinishedAt.After(since) || kill.StartedAt.After(since))
}

// justBefore returns a time that a kill in t's own second comes after. A status has
// whole seconds, and a limit that is too low often kills at once.
func justBefore(t time.Time) time.Time { return t.Truncate(time.Second).Add(-time.Nanosecond) }

func inOOMLoop(status *corev1.ContainerStatus, now time.Time) bool {
	kill := lastKill(status)
	if kill == nil || status.RestartCount < 2 || uptime(status, now) >= shortRun {
		return false
	}
	return kill.StartedAt.Unix() <= 0 || kill.FinishedAt.Sub(kill.StartedAt.Time) < shortRun
}

func isRunning(status *corev1.ContainerStatus) bool {
	return status != nil && status.State.Running != nil
}

// uptime is zero for a container that is down.
func uptime(status *corev1.ContainerStatus, now time.Time) time.Duration {
	if !isRunning(status) {
		return 0
	}
	return now.Sub(status.State.Running.StartedAt.Time)
}
