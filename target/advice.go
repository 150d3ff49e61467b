package target

import (
	"fmt"
	"math"
	"strings"

	"github.com/podfit/podfit/recommender"
)

// Advice is what one pod should request. Package fit turns it into resources.
type Advice struct {
	Target Target
	// Policy is the workload's. Nil means the default.
	Policy *recommender.Policy
	// Containers has the pod's native sidecars and then its ordinary containers.
	Containers []ContainerAdvice
	// InitContainers has its other init containers, which only a new pod can change.
	InitContainers []ContainerAdvice
}

// ContainerAdvice is the recommendation for one container.
type ContainerAdvice struct {
	Name string
	recommender.Recommendation
}

// String gives each target with its basis and driver, for an event or a log line:
// "app: cpu 120m (class, usage), memory 300Mi (class, oom)".
func (a Advice) String() string {
	var parts []string
	for _, c := range a.InitContainers {
		if c.CPU.Known() || c.Memory.Known() {
			parts = append(parts, c.explain())
		}
	}
	for _, c := range a.Containers {
		parts = append(parts, c.explain())
	}
	return strings.Join(parts, "; ")
}

func (c *ContainerAdvice) explain() string {
	return fmt.Sprintf("%s: cpu %s, memory %s", c.Name, explain(&c.CPU, 0.001, "m"), explain(&c.Memory, 1<<20, "Mi"))
}

func explain(e *recommender.Estimate, unit float64, suffix string) string {
	if e.Status != recommender.StatusReady {
		return "(" + e.Status.String() + ")"
	}
	const slack = 1e-6 // a float holds 70m as a little more or less
	return fmt.Sprintf("%.0f%s (%s, %s)", math.Ceil(e.Target/unit-slack), suffix, e.Basis, e.Driver)
}
