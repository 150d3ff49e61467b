package sizertest

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/target/sizer"
)

// Workload is an owner of pods that has opted in.
type Workload struct {
	// Objects is for [sizer.Snapshot.Set]: the owner, and then any ReplicaSet.
	Objects []sizer.Object
	// Template is the owner's. Pods that are made after a change to it have that change.
	Template *corev1.PodTemplateSpec

	controller metav1.OwnerReference
}

// Deployment returns one with its ReplicaSet.
func Deployment(name string, mode sizer.Mode, containers ...corev1.Container) Workload {
	deployment := new(appsv1.Deployment)
	w := newWorkload("apps/v1", "Deployment", name, mode, deployment, &deployment.Spec.Template, containers)
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name + "-1", OwnerReferences: []metav1.OwnerReference{w.controller}},
		Spec:       appsv1.ReplicaSetSpec{Template: *w.Template.DeepCopy()},
	}
	w.Objects, w.controller.Kind, w.controller.Name = append(w.Objects, set), "ReplicaSet", set.Name
	return w
}

// StatefulSet returns one.
func StatefulSet(name string, mode sizer.Mode, containers ...corev1.Container) Workload {
	set := new(appsv1.StatefulSet)
	return newWorkload("apps/v1", "StatefulSet", name, mode, set, &set.Spec.Template, containers)
}

// DaemonSet returns one.
func DaemonSet(name string, mode sizer.Mode, containers ...corev1.Container) Workload {
	set := new(appsv1.DaemonSet)
	return newWorkload("apps/v1", "DaemonSet", name, mode, set, &set.Spec.Template, containers)
}

// Job returns one whose pods are never restarted.
func Job(name string, mode sizer.Mode, containers ...corev1.Container) Workload {
	job := new(batchv1.Job)
	w := newWorkload("batch/v1", "Job", name, mode, job, &job.Spec.Template, containers)
	w.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return w
}

func newWorkload(apiVersion, kind, name string, mode sizer.Mode, owner sizer.Object, template *corev1.PodTemplateSpec, containers []corev1.Container) Workload {
	owner.SetNamespace(Namespace)
	owner.SetName(name)
	owner.SetAnnotations(map[string]string{sizer.ModeAnnotation: string(mode)})
	template.Labels, template.Spec = map[string]string{"app": name}, Pod(name, containers...).Spec
	return Workload{
		Objects: []sizer.Object{owner}, Template: template,
		controller: metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: name, Controller: new(true)},
	}
}

// Pod returns one of the workload's pods, as it is before it is created.
func (w Workload) Pod(name string) *corev1.Pod {
	pod := Pod(name)
	pod.Labels, pod.Annotations, pod.Spec = maps.Clone(w.Template.Labels), maps.Clone(w.Template.Annotations), *w.Template.Spec.DeepCopy()
	pod.OwnerReferences = []metav1.OwnerReference{w.controller}
	return pod
}
