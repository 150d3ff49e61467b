package sizer

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// namespaceRules returns options with the LimitRanges and quotas of the pod's namespace.
func (p *Subject) namespaceRules(ctx context.Context) (fit.Options, error) {
	var limitRanges corev1.LimitRangeList
	var quotas corev1.ResourceQuotaList
	cluster, scope := p.sizer.config.Cluster, Scope{Namespace: p.pod.Namespace}
	if err := cluster.List(ctx, scope, &limitRanges); err != nil {
		return fit.Options{}, fmt.Errorf("list LimitRanges: %w", err)
	}
	if err := cluster.List(ctx, scope, &quotas); err != nil {
		return fit.Options{}, fmt.Errorf("list ResourceQuotas: %w", err)
	}
	return fit.Options{LimitRanges: limitRanges.Items, Quotas: quotas.Items}, nil
}

// reserved returns what the other pods take of the pod's node or, before one is
// chosen, what the pods that come with a node take of the largest.
func (p *Subject) reserved(ctx context.Context, daemonsOnly bool) (corev1.ResourceList, error) {
	node := p.Target.Node().Name
	if node == "" {
		node, daemonsOnly = p.Target.LargestNode, true
	}
	if node == "" {
		return nil, nil
	}
	pods, err := p.sizer.podsOn(ctx, node)
	return reservedBy(pods, p.pod, daemonsOnly), err
}

func reservedBy(pods []corev1.Pod, fitted *corev1.Pod, daemonsOnly bool) corev1.ResourceList {
	var counted []corev1.Pod
	if !daemonsOnly {
		counted = slices.Grow(counted, len(pods))
	}
	for i := range pods {
		// Room that is about to come free is worth waiting for, rather than shrinking a pod for good.
		if pods[i].DeletionTimestamp == nil && (!daemonsOnly || podspec.ComesWithNode(&pods[i])) {
			counted = append(counted, pods[i])
		}
	}
	if len(counted) == 0 {
		return nil
	}
	return fit.Reserved(counted, fitted)
}

// keepsQoS reports whether a new pod keeps its class. Only one that is BestEffort
// does not, or one whose policy asks for Guaranteed.
func keepsQoS(state *podstate.State, policy *recommender.Policy) bool {
	if policy.CPU.Limit == recommender.LimitRequest && policy.Memory.Limit == recommender.LimitRequest {
		return false
	}
	return slices.ContainsFunc(state.Containers, func(c podstate.Container) bool { return c.Template != podspec.Size{} })
}

// quotasWithout returns the quotas less what they count for a pod, which its successor takes over.
func quotasWithout(quotas []corev1.ResourceQuota, pod *corev1.Pod) []corev1.ResourceQuota {
	if len(quotas) == 0 {
		return nil
	}
	atLimits := pod.DeepCopy()
	atLimits.Status = corev1.PodStatus{Phase: pod.Status.Phase}
	for container := range podspec.Containers(&atLimits.Spec) {
		container.Resources.Requests = container.Resources.Limits
	}
	if own := atLimits.Spec.Resources; own != nil {
		own.Requests = own.Limits
	}
	requests, limits := fit.Reserved([]corev1.Pod{*pod}, nil), fit.Reserved([]corev1.Pod{*atLimits}, nil)
	left := make([]corev1.ResourceQuota, len(quotas))
	for i := range quotas {
		quotas[i].DeepCopyInto(&left[i])
		for prefix, own := range map[corev1.ResourceName]corev1.ResourceList{"": requests, "requests.": requests, "limits.": limits} {
			for name, amount := range own {
				// A quota that counts less than the pod takes has not counted it.
				if used, counted := left[i].Status.Used[prefix+name]; counted && used.Cmp(amount) >= 0 {
					used.Sub(amount)
					left[i].Status.Used[prefix+name] = used
				}
			}
		}
	}
	return left
}
