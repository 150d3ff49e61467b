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

// stayBurstable parts one request from its limit, and reports whether it could.
func (p *problem) stayBurstable() bool {
	// Where only the limit was to move, it stays.
	for c, s := range p.slots {
		if s.value[request] == s.current[request] && s.value[limit] != s.current[limit] &&
			c.trySet(s, limit, bound{s.current[limit], CauseQoS}) {
			return true
		}
	}
	for _, level := range [...]sacrifice{keepPolicyMin, keepValid} {
		for c, s := range p.slots {
			under := c.unit.readableDown(s.value[request] - 1)
			if s.movable && under >= s.floor(request, level) && c.trySet(s, request, bound{under, CauseQoS}) {
				return true
			}
		}
	}
	return false
}

// trySet sets a value unless the API server would then refuse the pod.
func (c *column) trySet(s *slot, side side, to bound) bool {
	value, cause := s.value, s.cause
	if s.set(side, to); c.violation() == "" {
		return true
	}
	s.value, s.cause = value, cause
	return false
}
