package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/target/fit"
)

// surroundings returns what bounds a pod: its namespace's rules, and the other pods
// of its node or, before one is chosen, those that come with the largest.
func (c *cluster) surroundings(ctx context.Context, s *subject) (fit.Options, error) {
	var limitRanges corev1.LimitRangeList
	var quotas corev1.ResourceQuotaList
	var neighbours corev1.PodList
	err := errors.Join(c.List(ctx, &limitRanges, client.InNamespace(s.Namespace)), c.List(ctx, &quotas, client.InNamespace(s.Namespace)))
	if node := s.advice.Target.Node().Name; node != "" {
		err = cmp.Or(err, c.List(ctx, &neighbours, client.MatchingFields{podsOnNode: node}))
	} else if node := s.advice.Target.LargestNode; node != "" {
		err = cmp.Or(err, c.List(ctx, &neighbours, client.MatchingFields{daemonsOnNode: node}))
	}
	// Room that is about to come free is worth waiting for, rather than shrinking a pod for good.
	staying := slices.DeleteFunc(neighbours.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	return fit.Options{LimitRanges: limitRanges.Items, Quotas: quotas.Items, Reserved: fit.Reserved(staying, s.Pod)}, err
}

// replicas returns how many pods an owner wants and has, and their template if it is known.
func (c *cluster) replicas(ctx context.Context, owner client.Object) (want, have int32, template *corev1.PodSpec) {
	switch o := owner.(type) {
	case *appsv1.Deployment:
		return *o.Spec.Replicas, o.Status.Replicas, &o.Spec.Template.Spec
	case *appsv1.StatefulSet:
		return *o.Spec.Replicas, o.Status.Replicas, &o.Spec.Template.Spec
	case *batchv1.Job:
		return *o.Spec.Parallelism, o.Status.Active, &o.Spec.Template.Spec
	case *batchv1.CronJob:
		return ptr.Deref(o.Spec.JobTemplate.Spec.Parallelism, 1), 0, &o.Spec.JobTemplate.Spec.Template.Spec
	case *appsv1.DaemonSet:
		want = o.Status.DesiredNumberScheduled
		if o.Status.ObservedGeneration < o.Generation { // the first pods come before the status
			nodes, _ := c.nodes(ctx)
			want = int32(len(nodes))
		}
		return want, o.Status.CurrentNumberScheduled, &o.Spec.Template.Spec
	}
	return 1, 1, nil
}
