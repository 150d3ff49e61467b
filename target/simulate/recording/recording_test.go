package recording_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/simulate/recording"
	"github.com/podfit/podfit/target/sizer"
)

const gi, day = 1 << 30, 24 * time.Hour

type size = recommender.Resources

var (
	midnight = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	small    = simulate.Node{Class: "small", CPU: 4, Memory: 16 * gi, Price: 1}
)

func podOf(kind, workload, pod string) recommender.Container {
	return recommender.Container{Workload: recommender.Workload{Namespace: "shop", Kind: kind, Name: workload}, Pod: pod, Name: "app"}
}

func using(cores, bytes float64) recommender.Sample {
	return recommender.Sample{CPU: recommender.Measured(cores), Memory: recommender.Measured(bytes)}
}

// record gives a sample at the end of each interval, the newest first.
func record(t *testing.T, r *recording.Recording, c recommender.Container, from, until, interval time.Duration, s recommender.Sample) {
	t.Helper()
	for at := until; at > from; at -= interval {
		s.Time = midnight.Add(at)
		require.NoError(t, r.Observe(c, s))
	}
}

func replayed(t *testing.T, r *recording.Recording) (simulate.Result, recording.Assumptions) {
	t.Helper()
	s, assumed, err := r.Scenario([]simulate.Node{small})
	require.NoError(t, err)
	result, err := simulate.Run(t.Context(), s, simulate.Options{Mode: sizer.ModeOff})
	require.NoError(t, err)
	return result, assumed
}

func TestARecordingGivesTheSameResultAtAnySamplingInterval(t *testing.T) {
	for _, interval := range []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, 2 * time.Hour} {
		var r recording.Recording
		sample := using(1.1, gi)
		sample.CPURequest, sample.CPULimit, sample.MemoryLimit = 1, 1.1, 2*gi
		record(t, &r, podOf("Deployment", "web", "a"), 0, 10*time.Hour, interval, sample)
		got, assumed := replayed(t, &r)
		assert.Equal(t, 10.0, got.NodeHours, interval)
		assert.InDelta(t, 1.1, got.CPU.Used, 1e-6, interval)
		assert.Zero(t, got.CPUUnserved, interval)
		assert.Equal(t, simulate.Totals{Reserved: 2 * gi, Used: gi, HighestLimit: 2 * gi}, got.Memory, interval)
		assert.Zero(t, assumed, interval)
	}
}

func TestTheTemplateIsTheFirstThatWasRecordedOrElseThePeak(t *testing.T) {
	var r recording.Recording
	first, later := using(0.5, gi), using(0.25, 3*gi)
	first.CPURequest, later.CPURequest = 2, 1
	record(t, &r, podOf("Deployment", "web", "a"), time.Hour, 2*time.Hour, time.Minute, later)
	record(t, &r, podOf("Deployment", "web", "a"), 0, time.Hour, time.Minute, first)
	got, assumed := replayed(t, &r)
	assert.Equal(t, 2.0, got.CPU.Reserved)
	assert.Equal(t, 3.0*gi, got.Memory.Reserved)
	assert.Equal(t, []string{"shop/Deployment/web"}, assumed.NoTemplate)
}

func TestAPodRunsThroughAShortGapAndNotALongOne(t *testing.T) {
	var r recording.Recording
	for _, span := range [][2]time.Duration{{0, 2 * time.Hour}, {150 * time.Minute, 4 * time.Hour}, {8 * time.Hour, 10 * time.Hour}} {
		record(t, &r, podOf("Deployment", "web", "a"), span[0], span[1], 5*time.Minute, using(1, gi))
	}
	got, _ := replayed(t, &r)
	assert.InDelta(t, 0.6, got.CPU.Used, 1e-6)
}

func TestARecordedReleaseReplacesThePod(t *testing.T) {
	var r recording.Recording
	for i, revision := range []string{"blue", "green"} {
		sample := using(1, gi)
		sample.Revision = revision
		record(t, &r, podOf("Deployment", "web", ""), time.Duration(i)*time.Hour, time.Duration(i+1)*time.Hour, 5*time.Minute, sample)
	}
	s, _, err := r.Scenario([]simulate.Node{small})
	require.NoError(t, err)
	assert.Equal(t, midnight, s.Start)
	assert.Equal(t, []simulate.Span{{Until: time.Hour, Revision: "blue"}, {From: time.Hour, Until: 2 * time.Hour, Revision: "green"}}, s.Workloads[0].Spans)
}

func TestARecordedKillHappensOnceUnderTheSameLimit(t *testing.T) {
	var r recording.Recording
	sample := using(1, gi)
	sample.MemoryLimit = 2 * gi
	record(t, &r, podOf("Deployment", "web", "a"), 0, 2*time.Hour, 5*time.Minute, sample)
	require.NoError(t, r.ObserveOOM(podOf("Deployment", "web", "a"), recommender.OOMKill{Time: midnight.Add(time.Hour), Limit: 2 * gi}))
	got, _ := replayed(t, &r)
	assert.Equal(t, 1, got.Kills)
}

