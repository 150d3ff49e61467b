package sizer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// autoscalers is the HorizontalPodAutoscalers that scale a workload. There is seldom more than one.
type autoscalers []*autoscalingv2.HorizontalPodAutoscaler

func (p *Subject) autoscalers(ctx context.Context) (found autoscalers, err error) {
	if kinds.Is(p.Target.Workload.Kind, kinds.Unscalable) {
		return nil, nil
	}
	var all autoscalingv2.HorizontalPodAutoscalerList
	if err := p.sizer.config.Cluster.List(ctx, Scope{Namespace: p.pod.Namespace}, &all); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAutoscalerUnknown, err)
	}
	for i := range all.Items {
		if p.isScaledThrough(all.Items[i].Spec.ScaleTargetRef) {
			found = append(found, &all.Items[i])
		}
	}
	return found, nil
}

// isScaledThrough also looks above the workload, at an operator's resource that scales it.
func (p *Subject) isScaledThrough(ref autoscalingv2.CrossVersionObjectReference) bool {
	named := func(owner metav1.OwnerReference) bool { return owner.Kind == ref.Kind && owner.Name == ref.Name }
	return slices.ContainsFunc(p.Target.Owners, named) || slices.ContainsFunc(p.owner.meta.OwnerReferences, named)
}

// defaultUtilization is the API server's target of CPU for an HPA without metrics.
const defaultUtilization = 80

// measuring returns the HPA that divides a container's usage by its request, or nil, and its target.
// Of several targets the lowest gives the most replicas, and so is the one that counts.
func (all autoscalers) measuring(container string, r podspec.Resource) (by *autoscalingv2.HorizontalPodAutoscaler, percent int32) {
	percent = math.MaxInt32
	for _, hpa := range all {
		if len(hpa.Spec.Metrics) == 0 && r == cpu && defaultUtilization < percent {
			by, percent = hpa, defaultUtilization
		}
		for _, metric := range hpa.Spec.Metrics {
			var source autoscalingv2.ContainerResourceMetricSource
			if metric.Resource != nil {
				source = autoscalingv2.ContainerResourceMetricSource{Container: container, Name: metric.Resource.Name, Target: metric.Resource.Target}
			} else if metric.ContainerResource != nil {
				source = *metric.ContainerResource
			}
			// A target of any other type does not depend on the request.
			if target := source.Target.AverageUtilization; target != nil && source.Container == container && source.Name == r.Name() && *target < percent {
				by, percent = hpa, max(*target, 1)
			}
		}
	}
	return by, percent
}

// lowerTargets returns a policy whose hpaTargetPercent is nowhere above an HPA's own. It is the given one if that holds already.
func (all autoscalers) lowerTargets(stated *recommender.Policy, spec *corev1.PodSpec) *recommender.Policy {
	policy := stated
	for container := range podspec.Containers(spec) {
		for r := range podspec.Resources {
			by, percent := all.measuring(container.Name, r)
			if by == nil || policyOf(new(stated.ForContainer(container.Name)), r).HPATargetPercent <= percent {
				continue
			}
			if policy == stated {
				policy = stated.DeepCopy()
			}
			policyOf(containerPolicy(policy, container.Name), r).HPATargetPercent = percent
		}
	}
	return policy
}

// keepReplicas moves the targets of requests that an HPA measures against, so that it runs no more
// replicas than under the template, and so that the two do not chase each other.
func (p *Subject) keepReplicas(all autoscalers, c *container) (reasons []Reason) {
	for r := range podspec.Resources {
		hpa, _ := all.measuring(c.spec.Name, r)
		e, template := estimateOf(c.advice, r), c.state.Template[r].Request
		if hpa == nil || c.role == podspec.Init || !e.Known() {
			continue
		}
		replicas := cmp.Or(max(hpa.Status.CurrentReplicas, hpa.Status.DesiredReplicas), p.owner.want)
		optedIn := policyOf(new(p.Policy.ForContainer(c.spec.Name)), r).HPATargetPercent > 0
		least, most := template.Value(), max(template, c.has[r].Request).Value()
		if optedIn && replicas <= orOne(hpa.Spec.MinReplicas) && e.Upper < least {
			least = 0 // the busy hours fit in the fewest replicas, with room to spare
		}
		if replicas >= hpa.Spec.MaxReplicas && template > 0 {
			most = math.Inf(1)
		}
		if e.Target < least || e.Target > most {
			reasons = append(reasons, Reason{Cause: CauseAutoscaler, Container: c.spec.Name, Resource: r.Name(), Object: hpa.Name})
		}
		e.Lower, e.Target, e.Upper = min(max(e.Lower, least), most), min(max(e.Target, least), most), min(max(e.Upper, least), most)
		if most == 0 {
			*e = recommender.Estimate{Status: recommender.StatusUncontrolled} // a first request would set the HPA going
		}
	}
	return reasons
}

func policyOf(p *recommender.ContainerPolicy, r podspec.Resource) *recommender.ResourcePolicy {
	return [...]*recommender.ResourcePolicy{&p.CPU, &p.Memory}[r]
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
