package recommender

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Over lays p over base. It is the one rule by which policies combine: a field that p
// leaves zero is base's, and containers are merged by name. A minimum that ends up above a
// maximum falls to it, so two valid policies give a valid one.
//
// Either may be nil. The result shares memory with both.
func (p *Policy) Over(base *Policy) Policy {
	if p == nil || base == nil {
		return *cmp.Or(p, base, &Policy{})
	}
	merged := Policy{
		KeyBy:             cmp.Or(p.KeyBy, base.KeyBy),
		MinHistorySeconds: cmp.Or(p.MinHistorySeconds, base.MinHistorySeconds),
		CPU:               p.CPU.over(&base.CPU),
		Memory:            p.Memory.over(&base.Memory),
		Containers:        slices.Clone(base.Containers),
		PodMinCPU:         cmp.Or(p.PodMinCPU, base.PodMinCPU),
		PodMinMemory:      cmp.Or(p.PodMinMemory, base.PodMinMemory),
	}
	for _, own := range p.Containers {
		if i := slices.IndexFunc(base.Containers, func(c ContainerPolicy) bool { return c.Name == own.Name }); i >= 0 {
			merged.Containers[i] = own.over(&base.Containers[i])
		} else {
			merged.Containers = append(merged.Containers, own)
		}
	}
	merged.CPU.keepMinUnderMax(&ResourcePolicy{})
	merged.Memory.keepMinUnderMax(&ResourcePolicy{})
	for i := range merged.Containers {
		merged.Containers[i].CPU.keepMinUnderMax(&merged.CPU)
		merged.Containers[i].Memory.keepMinUnderMax(&merged.Memory)
	}
	return merged
}

// ForContainer returns what holds for the named container, with its overrides
// applied. The result shares pointers with p.
func (p *Policy) ForContainer(name string) ContainerPolicy {
	merged := ContainerPolicy{Name: name, CPU: p.CPU, Memory: p.Memory}
	for i := range p.Containers {
		if own := &p.Containers[i]; own.Name == name {
			merged = own.over(&merged)
		}
	}
	return merged
}

func (p *ContainerPolicy) over(base *ContainerPolicy) ContainerPolicy {
	return ContainerPolicy{Name: p.Name, CPU: p.CPU.over(&base.CPU), Memory: p.Memory.over(&base.Memory)}
}

func (p *ResourcePolicy) over(base *ResourcePolicy) ResourcePolicy {
	return ResourcePolicy{
		Controlled:       cmp.Or(p.Controlled, base.Controlled),
		Min:              cmp.Or(p.Min, base.Min),
		Max:              cmp.Or(p.Max, base.Max),
		MaxNodePercent:   cmp.Or(p.MaxNodePercent, base.MaxNodePercent),
		MaxTemplate:      cmp.Or(p.MaxTemplate, base.MaxTemplate),
		Risk:             cmp.Or(p.Risk, base.Risk),
		Percentile:       cmp.Or(p.Percentile, base.Percentile),
		MarginPercent:    cmp.Or(p.MarginPercent, base.MarginPercent),
		HPATargetPercent: cmp.Or(p.HPATargetPercent, base.HPATargetPercent),
		Limit:            cmp.Or(p.Limit, base.Limit),
		LowerLimit:       cmp.Or(p.LowerLimit, base.LowerLimit),
		FollowClock:      cmp.Or(p.FollowClock, base.FollowClock),
		StartupBoost:     cmp.Or(p.StartupBoost, base.StartupBoost),
	}
}

func (p *ResourcePolicy) keepMinUnderMax(inherited *ResourcePolicy) {
	if least, most := cmp.Or(p.Min, inherited.Min), cmp.Or(p.Max, inherited.Max); isAbove(least, most) {
		p.Min = most
	}
}

// isAbove compares floats, since Cmp writes to a quantity.
func isAbove(q, other *resource.Quantity) bool {
	return q != nil && other != nil && q.AsApproximateFloat64() > other.AsApproximateFloat64()
}
