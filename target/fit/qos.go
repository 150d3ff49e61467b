package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// readClass decides whether the pod keeps its QoS class. Unasked, it keeps Guaranteed where
// the template plainly relies on it: with whole cores, which a kubelet can make exclusive,
// and with pod-level resources.
func (p *problem) readClass() {
	p.class = p.qosClass()
	guaranteed := p.class == corev1.PodQOSGuaranteed
	if podspec.HasPodLevel(&p.pod.Spec) {
		p.keepsClass = guaranteed
		return
	}
	p.keepsClass = p.resizing || p.opts.KeepQoS
	if !guaranteed {
		return
	}
	templateGuaranteed := true
	for _, c := range p.all {
		templateGuaranteed = templateGuaranteed && c.template[limit] > 0 && c.template[request] == c.template[limit]
	}
	for r, c := range p.all {
		c.wholeCores = templateGuaranteed && r.name == corev1.ResourceCPU && c.original[limit]%core == 0 && c.template[limit]%core == 0
		p.keepsClass = p.keepsClass || c.wholeCores && c.role != podspec.Init
	}
	for _, c := range p.all {
		c.guaranteed, c.wholeCores = p.keepsClass, c.wholeCores && p.keepsClass
	}
}

func (p *problem) qosClass() corev1.PodQOSClass {
	var qos podspec.QoS
	for i := range p.resources {
		r := &p.resources[i]
		if r.hasPodLevel {
			qos.Add(r.defaultedPodLevel().plain())
			continue
		}
		for j := range r.containers {
			qos.Add(r.containers[j].value.plain())
		}
	}
	return qos.Class()
}

// defaultedPodLevel fills in the pod-level values that are left out. Kubernetes 1.37
// derives them from the containers' after the webhooks have run.
func (r *podResource) defaultedPodLevel() pair {
	values := pair{r.podTotal(request), r.podLevel[limit]}
	if values[limit] == absent && !slices.ContainsFunc(r.containers, func(c containerResource) bool { return c.value[limit] == absent }) {
		values[limit] = max(values[request], r.containerTotal(limit))
	}
	return values
}

// keepWholeCores rounds down what a constraint has left between two whole numbers of cores.
func (r *podResource) keepWholeCores() {
	for c := range r.movable {
		if c.wholeCores {
			cores := bound{c.value[request].roundDown(core), CauseWholeCores}
			c.set(request, cores)
			c.set(limit, cores)
		}
	}
}

// stayBurstable parts one request from its limit, and reports whether it could.
func (p *problem) stayBurstable() bool {
	// Where only the limit was to move, it stays.
	for r, c := range p.all {
		if c.value[request] == c.current[request] && c.value[limit] != c.current[limit] &&
			r.trySet(c, limit, bound{c.current[limit], CauseQoS}) {
			return true
		}
	}
	for _, level := range [...]lowering{keepPolicyMin, keepValid} {
		for r, c := range p.all {
			under := r.unit.readableDown(c.value[request] - 1)
			if c.movable && under >= c.floor(request, level) && r.trySet(c, request, bound{under, CauseQoS}) {
				return true
			}
		}
	}
	return false
}

// trySet sets a value unless the API server would then refuse the pod.
func (r *podResource) trySet(c *containerResource, side side, to bound) bool {
	value, cause := c.value, c.cause
	if c.set(side, to); r.violation() == "" {
		return true
	}
	c.value, c.cause = value, cause
	return false
}
