package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/simulate/recording"
	"github.com/podfit/podfit/target/sizer"
)

// declare gives the recording the templates, autoscalers and budgets of --objects.
func (r *scopedRecording) declare(ctx context.Context, objects *dump.Cluster, console *console) error {
	if len(objects.Workloads) == 0 {
		return errors.New("--objects holds no workload; dump them with: kubectl get deployments,statefulsets,daemonsets,cronjobs,hpa,pdb -A -o yaml")
	}
	var unmodelled []string
	for _, object := range objects.Workloads {
		if !r.covers(object.Key.Namespace) {
			continue
		}
		var autoscalers autoscalingv2.HorizontalPodAutoscalerList
		var budgets policyv1.PodDisruptionBudgetList
		var limitRanges corev1.LimitRangeList
		scope, all := sizer.Scope{Namespace: object.Key.Namespace}, &objects.Snapshot
		if err := cmp.Or(all.List(ctx, scope, &autoscalers), all.List(ctx, scope, &budgets), all.List(ctx, scope, &limitRanges)); err != nil {
			return err
		}
		template := object.Template()
		w := declaredWorkload(&template, limitRanges.Items)
		w.MaxUnavailable = maxUnavailable(&template, budgets.Items)
		for i := range autoscalers.Items {
			if spec := &autoscalers.Items[i].Spec; spec.ScaleTargetRef.Kind == object.Key.Kind && spec.ScaleTargetRef.Name == object.Key.Name {
				if w.Autoscaler = declaredAutoscaler(spec, w.Containers); w.Autoscaler == nil {
					unmodelled = append(unmodelled, object.Key.String())
				}
			}
		}
		r.Declare(w)
	}
	if len(unmodelled) > 0 {
		console.warn("these keep their recorded replicas, as their HPAs measure something other than usage against requests that they have: %s", someOf(unmodelled))
	}
	return nil
}

func declaredWorkload(t *sizer.Template, limitRanges []corev1.LimitRange) simulate.Workload {
	w := simulate.Workload{
		Namespace: t.Object.Namespace, Name: t.Object.Name, Kind: recording.KindOf(t.Kind), Labels: t.Pod.Labels, Annotations: t.Pod.Annotations,
		Policy: t.Object.Annotations[sizer.PolicyAnnotation],
	}
	if w.Kind != simulate.DaemonSet {
		w.Replicas = int(t.Replicas)
	}
	if sizer.Mode(t.Object.Annotations[sizer.ModeAnnotation]) == sizer.ModeOff {
		w.Mode = sizer.ModeOff
	}
	for container, role := range podspec.Containers(&t.Pod.Spec) {
		if role == podspec.Init {
			continue
		}
		resources := podspec.WithDefaults(container.Resources, limitRanges)
		size := podspec.SizeOf(&resources)
		cpu, memory := size[podspec.CPU], size[podspec.Memory]
		c := simulate.Container{Name: container.Name, Template: recommender.Resources{
			CPURequest: cpu.Request.Value(), CPULimit: cpu.Limit.Value(), MemoryRequest: memory.Request.Value(), MemoryLimit: memory.Limit.Value(),
		}}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.ResourceFieldRef != nil && cmp.Or(from.ResourceFieldRef.ContainerName, c.Name) == c.Name {
				c.Reads = append(c.Reads, from.ResourceFieldRef.Resource)
			}
		}
		w.Containers = append(w.Containers, c)
	}
	return w
}

// declaredAutoscaler returns nil for one that cannot be simulated.
func declaredAutoscaler(spec *autoscalingv2.HorizontalPodAutoscalerSpec, containers []simulate.Container) *simulate.Autoscaler {
	a := &simulate.Autoscaler{MinReplicas: 1, MaxReplicas: int(spec.MaxReplicas)}
	if spec.MinReplicas != nil {
		a.MinReplicas = max(1, int(*spec.MinReplicas))
	}
	if b := spec.Behavior; b != nil && b.ScaleUp != nil && b.ScaleUp.Tolerance != nil {
		a.Tolerance = b.ScaleUp.Tolerance.AsApproximateFloat64()
	}
	for _, metric := range spec.Metrics {
		source := cmp.Or(metric.ContainerResource, new(autoscalingv2.ContainerResourceMetricSource))
		if metric.Resource != nil {
			source = &autoscalingv2.ContainerResourceMetricSource{Name: metric.Resource.Name, Target: metric.Resource.Target}
		}
		if source.Target.AverageUtilization == nil {
			return nil
		}
		a.Metrics = append(a.Metrics, simulate.Metric{Resource: source.Name, Container: source.Container, TargetPercent: *source.Target.AverageUtilization})
	}
	if len(a.Metrics) == 0 {
		a.Metrics = []simulate.Metric{{Resource: corev1.ResourceCPU, TargetPercent: 80}} // the API server's default
	}
	if slices.ContainsFunc(a.Metrics, func(m simulate.Metric) bool { return !m.CanMeasure(containers) }) {
		return nil
	}
	return a
}

// maxUnavailable returns nil for a workload without a budget.
func maxUnavailable(t *sizer.Template, budgets []policyv1.PodDisruptionBudget) *int {
	for i := range budgets {
		spec, replicas := &budgets[i].Spec, int(t.Replicas)
		if selector, err := metav1.LabelSelectorAsSelector(spec.Selector); err != nil || !selector.Matches(labels.Set(t.Pod.Labels)) {
			continue
		}
		// The disruption controller rounds both up.
		if most, err := intstr.GetScaledValueFromIntOrPercent(spec.MaxUnavailable, replicas, true); err == nil {
			return &most
		}
		if least, err := intstr.GetScaledValueFromIntOrPercent(spec.MinAvailable, replicas, true); err == nil {
			return new(max(0, replicas-least))
		}
	}
	return nil
}
