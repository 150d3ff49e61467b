// Package plan asks the sizer what each pod of a kubectl dump would be created with.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer"
)

// Options adjusts [NewPlanner]. The zero value works.
type Options struct {
	// Classifier, GroupBy and RoleBy are those of a [sizer.Config].
	Classifier recommender.Classifier
	GroupBy    []string
	RoleBy     []string
	// Policy is the policy file, or nil.
	Policy *sizer.ClusterPolicy
	// Namespaces is those whose pods are planned for. Empty means all.
	Namespaces []string
	// ForNodes is the types of node to size the DaemonSets for.
	ForNodes []recommender.Node
}

func (o *Options) includes(namespace string) bool {
	return len(o.Namespaces) == 0 || slices.Contains(o.Namespaces, namespace)
}

// Plan is the answer for each pod and type of node, and what the inputs lacked.
type Plan struct {
	report.Plan
	// MissingKinds is the kinds, as kubectl get takes them, of the objects that
	// pods name and the dump lacks.
	MissingKinds []string
	// Matched counts the containers of the history that belong to a pod, and
	// Unmatched names the others.
	Matched   int
	Unmatched []string
	// Containers is those of the workloads, as series without history.
	Containers []recommender.Series
}

// Planner makes one plan.
type Planner struct {
	Plan
	Options
	cluster *cluster
	history *history
	sizer   *sizer.Sizer
	pods    []resolved
	sets    []appsv1.DaemonSet
	nodes   []*corev1.Node
	// given is the workloads whose own object is in the dump.
	given map[recommender.Workload]bool
}

// resolved is a pod with its subject, or with the reason why it has none. One without a name is a template.
type resolved struct {
	*corev1.Pod
	subject *sizer.Subject
	err     error
}

// NewPlanner reads the pods' policies, and has r keep the history that they will
// ask about. So it must come before r observes any usage.
func NewPlanner(ctx context.Context, objects *dump.Cluster, r *recommender.Recommender, options Options) (_ *Planner, err error) {
	p := &Planner{Options: options, cluster: newCluster(objects, options.Classifier), history: newHistory(r), nodes: objects.Nodes}
	config := sizer.Config{Recommender: p.history, Cluster: p.cluster, Partial: true, ReadNamespaces: true, Classifier: p.Classifier, GroupBy: p.GroupBy, RoleBy: p.RoleBy}
	if p.sizer, err = sizer.New(config); err != nil {
		return nil, err
	}
	p.sizer.SetClusterPolicy(p.Policy)
	p.given = map[recommender.Workload]bool{}
	for _, w := range objects.Workloads {
		p.given[w.Key] = true
	}
	for _, pod := range objects.Pods {
		if p.includes(pod.Namespace) {
			p.addPod(ctx, pod)
		}
	}
	p.addTemplates(ctx, objects.Workloads)
	p.cluster.planning = nil
	p.sets = p.daemonSets(ctx, objects)
	return p, p.history.observeUnderOwnPolicies()
}

