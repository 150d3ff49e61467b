package target

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// Recommender is the part of a [recommender.Recommender] that [Target.Recommend] uses.
type Recommender interface {
	Recommend(c recommender.Container) recommender.Recommendation
	Policy(w recommender.Workload) *recommender.Policy
}

// asker is a Recommender that takes a whole query.
type asker interface {
	Ask(q recommender.Query) (recommender.Recommendation, error)
}

// Query is what a caller of [Target.Ask] knows beyond the pod. All of it is optional.
type Query struct {
	// Policy replaces the workload's policy. Nil means no change.
	Policy *recommender.Policy
	// Template is the pod's spec before any sizing, from which the ceiling on memory is
	// worked out. Nil means the first sizes that were sampled, or a new pod's own if lower.
	Template *corev1.PodSpec
	// Time is when the advice would take effect, for a policy that follows the clock.
	// Zero asks for one size for all hours.
	Time time.Time
}

// Recommend asks about the containers that the pod has now, and no others.
// Where several classes are possible, each resource is sized for the most
// demanding. A target without a workload gets no data.
func (t *Target) Recommend(rec Recommender, pod *corev1.Pod) Advice {
	q := podQuery{target: t, rec: rec, pod: pod}
	// A type that embeds a Recommender has its Ask too, which would bypass that type's own Recommend.
	if own, is := rec.(*recommender.Recommender); is {
		q.asker = own
	}
	advice, _ := q.advice() // only a Query can be invalid
	return advice
}

// Ask is [Target.Recommend] for a caller that knows more. It uses rec's Ask method, as
// in [recommender.Recommender.Ask], and without one the query only sets [Advice.Policy].
// It fails for an invalid policy or value, and the advice then has no data.
func (t *Target) Ask(rec Recommender, pod *corev1.Pod, query Query) (Advice, error) {
	q := podQuery{Query: query, target: t, rec: rec, pod: pod}
	q.asker, _ = rec.(asker)
	return q.advice()
}

// podQuery is one call to Recommend or Ask.
type podQuery struct {
	Query
	target *Target
	pod    *corev1.Pod
	rec    Recommender
	asker  asker // nil if rec is to be asked by Recommend
}

func (q *podQuery) advice() (Advice, error) {
	advice := Advice{Target: *q.target, Policy: q.Policy}
	if q.target.Workload.Name == "" {
		return advice, nil
	}
	if advice.Policy == nil {
		advice.Policy = q.rec.Policy(q.target.Workload)
	}
	advice.Containers = make([]ContainerAdvice, 0, len(q.pod.Spec.InitContainers)+len(q.pod.Spec.Containers))
	for container, role := range podspec.Containers(&q.pod.Spec) {
		answer, err := q.aboutContainer(container)
		switch {
		case err != nil:
			return Advice{Target: *q.target}, fmt.Errorf("container %s: %w", container.Name, err)
		case role == podspec.Init:
			advice.InitContainers = append(advice.InitContainers, ContainerAdvice{container.Name, answer})
		default:
			advice.Containers = append(advice.Containers, ContainerAdvice{container.Name, answer})
		}
	}
	return advice, nil
}

func (q *podQuery) aboutContainer(container *corev1.Container) (recommender.Recommendation, error) {
	query := recommender.Query{
		Container: q.target.Container(q.pod, container.Name),
		Policy:    q.Policy,
		Template:  q.templateOf(container),
		Revision:  revision(container),
		Time:      q.Time,
	}
	answer, err := q.mostDemanding(query)
	ceiling, created := answer.Memory.Ceiling, q.pod.UID != "" || q.pod.Status.Phase != ""
	if err != nil || q.asker == nil || query.Template != (recommender.Resources{}) || !answer.Memory.Known() || created && ceiling > 0 {
		return answer, err
	}
	// The pod may have been sized already. If it could raise the ceiling, each step would allow the next.
	query.Template = resourcesOf(container)
	if ceiling > 0 && query.Template.MemoryLimit == 0 {
		return answer, nil // a LimitRange may yet give it a limit
	}
	if byPod, err := q.mostDemanding(query); err == nil && (ceiling == 0 || byPod.Memory.Ceiling <= ceiling) {
		return byPod, nil
	}
	return answer, nil
}

// templateOf returns zero where the template is not what the container started from:
// it was injected, or its memory limit came later, as a LimitRange's default does.
func (q *podQuery) templateOf(container *corev1.Container) recommender.Resources {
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

func (q *podQuery) ask(query *recommender.Query) (recommender.Recommendation, error) {
	if q.asker == nil {
		return q.rec.Recommend(query.Container), nil
	}
	return q.asker.Ask(*query)
}

func (q *podQuery) mostDemanding(query recommender.Query) (most recommender.Recommendation, err error) {
	t := q.target
	if len(t.Nodes) <= 1 || t.anywhere {
		most, err = q.ask(&query)
	}
	if len(t.Nodes) <= 1 {
		return most, err
	}
	for _, query.Container.Node = range t.Nodes {
		next, nextErr := q.ask(&query)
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
	if next.Target > most.Target || next.Target == most.Target && next.Status > most.Status {
		*most, *next = *next, *most
	}
	most.OOMFloor = max(most.OOMFloor, next.OOMFloor)
	most.OOMLimit = max(most.OOMLimit, next.OOMLimit)
	most.StartupPeak = max(most.StartupPeak, next.StartupPeak)
	most.Throttled = most.Throttled || next.Throttled
	most.Leaking = most.Leaking || next.Leaking
	most.AtCeiling = most.AtCeiling || next.AtCeiling
}
