package sizer_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const (
	mi  = 1 << 20
	day = 24 * time.Hour
)

// world is one StatefulSet on one node. It plays the API server and a kubelet that does as it is told.
type world struct {
	testing.TB
	now     time.Time
	cluster *sizer.Snapshot
	config  sizer.Config
	sizer   *sizer.Sizer
	set     *appsv1.StatefulSet
	node    *corev1.Node
	pods    int
}

// answers is a recommender that says what a test sets.
type answers struct {
	recommender.Recommendation
	asked recommender.Query
	kills []recommender.OOMKill
}

func (*answers) Observe(recommender.Container, recommender.Sample) error { return nil }
func (*answers) Policy(recommender.Workload) *recommender.Policy         { return nil }

func (a *answers) ObserveOOM(_ recommender.Container, kill recommender.OOMKill) error {
	a.kills = append(a.kills, kill)
	return nil
}

func (a *answers) Ask(q recommender.Query) (recommender.Recommendation, error) {
	if q.Container.Name != "app" {
		return recommender.Recommendation{}, nil
	}
	a.asked = q
	return a.Recommendation, nil
}

// wanting takes cores and MiB. Zero means no data.
func wanting(cores, mebibytes float64) *answers {
	return &answers{Recommendation: recommender.Recommendation{CPU: ready(cores), Memory: ready(mebibytes * mi)}}
}

func ready(target float64) recommender.Estimate {
	if target == 0 {
		return recommender.Estimate{}
	}
	return recommender.Estimate{
		Status: recommender.StatusReady, Lower: 0.9 * target, Target: target, Upper: 1.2 * target,
		Basis: recommender.BasisClass, Driver: recommender.DriverUsage,
	}
}

func learning(tb testing.TB) *recommender.Recommender {
	rec, err := recommender.New(recommender.Config{})
	require.NoError(tb, err)
	return rec
}

func newNode(name, class, size string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelInstanceTypeStable: class}},
		Status:     corev1.NodeStatus{Capacity: podtest.List(size), Allocatable: podtest.List(size)},
	}
}

func newWorld(tb testing.TB, rec sizer.Recommender, containers ...corev1.Container) *world {
	w := &world{TB: tb, now: monday, cluster: new(sizer.Snapshot), node: newNode("n1", "medium", "cpu=8 memory=32Gi")}
	w.set = &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "db", Annotations: map[string]string{sizer.ModeAnnotation: "in-place"},
	}}
	w.set.Spec.Template.Labels = map[string]string{"app": "db"}
	w.set.Spec.Template.Spec.Containers = containers
	w.cluster.Set(w.set, w.node)
	w.config = sizer.Config{Recommender: rec, Cluster: w.cluster}
	w.elect()
	return w
}

func app(requests, limits string) corev1.Container { return podtest.Container("app", requests, limits) }

// elect starts a new leader, which knows only what the cluster holds.
func (w *world) elect() {
	var err error
	w.sizer, err = sizer.New(w.config)
	require.NoError(w, err)
}

func (w *world) wait(d time.Duration) { w.now = w.now.Add(d) }

func (w *world) newPod() *corev1.Pod {
	template := w.set.Spec.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = "shop", fmt.Sprint("db-", w.pods)
	pod.OwnerReferences = podtest.OwnedBy("apps/v1", "StatefulSet", "db")
	w.pods++
	return pod
}

// start runs a pod as it is.
func (w *world) start(pod *corev1.Pod) *corev1.Pod {
	pod.UID, pod.Generation, pod.CreationTimestamp = types.UID(pod.Name), 1, metav1.NewTime(w.now)
	podtest.Run(pod)
	w.restart(pod)
	w.setReady(pod, true)
	return pod
}

// run starts a pod that the webhook has not seen.
func (w *world) run() *corev1.Pod { return w.start(w.newPod()) }

func (w *world) subject(pod *corev1.Pod) *sizer.Subject {
	subject, err := w.sizer.Resolve(w.Context(), pod)
	require.NoError(w, err)
	return subject
}

func (w *world) admit(pod *corev1.Pod) sizer.Decision {
	d, err := w.subject(pod.DeepCopy()).Admit(w.Context(), w.now)
	require.NoError(w, err)
	if patch := d.Patch(); patch != nil {
		require.NoError(w, applyPatch(pod, patch))
	}
	return d
}

func (w *world) decide(pod *corev1.Pod, usage ...sizer.Usage) sizer.Decision {
	subject := w.subject(pod.DeepCopy())
	require.NoError(w, subject.ObserveStatus())
	d, err := subject.Decide(w.Context(), w.now, usage...)
	require.NoError(w, err)
	return d
}

// send decides and writes, before the kubelet has done anything.
func (w *world) send(pod *corev1.Pod, usage ...sizer.Usage) sizer.Decision {
	d := w.decide(pod, usage...)
	require.NoError(w, w.sizer.Send(w.Context(), &d, w.patcher(pod)))
	return d
}

// reconcile is send, after which the kubelet does the resize.
func (w *world) reconcile(pod *corev1.Pod, usage ...sizer.Usage) sizer.Decision {
	d := w.send(pod, usage...)
	w.settle(pod)
	return d
}

