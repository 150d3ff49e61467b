package podtest

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

// Scenario is a synthetic pod with advice and constraints. Each LimitRange is
// valid, but the pod need not meet it.
type Scenario struct {
	Pod         *corev1.Pod
	Advice      target.Advice
	LimitRanges []corev1.LimitRange
	// Quota is a ResourceQuota's hard limits; nil for none.
	Quota corev1.ResourceList
}

var resources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// RandomScenario draws a Scenario. Values come from a narrow range and often
// coincide, so that constraints bind and meet.
func RandomScenario(t *rapid.T) Scenario {
	d := drawer{t}
	s := Scenario{Pod: d.pod()}
	s.Advice = d.advice(s.Pod)
	for i := range rapid.IntRange(0, 2).Draw(t, "limitRanges") {
		limitRange := corev1.LimitRange{}
		limitRange.Name = fmt.Sprint("range", i)
		// Which of two defaults a pod gets is not defined, so only the first range has any.
		if i == 0 && d.oneIn(2) {
			limitRange.Spec.Limits = append(limitRange.Spec.Limits, d.limitRangeItem(corev1.LimitTypeContainer))
		}
		if d.oneIn(2) {
			limitRange.Spec.Limits = append(limitRange.Spec.Limits, d.limitRangeItem(corev1.LimitTypePod))
		}
		s.LimitRanges = append(s.LimitRanges, limitRange)
	}
	for _, name := range resources {
		for _, prefix := range []corev1.ResourceName{"requests.", "limits."} {
			if d.oneIn(8) {
				set(&s.Quota, prefix+name, d.ascending(name, 6)[5])
			}
		}
	}
	return s
}

type drawer struct{ t *rapid.T }

func (d drawer) oneIn(n int) bool {
	// rapid favours the ends of a range; a multiple of n is as likely as any other number.
	return rapid.Uint32().Draw(d.t, "chance")%uint32(n) == uint32(n-1)
}

func (d drawer) quantity(name corev1.ResourceName) resource.Quantity {
	common, most, scale := []string{"100m", "250m", "1", "1100m", "2"}, int64(4000), resource.Milli
	if name == corev1.ResourceMemory {
		common, most, scale = []string{"64Mi", "500M", "1Gi", "1.2Gi", "4Gi"}, 8<<30, 0
	}
	switch {
	case d.oneIn(40):
		return resource.MustParse("1T")
	case d.oneIn(2):
		return resource.MustParse(rapid.SampledFrom(common).Draw(d.t, "common"))
	}
	return *resource.NewScaledQuantity(rapid.Int64Range(1, most).Draw(d.t, "value"), scale)
}

func (d drawer) ascending(name corev1.ResourceName, count int) []resource.Quantity {
	values := make([]resource.Quantity, count)
	for i := range values {
		values[i] = d.quantity(name)
	}
	slices.SortFunc(values, func(a, b resource.Quantity) int { return a.Cmp(b) })
	return values
}

func (d drawer) pod() *corev1.Pod {
	pod, guaranteed := Pod(), d.oneIn(4)
	for i := range rapid.IntRange(0, 2).Draw(d.t, "initContainers") {
		container := Container(fmt.Sprint("init", i), "", "")
		if d.oneIn(2) {
			container = Sidecar(container.Name, "", "")
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, container)
	}
	for i := range rapid.IntRange(1, 3).Draw(d.t, "containers") {
		pod.Spec.Containers = append(pod.Spec.Containers, Container(fmt.Sprint("app", i), "", ""))
	}
	for container := range podspec.Containers(&pod.Spec) {
		container.Resources = d.requirements(guaranteed)
	}
	if d.oneIn(10) {
		pod.Spec.Resources = &corev1.ResourceRequirements{}
		for _, name := range resources {
			values := d.ascending(name, 8)
			if d.oneIn(2) {
				set(&pod.Spec.Resources.Requests, name, values[6])
			}
			if d.oneIn(2) {
				set(&pod.Spec.Resources.Limits, name, values[7])
			}
		}
	}
	return pod
}

