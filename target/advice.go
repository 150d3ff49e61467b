package target

import (
	"fmt"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// Recommender is the part of a [recommender.Recommender] that [Target.Recommend] uses.
type Recommender interface {
	Recommend(c recommender.Container) recommender.Recommendation
	Policy(w recommender.Workload) *recommender.Policy
}

// Advice is what one pod should request. Package fit turns it into resources.
type Advice struct {
	Target Target
	// Policy is the workload's. Nil means the default.
	Policy *recommender.Policy
	// Containers has the pod's native sidecars and then its ordinary containers.
	Containers []ContainerAdvice
}

// ContainerAdvice is the recommendation for one container.
type ContainerAdvice struct {
	Name string
	recommender.Recommendation
}

// String gives each target with its basis and driver, for an event or a log line:
// "app: cpu 120m (class, usage), memory 300Mi (class, oom)".
func (a Advice) String() string {
	parts := make([]string, len(a.Containers))
	for i, c := range a.Containers {
		parts[i] = fmt.Sprintf("%s: cpu %s, memory %s", c.Name, explain(&c.CPU, 0.001, "m"), explain(&c.Memory, 1<<20, "Mi"))
	}
	return strings.Join(parts, "; ")
}

func explain(e *recommender.Estimate, unit float64, suffix string) string {
	if e.Status != recommender.StatusReady {
		return "(" + e.Status.String() + ")"
	}
	const slack = 1e-6 // a float holds 70m as a little more or less
	return fmt.Sprintf("%.0f%s (%s, %s)", math.Ceil(e.Target/unit-slack), suffix, e.Basis, e.Driver)
}

// Recommend asks about the containers that the pod has now, and no others.
// Where several classes are possible, each resource is sized for the most
// demanding. A target without a workload gets no data.
func (t *Target) Recommend(rec Recommender, pod *corev1.Pod) Advice {
	advice := Advice{Target: *t}
	if t.Workload.Name == "" {
		return advice
	}
	advice.Policy = rec.Policy(t.Workload)
	advice.Containers = make([]ContainerAdvice, 0, len(pod.Spec.InitContainers)+len(pod.Spec.Containers))
	for container, role := range podspec.Containers(&pod.Spec) {
		if role != podspec.Init {
			advice.Containers = append(advice.Containers, ContainerAdvice{container.Name, t.mostDemanding(rec, container.Name)})
		}
	}
	return advice
}

func (t *Target) mostDemanding(rec Recommender, name string) recommender.Recommendation {
	container := recommender.Container{Workload: t.Workload, Name: name, Node: t.Node()}
	if len(t.Nodes) <= 1 {
		return rec.Recommend(container)
	}
	var most recommender.Recommendation
	if t.anywhere {
		most = rec.Recommend(container)
	}
	for _, container.Node = range t.Nodes {
		next := rec.Recommend(container)
		t.keepHigher(&most.CPU, &next.CPU)
		t.keepHigher(&most.Memory, &next.Memory)
	}
	return most
}

func (t *Target) keepHigher(most, next *recommender.Estimate) {
	// A prediction has a wide margin. A pod that may go anywhere should not pay
	// it for every class that its workload has never been on.
	if t.anywhere && next.Basis != recommender.BasisClass {
		return
	}
	floor := max(most.OOMFloor, next.OOMFloor)
	if next.Target > most.Target || next.Target == most.Target && next.Status > most.Status {
		*most = *next
	}
	most.OOMFloor = floor
}
