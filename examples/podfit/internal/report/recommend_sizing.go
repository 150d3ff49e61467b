package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer"
)

// sizing is what the sizer makes of one row.
type sizing struct {
	// answer is the estimate behind the sizes, as of the report's time.
	answer recommender.Recommendation
	// template is what the sizer starts from, and today what it gives now, for all hours.
	template, today size
	// planned is what it gives once the history is old enough, as of the report's time, and allDay the same for all hours.
	planned, allDay size
	// reasons says why planned is not the estimate's target, and warnings what needs a person.
	reasons, warnings []string
}

// youngFor returns how much history is missing before a request may be lowered.
func (s *sizing) youngFor() time.Duration {
	return max(s.answer.CPU.ReadyIn, s.answer.Memory.ReadyIn)
}

// rowSizer puts each row to the sizer as a pod template.
type rowSizer struct {
	sizer   *sizer.Sizer
	history *rowHistory
	asOf    time.Time
}

// rowHistory answers under one row's key and time, which no pod need have: a trace may lack the kind, or name any class.
type rowHistory struct {
	Source
	key recommender.Container
	at  time.Time
}

func (h *rowHistory) Ask(q recommender.Query) (recommender.Recommendation, error) {
	q.Container.Workload, q.Container.Pod, q.Container.Node, q.Time = h.key.Workload, h.key.Pod, h.key.Node, h.at
	return h.Source.Ask(q)
}

func (h *rowHistory) Policy(recommender.Workload) *recommender.Policy {
	return h.Source.Policy(h.key.Workload)
}

// withoutRoom hides nodes, since each row has its own, and quotas, which count the very pods that a template replaces.
type withoutRoom struct{ *sizer.Snapshot }

func (c withoutRoom) List(ctx context.Context, scope sizer.Scope, into sizer.ObjectList) error {
	switch into.(type) {
	case *corev1.NodeList, *corev1.ResourceQuotaList:
		return nil
	}
	return c.Snapshot.List(ctx, scope, into)
}

func newRowSizer(source Source, options *Options) (s *rowSizer, err error) {
	s = &rowSizer{history: &rowHistory{Source: source}, asOf: options.AsOf}
	s.sizer, err = sizer.New(sizer.Config{Recommender: s.history, Cluster: withoutRoom{&options.Objects.Snapshot}, Partial: true, ReadNamespaces: true})
	if err != nil {
		return nil, err
	}
	s.sizer.SetClusterPolicy(options.Policy)
	return s, nil
}

// size takes the containers of a pod together, since they share its QoS class and its node.
func (s *rowSizer) size(ctx context.Context, w *workload) {
	var inPod, others []*container
	for _, c := range w.containers {
		if w.declared(c) != nil || c.whole().current.running() > 0 {
			inPod = append(inPod, c)
		} else {
			others = append(others, c)
		}
		if classes := c.sizedClasses(); len(classes) > 0 {
			probe := classes[len(classes)-1].Container
			probe.Node.Class = "\x7funseen"
			c.unseen, _ = s.history.Source.Ask(recommender.Query{Container: probe, Time: s.asOf}) // It has no policy or template to refuse.
		}
	}
	for _, containers := range [][]*container{inPod, others} {
		places := map[[4]string][]*row{}
		for _, c := range containers {
			for _, r := range c.rows {
				places[r.place()] = append(places[r.place()], r)
			}
		}
		for _, rows := range places {
			s.sizeRows(ctx, w.templateFor(containers, rows), rows)
		}
	}
}

// declared returns nil for a container that is not in a known template.
func (w *workload) declared(c *container) *corev1.Container {
	if w.template == nil {
		return nil
	}
	return podspec.Find(&w.template.Pod.Spec, c.whole().Name)
}

