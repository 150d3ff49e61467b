package sizer

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	// Get reads a Pod, Node, Deployment, ReplicaSet, StatefulSet, DaemonSet, Job or CronJob,
	// and with [Config.ReadNamespaces] a Namespace. For one that does not exist it returns a NotFound error.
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
	template *corev1.PodTemplateSpec
	// want, have and ready count pods.
	want, have, ready int32
	// replacesPods is true if a pod that is evicted is made again, and loses no work by it.
	replacesPods bool
	// cannotCreate is true while it says that its pods are refused, for another cause than a quota.
	cannotCreate bool
}

// container returns the template's container of that name, or nil.
func (o *owner) container(name string) *corev1.Container {
	if o.template == nil {
		return nil
	}
	return podspec.Find(&o.template.Spec, name)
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
		refused := slices.ContainsFunc(o.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
			return c.Type == appsv1.DeploymentReplicaFailure && isRefusalOfAPod(c.Status, c.Reason, c.Message)
		})
		return owner{&o.ObjectMeta, &o.Spec.Template, orOne(o.Spec.Replicas), o.Status.Replicas, o.Status.ReadyReplicas, true, refused}, err
	case "ReplicaSet":
		o := new(appsv1.ReplicaSet)
		err := get(o)
		refused := slices.ContainsFunc(o.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool {
			return c.Type == appsv1.ReplicaSetReplicaFailure && isRefusalOfAPod(c.Status, c.Reason, c.Message)
		})
		return owner{&o.ObjectMeta, &o.Spec.Template, orOne(o.Spec.Replicas), o.Status.Replicas, o.Status.ReadyReplicas, true, refused}, err
	case "StatefulSet":
		o := new(appsv1.StatefulSet)
		err := get(o)
		return owner{&o.ObjectMeta, &o.Spec.Template, orOne(o.Spec.Replicas), o.Status.Replicas, o.Status.ReadyReplicas, true, false}, err
	case "Job":
		o := new(batchv1.Job)
		err := get(o)
		return owner{meta: &o.ObjectMeta, template: &o.Spec.Template, want: orOne(o.Spec.Parallelism), have: o.Status.Active}, err
	case "CronJob":
		o := new(batchv1.CronJob)
		err := get(o)
		job := &o.Spec.JobTemplate.Spec
		return owner{meta: &o.ObjectMeta, template: &job.Template, want: orOne(job.Parallelism)}, err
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
	o := owner{&set.ObjectMeta, &set.Spec.Template, set.Status.DesiredNumberScheduled, set.Status.CurrentNumberScheduled, set.Status.NumberReady, true, false}
	if set.Status.ObservedGeneration >= set.Generation {
		return o, nil
	}
	// The first pods come before the status.
	nodes, err := s.nodes(ctx)
	o.want = int32(len(nodes))
	return o, err
}

// isRefusalOfAPod reads a ReplicaFailure condition. A sized pod keeps within a quota where its template does, or better.
func isRefusalOfAPod(status corev1.ConditionStatus, reason, message string) bool {
	return status == corev1.ConditionTrue && reason != "FailedDelete" && !strings.Contains(message, "exceeded quota")
}

func orOne(count *int32) int32 {
	if count == nil {
		return 1
	}
	return *count
}
