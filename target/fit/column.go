package fit

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// side picks the request or the limit from a pair.
type side int

const (
	request side = iota
	limit
)

type pair [2]amount

func pairIn(resources *corev1.ResourceRequirements, name corev1.ResourceName) pair {
	if resources == nil {
		return pair{absent, absent}
	}
	return pair{amountIn(resources.Requests, name, absent), amountIn(resources.Limits, name, absent)}
}

// column is one resource across all of a pod's containers. CPU and memory are
// fitted apart; only the QoS class ties them together.
type column struct {
	name  corev1.ResourceName
	unit  unit
	slots []slot // in the order of podspec.Containers

	containerRule, podRule rule
	hasPodLevel            bool   // for this resource or another
	podLevel               pair   // spec.resources
	overhead               amount // the RuntimeClass's; absent if none
	policyPodMin           amount
	room                   amount // on the node; absent if unknown
	bound                  bool   // the pod has its place on a node
	quota                  pair   // the most that the pod may be charged; absent if there is no quota
	sharers                amount // of the quota
	// tooLargeForNode is set if no allowed requests fit the room.
	tooLargeForNode bool
}

// combine adds up the containers as Kubernetes does: all that keep running, or
// an init container with the sidecars started before it, whichever is more.
func (c *column) combine(of func(*slot) amount) amount {
	running, starting := absent, absent
	for i := range c.slots {
		if s := &c.slots[i]; s.role == podspec.Init {
			starting = max(starting, running.plus(of(s)))
		} else {
			running = running.plus(of(s))
		}
	}
	return max(running, starting)
}

func (c *column) containerTotal(side side) amount {
	return c.combine(func(s *slot) amount { return s.value[side] })
}

// podTotal is what the scheduler and a LimitRange of type Pod see.
func (c *column) podTotal(side side) amount {
	total := c.podLevel[side].or(c.containerTotal(side))
	if side == request {
		return total.or(c.podLevel[limit])
	}
	return total
}

func (c *column) sizedTotal(side side) amount {
	total := absent
	for s := range c.movable {
		total = total.plus(s.value[side])
	}
	return total
}

// movable yields the slots whose values may change.
func (c *column) movable(yield func(*slot) bool) {
	for i := range c.slots {
		if s := &c.slots[i]; s.movable && !yield(s) {
			return
		}
	}
}

// violation returns why the API server would refuse the values, or "".
func (c *column) violation() Cause {
	for i := range c.slots {
		values := c.slots[i].value
		if values[limit] != absent && values[request] > values[limit] {
			return CauseLimit
		}
		if c.slots[i].role == podspec.App && values[limit] > c.podLevel[limit].or(unbounded) {
			return CausePodResources
		}
		if cause := c.containerRule.violation(values); cause != "" {
			return cause
		}
	}
	if c.containerTotal(request) > lesser(c.podLevel[request], c.podLevel[limit]).or(unbounded) {
		return CausePodResources
	}
	if cause := c.podRule.violation(pair{c.podTotal(request), c.podTotal(limit)}); cause != "" {
		return cause
	}
	if c.exceedsQuota(request) || c.exceedsQuota(limit) {
		return CauseQuota
	}
	return ""
}