// templateFor returns the workload's own template if that is known, with any other container as its pods have it.
func (w *workload) templateFor(containers []*container, rows []*row) sizer.Template {
	t := sizer.Template{Kind: cmp.Or(w.Kind, "Deployment"), Object: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}, Pod: new(corev1.PodTemplateSpec)}
	if w.template != nil {
		t = *w.template
		t.Pod = t.Pod.DeepCopy()
	}
	for _, c := range containers {
		if w.declared(c) != nil {
			continue
		}
		r := cmp.Or(c.find(func(r *row) bool { return r.current.Pods > 0 && slices.Contains(rows, r) }), c.whole())
		t.Pod.Spec.Containers = append(t.Pod.Spec.Containers, corev1.Container{Name: r.Name, Resources: r.current.resources()})
	}
	t.Settings.Mode, t.Flavors = sizer.ModeCreate, []sizer.Flavor{{Capacity: w.capacityFor(rows[0])}}
	return t
}

// capacityFor returns that of the row's node. One value must fit the largest class or, for a DaemonSet, the smallest.
func (w *workload) capacityFor(r *row) (capacity corev1.ResourceList) {
	for res := range resourceCount {
		var sizes []float64
		for _, c := range w.containers {
			for _, other := range c.rows {
				counts := other == r || (r.Node.Class == "" && other.isClass() && other.observed)
				if size := pick(res, other.Node.CPU, other.Node.Memory); counts && size > 0 {
					sizes = append(sizes, size)
				}
			}
		}
		switch {
		case len(sizes) == 0:
		case kinds.Is(w.Kind, kinds.PerNode):
			capacity = res.with(capacity, slices.Min(sizes))
		default:
			capacity = res.with(capacity, slices.Max(sizes))
		}
	}
	return capacity
}

// sizeRows asks a second time where the history is young, as if it were not.
func (s *rowSizer) sizeRows(ctx context.Context, t sizer.Template, rows []*row) {
	s.history.key = rows[0].Container
	planned, allDay := s.admitBoth(ctx, t)
	today, young := allDay, false
	for _, r := range rows {
		var asked bool
		if r.answer, asked = planned.answerFor(r.Name); !asked {
			r.answer, _ = s.history.Ask(recommender.Query{Container: r.Container}) // The row's warning says what is wrong.
		}
		young = young || r.youngFor() > 0
	}
	if young && today.policy != nil {
		t.Settings.Policy = today.policy.DeepCopy()
		t.Settings.Policy.MinHistorySeconds = 1
		planned, allDay = s.admitBoth(ctx, t)
	}
	for _, r := range rows {
		r.template = sizeOf(podspec.Find(&t.Pod.Spec, r.Name).Resources)
		r.today, r.planned, r.allDay = today.sizeOf(r), planned.sizeOf(r), allDay.sizeOf(r)
		r.explain(planned)
	}
}

// admission is the sizer's word on one template.
type admission struct {
	sizer.Decision
	policy *recommender.Policy
	err    error
}

// admitBoth gives the size for the report's time and that for all hours, which differ only where CPU follows the clock.
func (s *rowSizer) admitBoth(ctx context.Context, t sizer.Template) (now, allDay *admission) {
	now = s.admit(ctx, t, s.asOf)
	if slices.ContainsFunc(now.Advice.Containers, func(c target.ContainerAdvice) bool { return c.CPU.Driver == recommender.DriverClock }) {
		return now, s.admit(ctx, t, time.Time{})
	}
	return now, now
}

// admit gives one size for all hours if at is zero.
func (s *rowSizer) admit(ctx context.Context, t sizer.Template, at time.Time) *admission {
	s.history.at = at
	subject, err := s.sizer.ResolveTemplate(ctx, t)
	if err != nil {
		return &admission{err: err}
	}
	decision, err := subject.Admit(ctx, s.asOf)
	return &admission{decision, subject.Policy, err}
}

func (a *admission) answerFor(container string) (recommender.Recommendation, bool) {
	for _, advice := range slices.Concat(a.Advice.InitContainers, a.Advice.Containers) {
		if advice.Name == container {
			return advice.Recommendation, true
		}
	}
	return recommender.Recommendation{}, false
}

func (a *admission) sizeOf(r *row) size {
	for _, c := range a.Containers {
		if c.Name == r.Name {
			return sizeOf(c.Resources)
		}
	}
	return r.template
}
