package sizer

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/throttling"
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

// shortRun is the uptime under which a kill or a restart counts as part of a loop.
const shortRun = 10 * time.Minute

func warnings(pod *corev1.Pod, advice *target.Advice, usage []Usage, now time.Time) (all []Warning) {
	for container := range podspec.Containers(&pod.Spec) {
		c := adviceFor(advice, container.Name)
		if c.Memory.AtCeiling {
			all = append(all, Warning{WarningCeiling, c.Name, "it needs more memory than it may be given; raise the template's limit or the policy's memory.max"})
		}
		if c.Memory.Leaking {
			all = append(all, Warning{WarningLeak, c.Name, "its memory climbs with its uptime, as a leak does"})
		}
		if c.CPU.Throttled || throttling.Heavy(usageOf(usage, c.Name).CPUThrottled) {
			all = append(all, Warning{WarningThrottled, c.Name, "its CPU limit holds it back; raise or remove the limit, or let the policy's cpu.limit move it"})
		}
		if inOOMLoop(podspec.Status(&pod.Status, container.Name), now) {
			all = append(all, Warning{WarningOOMLoop, container.Name, "it runs out of memory and restarts, over and over"})
		}
	}
	return all
}

func adviceFor(advice *target.Advice, container string) *target.ContainerAdvice {
	for _, list := range [...][]target.ContainerAdvice{advice.Containers, advice.InitContainers} {
		for i := range list {
			if list[i].Name == container {
				return &list[i]
			}
		}
	}
	return new(target.ContainerAdvice)
}
