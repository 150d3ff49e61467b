package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/target/sizer"
)

// errEnded stands for a pod that is finished or being deleted.
var errEnded = errors.New("the pod has ended")

// reviewPods takes pods from the queue until ctx ends.
func (c *controller) reviewPods(ctx context.Context) error {
	pods, err := runtimecontroller.NewUnmanaged("pods", runtimecontroller.Options{
		Reconciler: c, Logger: c.manager.GetLogger(),
		NewQueue: func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			return c.reviews
		},
	})
	if err != nil {
		return err
	}
	return pods.Start(ctx)
}

func (c *controller) observeStatus(ctx context.Context, pod *corev1.Pod) (*sizer.Subject, error) {
	subject, err := c.resolve(ctx, pod)
	if err == nil {
		c.resetIfAsked(pod, subject.Target.Workload)
		logFailure("observing OOM kills", subject.ObserveStatus())
	}
	return subject, err
}

// Reconcile reviews a pod that has changed, or whose answer has.
func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (result reconcile.Result, _ error) {
	key := request.NamespacedName
	pod := c.pods.get(key)
	if pod.object == nil {
		c.workloads.drop(key, false)
		return result, nil
	}
	subject, err := c.observeStatus(ctx, pod.object)
	if err == nil && hasEnded(pod.object) {
		err = errEnded
	}
	var reviewed outcome
	if err == nil {
		reviewed, result.RequeueAfter = c.review(ctx, subject, &pod)
	} else {
		reviewed = outcomeOfError(err)
		c.workloads.drop(key, errors.Is(err, sizer.ErrNotOptedIn) && !hasEnded(pod.object))
		optedIn := errors.Is(err, sizer.ErrInvalidAnnotation) || pod.object.Annotations[sizer.ModeAnnotation] != ""
		if optedIn && !hasEnded(pod.object) && reviewed.gist != 0 && reviewed.gist != pod.reviewed.gist {
			c.reporter.emit(pod.object, warning("Skipped", err.Error()))
		}
	}
	c.pods.update(key, func(tracked *trackedPod) {
		if tracked.object.UID == pod.object.UID {
			tracked.reviewed = reviewed
		}
	})
	return result, nil
}

// review carries out what the sizer decides. It returns when a brake may let go, if that is before the next round.
func (c *controller) review(ctx context.Context, subject *sizer.Subject, tracked *trackedPod) (_ outcome, retryAfter time.Duration) {
	pod, usage := tracked.object, tracked.usageSince(c.round.Load()-1)
	c.sizer.SetPaused(c.paused(ctx))
	decision, err := subject.Decide(ctx, time.Now(), usage...)
	if decision.Action == sizer.ActionResize {
		decision, err = subject.Decide(withFreshQuotas(ctx), time.Now(), usage...)
	}
	var summary podSummary
	if err == nil {
		status := decision.Status()
		summary = summarizePod(ctx, subject, pod, &decision, &status)
		c.workloads.record(subject, pod, summary, status.Containers, &decision.Advice)
		err = c.sizer.Send(ctx, &decision, c.patcher(pod))
	}
	if decision.RetryAfter < c.sampleInterval {
		retryAfter = decision.RetryAfter
	}
	if errors.Is(err, sizer.ErrNoTurn) || apierrors.IsNotFound(err) || ctx.Err() != nil {
		return tracked.reviewed, retryAfter
	}
	return c.tell(ctx, subject, tracked, &decision, &summary, err), retryAfter
}

// tell sends events for what a review has done, and for what it found that the last one had not.
func (c *controller) tell(ctx context.Context, subject *sizer.Subject, tracked *trackedPod, d *sizer.Decision, summary *podSummary, failure error) outcome {
	pod, last, now := tracked.object, &tracked.reviewed, outcomeOf(subject.Mode, d)
	owner, _ := c.cluster.owner(ctx, subject.Target.Workload)
	var found []news
	for _, w := range d.Warnings {
		if !slices.Contains(last.warnings, w) {
			found = append(found, warning(string(w.Kind), w.String()))
			// Where there is a status, its write brings the workload's event.
			if owners := subject.Target.Owners; owner == nil && len(owners) > 0 && subject.Target.Unchangeable == nil {
				c.reporter.emit(referredTo(pod.Namespace, owners[len(owners)-1]), warning(string(w.Kind), w.String()))
			}
		}
	}
	switch {
	case failure != nil:
		if now.failure = failure.Error(); now.failure != last.failure {
			c.reporter.emit(pod, failed(d, failure))
		}
	case d.Action == sizer.ActionResize:
		c.reporter.emit(pod, resized(d))
	case d.Action == sizer.ActionEvict:
		c.reporter.emit(pod, evicted(pod, d))
		if owner != nil {
			c.reporter.emit(owner, evicted(pod, d))
		}
	case now.gist != last.gist || (owner == nil && !last.covers(subject.Mode, d)):
		if n := standing(subject.Mode, d, summary, owner != nil); n != (news{}) {
			found = append(found, n)
		}
	case last.covers(subject.Mode, d):
		now.targets = last.targets // or a slow drift would never be news
	}
	if len(found) > 0 && (last.gist != 0 || !c.toldByLastLeader(pod, owner)) {
		for _, n := range found {
			c.reporter.emit(pod, n)
		}
	}
	return now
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

func referredTo(namespace string, ref metav1.OwnerReference) client.Object {
	return &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: ref.Name, UID: ref.UID},
	}
}

// toldByLastLeader keeps a new leader from repeating the events of every pod.
func (c *controller) toldByLastLeader(pod *corev1.Pod, owner client.Object) bool {
	return owner != nil && owner.GetAnnotations()[workloadstatus.Annotation] != "" && pod.CreationTimestamp.Time.Before(c.leadingSince.Truncate(time.Second))
}
