package controller

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/vpastatus"
	"github.com/podfit/podfit/recommender"
)

// vpaResource is CPU or memory.
type vpaResource struct {
	vpastatus.Resource
	name     corev1.ResourceName
	estimate func(*recommender.Recommendation) recommender.Estimate
	quantity func(float64) *resource.Quantity
}

var vpaResources = []vpaResource{
	{
		vpastatus.CPU(), corev1.ResourceCPU, func(r *recommender.Recommendation) recommender.Estimate { return r.CPU },
		func(cores float64) *resource.Quantity {
			return resource.NewMilliQuantity(int64(math.Round(cores*1000)), resource.DecimalSI)
		},
	},
	{
		vpastatus.Memory(), corev1.ResourceMemory, func(r *recommender.Recommendation) recommender.Estimate { return r.Memory },
		func(bytes float64) *resource.Quantity {
			return resource.NewQuantity(int64(math.Round(bytes)), resource.BinarySI)
		},
	},
}

// advisedContainer is a container of one member.
type advisedContainer struct {
	resources *corev1.ResourceRequirements
	advice    *recommender.Recommendation
}

// recommendations has the containers in order of name. VPA sizes no init container or native sidecar.
func (v *vpa) recommendations(members []member) (all []vpaRecommendation) {
	byName := map[string][]advisedContainer{}
	for _, m := range members {
		for _, advice := range m.advice.Containers {
			if i := slices.IndexFunc(m.spec.Containers, func(c corev1.Container) bool { return c.Name == advice.Name }); i >= 0 {
				byName[advice.Name] = append(byName[advice.Name], advisedContainer{&m.spec.Containers[i].Resources, &advice.Recommendation})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if r := v.recommendation(name, byName[name]); len(r.Target) > 0 {
			all = append(all, r)
		}
	}
	return all
}

func (v *vpa) recommendation(name string, containers []advisedContainer) vpaRecommendation {
	var published corev1.ResourceList
	for _, before := range v.Status.Recommendation.Containers {
		if before.ContainerName == name {
			published = before.UncappedTarget
		}
	}
	policy := v.policy(name)
	r := vpaRecommendation{name, corev1.ResourceList{}, corev1.ResourceList{}, corev1.ResourceList{}, corev1.ResourceList{}}
	for _, res := range vpaResources {
		var targets []float64
		for _, c := range containers {
			targets = append(targets, res.target(c, &policy, res.in(published)))
		}
		// One size serves every member, so each must be ready.
		if !policy.controls(res.name) || slices.Min(targets) == 0 {
			continue
		}
		uncapped := slices.Max(targets)
		lower, upper := res.Bounds(uncapped)
		r.UncappedTarget[res.name] = *res.quantity(uncapped)
		r.Target[res.name] = *res.quantity(policy.clamp(res.name, uncapped))
		r.LowerBound[res.name] = *res.quantity(policy.clamp(res.name, lower))
		r.UpperBound[res.name] = *res.quantity(policy.clamp(res.name, upper))
	}
	return r
}

// target returns zero for a resource that is to be left out.
func (res *vpaResource) target(c advisedContainer, policy *vpaPolicy, published float64) float64 {
	e, request, limit := res.estimate(c.advice), res.in(c.resources.Requests), res.in(c.resources.Limits)
	// VPA scales the limit with the request, and the limit must cover starts and kills.
	if limit > 0 && policy.ControlledValues != "RequestsOnly" {
		share := 1.0 // the API server gives a container with only a limit that as its request
		if request > 0 {
			share = request / limit
		}
		least := share * max(e.StartupPeak, e.OOMLimit)
		e.Lower, e.Target = max(e.Lower, least), max(e.Target, least)
	}
	if e.RaiseOnly && published == 0 && e.Target < request {
		return 0
	}
	return res.Target(&e, published)
}

func (res *vpaResource) in(list corev1.ResourceList) float64 {
	amount := list[res.name]
	return amount.AsApproximateFloat64()
}
