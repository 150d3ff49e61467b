package sizer

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

// Template is a workload that need not exist yet, such as a Job that is being created.
type Template struct {
	// APIVersion and Kind are the workload's, such as "batch/v1" and "Job".
	APIVersion, Kind string
	// Object is its metadata: the namespace, the name, any annotations, and an owner such as a CronJob.
	Object metav1.ObjectMeta
	Pod    *corev1.PodTemplateSpec
	// Replicas is how many of its pods run at once, and so share a quota. Zero means 1.
	Replicas int32
	// Flavors is where they may run. Each resource is sized for the most demanding.
	// None means wherever the template allows.
	Flavors  []Flavor
	Settings Settings
}

// Flavor is a kind of node, as a Kueue ResourceFlavor describes one.
type Flavor struct {
	// Labels and Tolerations are added to the pod when it is given the flavor.
	Labels      map[string]string
	Tolerations []corev1.Toleration
	// Capacity is that of one node. Nil means that of the cluster's nodes which the pod may then use.
	Capacity corev1.ResourceList
}

// ResolveTemplate is [Sizer.Resolve] for a template. The subject is for
// [Subject.Admit], which gives it one size for all hours, without a start-up boost.
func (s *Sizer) ResolveTemplate(ctx context.Context, t Template) (*Subject, error) {
	p, resolver, err := s.resolveTemplate(ctx, &t)
	if err != nil {
		return nil, err
	}
	if err := p.readSettings(ctx, p.Target.Workload); err != nil {
		return nil, err
	}
	p.isTemplate = true
	if len(t.Flavors) == 0 {
		p.Target, err = resolver.Resolve(ctx, p.pod)
	}
	for i := range t.Flavors {
		var on target.Target
		if on, err = resolveFlavor(ctx, resolver, p.pod, &t.Flavors[i]); err != nil {
			break
		} else if i == 0 {
			p.Target = on
		} else {
			p.Target = either(&p.Target, &on)
		}
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// resolveTemplate returns a subject that knows its owner and workload, and a resolver that knows the template.
func (s *Sizer) resolveTemplate(ctx context.Context, t *Template) (*Subject, target.Resolver, error) {
	resolver := s.resolverFor(t.Settings)
	if t.Pod == nil || t.Kind == "" {
		return nil, resolver, fmt.Errorf("%w: a template needs a Kind and a Pod", recommender.ErrInvalidValue)
	}
	ref := metav1.OwnerReference{APIVersion: t.APIVersion, Kind: t.Kind, Name: t.Object.Name, Controller: new(true)}
	pod := &corev1.Pod{ObjectMeta: t.Pod.ObjectMeta, Spec: t.Pod.Spec}
	pod.Namespace, pod.OwnerReferences = t.Object.Namespace, []metav1.OwnerReference{ref}
	resolver.Owner = func(ctx context.Context, namespace string, owner metav1.OwnerReference) (*metav1.ObjectMeta, error) {
		if owner.Kind == ref.Kind && owner.Name == ref.Name {
			return &t.Object, nil
		}
		return s.ownerMeta(ctx, namespace, owner)
	}
	workload, err := resolver.Workload(ctx, pod)
	if err != nil {
		return nil, resolver, namelessIsNotOptedIn(err)
	}
	p := &Subject{Settings: t.Settings, Target: target.Target{Workload: workload, Owners: pod.OwnerReferences}, sizer: s, pod: pod}
	p.owner, err = s.ownerAbove(ctx, pod, owner{meta: &t.Object, template: t.Pod})
	p.owner.want = max(1, t.Replicas)
	return p, resolver, err
}

func resolveFlavor(ctx context.Context, resolver target.Resolver, pod *corev1.Pod, flavor *Flavor) (target.Target, error) {
	placed := *pod
	placed.Spec.Tolerations = slices.Concat(pod.Spec.Tolerations, flavor.Tolerations)
	resolver.NodeLabels = func(*corev1.Pod) map[string]string { return flavor.Labels }
	t, err := resolver.Resolve(ctx, &placed)
	if len(flavor.Capacity) == 0 {
		return t, err
	}
	sized := target.Target{Workload: t.Workload, Owners: t.Owners, Nodes: t.Nodes, Allocatable: flavor.Capacity}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: flavor.Labels}, Status: corev1.NodeStatus{Capacity: flavor.Capacity}}
	// A flavor's labels may leave out the class, which its nodes in the cluster then give.
	if len(t.Nodes) == 0 || len(flavor.Labels) == 0 || namesClass(resolver.Classifier, flavor.Labels) {
		sized.Nodes = []recommender.Node{resolver.Describe(node)}
	}
	return sized, err
}

// either returns the target of a pod that may run where a or b does.
func either(a, b *target.Target) target.Target {
	t := target.Target{Workload: a.Workload, Owners: a.Owners, Nodes: slices.Concat(a.Nodes, b.Nodes)}
	if a.Allocatable == nil || b.Allocatable == nil {
		return t
	}
	for r := range podspec.Resources {
		t.Allocatable = r.With(t.Allocatable, max(r.In(a.Allocatable), r.In(b.Allocatable)))
	}
	if t.LargestNode = a.LargestNode; memory.In(b.Allocatable) > memory.In(a.Allocatable) {
		t.LargestNode = b.LargestNode
	}
	return t
}
