package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/podfit/podfit/target/sizer"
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
				if note := e.Object.Annotations[sizer.CreationAnnotation]; note != "" && !e.IsInInitialList {
					c.reporter.emit(e.Object, news{reason: "SizedAtCreation", note: note})
				}
				return true
			},
			// A pod that was killed and then deleted is gone before its turn comes.
			DeleteFunc: func(e event.TypedDeleteEvent[*corev1.Pod]) bool {
				_, _ = c.observeStatus(ctx, e.Object)
				return true
			},
		}))
	if err != nil {
		return err
	}
	return pods.Start(ctx)
}

func (c *controller) observeStatus(ctx context.Context, pod *corev1.Pod) (*sizer.Subject, error) {
	subject, err := c.resolve(ctx, pod)
	if err == nil {
		logFailure("observing OOM kills", subject.ObserveStatus())
	}
	return subject, err
}

// Reconcile looks at one pod whenever it changes, and once in each sample interval.
func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	pod, key := new(corev1.Pod), request.NamespacedName
	if err := c.cluster.Get(ctx, key.Namespace, key.Name, pod); err != nil {
		c.forget(key, false)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	subject, err := c.observeStatus(ctx, pod)
	next := c.sampleInterval
	switch {
	case pod.DeletionTimestamp != nil, pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed:
		c.forget(key, false)
		if err == nil {
			next = 0
		}
	case err == nil:
		next = min(next, cmp.Or(c.review(ctx, subject, pod), next))
	case errors.Is(err, sizer.ErrNotOptedIn): // its workload may opt in later
		c.forget(key, true)
	case errors.Is(err, sizer.ErrInvalidAnnotation), pod.Annotations[sizer.ModeAnnotation] != "":
		c.workloads.drop(key, false)
		c.reporter.update(pod, nil, warning("Skipped", err.Error()))
	default:
		c.forget(key, false)
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

func (c *controller) forget(pod client.ObjectKey, optedOut bool) {
	c.workloads.drop(pod, optedOut)
	c.reporter.forget(pod)
}

// review carries out what the sizer decides, and returns when a brake may let go, or zero.
func (c *controller) review(ctx context.Context, subject *sizer.Subject, pod *corev1.Pod) time.Duration {
	c.resetIfAsked(pod, subject.Target.Workload)
	c.sizer.SetPaused(c.paused(ctx))
	usage := (*c.usage.Load())[client.ObjectKeyFromObject(pod)]
	decision, err := subject.Decide(ctx, time.Now(), usage...)
	if decision.Action == sizer.ActionResize {
		decision, err = subject.Decide(withFreshQuotas(ctx), time.Now(), usage...)
	}
	if err == nil {
		status := decision.Status()
		c.workloads.record(subject, pod, status.Containers, summarizePod(ctx, subject, pod, &decision, &status))
		err = c.sizer.Send(ctx, &decision, c.patcher(pod))
	}
	switch {
	case errors.Is(err, sizer.ErrNoTurn), apierrors.IsNotFound(err), ctx.Err() != nil:
	case err != nil:
		c.reporter.update(pod, &decision, failed(&decision, err))
	case decision.Action == sizer.ActionResize:
		c.reporter.emit(pod, resized(&decision))
	case decision.Action == sizer.ActionEvict:
		c.reporter.emit(pod, evicted(pod, &decision))
		if owner, _ := c.cluster.owner(ctx, subject.Target.Workload); owner != nil {
			c.reporter.emit(owner, evicted(pod, &decision))
		}
	case c.reportedByLastLeader(ctx, pod, subject):
		c.reporter.remember(pod, &decision, standing(subject.Mode, &decision))
	case !decision.Has(sizer.CauseInFlight):
		c.reporter.update(pod, &decision, standing(subject.Mode, &decision))
	}
	return decision.RetryAfter
}

// patcher writes annotations through the status, since the right to patch a pod
// itself would also be the right to change its image.
func (c *controller) patcher(pod *corev1.Pod) sizer.Patcher {
	return func(ctx context.Context, subresource string, patch []byte) error {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		return c.manager.GetClient().SubResource(cmp.Or(subresource, "status")).Patch(ctx, pod.DeepCopy(), client.RawPatch(types.JSONPatchType, patch))
	}
}

// evictThrough does not retry, as the typed client would: a disruption budget
// can ask for a wait of ten seconds, and every other pod would wait too.
func evictThrough(clientset kubernetes.Interface) func(context.Context, *policyv1.Eviction) error {
	return func(ctx context.Context, eviction *policyv1.Eviction) error {
		return clientset.CoreV1().RESTClient().Post().Namespace(eviction.Namespace).Resource("pods").Name(eviction.Name).
			SubResource("eviction").Body(eviction).Timeout(requestTimeout).MaxRetries(0).Do(ctx).Error()
	}
}

// reportedByLastLeader keeps a new leader from repeating the events of every pod.
func (c *controller) reportedByLastLeader(ctx context.Context, pod *corev1.Pod, subject *sizer.Subject) bool {
	if c.reporter.knows(pod) || time.Since(c.leadingSince) > time.Minute {
		return false
	}
	owner, _ := c.cluster.owner(ctx, subject.Target.Workload)
	return owner != nil && pod.CreationTimestamp.Time.Before(publishedSummary(owner).Updated.Time)
}
