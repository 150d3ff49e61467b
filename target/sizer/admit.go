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
	advice, err := a.advice(&p.Target)
	if err != nil {
		return Decision{}, err
	}
	fitted, err := a.fit(advice)
	d := Decision{Advice: fitted.advice, Constraints: fitted.steady.Reasons, pod: p.pod, records: a.records}
	if cause := p.whyNotAdmitted(); cause != "" || err != nil {
		d.because(cause)
		return d, err
	}
	d.Reasons = append(d.Reasons, fitted.boost.reasons...)
	containers := fitted.containers(a.pod)
	// Defaults alone are no change.
	if slices.ContainsFunc(containers, func(c fit.Container) bool { return sizeOf(&c.Resources) != a.records[c.Name].Given }) {
		d.setContainers(containers)
	}
	unlabelled, err := p.awaitsClassLabel(ctx, &fitted.advice)
	if err != nil {
		return Decision{}, err
	}
	if d.Action == ActionResize || unlabelled {
		a.annotate(&d, &fitted, unlabelled)
	}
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

// admission is a pod that is ready to be fitted, to one node or to many.
type admission struct {
	*asker
	records map[string]record
	// pod is the subject's as its template has it, with the defaults that the API server adds.
	pod     *corev1.Pod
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
	a := &admission{pod: p.pod, options: options}
	known, records := readState(p.pod).Containers, map[string]record{}
	for container := range podspec.Containers(&p.pod.Spec) {
		resources := withDefaults(container.Resources, options.LimitRanges)
		r := newRecord(&resources)
		earlier, found := known[container.Name]
		for k := range kinds {
			// A later webhook's change to a new pod stands.
			if found && (exists || earlier.Given[k] == r.Given[k]) {
				r.Template[k], r.ZeroRequest[k] = earlier.Template[k], earlier.ZeroRequest[k]
			}
		}
		records[container.Name] = r
		if r.Template != sizeOf(&container.Resources) {
			a.pod = withResources(a.pod, r.template(container.Name, &resources))
		}
	}
	if a.asker, err = p.newAsker(ctx, now, &a.pod.Spec); err != nil {
		return nil, err
	}
	a.records, a.options.Template = records, &a.pod.Spec
	// All the replicas may be on their way at once, and one more for a rollout.
	a.options.Peers = max(1, int(p.owner.want))
	a.options.KeepQoS = keepsQoS(records, a.policy)
	return a, nil
}

// fitted is a new pod's size on one node.
type fitted struct {
	advice target.Advice
	steady fit.Result
	boost  boost
}

func (f *fitted) containers(pod *corev1.Pod) []fit.Container {
	return layered(pod, f.steady.InitContainers, f.steady.Containers, f.boost.containers)
}

func (a *admission) fit(advice target.Advice) (f fitted, err error) {
	f.advice = advice
	if f.steady, err = fit.Pod(a.pod, f.advice, a.options); err == nil {
		f.boost = a.boost(&f)
	}
	return f, err
}

func (a *admission) annotate(d *Decision, f *fitted, unlabelled bool) {
	for _, container := range f.containers(a.pod) {
		r := a.records[container.Name]
		r.Given = sizeOf(&container.Resources)
		if r.Given[cpu].limit < r.Template[cpu].limit || r.Given[memory].limit < r.Template[memory].limit {
			r.Previous = r.Template
		}
		if steady := f.boost.steady[container.Name]; steady != r.Given {
			r.Steady = steady
		}
		a.records[container.Name] = r
	}
	d.Annotations = map[string]string{StateAnnotation: (&state{Containers: a.records, Unlabelled: unlabelled}).String()}
	// A text in a template would start a rollout whenever a target moves.
	if !a.subject.isTemplate && d.Action == ActionResize {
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
	node, err := p.sizer.node(ctx, name)
	return err == nil && !hasClassLabel(p.sizer.config.Classifier, node), err
}

func hasClassLabel(classifier recommender.Classifier, node *corev1.Node) bool {
	return classifier.Node("", func(key string) string { return node.Labels[key] }, 0, 0).Class != ""
}
