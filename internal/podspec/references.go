package podspec

import (
	"cmp"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// FieldRefs yields each value that the pod reads through resourceFieldRef, by
// environment or by volume: whose it is, and its name, such as "limits.memory".
func FieldRefs(spec *corev1.PodSpec) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for container := range Containers(spec) {
			for i := range container.Env {
				if ref := EnvFieldRef(&container.Env[i]); ref != nil && !yield(cmp.Or(ref.ContainerName, container.Name), ref.Resource) {
					return
				}
			}
		}
		for i := range spec.Volumes {
			for _, file := range DownwardFiles(&spec.Volumes[i]) {
				if ref := file.ResourceFieldRef; ref != nil && !yield(ref.ContainerName, ref.Resource) {
					return
				}
			}
		}
	}
}

// EnvFieldRef returns the resource that a variable reads, or nil.
func EnvFieldRef(variable *corev1.EnvVar) *corev1.ResourceFieldSelector {
	if variable.ValueFrom == nil {
		return nil
	}
	return variable.ValueFrom.ResourceFieldRef
}

// DownwardFiles returns a volume's files of the downward API.
func DownwardFiles(volume *corev1.Volume) (files []corev1.DownwardAPIVolumeFile) {
	if volume.DownwardAPI != nil {
		return volume.DownwardAPI.Items
	}
	if volume.Projected != nil {
		for _, source := range volume.Projected.Sources {
			if source.DownwardAPI != nil {
				files = append(files, source.DownwardAPI.Items...)
			}
		}
	}
	return files
}

// InMemory reports whether what is written to a volume counts as the pod's memory.
func InMemory(volume *corev1.Volume) bool {
	return volume.EmptyDir != nil && volume.EmptyDir.Medium == corev1.StorageMediumMemory
}

// MemoryVolumes returns the most that the volumes in memory which a container mounts can hold.
func MemoryVolumes(spec *corev1.PodSpec, container *corev1.Container) (total Amount) {
	for i := range spec.Volumes {
		volume := &spec.Volumes[i]
		if !InMemory(volume) || !slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume.Name }) {
			continue
		}
		if limit := volume.EmptyDir.SizeLimit; limit == nil || limit.IsZero() {
			return Unbounded
		}
		total = min(total+AmountOf(volume.EmptyDir.SizeLimit), Unbounded)
	}
	return total
}
