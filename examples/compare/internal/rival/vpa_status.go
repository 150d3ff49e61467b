package rival

import (
	vpatypes "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/logic"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"

	"github.com/podfit/podfit/recommender"
)

// NewVPAWithFloors returns VPA with all its default settings.
func NewVPAWithFloors() *VPA {
	config := vpaConfig(VPAMargin)
	config.PodMinCPUMillicores, config.PodMinMemoryMb = 25, 250
	v := NewVPA(VPAMargin)
	v.estimator = logic.CreatePodResourceRecommender(config)
	return v
}

// Status returns what VPA's recommender would write for a workload's containers.
func (v *VPA) Status(workload recommender.Workload, containers []string) *vpatypes.RecommendedPodResources {
	states := model.ContainerNameToAggregateStateMap{}
	for _, name := range containers {
		if group := v.groups[series{workload: workload, container: name}]; group != nil {
			states[name] = group.state
		}
	}
	return logic.MapToListOfRecommendedContainerResources(v.estimator.GetRecommendedPodResources(states), logic.RecommendationFormat{RoundCPUMillicores: 1, RoundMemoryBytes: 1})
}
