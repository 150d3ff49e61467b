package trim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/internal/trim"
)

func TestARunningPodKeepsWhatTellsOfItsResizes(t *testing.T) {
	pod := podtest.Run(podtest.Pod(podtest.Container("app", "cpu=1", "memory=1Gi")))
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady}, {Type: corev1.PodResizePending}, {Type: corev1.DisruptionTarget}}
	pod.ManagedFields = []metav1.ManagedFieldsEntry{{}, {Subresource: "resize"}}
	want := pod.DeepCopy()
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodScheduled})
	pod.ManagedFields[0].Manager, pod.Spec.Containers[0].Env = "kubelet", []corev1.EnvVar{{Name: "BULK"}}

	trim.Object(pod)

	assert.Equal(t, want, pod)
}

func TestAPendingPodKeepsWhyItHasNoNode(t *testing.T) {
	pod := podtest.Pod(podtest.Container("app", "cpu=1", ""))
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}}
	want := pod.DeepCopy()

	trim.Object(pod)

	assert.Equal(t, want, pod)
}