// Make plans for pods that are created at the given time. It adds to the history
// the kills and evictions that the pods show.
func (p *Planner) Make(ctx context.Context, now time.Time) (*Plan, error) {
	p.Containers = p.history.match()
	p.Matched, p.Unmatched = p.history.tally()
	for _, pod := range p.pods {
		if pod.err != nil {
			continue
		}
		if err := pod.subject.ObserveStatus(); err != nil {
			return nil, fmt.Errorf("the status of pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	p.Pods = make([]report.PlannedPod, len(p.pods))
	for i, pod := range p.pods {
		p.Pods[i] = p.admit(ctx, now, pod)
	}
	p.cluster.planning = nil
	slices.Sort(p.MissingKinds)
	return &p.Plan, p.sizeNodeTypes(ctx, now)
}

// addPod takes every pod as opted in, since a plan is what people look at before they opt in.
func (p *Planner) addPod(ctx context.Context, pod *corev1.Pod) {
	p.cluster.planning = pod
	// By its phase the sizer knows a pod that exists, and so has a share of a quota to hand on.
	pod.Status.Phase = cmp.Or(pod.Status.Phase, corev1.PodPending)
	subject, err := p.sizer.Resolve(ctx, pod)
	if errors.Is(err, sizer.ErrNotOptedIn) || err == nil && subject.Mode != sizer.ModeInPlace {
		subject, err = p.sizer.ResolveWith(ctx, pod, sizer.Settings{Mode: sizer.ModeCreate})
	}
	if err == nil && kinds.Is(subject.Target.Workload.Kind, kinds.Declared) && !p.given[subject.Target.Workload] {
		p.lacks(subject.Target.Workload.Kind)
	}
	p.add(pod, subject, err)
}

func (p *Planner) add(pod *corev1.Pod, subject *sizer.Subject, err error) {
	if err == nil {
		p.history.want(subject.Target.Workload, &pod.Spec)
		p.history.notePolicy(subject)
	}
	p.pods = append(p.pods, resolved{pod, subject, err})
}

func (p *Planner) admit(ctx context.Context, now time.Time, pod resolved) report.PlannedPod {
	out := report.PlannedPod{Pod: pod.Pod}
	if pod.err != nil {
		p.explain(ctx, pod.err, &out)
	} else {
		out.Workload, out.Nodes = pod.subject.Target.Workload, pod.subject.Target.Nodes
		p.cluster.planning = pod.Pod
		decision, err := pod.subject.Admit(ctx, now)
		out.Notes = p.history.doubtsOf(out.Workload, &pod.Spec)
		if err != nil {
			out.Notes = append(out.Notes, err.Error())
		} else {
			out.Advice, out.Reasons, out.Constraints = decision.Advice.Containers, decision.Reasons, decision.Constraints
			out.Warnings = decision.Warnings
		}
		if slices.ContainsFunc(decision.Containers, func(c fit.Container) bool { return differs(podspec.Find(&pod.Spec, c.Name).Resources, c.Resources) }) {
			out.Fitted = decision.Containers
		}
	}
	if len(out.Nodes) == 1 && out.Nodes[0].Name != "" && p.cluster.node(ctx, out.Nodes[0].Name) == nil {
		p.lacks("Node")
		out.Notes = slices.Insert(out.Notes, 0, "its node "+out.Nodes[0].Name+" is not among the objects")
	}
	return out
}

// differs does not count a missing request that becomes its limit, as it does without podfit.
func differs(before, after corev1.ResourceRequirements) bool {
	return !equality.Semantic.DeepEqual(podspec.WithDefaults(before, nil), podspec.WithDefaults(after, nil))
}

// explain shows a pod that the sizer cannot resolve, with its own owner in place of the workload.
func (p *Planner) explain(ctx context.Context, cause error, out *report.PlannedPod) {
	if name := out.Spec.NodeName; name != "" {
		out.Nodes = []recommender.Node{{Name: name}}
		if node := p.cluster.node(ctx, name); node != nil {
			out.Nodes[0] = (&target.Resolver{Classifier: p.Classifier}).Describe(node)
		}
	}
	out.Notes = []string{cause.Error()}
	if owner := metav1.GetControllerOfNoCopy(out.Pod); owner != nil {
		out.Workload = recommender.Workload{Namespace: out.Namespace, Kind: owner.Kind, Name: owner.Name}
		if errors.Is(cause, sizer.ErrOwnerNotFound) {
			p.lacks(owner.Kind)
			out.Notes[0] = "its " + owner.Kind + " is not among the objects, so its workload is not known"
		}
	}
}

// lacks also names the kind that usually owns a missing one, so that one more dump is enough.
func (p *Planner) lacks(kind string) {
	plural := strings.ToLower(kind) + "s"
	if slices.Contains(p.MissingKinds, plural) {
		return
	}
	p.MissingKinds = append(p.MissingKinds, plural)
	if owner := map[string]string{"ReplicaSet": "Deployment", "Job": "CronJob"}[kind]; owner != "" {
		p.lacks(owner)
	}
}
