package main

import (
	"cmp"
	"context"
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/checkpoint"
	"github.com/podfit/podfit/recommender/prometheus"
	"github.com/podfit/podfit/target/sizer"
)

// readAutoscalers replaces what was known of the HPAs of the workloads that run.
func (s *server) readAutoscalers(ctx context.Context, h *history, running []prometheus.RunningContainer) {
	found, err := s.Autoscalers(ctx, s.newest)
	if err != nil {
		s.console.warn("the HPAs are unknown, so a new request may change a workload's replicas: %v", err)
		return
	}
	replaced := map[recommender.Workload]bool{}
	for _, c := range running {
		replaced[c.Container.Workload] = true
	}
	for _, a := range found {
		replaced[a.Workload] = true
	}
	h.notes.Autoscalers = append(slices.DeleteFunc(h.notes.Autoscalers, func(a prometheus.Autoscaler) bool { return replaced[a.Workload] }), found...)
	slices.SortStableFunc(h.notes.Autoscalers, func(a, b prometheus.Autoscaler) int { return cmp.Compare(a.Workload.String(), b.Workload.String()) })
}

// addAutoscalers gives the sizer the HPAs that Prometheus has shown, but for those that it has as objects.
func (h *history) addAutoscalers(ctx context.Context, to *sizer.Snapshot) {
	for _, a := range h.notes.Autoscalers {
		hpa := new(autoscalingv2.HorizontalPodAutoscaler)
		if to.Get(ctx, a.Workload.Namespace, a.Name, hpa) == nil {
			continue
		}
		hpa.Namespace, hpa.Name, hpa.Status.CurrentReplicas = a.Workload.Namespace, a.Name, a.Replicas
		hpa.Spec = autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{Kind: a.Workload.Kind, Name: a.Workload.Name},
			MinReplicas:    &a.MinReplicas, MaxReplicas: cmp.Or(a.MaxReplicas, math.MaxInt32),
		}
		for name, percent := range map[corev1.ResourceName]int32{corev1.ResourceCPU: a.CPUPercent, corev1.ResourceMemory: a.MemoryPercent} {
			if percent > 0 {
				hpa.Spec.Metrics = append(hpa.Spec.Metrics, autoscalingv2.MetricSpec{Resource: &autoscalingv2.ResourceMetricSource{
					Name: name, Target: autoscalingv2.MetricTarget{AverageUtilization: &percent},
				}})
			}
		}
		to.Set(hpa)
	}
}

// vpaBounds has the bounds of each workload's VerticalPodAutoscaler, by the workload's full name.
type vpaBounds map[string]checkpoint.Bounds

func (n *notes) noteBounds(checkpoints []checkpoint.Checkpoint) {
	if n.Bounds == nil {
		n.Bounds = vpaBounds{}
	}
	for _, c := range checkpoints {
		if delete(n.Bounds, c.Workload.String()); len(c.Bounds) > 0 {
			n.Bounds[c.Workload.String()] = c.Bounds
		}
	}
}

// followBounds adds VPA's bounds to the policy, wherever that does not set the same field.
func (h *history) followBounds(console *console) {
	for _, s := range h.all {
		w := s.Container.Workload
		bounds := h.notes.Bounds[w.String()]
		if s.Level != recommender.LevelWorkload || bounds == nil {
			continue
		}
		policy := h.Policy(w)
		own := recommender.Policy{Containers: []recommender.ContainerPolicy{policy.ForContainer(s.Container.Name)}}
		own = own.Over(&recommender.Policy{Containers: []recommender.ContainerPolicy{bounds.For(s.Container.Name)}})
		if err := h.SetPolicy(w, new(own.Over(policy))); err != nil {
			console.warn("%s: the bounds of its VerticalPodAutoscaler are not followed: %v", s.Container, err)
		}
	}
}
