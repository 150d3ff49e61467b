package target

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// Recommender is what keeps history and answers from it, for this package and for
// package sizer. A [recommender.Recommender] is one.
type Recommender interface {
	recommender.Observer
	Ask(q recommender.Query) (recommender.Recommendation, error)
	// Policy returns the workload's policy. Nil means the default.
	Policy(w recommender.Workload) *recommender.Policy
}

// Query is what a caller of [Target.Ask] knows beyond the pod. All of it is optional.
type Query struct {
	// Policy is laid over the workload's. Nil means no change.
	Policy *recommender.Policy
	// Template is the pod's spec before any sizing, from which the ceiling is
	// worked out. Nil means the first sizes that were sampled.
	Template *corev1.PodSpec
	// Time is when the advice would take effect, for a policy that follows the clock.
	// Zero asks for one size for all hours.
	Time time.Time
}

// Recommend is [Target.Ask] with an empty query.
func (t *Target) Recommend(rec Recommender, pod *corev1.Pod) Advice {
	advice, _ := t.Ask(rec, pod, Query{}) // only a query can be invalid
	return advice
}

// Ask asks about the containers that the pod has now, and no others. Where several classes
// are possible, each resource is sized for the most demanding. A target without a workload
// gets no data, and neither does a query with an invalid policy or value, which fails.
func (t *Target) Ask(rec Recommender, pod *corev1.Pod, query Query) (Advice, error) {
	advice := Advice{Target: *t, Policy: query.Policy}
	if t.Workload.Name == "" {
		return advice, nil
	}
	if advice.Policy = rec.Policy(t.Workload); query.Policy != nil {
		advice.Policy = new(query.Policy.Over(advice.Policy))
	}
	advice.Containers = make([]ContainerAdvice, 0, len(pod.Spec.InitContainers)+len(pod.Spec.Containers))
	for container, role := range podspec.Containers(&pod.Spec) {
		answer, err := t.mostDemanding(rec, recommender.Query{
			Container:     t.Container(pod, container.Name),
			Policy:        query.Policy,
			Template:      query.templateOf(container),
			Revision:      revision(container),
			Time:          query.Time,
			RestartPolicy: string(pod.Spec.RestartPolicy),
		})
		switch {
		case err != nil:
			return Advice{Target: *t}, fmt.Errorf("container %s: %w", container.Name, err)
		case role == podspec.Init:
			advice.InitContainers = append(advice.InitContainers, ContainerAdvice{container.Name, answer})
		default:
			advice.Containers = append(advice.Containers, ContainerAdvice{container.Name, answer})
		}
	}
	return advice, nil
}

// templateOf returns zero where the template is not what the container started from:
// it was injected, or its memory limit came later, as a LimitRange's default does.
func (q *Query) templateOf(container *corev1.Container) recommender.Resources {
	if q.Template == nil {
		return recommender.Resources{}
	}
	original := podspec.Find(q.Template, container.Name)
	if original == nil {
		return recommender.Resources{}
	}
	template := resourcesOf(original)
	if template.MemoryLimit == 0 && valueOf(container.Resources.Limits, corev1.ResourceMemory) > 0 {
		return recommender.Resources{}
	}
	return template
}

func resourcesOf(container *corev1.Container) recommender.Resources {
	resources := &container.Resources
	return recommender.Resources{
		CPURequest:    requestIn(resources, corev1.ResourceCPU),
		CPULimit:      valueOf(resources.Limits, corev1.ResourceCPU),
		MemoryRequest: requestIn(resources, corev1.ResourceMemory),
		MemoryLimit:   valueOf(resources.Limits, corev1.ResourceMemory),
	}
}

func (t *Target) mostDemanding(rec Recommender, query recommender.Query) (most recommender.Recommendation, err error) {
	if len(t.Nodes) <= 1 || t.anywhere {
		most, err = rec.Ask(query)
	}
	if len(t.Nodes) <= 1 {
		return most, err
	}
	for _, query.Container.Node = range t.Nodes {
		next, nextErr := rec.Ask(query)
		err = cmp.Or(err, nextErr)
		t.keepHigher(&most.CPU, &next.CPU)
		t.keepHigher(&most.Memory, &next.Memory)
	}
	return most, err
}

// keepHigher keeps the higher target, and whatever either estimate demands of a limit or warns of.
func (t *Target) keepHigher(most, next *recommender.Estimate) {
	// A prediction has a wide margin. A pod that may go anywhere should not pay
	// it for every class that its workload has never been on.
	if t.anywhere && next.Basis != recommender.BasisClass {
		return
	}
	if next.Target > most.Target || (next.Target == most.Target && next.Status > most.Status) {
		*most, *next = *next, *most
	}
	most.OOMFloor = max(most.OOMFloor, next.OOMFloor)
	most.OOMLimit = max(most.OOMLimit, next.OOMLimit)
	most.Limit = max(most.Limit, next.Limit)
	most.StartupPeak = max(most.StartupPeak, next.StartupPeak)
	most.StartUnseen = most.StartUnseen && most.StartupPeak == 0
	most.Setback = most.Setback || next.Setback
	most.NewTemplate = most.NewTemplate || next.NewTemplate
	most.Throttled = most.Throttled || next.Throttled
	most.Leaking = most.Leaking || next.Leaking
	most.Unlike = most.Unlike || next.Unlike
	most.AtCeiling = most.AtCeiling || next.AtCeiling
}
