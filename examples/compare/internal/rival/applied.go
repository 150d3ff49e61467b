package rival

import (
	"cmp"
	"time"

	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"

	"github.com/podfit/podfit/recommender"
)

// The defaults of VPA's updater. It changes a pod that is outside the bounds, or
// that is off the target by leastChange and is old or was killed soon after its start.
const (
	oldPod      = 12 * time.Hour
	quickKill   = 10 * time.Minute
	leastChange = 0.1
)

// AppliedVPA puts VPA behind a sizer. It has VPA's estimator and bounds, its step
// after a kill, and its limits in the template's ratio.
type AppliedVPA struct {
	vpa  *VPA
	pods map[podKey]*appliedPod
	now  time.Time
}

type podKey struct {
	workload       recommender.Workload
	pod, container string
}

type appliedPod struct {
	firstSeen, startedAt, killedAt time.Time
	killedQuickly                  bool
	memoryRequest                  float64
}

// NewAppliedVPA returns VPA with its default margin.
func NewAppliedVPA() *AppliedVPA {
	return &AppliedVPA{vpa: NewVPA(VPAMargin), pods: map[podKey]*appliedPod{}}
}

func (a *AppliedVPA) pod(c *recommender.Container, at time.Time, template *recommender.Resources) *appliedPod {
	if at.After(a.now) {
		a.now = at
	}
	key := podKey{c.Workload, c.Pod, c.Name}
	if a.pods[key] == nil {
		a.pods[key] = &appliedPod{firstSeen: at, startedAt: at, memoryRequest: template.MemoryRequest}
	}
	return a.pods[key]
}

// Observe implements [recommender.Observer].
func (a *AppliedVPA) Observe(c recommender.Container, s recommender.Sample) error {
	pod := a.pod(&c, s.Time, &s.Template)
	pod.startedAt, pod.memoryRequest = s.Time.Add(-s.Uptime), s.MemoryRequest
	return a.vpa.Observe(c, s)
}

// ObserveOOM implements [recommender.Observer]. VPA steps up from the request, not from the limit.
func (a *AppliedVPA) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	pod := a.pod(&c, kill.Time, &kill.Template)
	if kill.Suspected || !kill.Time.After(pod.killedAt) {
		return nil
	}
	// A container that is killed at once has no samples, but its limit gives its request away.
	if t := &kill.Template; kill.Limit > 0 && t.MemoryLimit > 0 {
		pod.memoryRequest = kill.Limit * cmp.Or(t.MemoryRequest/t.MemoryLimit, 1)
	}
	pod.killedQuickly = kill.Time.Sub(pod.startedAt) < quickKill
	pod.startedAt, pod.killedAt = kill.Time, kill.Time
	return a.vpa.ObserveOOM(c, recommender.OOMKill{Time: kill.Time, Limit: pod.memoryRequest})
}

// Policy keeps each limit in the template's ratio to its request, as VPA does.
func (*AppliedVPA) Policy(recommender.Workload) *recommender.Policy {
	ratio := recommender.ResourcePolicy{Limit: recommender.LimitRatio, LowerLimit: new(true)}
	return &recommender.Policy{CPU: ratio, Memory: ratio}
}

// Ask answers with the bounds outside which VPA's updater would change the pod.
func (a *AppliedVPA) Ask(q recommender.Query) (recommender.Recommendation, error) {
	c := &q.Container
	group := a.vpa.groups[series{workload: c.Workload, container: c.Name}]
	if group == nil {
		return recommender.Recommendation{}, nil
	}
	answer := a.vpa.estimator.GetRecommendedPodResources(model.ContainerNameToAggregateStateMap{c.Name: group.state})[c.Name]
	pod := a.pods[podKey{c.Workload, c.Pod, c.Name}]
	closely := pod != nil && (a.now.Sub(pod.firstSeen) >= oldPod || pod.killedQuickly && a.now.Sub(pod.killedAt) < quickKill)
	estimate := func(name model.ResourceName, value func(model.ResourceAmount) float64) recommender.Estimate {
		if answer.Target[name] == 0 {
			return recommender.Estimate{}
		}
		e := recommender.Estimate{
			Status: recommender.StatusReady, Basis: recommender.BasisWorkload, Driver: recommender.DriverPercentile,
			Lower: value(max(answer.LowerBound[name], 1)), Target: value(answer.Target[name]), Upper: value(answer.UpperBound[name]),
		}
		// VPA has no ceiling, and package fit would supply one.
		e.Ceiling = value(model.MaxResourceAmount)
		if closely {
			e.Lower, e.Upper = max(e.Lower, e.Target/(1+leastChange)), min(e.Upper, e.Target/(1-leastChange))
		}
		return e
	}
	return recommender.Recommendation{
		CPU:    estimate(model.ResourceCPU, model.CoresFromCPUAmount),
		Memory: estimate(model.ResourceMemory, model.BytesFromMemoryAmount),
	}, nil
}
