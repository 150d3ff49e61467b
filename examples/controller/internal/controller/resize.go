package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/podfit/podfit/target/fit"
)

// watchPods reconciles pods until ctx ends.
func (c *controller) watchPods(ctx context.Context) error {
	pods, err := runtimecontroller.NewUnmanaged("pods", runtimecontroller.Options{Reconciler: c, Logger: c.manager.GetLogger()})
	if err != nil {
		return err
	}
	err = pods.Watch(source.Kind(c.manager.GetCache(), &corev1.Pod{}, &handler.TypedEnqueueRequestForObject[*corev1.Pod]{},
		predicate.TypedFuncs[*corev1.Pod]{
			CreateFunc: func(e event.TypedCreateEvent[*corev1.Pod]) bool {
				if note := e.Object.Annotations[sizedAnnotation]; note != "" && !e.IsInInitialList {
					c.reporter.report(e.Object, corev1.EventTypeNormal, "SizedAtCreation", note)
				}
				return true
			},
			// A pod that was killed and then deleted is gone before its turn comes.
			DeleteFunc: func(e event.TypedDeleteEvent[*corev1.Pod]) bool {
				_, _ = c.observeKills(ctx, e.Object)
				return false
			},
		}))
	if err != nil {
		return err
	}
	return pods.Start(ctx)
}

// Reconcile looks at one pod whenever it changes, and once in each sample interval.
func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var pod corev1.Pod
	if err := c.cluster.Get(ctx, request.NamespacedName, &pod); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	s, err := c.observeKills(ctx, &pod)
	switch {
	case pod.DeletionTimestamp != nil, pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed:
		if err == nil {
			return reconcile.Result{}, nil
		}
	case errors.Is(err, errAnnotation), err != nil && pod.Annotations[modeAnnotation] != "":
		c.reporter.report(&pod, corev1.EventTypeWarning, "Skipped", err.Error())
	case s == nil: // its workload may opt in later
	case s.advice.Target.Unchangeable != nil:
		c.reporter.report(&pod, corev1.EventTypeNormal, "Recommended", fmt.Sprintf("%v; %v", s.advice, s.advice.Target.Unchangeable))
	case s.mode == modeInPlace, s.mode == modeCreate && unschedulable(&pod):
		if err := c.resize(ctx, s); err != nil && ctx.Err() == nil {
			c.reporter.report(&pod, corev1.EventTypeWarning, "ResizeFailed", err.Error())
		}
	default:
		c.reporter.report(&pod, corev1.EventTypeNormal, "Recommended", s.advice.String())
	}
	return reconcile.Result{RequeueAfter: c.sampleInterval}, nil
}

func unschedulable(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
	})
}

func (c *controller) resize(ctx context.Context, s *subject) error {
	opts, err := c.cluster.surroundings(ctx, s)
	if err != nil {
		return err
	}
	// A quota must keep room for the replicas that are missing, and for one more.
	want, have, template := c.cluster.replicas(ctx, s.owner)
	opts.Peers, opts.Template = 1+max(0, int(want-have)), template
	opts.Usage = (*c.usage.Load())[client.ObjectKeyFromObject(s)]
	result, err := fit.Resize(s.Pod, s.advice, opts)
	if result.Worthwhile && len(opts.Quotas) > 0 {
		// The cache may not count the resize before this one yet.
		var quotas corev1.ResourceQuotaList
		if err := c.manager.GetAPIReader().List(ctx, &quotas, client.InNamespace(s.Namespace)); err != nil {
			return err
		}
		opts.Quotas = quotas.Items
		result, err = fit.Resize(s.Pod, s.advice, opts)
	}
	note := explain(&result, s)
	switch {
	case err != nil:
		return err
	case result.Worthwhile:
		patch := client.RawPatch(types.JSONPatchType, result.Patch())
		if err := c.manager.GetClient().SubResource("resize").Patch(ctx, s.DeepCopy(), patch); err != nil {
			return client.IgnoreNotFound(err)
		}
		c.reporter.report(s.Pod, corev1.EventTypeNormal, "Resized", note)
	case result.NeedsNewPod:
		c.reporter.report(s.Pod, corev1.EventTypeNormal, "NeedsNewPod", note)
	case result.Changed():
		c.reporter.report(s.Pod, corev1.EventTypeNormal, "NotResized", "near enough. Targets: "+s.advice.String())
	default:
		c.reporter.report(s.Pod, corev1.EventTypeNormal, "NotResized", note)
	}
	return nil
}