func (w *world) patcher(pod *corev1.Pod) sizer.Patcher {
	return func(_ context.Context, subresource string, patch []byte) error {
		patched := pod.DeepCopy()
		if err := applyPatch(patched, patch); err != nil {
			return &apierrors.StatusError{ErrStatus: metav1.Status{Code: 422, Reason: metav1.StatusReasonInvalid, Message: err.Error()}}
		}
		if subresource == "resize" {
			pod.Spec = patched.Spec
			pod.Generation++
		} else {
			pod.Annotations = patched.Annotations
		}
		w.cluster.Set(pod)
		return nil
	}
}

// sendAndFail is send to an API server that answers a resize with an error, and makes none.
func (w *world) sendAndFail(pod *corev1.Pod, failure error, usage ...sizer.Usage) sizer.Decision {
	d := w.decide(pod, usage...)
	require.ErrorIs(w, w.sizer.Send(w.Context(), &d, func(ctx context.Context, subresource string, patch []byte) error {
		if subresource == "resize" {
			return failure
		}
		return w.patcher(pod)(ctx, subresource, patch)
	}), failure)
	return d
}

func (w *world) settle(pod *corev1.Pod) {
	for container := range podspec.Containers(&pod.Spec) {
		if status := podspec.Status(&pod.Status, container.Name); status != nil {
			status.Resources = container.Resources.DeepCopy()
		}
	}
	w.cluster.Set(pod)
}

func (w *world) resizeByHand(pod *corev1.Pod, requests, limits string) {
	pod.Spec.Containers[0].Resources = app(requests, limits).Resources
	pod.Generation++
	pod.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubectl", Subresource: "resize", Time: new(metav1.NewTime(w.now))}}
	w.settle(pod)
}

func (w *world) setReady(pod *corev1.Pod, ready bool) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
	if ready {
		pod.Status.Conditions[0].Status = corev1.ConditionTrue
	}
	w.cluster.Set(pod)
}

// kill leaves a container down, out of memory.
func (w *world) kill(status *corev1.ContainerStatus) {
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		Reason: "OOMKilled", StartedAt: status.State.Running.StartedAt, FinishedAt: metav1.NewTime(w.now),
	}
	status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	status.RestartCount++
}

func (w *world) restart(pod *corev1.Pod) {
	for container := range podspec.Containers(&pod.Spec) {
		podspec.Status(&pod.Status, container.Name).State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(w.now)}}
	}
}

// killAndRestart has the app killed after it has run for some time more.
func (w *world) killAndRestart(pod *corev1.Pod, after time.Duration) {
	w.wait(after)
	w.kill(&pod.Status.ContainerStatuses[0])
	w.restart(pod)
}

// observe samples a steady usage once a minute.
func (w *world) observe(pod *corev1.Pod, d time.Duration, usage sizer.Usage) {
	subject := w.subject(pod)
	for range d / time.Minute {
		w.wait(time.Minute)
		require.NoError(w, subject.Observe(w.now, time.Minute, usage))
	}
}

func using(cores, mebibytes float64) sizer.Usage {
	return sizer.Usage{Container: "app", CPU: recommender.Measured(cores), Memory: recommender.Measured(mebibytes * mi)}
}

func usingCPU(cores float64) sizer.Usage {
	return sizer.Usage{Container: "app", CPU: recommender.Measured(cores)}
}

func applyPatch[T any](object *T, patch []byte) error {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return err
	}
	raw, err := json.Marshal(object)
	if err == nil {
		raw, err = operations.Apply(raw)
	}
	if err != nil {
		return err
	}
	*object = *new(T)
	return json.Unmarshal(raw, object)
}

// sizeOf gives the app's request and limit of CPU, and then of memory: "100m/0 1Gi/2Gi".
func sizeOf(pod *corev1.Pod) string { return describe(&pod.Spec.Containers[0].Resources) }

func describe(r *corev1.ResourceRequirements) string {
	return fmt.Sprintf("%s/%s %s/%s", r.Requests.Cpu(), r.Limits.Cpu(), r.Requests.Memory(), r.Limits.Memory())
}

func (w *world) requireCause(d sizer.Decision, action sizer.Action, cause sizer.Cause) {
	w.Helper()
	require.Equal(w, action, d.Action, d.String())
	require.True(w, d.Has(cause), "want %s: %v", cause, d)
}

func (w *world) scaleTo(replicas int32) {
	w.set.Spec.Replicas, w.set.Status.Replicas, w.set.Status.ReadyReplicas = &replicas, replicas, replicas
}

// crowd has a neighbour take all of the node but what is listed.
func (w *world) crowd(left string) {
	neighbour := podtest.Run(podtest.Pod(podtest.Container("neighbour", "", "")))
	neighbour.Spec.Containers[0].Resources.Requests = corev1.ResourceList{}
	for name, amount := range podtest.List(left) {
		taken := w.node.Status.Allocatable[name].DeepCopy()
		taken.Sub(amount)
		neighbour.Spec.Containers[0].Resources.Requests[name] = taken
	}
	w.cluster.Set(neighbour)
}

// crashLoop leaves the app down, after it has exited at its start for the second time.
func (w *world) crashLoop(pod *corev1.Pod) {
	w.wait(time.Minute)
	status := &pod.Status.ContainerStatuses[0]
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		Reason: "Error", ExitCode: 1, StartedAt: metav1.NewTime(w.now.Add(-time.Second)), FinishedAt: metav1.NewTime(w.now),
	}
	status.State, status.RestartCount = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}, 2
	w.setReady(pod, false)
}
