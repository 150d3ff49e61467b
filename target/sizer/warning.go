package sizer

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target"
)

// Warning is something that sizing cannot mend, and a person should look at.
type Warning struct {
	Kind      WarningKind `json:"kind"`
	Container string      `json:"container"`
	// Message stays the same for as long as the warning holds, so that events are not repeated.
	Message string `json:"message"`
}

// String returns the container's name and the message.
func (w Warning) String() string { return w.Container + ": " + w.Message }

// WarningKind is the kind of a [Warning]. Its value suits an event's reason.
type WarningKind string

// The kinds of warning.
const (
	WarningCeiling   WarningKind = "AtCeiling"
	WarningLeak      WarningKind = "MemoryLeak"
	WarningOOMLoop   WarningKind = "OOMLoop"
	WarningThrottled WarningKind = "Throttled"
)

const (
	// heavyThrottling is a share of CFS periods.
	heavyThrottling = 0.25
	// shortRun is the uptime under which a kill or a restart counts as part of a loop.
	shortRun = 10 * time.Minute
)

func warnings(pod *corev1.Pod, advice *target.Advice, usage []Usage, now time.Time) (all []Warning) {
	for _, c := range advice.Containers {
		if c.Memory.AtCeiling {
			all = append(all, Warning{WarningCeiling, c.Name, "it needs more memory than it may be given; raise the template's limit or the policy's memory.max"})
		}
		if c.Memory.Leaking {
			all = append(all, Warning{WarningLeak, c.Name, "its memory climbs with its uptime, as a leak does"})
		}
		if c.CPU.Throttled || usageOf(usage, c.Name).CPUThrottled >= heavyThrottling {
			all = append(all, Warning{WarningThrottled, c.Name, "its CPU limit holds it back; raise or remove the limit, or let the policy's cpu.limit move it"})
		}
	}
	for container := range podspec.Containers(&pod.Spec) {
		if inOOMLoop(podspec.Status(&pod.Status, container.Name), now) {
			all = append(all, Warning{WarningOOMLoop, container.Name, "it runs out of memory and restarts, over and over"})
		}
	}
	return all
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
