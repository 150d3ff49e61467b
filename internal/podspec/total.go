package podspec

import corev1 "k8s.io/api/core/v1"

// Sum adds up containers as Kubernetes does: all that keep running, or an init
// container with the sidecars started before it, whichever is more.
type Sum struct{ running, starting Amount }

// Add takes the containers in the order of [Containers].
func (s *Sum) Add(role Role, a Amount) {
	if together := min(s.running+a, Unbounded); role == Init {
		s.starting = max(s.starting, together)
	} else {
		s.running = together
	}
}

// Total returns the most that the containers take at one time.
func (s *Sum) Total() Amount { return max(s.running, s.starting) }

// RequestIn takes a request that is left out to be the limit, as the API server does.
func RequestIn(resources *corev1.ResourceRequirements, name corev1.ResourceName) Amount {
	q, listed := resources.Requests[name]
	if !listed {
		q = resources.Limits[name]
	}
	return AmountOf(&q)
}

// Request returns what a scheduler and a quota count for a pod. A container counts for
// the highest of its spec, what the kubelet has allocated and what it has applied, but not for an infeasible spec.
// Newer schedulers compare the pod's three sums instead, which is never more.
func Request(pod *corev1.Pod, name corev1.ResourceName) Amount {
	state, _ := StateOfResize(pod)
	var sum Sum
	for container, role := range Containers(&pod.Spec) {
		request := RequestIn(&container.Resources, name)
		if status := Status(&pod.Status, container.Name); status != nil && (status.Resources != nil || status.AllocatedResources != nil) {
			held := AmountOf(new(status.AllocatedResources[name]))
			if status.Resources != nil {
				held = max(held, AmountOf(new(status.Resources.Requests[name])))
			}
			if state == ResizeInfeasible || held > request {
				request = held
			}
		}
		sum.Add(role, request)
	}
	total := sum.Total()
	if pod.Spec.Resources != nil {
		if own, listed := pod.Spec.Resources.Requests[name]; listed {
			total = AmountOf(&own)
		}
	}
	return min(total+AmountOf(new(pod.Spec.Overhead[name])), Unbounded)
}

// HasPodLevel reports whether a pod has requests or limits of its own, beside its containers'.
func HasPodLevel(spec *corev1.PodSpec) bool {
	return spec.Resources != nil && len(spec.Resources.Requests)+len(spec.Resources.Limits) > 0
}

// QoS works out a pod's class from both resources of all its containers, init containers too.
type QoS struct{ anySet, anyApart bool }

// Add counts one resource of one container.
func (q *QoS) Add(p Pair) {
	q.anySet = q.anySet || p.Request > 0 || p.Limit > 0
	q.anyApart = q.anyApart || p.Limit <= 0 || p.Request != p.Limit
}

// Class returns the class of what has been added.
func (q *QoS) Class() corev1.PodQOSClass {
	switch {
	case !q.anySet:
		return corev1.PodQOSBestEffort
	case q.anyApart:
		return corev1.PodQOSBurstable
	}
	return corev1.PodQOSGuaranteed
}

// QoSClass returns the class of a pod without pod-level resources, whose containers have these sizes.
func QoSClass(sizes ...Size) corev1.PodQOSClass {
	var q QoS
	for _, size := range sizes {
		q.Add(size[CPU])
		q.Add(size[Memory])
	}
	return q.Class()
}
