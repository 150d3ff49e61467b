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

func (p pair) plain() podspec.Pair {
	return podspec.Pair{Request: podspec.Amount(p[request].or(0)), Limit: podspec.Amount(p[limit].or(0))}
}

func pairIn(resources *corev1.ResourceRequirements, name corev1.ResourceName) pair {
	if resources == nil {
		return pair{absent, absent}
	}
	return pair{amountIn(resources.Requests, name, absent), amountIn(resources.Limits, name, absent)}
}

// podResource is one resource across all of a pod's containers. CPU and memory
// are fitted separately; only the QoS class ties them together.
type podResource struct {
	name       corev1.ResourceName
	unit       unit
	containers []containerResource // in the order of podspec.Containers

	containerRule, podRule limitRangeRule
	hasPodLevel            bool   // for this resource or another
	podLevel               pair   // spec.resources
	overhead               amount // the RuntimeClass's; absent if none
	policyPodMin           amount
	allocatable, room      amount // of the node, and what others leave of that; absent if unknown
	daemon                 bool   // the pod can run on that node only
	onNode                 bool   // the pod has its place on a node
	quota                  pair   // the most that the pod may be charged; absent if there is no quota
	sharers                amount // of the quota
	// tooLargeForNode is set if no allowed requests fit the room.
	tooLargeForNode bool
}

// combine adds up the containers. The sum is absent only if all its parts are.
func (r *podResource) combine(of func(*containerResource) amount) amount {
	var sum podspec.Sum
	total := absent
	for i := range r.containers {
		if c := &r.containers[i]; of(c) != absent {
			sum.Add(c.role, podspec.Amount(of(c)))
			total = amount(sum.Total())
		}
	}
	return total
}

func (r *podResource) containerTotal(side side) amount {
	return r.combine(func(c *containerResource) amount { return c.value[side] })
}

// podTotal is what the scheduler and a LimitRange of type Pod see.
func (r *podResource) podTotal(side side) amount {
	total := r.podLevel[side].or(r.containerTotal(side))
	if side == request {
		return total.or(r.podLevel[limit])
	}
	return total
}

// sizedTotal is that of the containers that are sized and keep running.
func (r *podResource) sizedTotal(side side) amount {
	total := absent
	for c := range r.movable {
		if c.role != podspec.Init {
			total = total.plus(c.value[side])
		}
	}
	return total
}

// movable yields the containers whose values may change.
func (r *podResource) movable(yield func(*containerResource) bool) {
	for i := range r.containers {
		if c := &r.containers[i]; c.movable && !yield(c) {
			return
		}
	}
}

// violation returns why the API server would refuse the values, or "".
func (r *podResource) violation() Cause {
	for i := range r.containers {
		values := r.containers[i].value
		if values[limit] != absent && values[request] > values[limit] {
			return CauseLimit
		}
		if r.containers[i].role == podspec.App && values[limit] > r.podLevel[limit].or(unbounded) {
			return CausePodResources
		}
		if cause := r.containerRule.violation(values); cause != "" {
			return cause
		}
	}
	if r.containerTotal(request) > lesser(r.podLevel[request], r.podLevel[limit]).or(unbounded) {
		return CausePodResources
	}
	if cause := r.podRule.violation(pair{r.podTotal(request), r.podTotal(limit)}); cause != "" {
		return cause
	}
	if r.exceedsQuota(request) || r.exceedsQuota(limit) {
		return CauseQuota
	}
	return ""
}
