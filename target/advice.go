package target

import (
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
			parts = append(parts, c.String())
		}
	}
	for _, c := range a.Containers {
		parts = append(parts, c.String())
	}
	return strings.Join(parts, "; ")
}

// String gives the container's name and its targets.
func (c ContainerAdvice) String() string { return c.Name + ": " + c.Recommendation.String() }
