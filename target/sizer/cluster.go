package sizer

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// Cluster reads objects, as controller-runtime's client.Reader does. It should
// be a cache. The sizer never writes to what it is given, so a shallow copy will do.
type Cluster interface {
	// Get reads a Pod, Node, Deployment, ReplicaSet, StatefulSet, DaemonSet, Job or
	// CronJob. For one that does not exist it returns a NotFound error.
	Get(ctx context.Context, namespace, name string, into Object) error
	// List reads all Nodes; the Pods on a node; or a namespace's LimitRanges,
	// ResourceQuotas, PodDisruptionBudgets or HorizontalPodAutoscalers (v2).
	List(ctx context.Context, scope Scope, into ObjectList) error
}

// Object has the methods of controller-runtime's client.Object.
type Object interface {
	metav1.Object
	runtime.Object
}

// ObjectList has the methods of controller-runtime's client.ObjectList.
type ObjectList interface {
	metav1.ListInterface
	runtime.Object
}

// Scope narrows a list. An empty field narrows nothing.
type Scope struct {
	Namespace string
	// Node is the pods' spec.nodeName. It is set for every list of pods, and no other.
	Node string
}

func (s *Sizer) node(ctx context.Context, name string) (*corev1.Node, error) {
	node := new(corev1.Node)
	err := s.config.Cluster.Get(ctx, "", name, node)
	if apierrors.IsNotFound(err) && !s.config.Partial {
		return nil, ErrNodeNotFound
	}
	return node, err
}

func (s *Sizer) nodes(ctx context.Context) ([]corev1.Node, error) {
	var nodes corev1.NodeList
	err := s.config.Cluster.List(ctx, Scope{}, &nodes)
	return nodes.Items, err
}

func (s *Sizer) podsOn(ctx context.Context, node string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := s.config.Cluster.List(ctx, Scope{Node: node}, &pods); err != nil {
		return nil, fmt.Errorf("list the pods on node %s: %w", node, err)
	}
	return pods.Items, nil
}

// owner is what a workload's own object says of its pods.
type owner struct {
	// meta is never nil, but empty for an object that was not read.
	meta     *metav1.ObjectMeta
	template *corev1.PodSpec
	// want and have count pods.
	want, have int32
}

// container returns the template's container of that name, or nil.
func (o *owner) container(name string) *corev1.Container {
	if o.template == nil {
		return nil
	}
	return podspec.Find(o.template, name)
}

func unknownOwner() owner { return owner{meta: new(metav1.ObjectMeta), want: 1, have: 1} }

func (s *Sizer) ownerMeta(ctx context.Context, namespace string, ref metav1.OwnerReference) (*metav1.ObjectMeta, error) {
	o, err := s.owner(ctx, recommender.Workload{Namespace: namespace, Kind: ref.Kind, Name: ref.Name})
	return o.meta, err
}

// owner reads the built-in kinds. Any other is an unknownOwner.
func (s *Sizer) owner(ctx context.Context, w recommender.Workload) (owner, error) {
	get := func(into Object) error { return s.config.Cluster.Get(ctx, w.Namespace, w.Name, into) }
	switch w.Kind {
	case "Deployment":
		o := new(appsv1.Deployment)
		err := get(o)
		return owner{&o.ObjectMeta, &o.Spec.Template.Spec, orOne(o.Spec.Replicas), o.Status.Replicas}, err
	case "ReplicaSet":
		o := new(appsv1.ReplicaSet)
		err := get(o)
		return owner{&o.ObjectMeta, &o.Spec.Template.Spec, orOne(o.Spec.Replicas), o.Status.Replicas}, err
	case "StatefulSet":
		o := new(appsv1.StatefulSet)
		err := get(o)
		return owner{&o.ObjectMeta, &o.Spec.Template.Spec, orOne(o.Spec.Replicas), o.Status.Replicas}, err
	case "Job":
		o := new(batchv1.Job)
		err := get(o)
		return owner{&o.ObjectMeta, &o.Spec.Template.Spec, orOne(o.Spec.Parallelism), o.Status.Active}, err
	case "CronJob":
		o := new(batchv1.CronJob)
		err := get(o)
		job := &o.Spec.JobTemplate.Spec
		return owner{&o.ObjectMeta, &job.Template.Spec, orOne(job.Parallelism), 0}, err
	case "DaemonSet":
		o := new(appsv1.DaemonSet)
		if err := get(o); err != nil {
			return unknownOwner(), err
		}
		return s.daemonOwner(ctx, o)
	}
	return unknownOwner(), nil
}

func (s *Sizer) daemonOwner(ctx context.Context, set *appsv1.DaemonSet) (owner, error) {
	o := owner{&set.ObjectMeta, &set.Spec.Template.Spec, set.Status.DesiredNumberScheduled, set.Status.CurrentNumberScheduled}
	if set.Status.ObservedGeneration >= set.Generation {
		return o, nil
	}
	// The first pods come before the status.
	nodes, err := s.nodes(ctx)
	o.want = int32(len(nodes))
	return o, err
}

func orOne(count *int32) int32 {
	if count == nil {
		return 1
	}
	return *count
}
