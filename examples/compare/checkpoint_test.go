package main

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	autoscaling "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	vpa "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/logic"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/examples/compare/internal/rival"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/checkpoint"
)

// dumpOf returns what kubectl would print for a workload with this history.
func dumpOf(t require.TestingT, status *vpa.VerticalPodAutoscalerCheckpointStatus, asYAML bool) []byte {
	version := vpa.SchemeGroupVersion.String()
	dump, err := json.Marshal(metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: []runtime.RawExtension{
		{Object: &vpa.VerticalPodAutoscaler{
			TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: "VerticalPodAutoscaler"},
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-vpa"},
			Spec:       vpa.VerticalPodAutoscalerSpec{TargetRef: &autoscaling.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}},
		}},
		{Object: &vpa.VerticalPodAutoscalerCheckpoint{
			TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: "VerticalPodAutoscalerCheckpoint"},
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-vpa-app"},
			Spec:       vpa.VerticalPodAutoscalerCheckpointSpec{VPAObjectName: "web-vpa", ContainerName: "app"},
			Status:     *status,
		}},
	}})
	require.NoError(t, err)
	if asYAML {
		dump, err = yaml.JSONToYAML(dump)
		require.NoError(t, err)
	}
	return dump
}

func checkpointOf(t require.TestingT, state *model.AggregateContainerState) *vpa.VerticalPodAutoscalerCheckpointStatus {
	status, err := state.SaveToCheckpoint()
	require.NoError(t, err)
	return status
}

func readOne(t require.TestingT, dump []byte) []checkpoint.Checkpoint {
	checkpoints, err := checkpoint.Read(bytes.NewReader(dump))
	require.NoError(t, err)
	require.Len(t, checkpoints, 1)
	return checkpoints
}

func TestEveryBucketOfACheckpointHasTheValueThatVPAGivesIt(t *testing.T) {
	config, now := model.GetAggregationsConfig(), time.Now()
	require.Equal(t, config.CPUHistogramOptions.NumBuckets(), config.MemoryHistogramOptions.NumBuckets())
	for bucket := range config.CPUHistogramOptions.NumBuckets() {
		state := model.NewAggregateContainerState()
		state.AggregateCPUUsage.AddSample(config.CPUHistogramOptions.GetBucketStart(bucket)*1.001, 1, now)
		state.AggregateMemoryPeaks.AddSample(config.MemoryHistogramOptions.GetBucketStart(bucket)*1.001, 1, now)
		summary := readOne(t, dumpOf(t, checkpointOf(t, state), false))[0].Summary
		require.InEpsilon(t, state.AggregateCPUUsage.Percentile(0.5), summary.CPU[0].Value, 1e-9)
		require.InEpsilon(t, state.AggregateMemoryPeaks.Percentile(0.5), summary.MemoryPeaks[0].Value, 1e-9)
	}
}

func TestThePercentilePolicyAgreesWithVPAOnItsCheckpoints(t *testing.T) {
	rule := recommender.ResourcePolicy{Percentile: 90, MarginPercent: 15}
	rapid.Check(t, func(t *rapid.T) {
		cores, size := math.Pow(10, rapid.Float64Range(-3, 2).Draw(t, "cores")), math.Pow(10, rapid.Float64Range(6, 11).Draw(t, "bytes"))
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		state := model.NewAggregateContainerState()
		for range rapid.IntRange(1, 4).Draw(t, "pods") {
			pod := model.NewContainerState(nil, state)
			for hour := range rapid.IntRange(1, 10*24).Draw(t, "hours") {
				at := time.Date(2026, 1, 5, hour, 0, 0, 0, time.UTC)
				pod.AddSample(&model.ContainerUsageSample{MeasureStart: at, Resource: model.ResourceCPU, Usage: model.CPUAmountFromCores(cores * math.Exp(random.NormFloat64()/2))})
				pod.AddSample(&model.ContainerUsageSample{MeasureStart: at, Resource: model.ResourceMemory, Usage: model.MemoryAmountFromBytes(size * math.Exp(random.NormFloat64()/5))})
			}
		}
		status := checkpointOf(t, state)

		r, err := recommender.New(recommender.Config{Policy: recommender.Policy{CPU: rule, Memory: rule}})
		require.NoError(t, err)
		_, err = checkpoint.Import(r, readOne(t, dumpOf(t, status, rapid.Bool().Draw(t, "yaml"))))
		require.NoError(t, err)
		got := r.Recommend(recommender.Container{Workload: recommender.NewWorkload("shop", "apps", "Deployment", "web"), Name: "app"})

		// A checkpoint rounds the weights, so compare with VPA as it restarts from it.
		restarted := model.NewAggregateContainerState()
		require.NoError(t, restarted.LoadFromCheckpoint(status))
		// Where a bucket ends exactly at 90% of the weight, rounding picks the
		// side, so take VPA's answers from just below and just above.
		lowCores, lowBytes := vpaTargets(restarted, 0.9-1e-6)
		highCores, highBytes := vpaTargets(restarted, 0.9+1e-6)

		// VPA's buckets grow by 5% and podfit's are within 2%. VPA rounds down
		// to whole millicores twice, and podfit rounds up.
		const bucketErrors, rounding = 0.05 + 0.02, 0.003
		require.GreaterOrEqual(t, got.CPU.Target, lowCores*(1-bucketErrors))
		require.LessOrEqual(t, got.CPU.Target, highCores*(1+bucketErrors)+rounding)
		require.GreaterOrEqual(t, got.Memory.Target, lowBytes*(1-bucketErrors))
		require.LessOrEqual(t, got.Memory.Target, highBytes*(1+bucketErrors))
	})
}

func vpaTargets(state *model.AggregateContainerState, percentile float64) (cores, size float64) {
	cpu := logic.WithCPUMargin(rival.VPAMargin, logic.NewPercentileCPUEstimator(percentile))
	memory := logic.WithMemoryMargin(rival.VPAMargin, logic.NewPercentileMemoryEstimator(percentile))
	return model.CoresFromCPUAmount(cpu.GetCPUEstimation(state)), model.BytesFromMemoryAmount(memory.GetMemoryEstimation(state))
}
