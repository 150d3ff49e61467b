package fit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

// problem is one pod to fit, read into numbers.
type problem struct {
	pod      *corev1.Pod
	advice   *target.Advice
	opts     *Options
	resizing bool
	state    ResizeState
	columns  [2]column // CPU, then memory
}

func newProblem(pod *corev1.Pod, advice *target.Advice, opts *Options, resizing bool) *problem {
	p := &problem{pod: pod, advice: advice, opts: opts, resizing: resizing}
	if resizing {
		p.state = resizeState(pod)
	}
	policy := advice.Policy
	if policy == nil {
		policy = new(recommender.Policy)
	}
	cpu, memory := &p.columns[0], &p.columns[1]
	p.readColumn(cpu, corev1.ResourceCPU, millicore, policy.PodMinCPU)
	p.readColumn(memory, corev1.ResourceMemory, wholeByte, policy.PodMinMemory)
	for container, role := range podspec.Containers(&pod.Spec) {
		own, recommendation := policy.ForContainer(container.Name), p.recommendation(container.Name)
		p.readSlot(cpu, container, role, &recommendation.CPU, &own.CPU)
		p.readSlot(memory, container, role, &recommendation.Memory, &own.Memory)
	}
	cpu.readQuota(p)
	memory.readQuota(p)
	return p
}

func (p *problem) recommendation(container string) *recommender.Recommendation {
	i := slices.IndexFunc(p.advice.Containers, func(c target.ContainerAdvice) bool { return c.Name == container })
	if i < 0 {
		return new(recommender.Recommendation)
	}
	return &p.advice.Containers[i].Recommendation
}

func (p *problem) inNamespace(namespace string) bool {
	own := cmp.Or(p.pod.Namespace, p.advice.Target.Workload.Namespace)
	return namespace == "" || own == "" || namespace == own
}

func (p *problem) readColumn(c *column, name corev1.ResourceName, u unit, podMin *resource.Quantity) {
	spec := &p.pod.Spec
	*c = column{
		name:          name,
		unit:          u,
		slots:         make([]slot, 0, len(spec.InitContainers)+len(spec.Containers)),
		containerRule: p.readRule(corev1.LimitTypeContainer, name),
		podRule:       p.readRule(corev1.LimitTypePod, name),
		hasPodLevel:   hasPodLevel(spec),
		podLevel:      pairIn(spec.Resources, name),
		overhead:      amountIn(spec.Overhead, name, absent),
		policyPodMin:  amountOf(podMin, absent),
		room:          amountIn(p.advice.Target.Allocatable, name, absent),
		bound:         p.resizing && spec.NodeName != "",
	}
	if c.room != absent {
		c.room = max(0, c.room-amountIn(p.opts.Reserved, name, 0))
	}
}

func hasPodLevel(spec *corev1.PodSpec) bool {
	return spec.Resources != nil && len(spec.Resources.Requests)+len(spec.Resources.Limits) > 0
}

func (c *column) readQuota(p *problem) {
	c.quota, c.sharers = p.readQuotas(c.name), p.quotaSharers()
	for side := range limit + 1 {
		if p.resizing && c.quota[side] != absent {
			c.quota[side] = c.quota[side].plus(c.charged(side)) // it is counted as used already
		}
	}
}

func (p *problem) readSlot(c *column, container *corev1.Container, role podspec.Role, estimate *recommender.Estimate, policy *recommender.ResourcePolicy) {
	s := slot{role: role, estimate: estimate, mode: policy.Limit, held: pair{absent, absent}, wantedLimit: absent}
	s.original = c.withDefaults(pairIn(&container.Resources, c.name), p.resizing)
	s.value = s.original
	s.target = c.unit.fromFloat(estimate.Target)
	s.skipped = whySkipped(&s, policy)

	// Upper respects the policy's bounds, which rounding must not cross.
	s.rounded = c.unit.readableUpTo(s.target, c.unit.fromFloat(estimate.Upper))
	s.policy = anySpan()
	s.policy.atLeast(c.unit.up(min(amountOf(policy.Min, 0), largest)), CausePolicyMin)
	s.policy.atMost(c.unit.down(amountOf(policy.Max, unbounded)), CausePolicyMax)
	if policy.MaxTemplate != nil && *policy.MaxTemplate {
		p.readTemplate(c, &s, container.Name)
	}
	if mayLower := cmp.Or(policy.LowerLimit, new(c.name == corev1.ResourceMemory)); !*mayLower {
		s.limitFloor = bound{unbounded, CauseLimitNotLowered}
	} else if c.name == corev1.ResourceMemory {
		// A pod that is made to fit by a limit that it cannot live under only crashes.
		s.limitFloor = bound{min(c.unit.readableDown(c.unit.fromFloat(estimate.Lower)), s.target), CauseMemoryNeeded}
	}
	if p.resizing {
		p.readStatus(c, &s, container.Name)
	}
	c.slots = append(c.slots, s)
}

// withDefaults fills in what the API server will. It does so again after a
// webhook, so a missing limit cannot be had by leaving it out.
func (c *column) withDefaults(values pair, resizing bool) pair {
	values[request] = values[request].or(values[limit])
	if resizing {
		return values
	}
	defaults := c.containerRule.defaults
	return pair{values[request].or(defaults[request]), values[limit].or(defaults[limit])}
}

func (p *problem) readTemplate(c *column, s *slot, name string) {
	if p.opts.Template == nil {
		s.ownTemplate = true
	} else if container := podspec.Find(p.opts.Template, name); container != nil {
		if most := c.withDefaults(pairIn(&container.Resources, c.name), false)[request]; most > 0 {
			s.policy.atMost(c.unit.down(most), CauseTemplate)
		}
	}
}

func whySkipped(s *slot, policy *recommender.ResourcePolicy) Cause {
	switch status := s.estimate.Status; {
	case status == recommender.StatusUncontrolled, policy.Controlled != nil && !*policy.Controlled:
		return CauseUncontrolled
	case status == recommender.StatusInsufficient:
		return CauseInsufficientData
	case status != recommender.StatusReady, s.target == 0, s.role == podspec.Init:
		return CauseNoData
	case s.original[limit] == 0:
		return CauseZeroLimit
	case max(s.original[request], s.original[limit]) > largest:
		return CauseOutOfRange
	}
	return ""
}
