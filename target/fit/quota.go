package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// readQuotas returns the least that any quota has left of a resource's requests
// and limits; absent where there is no quota.
func (p *problem) readQuotas(name corev1.ResourceName) pair {
	left := pair{absent, absent}
	for i := range p.opts.Quotas {
		quota := &p.opts.Quotas[i]
		if p.inNamespace(quota.Namespace) && inScopes(&quota.Spec, &p.pod.Spec) {
			left[request] = lesser(left[request], lesser(remaining(quota, name), remaining(quota, "requests."+name)))
			left[limit] = lesser(left[limit], remaining(quota, "limits."+name))
		}
	}
	return left
}

func remaining(quota *corev1.ResourceQuota, name corev1.ResourceName) amount {
	// The status, which is what is enforced, follows the spec after a while.
	hard := lesser(amountIn(quota.Spec.Hard, name, absent), amountIn(quota.Status.Hard, name, absent))
	if hard == absent {
		return absent
	}
	return max(0, hard-amountIn(quota.Status.Used, name, 0))
}

func inScopes(quota *corev1.ResourceQuotaSpec, spec *corev1.PodSpec) bool {
	for _, scope := range quota.Scopes {
		if !inScope(corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists}, spec) {
			return false
		}
	}
	return quota.ScopeSelector == nil || !slices.ContainsFunc(quota.ScopeSelector.MatchExpressions,
		func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, spec) })
}

// inScope is true for a scope that it does not know, which errs towards a smaller pod.
func inScope(scope corev1.ScopedResourceSelectorRequirement, spec *corev1.PodSpec) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopePriorityClass:
		matches := spec.PriorityClassName != "" && (len(scope.Values) == 0 || slices.Contains(scope.Values, spec.PriorityClassName))
		return matches == (scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpExists)
	default:
		return true
	}
}

// quotaSharers returns how many pods, this one included, divide what the quotas have left.
func (p *problem) quotaSharers() amount {
	switch daemon := p.isDaemon(); {
	case p.opts.Peers > 0:
		return min(amount(p.opts.Peers), largest) + 1
	case daemon && p.resizing:
		return 2
	case daemon:
		return unbounded
	}
	return 1
}

func (p *problem) isDaemon() bool {
	owner := metav1.GetControllerOfNoCopy(p.pod)
	return p.advice.Target.Workload.Kind == "DaemonSet" || (owner != nil && owner.Kind == "DaemonSet")
}

// charged returns what a quota counts for the pod. A lowered value stays
// charged until the container's status shows it.
func (r *podResource) charged(side side) amount {
	return r.chargedFor(side, func(c *containerResource) amount { return max(c.value[side], c.inStatus[side]) })
}

// chargedNow is charged for the pod as it came. An infeasible resize is not counted.
func (r *podResource) chargedNow(side side, state podspec.ResizeState) amount {
	if state != podspec.ResizeInfeasible {
		return r.charged(side)
	}
	return r.chargedFor(side, func(c *containerResource) amount { return c.inStatus[side].or(c.value[side]) })
}

func (r *podResource) chargedFor(side side, of func(*containerResource) amount) amount {
	total := r.podLevel[side].or(r.combine(of))
	if side == limit && total <= 0 {
		return total
	}
	return total.plus(r.overhead)
}

func (r *podResource) exceedsQuota(side side) bool {
	if r.quota[side] == absent {
		return false
	}
	// A quota also demands a value of every container, unless the pod has its own.
	unset := !r.hasPodLevel && slices.ContainsFunc(r.containers, func(c containerResource) bool { return c.value[side] == absent })
	return unset || r.charged(side) > r.quota[side]
}
