package sizer

import "github.com/podfit/podfit/internal/throttling"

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

func warnings(f *facts) (all []Warning) {
	for i := range f.containers {
		c := &f.containers[i]
		warn := func(holds bool, kind WarningKind, message string) {
			if holds {
				all = append(all, Warning{kind, c.spec.Name, message})
			}
		}
		warn(c.advice.Memory.AtCeiling, WarningCeiling, "it needs more memory than it may be given; raise the template's limit or the policy's memory.max")
		warn(c.advice.Memory.Leaking, WarningLeak, "its memory climbs with its uptime, as a leak does")
		warn(c.advice.CPU.Throttled || throttling.Heavy(c.usage.CPUThrottled),
			WarningThrottled, "its CPU limit holds it back; raise or remove the limit, or let the policy's cpu.limit move it")
		warn(c.inOOMLoop(f.now), WarningOOMLoop, "it runs out of memory and restarts, over and over")
	}
	return all
}
