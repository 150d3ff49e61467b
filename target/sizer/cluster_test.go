package sizer_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/target/sizer"
)

func TestEachKindOfOwnerGivesItsModeAndItsShareOfAQuota(t *testing.T) {
	top := metav1.ObjectMeta{Namespace: "shop", Name: "web", Annotations: map[string]string{sizer.ModeAnnotation: "create"}}
	below := func(apiVersion, kind string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "shop", Name: "web", OwnerReferences: podtest.OwnedBy(apiVersion, kind, "web")}
	}
	three, job := new(int32(3)), batchv1.JobSpec{Parallelism: new(int32(3))}
	for _, c := range []struct {
		apiVersion, kind string
		objects          []sizer.Object
	}{
		{"apps/v1", "ReplicaSet", []sizer.Object{&appsv1.ReplicaSet{ObjectMeta: top, Spec: appsv1.ReplicaSetSpec{Replicas: three}}}},
		{"apps/v1", "ReplicaSet", []sizer.Object{
			&appsv1.ReplicaSet{ObjectMeta: below("apps/v1", "Deployment")}, &appsv1.Deployment{ObjectMeta: top, Spec: appsv1.DeploymentSpec{Replicas: three}},
		}},
		{"batch/v1", "Job", []sizer.Object{&batchv1.Job{ObjectMeta: top, Spec: job}}},
		{"batch/v1", "Job", []sizer.Object{
			&batchv1.Job{ObjectMeta: below("batch/v1", "CronJob")},
			&batchv1.CronJob{ObjectMeta: top, Spec: batchv1.CronJobSpec{JobTemplate: batchv1.JobTemplateSpec{Spec: job}}},
		}},
		// This one's status is not written yet, so the nodes count.
		{"apps/v1", "DaemonSet", []sizer.Object{
			&appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Annotations: top.Annotations, Generation: 1}},
			newNode("n2", "medium", "cpu=8 memory=32Gi"), newNode("n3", "medium", "cpu=8 memory=32Gi"),
		}},
	} {
		w := newWorld(t, wanting(3, 0), app("cpu=100m", ""))
		w.cluster.Set(c.objects...)
		w.cluster.Set(&corev1.ResourceQuota{ObjectMeta: top, Spec: corev1.ResourceQuotaSpec{Hard: podtest.List("requests.cpu=2")}})
		pod := w.newPod()
		pod.OwnerReferences = podtest.OwnedBy(c.apiVersion, c.kind, "web")
		w.admit(pod)
		assert.Equal(t, "500m/0 0/0", sizeOf(pod), "%T", c.objects[len(c.objects)-1])
	}
}

func TestWorkloadsUnderOneBudgetRestartOneAtATime(t *testing.T) {
	w := newWorld(t, wanting(0, 200), restarting(app("memory=100Mi", "")))
	first, other := w.run(), w.run()
	other.OwnerReferences, other.Annotations = nil, w.set.Annotations
	w.reconcile(first)
	assert.True(t, w.decide(other).Restarts)

	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "all"}}
	budget.Spec.Selector, budget.Status.DisruptionsAllowed = &metav1.LabelSelector{}, 1
	w.cluster.Set(budget)
	w.requireCause(w.decide(other), sizer.ActionNone, sizer.CauseRestartUnderWay)
}

func TestAResizeByHandIsSeenWithoutManagedFields(t *testing.T) {
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	pod := w.run()
	w.resizeByHand(pod, "cpu=2", "")
	pod.ManagedFields = nil
	w.requireCause(w.reconcile(pod), sizer.ActionNone, sizer.CauseResizedByHand)
	w.wait(day)
	assert.Equal(t, sizer.ActionResize, w.reconcile(pod).Action)
}

func TestTheCapHoldsForConcurrentCallers(t *testing.T) {
	w := newWorld(t, learning(t), app("cpu=1", ""))
	w.set.Annotations[sizer.PolicyAnnotation] = "cpu: {risk: low}"
	w.observe(w.run(), 3*time.Hour, using(0.4, 0))
	subjects := make([]*sizer.Subject, 16)
	for i := range subjects {
		subjects[i] = w.subject(w.run())
	}
	var sent atomic.Int32
	var callers sync.WaitGroup
	for _, subject := range subjects {
		callers.Go(func() {
			assert.NoError(t, subject.Observe(w.now, time.Minute, using(0.4, 0)))
			d, err := subject.Decide(t.Context(), w.now)
			if assert.NoError(t, err) && d.Action == sizer.ActionResize && w.sizer.Send(t.Context(), &d, nil) == nil {
				sent.Add(1)
			}
		})
	}
	callers.Wait()
	require.EqualValues(t, 2, sent.Load())
}
