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
	a, sized, err := p.sizeNewPod(ctx, now, false)
	if a == nil {
		return Decision{}, err
	}
	d := Decision{Advice: sized.advice, Constraints: sized.constraints, pod: p.pod, records: a.state.Containers, admits: true}
	if cause := p.whyNotAdmitted(); cause != "" {
		d.Reasons = []Reason{{Cause: cause}}
	} else if err == nil {
		if a.state.Unlabelled, err = p.awaitsClassLabel(ctx, &sized.advice); err != nil {
			return Decision{}, err
		}
		a.commit(&d, &sized, now)
	}
	var all warnings
	all.ofWorkload(p, a.state.Refused)
	for i := range sized.containers {
		c := &sized.containers[i]
		all.ofAdvice(c)
		for r := range podspec.Resources {
			all.ofNewPod(c, r, r.In(sized.steady[i].Resources.Requests), sized.constraints)
		}
	}
	d.Warnings = all
	return d, err
}

// NewPod returns the resources that the pod would keep if it were created now, in any mode and
// while paused too. It is for reports: unlike [Subject.Admit], it counts as no attempt to create one.
func (p *Subject) NewPod(ctx context.Context, now time.Time) ([]fit.Container, error) {
	_, sized, err := p.sizeNewPod(ctx, now, !p.isPinned())
	return sized.steady, err
}

// sizeNewPod returns an admission unless the cluster or the recommender fails. With
// onEmptyNode, the pod's neighbours are only those that come with a node.
func (p *Subject) sizeNewPod(ctx context.Context, now time.Time, onEmptyNode bool) (*admission, sizedPod, error) {
	a, err := p.newAdmission(ctx, now)
	if err != nil {
		return nil, sizedPod{}, err
	}
	if a.options.Reserved, err = p.reserved(ctx, onEmptyNode); err != nil {
		return nil, sizedPod{}, err
	}
	targets, err := a.ask(&p.Target)
	if err != nil {
		return nil, sizedPod{}, err
	}
	sized, err := a.fit(targets)
	return a, sized, err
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
	pod      *corev1.Pod
	state    podstate.State
	question question
	// again is true for a pod that exists, or has been admitted before.
	again   bool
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
	if exists && p.pod.Spec.Resources != nil {
		a.pod = withResources(p.pod)
		if a.pod.Spec.Resources, err = p.podLevelOfNewPod(ctx); err != nil {
			return nil, err
		}
	}
	a.state.Containers = make([]podstate.Container, 0, len(p.pod.Spec.InitContainers)+len(p.pod.Spec.Containers))
	stored := p.readState()
	a.again = exists || stored.For != ""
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
	a.question, err = p.question(ctx, now, &a.pod.Spec)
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

func (a *admission) ask(t *target.Target) (advised, error) {
	return a.subject.ask(&a.question, t, a.pod, &a.state, nil, nil)
}

// sizedPod is a new pod's size on one node.
type sizedPod struct {
	advised
	// created is what each container is created with, and steady what it keeps after any boost.
	created, steady []fit.Container
	constraints     []fit.Reason
}

func (a *admission) fit(targets advised) (sizedPod, error) {
	sized, options := sizedPod{advised: targets}, a.options
	if a.subject.admittedByKueue() {
		options.Bounds = holdRises(&sized.advised)
	}
	result, err := fit.Pod(a.pod, sized.advice, options)
	sized.steady, sized.constraints = a.containers(result.InitContainers, result.Containers), result.Reasons
	if sized.created = sized.steady; err == nil {
		a.boost(&sized)
	}
	return sized, err
}

// holdRises keeps a pod within the quota that Kueue has counted for it.
func holdRises(a *advised) (bounds []fit.Bound) {
	for i := range a.containers {
		c := &a.containers[i]
		for r := range podspec.Resources {
			if m := (move{container: c, resource: r, from: c.has[r], estimate: estimateOf(c.advice, r)}); m.direction() == podstate.Rise {
				bounds = append(bounds, fit.Bound{Container: c.spec.Name, Resource: r.Name(), Hold: true})
				a.reasons = append(a.reasons, c.reason(CauseKueue, r))
			}
		}
	}
	return bounds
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
func (a *admission) commit(d *Decision, sized *sizedPod, now time.Time) {
	p, changed := a.subject, false
	created := make([]podspec.Size, 0, 4)
	for i := range a.state.Containers {
		created = append(created, podspec.SizeOf(&sized.created[i].Resources))
		changed = changed || created[i] != a.state.Containers[i].Given // defaults alone are no change
	}
	if d.Reasons = sized.reasons; changed && !p.isTemplate && p.refused(now, !a.again) {
		a.state.Refused, changed, d.Reasons = true, false, []Reason{{Cause: CauseRefused}}
	} else {
		for i := range a.state.Containers {
			a.state.Containers[i].Admitted(created[i], podspec.SizeOf(&sized.steady[i].Resources))
		}
	}
	if a.state.For = podstate.IdentityOf(p.pod); p.isTemplate {
		a.state.For = podstate.ForTemplate
	}
	// A state that was copied from the template must not be believed later.
	copied := !a.again && p.pod.Annotations[StateAnnotation] != ""
	if changed || copied || a.state.Unlabelled || a.state.Refused {
		d.Annotations = map[string]string{StateAnnotation: a.state.String()}
	}
	if changed {
		d.Action, d.Containers = ActionResize, sized.created
	}
	// A text in a template would start a rollout whenever a target moves.
	if changed && !p.isTemplate {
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
