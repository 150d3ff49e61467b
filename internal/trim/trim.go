// Package trim drops the bulk of a Kubernetes object, on which no size depends.
package trim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target"
)

// Object trims in place. What is left must never be written back whole.
func Object(object metav1.Object) {
	target.TrimManagedFields(object)
	// The key stays, since a patch depends on whether there are any annotations.
	if annotations := object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		annotations[corev1.LastAppliedConfigAnnotation] = ""
	}
	switch o := object.(type) {
	case *corev1.Node:
		o.Status.Images = nil
	case *corev1.Pod:
		podSpec(&o.Spec)
		podStatus(&o.Status)
	default:
		if template := podspec.Template(o); template != nil {
			podSpec(&template.Spec)
		}
	}
}

func podSpec(spec *corev1.PodSpec) {
	spec.SecurityContext, spec.ImagePullSecrets, spec.TopologySpreadConstraints = nil, nil, nil
	spec.ServiceAccountName, spec.DeprecatedServiceAccount, spec.SchedulerName, spec.DNSPolicy = "", "", "", ""
	spec.TerminationGracePeriodSeconds, spec.EnableServiceLinks, spec.PreemptionPolicy = nil, nil, nil
	spec.Volumes = only(spec.Volumes, func(volume *corev1.Volume) bool {
		return podspec.InMemory(volume) ||
			slices.ContainsFunc(podspec.DownwardFiles(volume), func(file corev1.DownwardAPIVolumeFile) bool { return file.ResourceFieldRef != nil })
	})
	for c := range podspec.Containers(spec) {
		*c = corev1.Container{
			Name: c.Name, Image: c.Image, Resources: c.Resources, ResizePolicy: c.ResizePolicy, RestartPolicy: c.RestartPolicy,
			Env: only(c.Env, func(variable *corev1.EnvVar) bool { return podspec.EnvFieldRef(variable) != nil }),
			VolumeMounts: only(c.VolumeMounts, func(mount *corev1.VolumeMount) bool {
				return slices.ContainsFunc(spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
			}),
		}
	}
}

// only copies the items to keep, so that the others are freed.
func only[T any](items []T, keep func(*T) bool) (kept []T) {
	for i := range items {
		if keep(&items[i]) {
			kept = append(kept, items[i])
		}
	}
	return kept
}

func podStatus(status *corev1.PodStatus) {
	status.HostIP, status.HostIPs, status.PodIP, status.PodIPs = "", nil, "", nil
	if status.Phase == corev1.PodRunning {
		status.Conditions = slices.Clone(slices.DeleteFunc(status.Conditions, isStepOfAStart))
	}
	for _, containers := range [...][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range containers {
			c := &containers[i]
			c.VolumeMounts, c.User, c.Image, c.ImageID, c.ContainerID = nil, nil, "", "", ""
		}
	}
}

func isStepOfAStart(c corev1.PodCondition) bool {
	return c.Type == corev1.PodScheduled || c.Type == corev1.PodReadyToStartContainers || c.Type == corev1.PodInitialized || c.Type == corev1.ContainersReady
}
