package dump

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/target/sizer"
)

const kindAutoscaler = "HorizontalPodAutoscaler"

// object is any of the API's types.
type object interface {
	sizer.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// kind is one that is kept.
type kind struct {
	name, apiVersion string
	empty            func() object
}

var kinds = []kind{
	{"Pod", "v1", func() object { return new(corev1.Pod) }},
	{"Node", "v1", func() object { return new(corev1.Node) }},
	{"Namespace", "v1", func() object { return new(corev1.Namespace) }},
	{"LimitRange", "v1", func() object { return new(corev1.LimitRange) }},
	{"ResourceQuota", "v1", func() object { return new(corev1.ResourceQuota) }},
	{"ReplicaSet", "apps/v1", func() object { return new(appsv1.ReplicaSet) }},
	{"Deployment", "apps/v1", func() object { return new(appsv1.Deployment) }},
	{"StatefulSet", "apps/v1", func() object { return new(appsv1.StatefulSet) }},
	{"DaemonSet", "apps/v1", func() object { return new(appsv1.DaemonSet) }},
	{"Job", "batch/v1", func() object { return new(batchv1.Job) }},
	{"CronJob", "batch/v1", func() object { return new(batchv1.CronJob) }},
	{kindAutoscaler, "autoscaling/v2", func() object { return new(autoscalingv2.HorizontalPodAutoscaler) }},
}

func kindNamed(name string) kind {
	return kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.name == name })]
}

// decodeAutoscalerV1 reads the version that most manifests are written in.
func decodeAutoscalerV1(raw []byte) (object, error) {
	var old autoscalingv1.HorizontalPodAutoscaler
	if err := unmarshal(raw, &old); err != nil {
		return nil, err
	}
	percent := old.Spec.TargetCPUUtilizationPercentage
	if percent == nil {
		percent = new(int32(80)) // The API's default.
	}
	return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: old.ObjectMeta, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(old.Spec.ScaleTargetRef),
		MinReplicas:    old.Spec.MinReplicas,
		MaxReplicas:    old.Spec.MaxReplicas,
		Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
			Name: corev1.ResourceCPU, Target: utilization(percent),
		}}},
	}}, nil
}

// decodeAutoscalerV2beta1 moves each utilisation target to where v2 has it. No size depends on the other targets.
func decodeAutoscalerV2beta1(raw []byte) (object, error) {
	type source struct {
		Percent *int32 `json:"targetAverageUtilization"`
	}
	var old struct {
		Spec struct {
			Metrics []struct {
				Resource          source `json:"resource"`
				ContainerResource source `json:"containerResource"`
			} `json:"metrics"`
		} `json:"spec"`
	}
	hpa := new(autoscalingv2.HorizontalPodAutoscaler)
	if err := cmp.Or(unmarshal(raw, hpa), unmarshal(raw, &old)); err != nil {
		return nil, err
	}
	for i, from := range old.Spec.Metrics {
		to := &hpa.Spec.Metrics[i]
		if percent := from.Resource.Percent; percent != nil && to.Resource != nil {
			to.Resource.Target = utilization(percent)
		}
		if percent := from.ContainerResource.Percent; percent != nil && to.ContainerResource != nil {
			to.ContainerResource.Target = utilization(percent)
		}
	}
	return hpa, nil
}

func utilization(percent *int32) autoscalingv2.MetricTarget {
	return autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: percent}
}
