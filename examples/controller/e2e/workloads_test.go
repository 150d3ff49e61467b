package e2e

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podtest"
)

const (
	modeKey   = "podfit.io/mode"
	policyKey = "podfit.io/policy"
	statusKey = "podfit.io/status"
	resetKey  = "podfit.io/reset"
	sizedKey  = "podfit.io/at-creation"
)

func named(namespace, name, mode string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name}
	if mode != "" {
		meta.Annotations = map[string]string{modeKey: mode}
	}
	return meta
}

// template has one container, and runs in the namespace's pool.
func template(namespace, app, requests, limits string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{poolLabel: namespace},
			Containers:   []corev1.Container{podtest.Container("app", requests, limits)},
		},
	}
}

func barePod(namespace, name, mode, requests string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: named(namespace, name, mode), Spec: template(namespace, name, requests, "").Spec}
}

func daemonSet(namespace, name, mode, requests, limits string) *appsv1.DaemonSet {
	pods := template(namespace, name, requests, limits)
	return &appsv1.DaemonSet{
		ObjectMeta: named(namespace, name, mode),
		Spec:       appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: pods.Labels}, Template: pods},
	}
}

func deployment(namespace, name, mode, requests, limits string) *appsv1.Deployment {
	pods := template(namespace, name, requests, limits)
	return &appsv1.Deployment{
		ObjectMeta: named(namespace, name, mode),
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: pods.Labels}, Template: pods},
	}
}

// cronJob never runs by itself, and has the labels of every other.
func cronJob(namespace, name string) *batchv1.CronJob {
	job := &batchv1.CronJob{ObjectMeta: named(namespace, name, "create"), Spec: batchv1.CronJobSpec{Schedule: "@yearly", Suspend: new(true)}}
	job.Spec.JobTemplate.Spec.Template = template(namespace, "batch", "cpu=1 memory=1Gi", "")
	job.Spec.JobTemplate.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return job
}

// runOf is the Job that kubectl create job --from makes.
func runOf(cronJob *batchv1.CronJob, name string) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: named(cronJob.Namespace, name, ""), Spec: *cronJob.Spec.JobTemplate.Spec.DeepCopy()}
	job.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(cronJob, batchv1.SchemeGroupVersion.WithKind("CronJob"))}
	return job
}

func (w *world) annotate(t testing.TB, object client.Object, key, value string) {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
	require.NoError(t, w.admin.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, patch)))
}

// admit returns the pod as the API server would create it.
func (w *world) admit(t require.TestingT, pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	require.NoError(t, w.admin.Create(context.Background(), pod, client.DryRunAll))
	return pod
}

// sibling is another pod of the same owner, as the template would make it.
func sibling(pod *corev1.Pod, template *corev1.PodTemplateSpec) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: "sibling-", OwnerReferences: pod.OwnerReferences, Annotations: template.Annotations},
		Spec:       template.Spec,
	}
}

func resources(pod *corev1.Pod) *corev1.ResourceRequirements {
	return &pod.Spec.Containers[0].Resources
}

// assertSizedFor checks that each request is from the usage up to a multiple of it.
func assertSizedFor(t assert.TestingT, pod *corev1.Pod, usage string, multiple float64) {
	for name, used := range podtest.List(usage) {
		request := resources(pod).Requests[name]
		ratio := request.AsApproximateFloat64() / used.AsApproximateFloat64()
		assert.True(t, ratio >= 1 && ratio <= multiple, "%s requests %s %s for a usage of %s", pod.Name, &request, name, &used)
	}
}

func assertRequests(t assert.TestingT, pod *corev1.Pod, requests string) {
	assertSizedFor(t, pod, requests, 1)
}