func (d drawer) requirements(guaranteed bool) (r corev1.ResourceRequirements) {
	for _, name := range resources {
		values := d.ascending(name, 2)
		if !guaranteed && d.oneIn(15) {
			values[0] = resource.Quantity{}
			if d.oneIn(2) {
				values[1] = values[0]
			}
		}
		if !guaranteed && !d.oneIn(5) {
			set(&r.Requests, name, values[0])
		}
		if guaranteed || !d.oneIn(4) {
			set(&r.Limits, name, values[1])
		}
	}
	return r
}

func (d drawer) limitRangeItem(kind corev1.LimitType) corev1.LimitRangeItem {
	item := corev1.LimitRangeItem{Type: kind}
	for _, name := range resources {
		values := d.ascending(name, 8)
		switch {
		case d.oneIn(4):
			// A ratio must be within that of max to min, and hold for the defaults.
			ratio := rapid.SampledFrom([]string{"1", "1100m", "2", "4", "33333m"}).Draw(d.t, "ratio")
			set(&item.MaxLimitRequestRatio, name, resource.MustParse(ratio))
		case d.oneIn(2):
			set(&item.Min, name, values[0])
		}
		if d.oneIn(3) {
			set(&item.Max, name, values[7])
		}
		if kind == corev1.LimitTypeContainer && d.oneIn(3) {
			set(&item.DefaultRequest, name, values[3])
			set(&item.Default, name, values[5])
		}
	}
	return item
}

func (d drawer) advice(pod *corev1.Pod) target.Advice {
	advice := target.Advice{Policy: &recommender.Policy{CPU: d.policy(corev1.ResourceCPU), Memory: d.policy(corev1.ResourceMemory)}}
	if d.oneIn(6) {
		advice.Policy.PodMinCPU, advice.Policy.PodMinMemory = new(d.quantity(corev1.ResourceCPU)), new(d.quantity(corev1.ResourceMemory))
	}
	if d.oneIn(3) {
		for _, name := range resources {
			set(&advice.Target.Allocatable, name, d.ascending(name, 3)[2])
		}
	}
	for container, role := range podspec.Containers(&pod.Spec) {
		own := target.ContainerAdvice{
			Name:           container.Name,
			Recommendation: recommender.Recommendation{CPU: d.estimate(corev1.ResourceCPU), Memory: d.estimate(corev1.ResourceMemory)},
		}
		if role != podspec.Init {
			advice.Containers = append(advice.Containers, own)
		} else if d.oneIn(2) {
			advice.InitContainers = append(advice.InitContainers, own)
		}
	}
	return advice
}

func (d drawer) policy(name corev1.ResourceName) recommender.ResourcePolicy {
	modes := []recommender.LimitMode{"", recommender.LimitKeep, recommender.LimitRatio, recommender.LimitRequest}
	policy := recommender.ResourcePolicy{Limit: rapid.SampledFrom(modes).Draw(d.t, "mode"), MaxTemplate: new(d.oneIn(8))}
	values := d.ascending(name, 2)
	if d.oneIn(5) {
		policy.Min = &values[0]
	}
	if d.oneIn(5) {
		policy.Max = &values[1]
	}
	if d.oneIn(2) {
		policy.LowerLimit = new(d.oneIn(2))
	}
	return policy
}

func (d drawer) estimate(name corev1.ResourceName) recommender.Estimate {
	if d.oneIn(8) {
		return recommender.Estimate{}
	}
	value := new(d.quantity(name)).AsApproximateFloat64()
	estimate := recommender.Estimate{Status: recommender.StatusReady, Lower: value * 0.8, Target: value, Upper: value * 1.25}
	estimate.RaiseOnly = d.oneIn(8)
	if d.oneIn(6) {
		estimate.StartupPeak = new(d.quantity(name)).AsApproximateFloat64()
	}
	if name == corev1.ResourceCPU {
		return estimate
	}
	estimate.FollowsBound = d.oneIn(8)
	estimate.Ceiling = new(d.ascending(name, 4)[3]).AsApproximateFloat64()
	if d.oneIn(5) {
		estimate.OOMFloor = min(value, estimate.Ceiling)
		estimate.OOMLimit = max(estimate.OOMFloor, new(d.quantity(name)).AsApproximateFloat64())
	}
	return estimate
}
