package sizer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
)

// maxHPATarget is the most that a policy takes.
const maxHPATarget = 1000

// policyWithAutoscaler returns the policy with the utilisation targets of the
// workload's HPA, where it has none of its own. It is p.Policy if there are none.
func (p *Subject) policyWithAutoscaler(ctx context.Context) (*recommender.Policy, error) {
	switch p.Target.Workload.Kind {
	case "DaemonSet", "Job", "CronJob", "Pod", recommender.KindStaticPod:
		return p.Policy, nil // these cannot be scaled
	}
	var all autoscalingv2.HorizontalPodAutoscalerList
	if err := p.sizer.config.Cluster.List(ctx, Scope{Namespace: p.pod.Namespace}, &all); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAutoscalerUnknown, err)
	}
	policy := p.Policy
	for i := range all.Items {
		if spec := &all.Items[i].Spec; p.isScaledThrough(spec.ScaleTargetRef) {
			policy = policy.DeepCopy()
			for _, metric := range spec.Metrics {
				addTarget(policy, p.Policy, &metric)
			}
		}
	}
	return policy, nil
}

// isScaledThrough also looks above the workload, at an operator's resource that scales it.
func (p *Subject) isScaledThrough(ref autoscalingv2.CrossVersionObjectReference) bool {
	named := func(owner metav1.OwnerReference) bool { return owner.Kind == ref.Kind && owner.Name == ref.Name }
	return slices.ContainsFunc(p.Target.Owners, named) || slices.ContainsFunc(p.owner.meta.OwnerReferences, named)
}

func addTarget(policy, stated *recommender.Policy, metric *autoscalingv2.MetricSpec) {
	var source autoscalingv2.ContainerResourceMetricSource
	switch {
	case metric.Resource != nil:
		source.Name, source.Target = metric.Resource.Name, metric.Resource.Target
	case metric.ContainerResource != nil:
		source = *metric.ContainerResource
	}
	// A target of any other type does not depend on the request.
	if source.Target.AverageUtilization == nil || source.Name != corev1.ResourceCPU && source.Name != corev1.ResourceMemory {
		return
	}
	own := stated.ForContainer(source.Container)
	to, from := &policy.CPU, &own.CPU
	if source.Name == corev1.ResourceMemory {
		to, from = &policy.Memory, &own.Memory
	}
	if source.Container != "" {
		container := containerPolicy(policy, source.Container)
		if to = &container.CPU; source.Name == corev1.ResourceMemory {
			to = &container.Memory
		}
	}
	to.HPATargetPercent = cmp.Or(from.HPATargetPercent, min(max(*source.Target.AverageUtilization, 1), maxHPATarget))
}

// containerPolicy returns the policy's entry for a container, which it adds if need be.
func containerPolicy(policy *recommender.Policy, name string) *recommender.ContainerPolicy {
	i := slices.IndexFunc(policy.Containers, func(c recommender.ContainerPolicy) bool { return c.Name == name })
	if i < 0 {
		i = len(policy.Containers)
		policy.Containers = append(policy.Containers, recommender.ContainerPolicy{Name: name})
	}
	return &policy.Containers[i]
}