func TestADeclaredAutoscalerSharesTheRecordedLoad(t *testing.T) {
	var r recording.Recording
	for _, pod := range []string{"a", "b"} {
		c := podOf("", "web", pod)
		c.Workload.Namespace, c.Name = "", ""
		record(t, &r, c, 0, 2*time.Hour, 5*time.Minute, using(0.75, gi))
	}
	r.Declare(simulate.Workload{
		Namespace: "shop", Name: "web", Containers: []simulate.Container{{Name: "server", Template: size{CPURequest: 0.5}}},
		Autoscaler: &simulate.Autoscaler{MinReplicas: 1, MaxReplicas: 10, TargetPercent: 50},
	})
	r.Declare(simulate.Workload{Namespace: "shop", Name: "unseen", Replicas: 3, Containers: []simulate.Container{{Template: size{CPURequest: 1}}}})
	got, assumed := replayed(t, &r)
	assert.Equal(t, 6, got.Workloads[0].MostReplicas)
	assert.InDelta(t, 1.5, got.CPU.Used, 1e-6)
	assert.Equal(t, 3.0, got.Workloads[1].CPU.Reserved)
	assert.Equal(t, recording.Assumptions{NoUsage: []string{"shop/Deployment/unseen"}}, assumed)
}

func TestWhatWasNotMeasuredIsNotSavedOn(t *testing.T) {
	var r recording.Recording
	record(t, &r, podOf("Deployment", "web", "a"), 0, 9*day, time.Hour, recommender.Sample{CPU: recommender.Measured(0.1), CPURequest: 1, MemoryRequest: gi})
	s, _, err := r.Scenario([]simulate.Node{small})
	require.NoError(t, err)
	var last size
	_, err = simulate.Run(t.Context(), s, simulate.Options{Mode: sizer.ModeInPlace, OnStep: func(step simulate.PodStep) { last = step.Size }})
	require.NoError(t, err)
	assert.Less(t, last.CPURequest, 0.2)
	assert.Equal(t, 1.0*gi, last.MemoryRequest)
}

func TestADaemonSetUsesWhatItDidOnTheNearestSizeOfNode(t *testing.T) {
	var r recording.Recording
	for _, node := range []recommender.Node{{Name: "a", Class: "three", CPU: 3, Memory: 16 * gi}, {Name: "b", Class: "big", CPU: 64, Memory: 256 * gi}} {
		c := podOf("DaemonSet", "agent", node.Name)
		c.Node = node
		record(t, &r, c, 0, 2*time.Hour, 5*time.Minute, using(node.CPU/100, gi))
	}
	got, assumed := replayed(t, &r)
	assert.True(t, assumed.RecordedNodes)
	assert.Equal(t, 4.0, got.NodeHours)
	assert.InDelta(t, 0.67, got.CPU.Used, 1e-6)
	assert.True(t, slices.ContainsFunc(r.Classes(), func(n simulate.Node) bool { return n.Class == "big" && n.CPU == 64 }))

	record(t, &r, podOf("Deployment", "web", "a"), 0, 2*time.Hour, 5*time.Minute, using(1, gi))
	got, _ = replayed(t, &r)
	assert.Equal(t, 2.0, got.NodeHours)
	assert.InDelta(t, 1.03, got.CPU.Used, 1e-6)
}

func TestAWholeRunIsAJobThatEndedThen(t *testing.T) {
	var r recording.Recording
	run := using(2, gi)
	run.WholeRun = true
	record(t, &r, podOf("", "build", ""), 0, 3*time.Hour, time.Hour, run)
	s, assumed, err := r.Scenario([]simulate.Node{small})
	require.NoError(t, err)
	assert.Equal(t, simulate.CronJob, s.Workloads[0].Kind)
	assert.Equal(t, simulate.Span{From: 2 * time.Hour, Until: 150 * time.Minute}, s.Workloads[0].Spans[2])
	assert.Len(t, assumed.NoRunTime, 1)
}

func TestARecordingThatMakesNoSenseGetsAnErrorThatNamesTheCause(t *testing.T) {
	var r recording.Recording
	scenarioError := func() error { _, _, err := r.Scenario([]simulate.Node{small}); return err }
	assert.ErrorContains(t, scenarioError(), "no workload")
	assert.ErrorIs(t, r.Observe(podOf("", "web", ""), recommender.Sample{Time: midnight, CPU: recommender.Measured(math.NaN())}), recommender.ErrInvalidValue)

	record(t, &r, podOf("DaemonSet", "agent", "a"), 0, time.Hour, time.Minute, using(1, gi))
	assert.ErrorContains(t, scenarioError(), "only DaemonSets")
	record(t, &r, podOf("", "web", "a"), 4000*day, 4001*day, time.Hour, using(1, gi))
	assert.ErrorContains(t, scenarioError(), "from 2026-03-02 to 2037-02-13")
	r.Declare(simulate.Workload{Namespace: "shop", Name: "web"})
	r.Declare(simulate.Workload{Namespace: "shop", Name: "web", Kind: simulate.StatefulSet})
	assert.ErrorContains(t, scenarioError(), "2 workloads are named web")
}
