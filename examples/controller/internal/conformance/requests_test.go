package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	helpers "k8s.io/component-helpers/resource"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/podtest"
)

var withStatus = helpers.PodResourcesOptions{UseStatusResources: true}

func drawList(t *rapid.T) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(rapid.Int64Range(0, 8000).Draw(t, "millicores"), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(rapid.Int64Range(0, 8<<10).Draw(t, "MiB")<<20, resource.BinarySI),
	}
}

// drawPod has sidecars, init containers, pod-level resources and overhead, and the API server's defaults.
func drawPod(t *rapid.T) *corev1.Pod {
	pod := podtest.RandomScenario(t).Pod
	for container := range podspec.Containers(&pod.Spec) {
		container.Resources = podspec.WithDefaults(container.Resources, nil)
	}
	if rapid.Bool().Draw(t, "overhead") {
		pod.Spec.Overhead = drawList(t)
	}
	return pod
}

// drawResize gives a pod the status of a resize at any stage.
func drawResize(t *rapid.T, pod *corev1.Pod) {
	podtest.Run(pod)
	for container := range podspec.Containers(&pod.Spec) {
		status := podspec.Status(&pod.Status, container.Name)
		status.AllocatedResources = drawList(t)
		status.Resources = rapid.SampledFrom([]*corev1.ResourceRequirements{nil, {Requests: status.AllocatedResources}, {Requests: drawList(t)}}).Draw(t, "applied")
	}
	if reason := rapid.SampledFrom([]string{"", corev1.PodReasonDeferred, corev1.PodReasonInfeasible}).Draw(t, "pending"); reason != "" {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: reason}}
	}
}

func TestAPodRequestsWhatTheSchedulerCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pod := drawPod(t)
		for r := range podspec.Resources {
			require.Equal(t, r.In(helpers.PodRequests(pod, withStatus)), podspec.Request(pod, r.Name()), r.Name())
		}
	})
}

func TestContainersAddUpAsForTheScheduler(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pod := drawPod(t)
		for r := range podspec.Resources {
			var requests, limits podspec.Sum
			for container, role := range podspec.Containers(&pod.Spec) {
				requests.Add(role, r.In(container.Resources.Requests))
				limits.Add(role, r.In(container.Resources.Limits))
			}
			require.Equal(t, r.In(helpers.AggregateContainerRequests(pod, helpers.PodResourcesOptions{})), requests.Total(), r.Name())
			require.Equal(t, r.In(helpers.AggregateContainerLimits(pod, helpers.PodResourcesOptions{})), limits.Total(), r.Name())
		}
	})
}

// Kubernetes 1.34 takes each container's highest value, and 1.37 the pod's highest sum. podspec keeps to the first, which is never less.
func TestAResizeCountsForEachContainerAsForTheScheduler(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pod := drawPod(t)
		drawResize(t, pod)
		settled := pod.DeepCopy()
		for container := range podspec.Containers(&settled.Spec) {
			alone := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{*container}}, Status: pod.Status}
			container.Resources.Requests = helpers.PodRequests(alone, withStatus)
		}
		for r := range podspec.Resources {
			got := podspec.Request(pod, r.Name())
			require.Equal(t, r.In(helpers.PodRequests(settled, helpers.PodResourcesOptions{})), got, r.Name())
			require.GreaterOrEqual(t, got, r.In(helpers.PodRequests(pod, withStatus)), r.Name())
		}
	})
}
