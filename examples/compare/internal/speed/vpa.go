package speed

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/logic"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"

	"github.com/podfit/podfit/examples/compare/internal/rival"
)

func (u *usage) vpaSamples() [2]model.ContainerUsageSample {
	return [2]model.ContainerUsageSample{
		{MeasureStart: u.at, Resource: model.ResourceCPU, Usage: model.CPUAmountFromCores(u.cores)},
		{MeasureStart: u.at, Resource: model.ResourceMemory, Usage: model.MemoryAmountFromBytes(u.bytes)},
	}
}

// vpaCluster is VPA's model of a cluster. It holds no VerticalPodAutoscaler
// objects, which spares VPA their memory and its quality metrics.
type vpaCluster struct {
	ids   []model.ContainerID
	state model.ClusterState
}

func vpaIDs(f *fleet) []model.ContainerID {
	ids := make([]model.ContainerID, len(f.containers))
	for i, c := range f.containers {
		ids[i] = model.ContainerID{PodID: model.PodID{Namespace: c.Workload.Namespace, PodName: c.Pod}, ContainerName: c.Name}
	}
	return ids
}

// addPods registers each pod with its labels and requests, as VPA's feeder does.
func (v *vpaCluster) addPods(f *fleet) error {
	v.state = model.NewClusterState(time.Hour)
	for i, id := range v.ids {
		typical := f.workloads[i/podsPerWorkload]
		v.state.AddOrUpdatePod(id.PodID, labels.Set{"app": f.containers[i].Workload.Name}, corev1.PodRunning)
		request := model.Resources{
			model.ResourceCPU:    model.CPUAmountFromCores(typical.cores),
			model.ResourceMemory: model.MemoryAmountFromBytes(typical.bytes),
		}
		if err := v.state.AddOrUpdateContainer(id, request); err != nil {
			return err
		}
	}
	return nil
}

func (v *vpaCluster) observe(batch []usage) error {
	var keyed model.ContainerUsageSampleWithKey // reused, so that VPA allocates nothing
	for i := range batch {
		keyed.Container = v.ids[batch[i].container]
		for _, keyed.ContainerUsageSample = range batch[i].vpaSamples() {
			if err := v.state.AddSample(&keyed); err != nil {
				return err
			}
		}
	}
	return nil
}

// vpaHistories holds each workload's history ready for the estimator. That
// spares VPA the lookup and the merge that its own loop does before each
// recommendation and checkpoint.
type vpaHistories struct {
	estimator logic.PodResourceRecommender
	workloads []model.ContainerNameToAggregateStateMap
	pods      []*model.ContainerState
}

func newVPAHistories(f *fleet) *vpaHistories {
	v := &vpaHistories{estimator: rival.VPAEstimator(rival.VPAMargin)}
	for range f.workloads {
		state := model.NewAggregateContainerState()
		v.workloads = append(v.workloads, model.ContainerNameToAggregateStateMap{containerName: state})
		for range podsPerWorkload {
			v.pods = append(v.pods, model.NewContainerState(nil, state))
		}
	}
	return v
}

func (v *vpaHistories) observe(batch []usage) error {
	var sample model.ContainerUsageSample
	for i := range batch {
		for _, sample = range batch[i].vpaSamples() {
			if !v.pods[batch[i].container].AddSample(&sample) {
				return errors.New("VPA discarded a sample")
			}
		}
	}
	return nil
}

// recommend asks about the container of each sample.
func (v *vpaHistories) recommend(batch []usage) error {
	for i := range batch {
		w := batch[i].container / podsPerWorkload
		answer := v.estimator.GetRecommendedPodResources(v.workloads[w])[containerName].Target
		if answer[model.ResourceCPU] <= 0 || answer[model.ResourceMemory] <= 0 {
			return fmt.Errorf("no answer for workload %d", w)
		}
	}
	return nil
}

func (v *vpaHistories) encode() error {
	for _, workload := range v.workloads {
		status, err := workload[containerName].SaveToCheckpoint()
		if err != nil {
			return err
		}
		if _, err := json.Marshal(status); err != nil {
			return err
		}
	}
	return nil
}
