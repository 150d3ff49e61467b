package podspec

import corev1 "k8s.io/api/core/v1"

// Pair is one resource's request and limit. Zero means none, as it does to a scheduler and a kubelet.
type Pair struct{ Request, Limit Amount }

// Exceeds reports whether the request or the limit is higher than the other's.
func (p Pair) Exceeds(other Pair) bool { return p.Request > other.Request || p.Limit > other.Limit }

// LimitIsUnder takes no limit for the highest.
func (p Pair) LimitIsUnder(other Pair) bool {
	return p.Limit > 0 && (other.Limit == 0 || p.Limit < other.Limit)
}

// Size is one container's CPU and memory.
type Size [Resources]Pair

// SizeOf reads the values as they are written, without defaults.
func SizeOf(resources *corev1.ResourceRequirements) (s Size) {
	for r := range Resources {
		s[r] = Pair{r.In(resources.Requests), r.In(resources.Limits)}
	}
	return s
}

// Sizes returns each container's size, in the order of [Containers].
func Sizes(spec *corev1.PodSpec) []Size {
	sizes := make([]Size, 0, len(spec.InitContainers)+len(spec.Containers))
	for container := range Containers(spec) {
		sizes = append(sizes, SizeOf(&container.Resources))
	}
	return sizes
}

// Onto returns resources that have this size, and anything else that they had. A value
// that goes to zero is written as 0, since a resize can remove none.
func (s Size) Onto(resources corev1.ResourceRequirements) corev1.ResourceRequirements {
	for r := range Resources {
		resources.Requests = r.With(resources.Requests, s[r].Request)
		resources.Limits = r.With(resources.Limits, s[r].Limit)
	}
	return resources
}
