package sizer

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// Admit says what the pod should be created with. For a pod that exists, that is
// what its successor on the same node would get. It starts from the size that the
// pod had before the sizer changed it, so admitting twice equals admitting once.
//
// With an error the decision changes nothing.
func (p *Subject) Admit(ctx context.Context, now time.Time) (Decision, error) {
	a, err := p.newAdmission(ctx, now)
	if err != nil {
		return Decision{}, err
	}
	if a.options.Reserved, err = p.reserved(ctx); err != nil {
		return Decision{}, err
	}
	advice, err := a.ask(&p.Target)
	if err != nil {
		return Decision{}, err
	}
	sized, err := a.fit(advice)
	d := Decision{Advice: advice, Constraints: sized.constraints, pod: p.pod, records: a.state.Containers}
	if cause := p.whyNotAdmitted(); cause != "" {
		d.Reasons = []Reason{{Cause: cause}}
		return d, err
	} else if err != nil {
		return d, err
	}
	if a.state.Unlabelled, err = p.awaitsClassLabel(ctx, &advice); err != nil {
		return Decision{}, err
	}
	a.commit(&d, &sized)
	return d, nil
}

func (p *Subject) whyNotAdmitted() Cause {
	switch {
	case p.sizer.paused.Load():
		return CausePaused
	case !p.Mode.sizes():
		return CauseMode
	}
	return ""
}

// admission is a new pod that is ready to be fitted, to one node or to many.
type admission struct {
	subject *Subject
	// pod is the subject's as its template has it, with the defaults that the API server adds.
	pod     *corev1.Pod
	state   podstate.State
	query   target.Query
	options fit.Options
}

func (p *Subject) newAdmission(ctx context.Context, now time.Time) (*admission, error) {
	options, err := p.namespaceRules(ctx)
	if err != nil {
		return nil, err
	}
	exists := p.pod.Status.Phase != ""
	if exists {
		options.Quotas = quotasWithout(options.Quotas, p.pod)
	}
	a := &admission{subject: p, pod: p.pod, options: options}
	a.state.Containers = make([]podstate.Container, 0, len(p.pod.Spec.InitContainers)+len(p.pod.Spec.Containers))
	stored := podstate.Read(p.pod)
	for container := range podspec.Containers(&p.pod.Spec) {
		resources := podspec.WithDefaults(container.Resources, options.LimitRanges)
		own, earlier := podstate.NewContainer(container.Name, &resources), stored.Find(container.Name)
		for r := range podspec.Resources {
			// A later webhook's change to a new pod stands.
			if earlier != nil && (exists || earlier.Given[r] == own.Given[r]) {
				own.Template[r], own.ZeroRequest[r] = earlier.Template[r], earlier.ZeroRequest[r]
			}
		}
		a.state.Containers = append(a.state.Containers, own)
		if own.Template != podspec.SizeOf(&container.Resources) {
			a.pod = withResources(a.pod, fit.Container{Name: container.Name, Resources: own.Original(&resources)})
		}
	}
	a.options.Template = &a.pod.Spec
	// All the replicas may be on their way at once, and one more for a rollout.
	a.options.Peers = max(1, int(p.owner.want))
	a.options.KeepQoS = keepsQoS(&a.state, p.Policy)
	a.query, err = p.query(ctx, now, &a.pod.Spec)
	return a, err
}

// withResources returns a shallow copy of a pod, in which some containers have other resources.
func withResources(pod *corev1.Pod, containers ...fit.Container) *corev1.Pod {
	changed := *pod
	changed.Spec.InitContainers = slices.Clone(pod.Spec.InitContainers)
	changed.Spec.Containers = slices.Clone(pod.Spec.Containers)
	for _, c := range containers {
		podspec.Find(&changed.Spec, c.Name).Resources = c.Resources
	}
	return &changed
}

func (a *admission) ask(t *target.Target) (target.Advice, error) {
	return t.Ask(a.subject.sizer.config.Recommender, a.subject.pod, a.query)
}

// sizedPod is a new pod's size on one node.
type sizedPod struct {
	// containers is what each is created with, and steady what each keeps after any boost.
	containers, steady []fit.Container
	constraints        []fit.Reason
	reasons            []Reason
}

func (a *admission) fit(advice target.Advice) (sizedPod, error) {
	result, err := fit.Pod(a.pod, advice, a.options)
	sized := sizedPod{steady: a.containers(result.InitContainers, result.Containers), constraints: result.Reasons}
	if sized.containers = sized.steady; err == nil {
		a.boost(&sized, advice)
	}
	return sized, err
}

// containers returns every container's resources, from the last list that has it or else from the template.
func (a *admission) containers(lists ...[]fit.Container) []fit.Container {
	all := make([]fit.Container, 0, len(a.state.Containers))
	for container := range podspec.Containers(&a.pod.Spec) {
		all = append(all, fit.Container{Name: container.Name, Resources: *resourcesWith(container, lists...)})
	}
	return all
}

// commit puts the size and the pod's first state in the decision.
func (a *admission) commit(d *Decision, sized *sizedPod) {
	d.Reasons = sized.reasons
	for i := range a.state.Containers {
		own, given := &a.state.Containers[i], podspec.SizeOf(&sized.containers[i].Resources)
		if given != own.Given { // defaults alone are no change
			d.Action, d.Containers = ActionResize, sized.containers
		}
		own.Admitted(given, podspec.SizeOf(&sized.steady[i].Resources))
	}
	if d.Action == ActionResize || a.state.Unlabelled {
		d.Annotations = map[string]string{StateAnnotation: a.state.String()}
	}
	// A text in a template would start a rollout whenever a target moves.
	if d.Action == ActionResize && !a.subject.isTemplate {
		d.createdFrom = a.pod
	}
}

// awaitsClassLabel reports whether a pod is sized for a node that has no class label
// yet. A new node gets its DaemonSet pods at once, and its labels a moment later.
func (p *Subject) awaitsClassLabel(ctx context.Context, advice *target.Advice) (bool, error) {
	name := p.Target.Node().Name
	if name == "" || p.Target.Allocatable == nil || !slices.ContainsFunc(advice.Containers, func(c target.ContainerAdvice) bool {
		return c.CPU.Status == recommender.StatusReady || c.Memory.Status == recommender.StatusReady
	}) {
		return false, nil
	}
	known, err := p.sizer.hasClassLabel(ctx, name)
	return err == nil && !known, err
}

func (s *Sizer) hasClassLabel(ctx context.Context, name string) (bool, error) {
	node, err := s.node(ctx, name)
	return err == nil && namesClass(s.config.Classifier, node.Labels), err
}

func namesClass(classifier recommender.Classifier, labels map[string]string) bool {
	return classifier.Node("", func(key string) string { return labels[key] }, 0, 0).Class != ""
}
