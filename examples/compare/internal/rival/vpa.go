// Package rival puts other recommenders behind [replay.Candidate].
package rival

import (
	"time"

	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/logic"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
)

// VPAMargin is the Vertical Pod Autoscaler's default safety margin.
const VPAMargin = 0.15

// VPAEstimator returns VPA's estimator with the given margin and otherwise its
// default settings, except that the floors of 25m and 250Mi a pod are off.
func VPAEstimator(margin float64) logic.PodResourceRecommender {
	return logic.CreatePodResourceRecommender(vpaConfig(margin))
}

func vpaConfig(margin float64) logic.RecommendationConfig {
	return logic.RecommendationConfig{
		SafetyMarginFraction:       margin,
		LowerBoundCPUPercentile:    0.5,
		TargetCPUPercentile:        0.9,
		UpperBoundCPUPercentile:    0.95,
		ConfidenceIntervalCPU:      24 * time.Hour,
		LowerBoundMemoryPercentile: 0.5,
		TargetMemoryPercentile:     0.9,
		UpperBoundMemoryPercentile: 0.95,
		ConfidenceIntervalMemory:   24 * time.Hour,
	}
}

// series is the containers that share one history.
type series struct {
	workload         recommender.Workload
	container, class string
}

// VPA drives the Vertical Pod Autoscaler's own model and estimator.
type VPA struct {
	estimator logic.PodResourceRecommender
	byClass   bool
	groups    map[series]*vpaGroup
}

type vpaGroup struct {
	state *model.AggregateContainerState
	pods  map[string]*model.ContainerState
}

// NewVPA returns VPA as it is released: one answer for all pods of a workload.
func NewVPA(margin float64) *VPA {
	return &VPA{estimator: VPAEstimator(margin), groups: map[series]*vpaGroup{}}
}

// NewVPAByClass returns a VPA that keeps a second history for each node class,
// and falls back to the pooled one for a class without any.
func NewVPAByClass(margin float64) *VPA {
	v := NewVPA(margin)
	v.byClass = true
	return v
}

// Observe implements [recommender.Observer]. Like VPA, it drops a sample that
// is older than the pod's last.
func (v *VPA) Observe(c recommender.Container, s recommender.Sample) error {
	for _, class := range v.classes(&c) {
		pod := v.pod(&c, class)
		if s.CPU.Valid {
			pod.AddSample(&model.ContainerUsageSample{MeasureStart: s.Time, Resource: model.ResourceCPU, Usage: model.CPUAmountFromCores(s.CPU.Value)})
		}
		if s.Memory.Valid {
			pod.AddSample(&model.ContainerUsageSample{MeasureStart: s.Time, Resource: model.ResourceMemory, Usage: model.MemoryAmountFromBytes(s.Memory.Value)})
		}
	}
	return nil
}

// ObserveOOM implements [recommender.Observer].
func (v *VPA) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	for _, class := range v.classes(&c) {
		if err := v.pod(&c, class).RecordOOM(kill.Time, model.MemoryAmountFromBytes(kill.Limit)); err != nil {
			return err
		}
	}
	return nil
}

// Targets implements [replay.Candidate].
func (v *VPA) Targets(c recommender.Container, _ time.Time) replay.Targets {
	var targets replay.Targets
	for _, class := range v.classes(&c) {
		group := v.groups[series{c.Workload, c.Name, class}]
		if group == nil {
			continue
		}
		answer := v.estimator.GetRecommendedPodResources(model.ContainerNameToAggregateStateMap{c.Name: group.state})[c.Name].Target
		// VPA answers zero from an empty histogram.
		if cpu := answer[model.ResourceCPU]; cpu > 0 {
			targets.CPU = recommender.Measured(model.CoresFromCPUAmount(cpu))
		}
		if memory := answer[model.ResourceMemory]; memory > 0 {
			targets.Memory = recommender.Measured(model.BytesFromMemoryAmount(memory))
		}
	}
	return targets
}

// classes lists the histories that c belongs to, the pooled one first.
func (v *VPA) classes(c *recommender.Container) []string {
	if v.byClass && c.Node.Class != "" {
		return []string{"", c.Node.Class}
	}
	return []string{""}
}

func (v *VPA) pod(c *recommender.Container, class string) *model.ContainerState {
	key := series{c.Workload, c.Name, class}
	group := v.groups[key]
	if group == nil {
		group = &vpaGroup{state: model.NewAggregateContainerState(), pods: map[string]*model.ContainerState{}}
		v.groups[key] = group
	}
	pod := group.pods[c.Pod]
	if pod == nil {
		pod = model.NewContainerState(nil, group.state)
		group.pods[c.Pod] = pod
	}
	return pod
}
