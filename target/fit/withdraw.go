package fit

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// withdrawFailedResize starts from what the containers really have, for the part of the
// last resize that the kubelet cannot make. While that part stands, it holds up the rest.
func (p *problem) withdrawFailedResize(condition *corev1.PodCondition) {
	switch p.state {
	case podspec.ResizeInfeasible:
		p.withdrawInfeasible(strings.ToLower(condition.Message))
	case podspec.ResizeError:
		// A kubelet does not cut a memory limit below what is in use.
		for r, c := range p.all {
			if r.name == corev1.ResourceMemory && c.mayWithdraw() && c.original[limit] != absent && c.inStatus[limit] > c.original[limit] {
				c.withdraw()
			}
		}
	case podspec.ResizeDeferred:
		// It is granted whole or not at all, so the rise starts again, within the room that there is.
		for _, c := range p.all {
			if c.skipped == "" && c.inStatus[request] != absent && c.original[request] > c.inStatus[request] {
				c.withdraw()
			}
		}
	default:
		return
	}
	// The condition of a resize in progress keeps its first generation.
	aboutEarlierSpec := p.state != podspec.ResizeError && condition.ObservedGeneration != 0 && condition.ObservedGeneration < p.pod.Generation
	if aboutEarlierSpec || p.qosClass() != p.class || p.resources[0].violation() != "" || p.resources[1].violation() != "" {
		for _, c := range p.all {
			c.value, c.withdrawn = c.original, false
		}
	}
}

func (p *problem) withdrawInfeasible(message string) {
	blamed := func(r *podResource) bool {
		return strings.Contains(message, string(r.name)) || (r.name == corev1.ResourceMemory && strings.Contains(message, "swap")) ||
			r.scheduled(request) > amountIn(p.advice.Target.Allocatable, r.name, unbounded)
	}
	cpu, memory := blamed(&p.resources[0]), blamed(&p.resources[1])
	// Under a static CPU or memory manager, or with swap, a smaller value is refused too.
	fixed := strings.Contains(message, "manager policy") || strings.Contains(message, "swap")
	for r, c := range p.all {
		if (cpu != memory && cpu != (r.name == corev1.ResourceCPU)) || !c.mayWithdraw() {
			continue
		}
		c.infeasible = true
		if c.inStatus[request] != absent && (fixed || c.original[request] > c.inStatus[request]) {
			c.withdraw()
		}
		if fixed {
			c.skipped = CauseResizeInfeasible
		}
	}
}

// mayWithdraw needs no history, but leaves alone what is not ours to change.
func (c *containerResource) mayWithdraw() bool {
	return c.role != podspec.Init && c.skipped != CauseUncontrolled && c.skipped != CauseContainerDown
}

// withdraw keeps a limit that the resize has added, since none can be removed.
func (c *containerResource) withdraw() {
	for side := range limit + 1 {
		if c.original[side] != absent {
			c.value[side] = c.inStatus[side].or(c.original[side])
		}
	}
	c.withdrawn = c.value != c.original
}
