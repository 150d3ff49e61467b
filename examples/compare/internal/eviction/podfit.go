package eviction

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpatypes "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/podfit/podfit/internal/vpastatus"
	"github.com/podfit/podfit/recommender"
)

// podfit writes a status as the example controller does with its default flags.
type podfit struct {
	*recommender.Recommender
	published map[recommender.Container]targets
}

type targets struct{ cores, bytes float64 }

func newPodfit() (*podfit, error) {
	r, err := recommender.New(recommender.Config{Policy: recommender.Policy{KeyBy: recommender.LevelWorkload, MinHistorySeconds: 24 * 3600}})
	return &podfit{r, map[recommender.Container]targets{}}, err
}

func (p *podfit) Status(workload recommender.Workload, containers []string) *vpatypes.RecommendedPodResources {
	var status vpatypes.RecommendedPodResources
	for _, name := range containers {
		key := recommender.Container{Workload: workload, Name: name}
		answer, before := p.Recommend(key), p.published[key]
		now := targets{vpastatus.CPU().Target(&answer.CPU, before.cores), vpastatus.Memory().Target(&answer.Memory, before.bytes)}
		p.published[key] = now
		leastCores, mostCores := vpastatus.CPU().Bounds(now.cores)
		leastBytes, mostBytes := vpastatus.Memory().Bounds(now.bytes)
		status.ContainerRecommendations = append(status.ContainerRecommendations, vpatypes.RecommendedContainerResources{
			ContainerName: name,
			LowerBound:    resources(leastCores, leastBytes),
			Target:        resources(now.cores, now.bytes),
			UpperBound:    resources(mostCores, mostBytes),
		})
	}
	return &status
}

// resources leaves out what is zero.
func resources(cores, bytes float64) corev1.ResourceList {
	list := corev1.ResourceList{}
	if cores > 0 {
		list[corev1.ResourceCPU] = *resource.NewMilliQuantity(int64(math.Round(cores*1000)), resource.DecimalSI)
	}
	if bytes > 0 {
		list[corev1.ResourceMemory] = *resource.NewQuantity(int64(bytes), resource.BinarySI)
	}
	return list
}
