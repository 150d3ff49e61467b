package fit

import (
	"cmp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

// problem is one pod to fit, read into numbers.
type problem struct {
	pod      *corev1.Pod
	advice   target.Advice
	opts     Options
	resizing bool
	// class is the pod's QoS class as it came, and keepsClass whether it must stay so.
	class      corev1.PodQOSClass
	keepsClass bool
	state      podspec.ResizeState
	resources  [2]podResource // CPU, then memory
}

// problems spares half of a fit's garbage. A Result refers to nothing in its problem.
var problems = sync.Pool{New: func() any { return new(problem) }}

// newProblem reads a pod. The caller releases the problem.
func newProblem(pod *corev1.Pod, advice *target.Advice, opts *Options, resizing bool) *problem {
	p := problems.Get().(*problem)
	p.pod, p.advice, p.opts, p.resizing = pod, *advice, *opts, resizing
	foreign := func(limitRange corev1.LimitRange) bool { return !p.inNamespace(limitRange.Namespace) }
	if slices.ContainsFunc(opts.LimitRanges, foreign) {
		p.opts.LimitRanges = slices.DeleteFunc(slices.Clone(opts.LimitRanges), foreign)
	}
	policy := advice.Policy
	if policy == nil {
		policy = new(recommender.Policy)
	}
	cpu, memory := &p.resources[0], &p.resources[1]
	p.readPodResource(cpu, corev1.ResourceCPU, millicore, policy.PodMinCPU)
	p.readPodResource(memory, corev1.ResourceMemory, wholeByte, policy.PodMinMemory)
	for container, role := range podspec.Containers(&pod.Spec) {
		own, recommendation := policy.ForContainer(container.Name), p.recommendation(container.Name, role)
		read := p.readContainer(container, role)
		p.readContainerResource(cpu, &read, &recommendation.CPU, &own.CPU)
		p.readContainerResource(memory, &read, &recommendation.Memory, &own.Memory)
	}
	p.readClass()
	var condition *corev1.PodCondition
	if resizing {
		p.state, condition = podspec.StateOfResize(pod)
	}
	cpu.readQuota(p)
	memory.readQuota(p)
	if condition != nil {
		p.withdrawFailedResize(condition)
	}
	return p
}

func (p *problem) release() {
	cpu, memory := p.resources[0].containers, p.resources[1].containers
	clear(cpu)
	clear(memory)
	*p = problem{resources: [2]podResource{{containers: cpu[:0]}, {containers: memory[:0]}}}
	problems.Put(p)
}

func (p *problem) recommendation(container string, role podspec.Role) *recommender.Recommendation {
	advice := p.advice.Containers
	if role == podspec.Init {
		advice = p.advice.InitContainers
	}
	for i := range advice {
		if advice[i].Name == container {
			return &advice[i].Recommendation
		}
	}
	return new(recommender.Recommendation)
}

func (p *problem) inNamespace(namespace string) bool {
	own := cmp.Or(p.pod.Namespace, p.advice.Target.Workload.Namespace)
	return namespace == "" || own == "" || namespace == own
}

func (p *problem) readPodResource(r *podResource, name corev1.ResourceName, u unit, podMin *resource.Quantity) {
	spec := &p.pod.Spec
	*r = podResource{
		name:          name,
		unit:          u,
		containers:    r.containers,
		containerRule: p.readRule(corev1.LimitTypeContainer, name),
		podRule:       p.readRule(corev1.LimitTypePod, name),
		hasPodLevel:   podspec.HasPodLevel(spec),
		podLevel:      pairIn(spec.Resources, name),
		overhead:      amountIn(spec.Overhead, name, absent),
		policyPodMin:  amountOf(podMin, absent),
		room:          amountIn(p.advice.Target.Allocatable, name, absent),
		onNode:        p.resizing && spec.NodeName != "",
		daemon:        p.isDaemon(),
	}
	if r.allocatable = r.room; r.room != absent {
		r.room = max(0, r.room-amountIn(p.opts.Reserved, name, 0))
	}
}

func (r *podResource) readQuota(p *problem) {
	r.quota, r.sharers = p.readQuotas(r.name), p.quotaSharers()
	for side := range limit + 1 {
		if p.resizing && r.quota[side] != absent {
			r.quota[side] = r.quota[side].plus(r.chargedNow(side, p.state)) // it is counted as used already
		}
	}
}

// defaulted is a container with the values that the API server fills in. It does so
// again after a webhook, so a missing limit cannot be had by leaving it out.
type defaulted struct {
	spec      *corev1.Container
	role      podspec.Role
	resources corev1.ResourceRequirements
	// template is that of Options.Template, if inTemplate is true.
	template   corev1.ResourceRequirements
	inTemplate bool
}

func (p *problem) readContainer(container *corev1.Container, role podspec.Role) defaulted {
	limitRanges := p.opts.LimitRanges
	if p.resizing {
		limitRanges = nil
	}
	d := defaulted{spec: container, role: role, resources: podspec.WithDefaults(container.Resources, limitRanges)}
	if p.opts.Template != nil {
		if original := podspec.Find(p.opts.Template, container.Name); original != nil {
			d.template, d.inTemplate = podspec.WithDefaults(original.Resources, p.opts.LimitRanges), true
		}
	}
	return d
}

func (p *problem) readContainerResource(r *podResource, container *defaulted, estimate *recommender.Estimate, policy *recommender.ResourcePolicy) {
	r.containers = append(r.containers, containerResource{})
	c := &r.containers[len(r.containers)-1]
	c.name, c.role, c.estimate, c.mode, c.lowerLimit = container.spec.Name, container.role, estimate, policy.Limit, policy.LowerLimit
	c.inStatus, c.wantedLimit = pair{absent, absent}, absent
	c.original = pairIn(&container.resources, r.name)
	c.value, c.relies = c.original, readReliance(&p.pod.Spec, container.spec, r.name)
	c.lower, c.target, c.upper = r.unit.fromFloat(estimate.Lower), r.unit.fromFloat(estimate.Target), r.unit.fromFloat(estimate.Upper)
	c.raiseOnly, c.skipped = estimate.RaiseOnly, whySkipped(c, policy)
	for i := range p.opts.Bounds {
		if b := &p.opts.Bounds[i]; b.Container == c.name && b.Resource == r.name {
			c.keepWithin(b, r.unit)
		}
	}

	// upper respects the policy's bounds, which rounding must not cross.
	c.rounded = r.unit.readableUpTo(c.target, c.upper)
	c.policy = anyValue()
	c.policy.atLeast(r.unit.up(min(amountOf(policy.Min, 0), largest)), CausePolicyMin)
	c.policyMax = absent
	if policy.Max != nil {
		c.policyMax = r.unit.down(min(amountOf(policy.Max, absent), largest))
	}
	c.policy.atMost(c.policyMax, CausePolicyMax)
	p.readTemplate(r, c, container, policy.MaxTemplate != nil && *policy.MaxTemplate)
	// The template's own spelling, such as 500M or 1.2Gi, is readable as it is.
	if container.inTemplate && c.template[request] > 0 && c.target == r.unit.up(c.template[request]) {
		c.lower, c.target, c.rounded = min(c.lower, c.template[request]), c.template[request], c.template[request]
	}
	if p.resizing {
		c.readStatus(podspec.Status(&p.pod.Status, c.name), r.name)
	}
}

// keepWithin moves the target and its range into a bound.
func (c *containerResource) keepWithin(b *Bound, u unit) {
	if b.Hold {
		c.skipped = cmp.Or(c.skipped, CauseHeld)
	}
	c.raiseOnly = c.raiseOnly || b.RaiseOnly
	within := func(a amount) amount {
		return min(max(a, u.fromFloat(b.Least)), cmp.Or(u.fromFloat(b.Most), unbounded))
	}
	c.lower, c.target, c.upper = within(c.lower), within(c.target), within(c.upper)
}

func (p *problem) readTemplate(r *podResource, c *containerResource, container *defaulted, boundsRequest bool) {
	c.template = c.original
	if p.opts.Template == nil {
		c.ownTemplate = boundsRequest
	} else if container.inTemplate {
		c.template = pairIn(&container.template, r.name)
		if boundsRequest && c.template[request] > 0 {
			c.policy.atMost(r.unit.down(c.template[request]), CauseTemplate)
		}
	}
}

func whySkipped(c *containerResource, policy *recommender.ResourcePolicy) Cause {
	switch status := c.estimate.Status; {
	case status == recommender.StatusUncontrolled, policy.Controlled != nil && !*policy.Controlled:
		return CauseUncontrolled
	case status == recommender.StatusInsufficient:
		return CauseInsufficientData
	case status != recommender.StatusReady, c.target == 0:
		return CauseNoData
	case c.original[limit] == 0:
		return CauseZeroLimit
	case max(c.original[request], c.original[limit]) > largest:
		return CauseOutOfRange
	}
	return ""
}
