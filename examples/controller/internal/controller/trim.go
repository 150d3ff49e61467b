package controller

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/target"
)

// trim drops the bulk of an object, which has no bearing on its size, before it
// is cached. A cached object must therefore never be written back whole.
func trim(cached any) (any, error) {
	if object, ok := cached.(client.Object); ok {
		target.TrimManagedFields(object)
		// The key stays, since a patch depends on whether there are any annotations.
		if annotations := object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
			annotations[corev1.LastAppliedConfigAnnotation] = ""
		}
	}
	switch o := cached.(type) {
	case *corev1.Node:
		o.Status.Images = nil
	case *corev1.Pod:
		trimSpec(&o.Spec)
		for _, statuses := range [][]corev1.ContainerStatus{o.Status.InitContainerStatuses, o.Status.ContainerStatuses} {
			for i := range statuses {
				statuses[i].VolumeMounts, statuses[i].User, statuses[i].ImageID = nil, nil, ""
			}
		}
	case *appsv1.Deployment:
		trimSpec(&o.Spec.Template.Spec)
	case *appsv1.ReplicaSet:
		trimSpec(&o.Spec.Template.Spec)
	case *appsv1.StatefulSet:
		trimSpec(&o.Spec.Template.Spec)
	case *appsv1.DaemonSet:
		trimSpec(&o.Spec.Template.Spec)
	case *batchv1.Job:
		trimSpec(&o.Spec.Template.Spec)
	case *batchv1.CronJob:
		trimSpec(&o.Spec.JobTemplate.Spec.Template.Spec)
	}
	return cached, nil
}

func trimSpec(spec *corev1.PodSpec) {
	spec.Volumes, spec.SecurityContext, spec.ImagePullSecrets = nil, nil, nil
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{Name: c.Name, Image: c.Image, Resources: c.Resources, ResizePolicy: c.ResizePolicy, RestartPolicy: c.RestartPolicy}
		}
	}
}
