// Package sizertest is for testing a program that uses package sizer, without a cluster.
// It builds pods and their workloads, gives them the status that a kubelet would, and has
// a [Recommender] with fixed answers. A [sizer.Snapshot] serves the objects.
//
// Sizes are text such as "cpu=100m memory=1Gi". A function that is given any other, or the
// name of a container that the pod lacks, panics.
package sizertest

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// Namespace is that of every object that this package builds.
const Namespace = "default"

// Resources parses text such as "cpu=100m memory=1Gi". It is nil for "".
func Resources(text string) corev1.ResourceList {
	if text == "" {
		return nil
	}
	list := corev1.ResourceList{}
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		list[corev1.ResourceName(name)] = resource.MustParse(value)
	}
	return list
}

// Container returns a container whose image is its name.
func Container(name, requests, limits string) corev1.Container {
	return corev1.Container{Name: name, Image: name, Resources: corev1.ResourceRequirements{Requests: Resources(requests), Limits: Resources(limits)}}
}

// Pod returns a pod without an owner, as it is before it is created.
func Pod(name string, containers ...corev1.Container) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name},
		Spec:       corev1.PodSpec{Containers: containers, RestartPolicy: corev1.RestartPolicyAlways},
	}
}

// Node returns a node of an instance type, all of whose capacity is allocatable.
func Node(name, instanceType, capacity string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelInstanceTypeStable: instanceType}},
		Status:     corev1.NodeStatus{Capacity: Resources(capacity), Allocatable: Resources(capacity)},
	}
}

// Start has a pod run and be ready from the given time, with the resources in its spec. The node may be empty.
func Start(pod *corev1.Pod, node string, at time.Time) {
	since := metav1.NewTime(at)
	pod.CreationTimestamp, pod.Generation, pod.Spec.NodeName = since, 1, node
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: &since,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: since}},
	}
	for container, role := range podspec.Containers(&pod.Spec) {
		status := corev1.ContainerStatus{Name: container.Name, Ready: true, Resources: container.Resources.DeepCopy(), State: running(at)}
		if role == podspec.Init {
			status.State = ended(&status, "Completed", 0, at)
		}
		if role == podspec.App {
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
		} else {
			pod.Status.InitContainerStatuses = append(pod.Status.InitContainerStatuses, status)
		}
	}
}

// Kill has a container of a started pod run out of memory. It starts again at once or, under the restart policy Never, its pod fails.
func Kill(pod *corev1.Pod, container string, at time.Time) {
	status := podspec.Status(&pod.Status, container)
	if status == nil {
		panic("sizertest: pod " + pod.Name + " has not been started, or has no container " + container)
	}
	killed := ended(status, "OOMKilled", 137, at)
	if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		status.State = killed
		end(pod, corev1.PodFailed, at)
		return
	}
	status.State, status.LastTerminationState = running(at), killed
	status.RestartCount++
}

// Finish has a started pod succeed.
func Finish(pod *corev1.Pod, at time.Time) { end(pod, corev1.PodSucceeded, at) }

func end(pod *corev1.Pod, phase corev1.PodPhase, at time.Time) {
	pod.Status.Phase = phase
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(at)}}
	for container := range podspec.Containers(&pod.Spec) {
		if status := podspec.Status(&pod.Status, container.Name); status != nil {
			if status.Ready = false; status.State.Running != nil {
				status.State = ended(status, "Completed", 0, at)
			}
		}
	}
}

func running(since time.Time) corev1.ContainerState {
	return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(since)}}
}

func ended(status *corev1.ContainerStatus, reason string, exitCode int32, at time.Time) corev1.ContainerState {
	run := &corev1.ContainerStateTerminated{Reason: reason, ExitCode: exitCode, FinishedAt: metav1.NewTime(at)}
	if status.State.Running != nil {
		run.StartedAt = status.State.Running.StartedAt
	}
	return corev1.ContainerState{Terminated: run}
}
