package fit

import corev1 "k8s.io/api/core/v1"

// keepsQoS is false with pod-level resources, which alone decide the class.
func (p *problem) keepsQoS() bool {
	return (p.resizing || p.opts.KeepQoS) && !hasPodLevel(&p.pod.Spec)
}

func (p *problem) qosClass() corev1.PodQOSClass {
	return p.qosClassOf(func(s *slot) pair { return s.value })
}

// qosClassOf counts init containers too, and takes zero as not set.
func (p *problem) qosClassOf(values func(*slot) pair) corev1.PodQOSClass {
	anySet, allEqual := false, true
	for _, s := range p.slots {
		v := values(s)
		anySet = anySet || v[request] > 0 || v[limit] > 0
		allEqual = allEqual && v[limit] > 0 && v[request] == v[limit]
	}
	switch {
	case !anySet:
		return corev1.PodQOSBestEffort
	case allEqual:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}

// stayBurstable takes one request just under its limit, and reports whether
// there was one that could be.
func (p *problem) stayBurstable() bool {
	for _, level := range [...]sacrifice{keepPolicyMin, keepValid} {
		for c, s := range p.slots {
			under := c.unit.readableDown(s.value[request] - 1)
			if !s.movable || under < s.floor(request, level) {
				continue
			}
			value, cause := s.value, s.cause
			if s.set(request, bound{under, CauseQoS}); c.violation() == "" {
				return true
			}
			s.value, s.cause = value, cause
		}
	}
	return false
}
