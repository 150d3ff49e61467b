package simulate_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// The expected values in this file are worked out by hand, from the templates alone.

type size = recommender.Resources

func workload(name string, template size, need need) simulate.Workload {
	return simulate.Workload{Name: name, Containers: []simulate.Container{{Template: template, Need: need}}}
}

func replicas(count int, w simulate.Workload) simulate.Workload {
	w.Replicas = count
	return w
}

func daemons(w simulate.Workload) simulate.Workload {
	w.Kind = simulate.DaemonSet
	return w
}

// onOneNode runs the workloads for ten hours on 4 cores and 16Gi.
func onOneNode(workloads ...simulate.Workload) simulate.Scenario {
	return simulate.Scenario{Duration: 10 * time.Hour, Workloads: workloads, Nodes: []simulate.Node{{CPU: 4, Memory: 16 * gi}}}
}

var (
	small = simulate.Node{Class: "small", CPU: 4, Memory: 16 * gi, Price: 1}
	large = simulate.Node{Class: "large", CPU: 16, Memory: 64 * gi, Price: 3}
)

// provisioned runs the workloads for ten hours on as many small nodes as they need.
func provisioned(workloads ...simulate.Workload) simulate.Scenario {
	return simulate.Scenario{Duration: 10 * time.Hour, Workloads: workloads, NodeTypes: []simulate.Node{small}}
}

func asTemplates(t *testing.T, s simulate.Scenario) simulate.Result {
	t.Helper()
	result, err := simulate.Run(t.Context(), s, simulate.Options{Mode: sizer.ModeOff})
	require.NoError(t, err)
	return result
}

func TestANodeThatIsShortSharesItsCPUByRequest(t *testing.T) {
	r := asTemplates(t, onOneNode(
		workload("modest", size{CPURequest: 2}, constant(0.4, 0)),
		workload("limited", size{CPURequest: 0.5, CPULimit: 0.6}, constant(9, 0)),
		workload("greedy", size{CPURequest: 1}, constant(4, 0)),
		workload("small", size{CPURequest: 0.5}, constant(4, 0)),
	))
	for i, cores := range []float64{0.4, 0.6, 2, 1} {
		assert.InDelta(t, cores, r.Workloads[i].CPU.Used, 1e-9, r.Workloads[i].Workload.Name)
	}
	assert.InDelta(t, 13.4/17.4, r.CPUUnserved, 1e-9)
	assert.Equal(t, "limited", r.MostUnserved().Workload.Name)
}

func TestAnIdleSidecarsRequestCountsForItsOwnPod(t *testing.T) {
	pair := workload("pair", size{CPURequest: 1}, constant(4, 0))
	pair.Containers = append(pair.Containers, simulate.Container{Name: "sidecar", Template: size{CPURequest: 2}, Need: constant(0.5, 0)})
	r := asTemplates(t, onOneNode(pair, workload("single", size{CPURequest: 1}, constant(4, 0))))
	assert.InDelta(t, 3, r.Workloads[0].CPU.Used, 1e-9)
	assert.InDelta(t, 1.5/4.5, r.Workloads[0].CPUUnserved, 1e-9)
}

func TestALowRequestDoesNoHarmWhileTheNodeHasCPUToSpare(t *testing.T) {
	r := asTemplates(t, onOneNode(workload("low", size{CPURequest: 0.01}, constant(3, 0)), workload("idle", size{CPURequest: 3}, constant(1, 0))))
	assert.Zero(t, r.CPUUnserved)
	assert.Nil(t, r.MostUnserved())
}

func TestANodeOutOfMemoryEvictsThePodFurthestOverItsRequest(t *testing.T) {
	forOneStep := func(m simulate.Moment) simulate.Need {
		if m.Elapsed == time.Hour {
			return simulate.Need{Memory: 4 * gi}
		}
		return simulate.Need{Memory: gi}
	}
	r := asTemplates(t, onOneNode(
		workload("largest", size{MemoryRequest: 10 * gi}, constant(0, 10*gi)),
		workload("over-by-2", size{MemoryRequest: gi}, constant(0, 3*gi)),
		workload("over-by-3", size{MemoryRequest: gi}, forOneStep),
	))
	assert.Equal(t, simulate.Events{Evictions: 1}, r.Events)
	assert.Equal(t, 1, r.Workloads[2].Evictions)
	assert.Equal(t, 1.0/120, r.Workloads[2].Down)
}

func TestTheSizerLearnsWhatAnEvictedPodUsed(t *testing.T) {
	rec, err := recommender.New(recommender.Config{})
	require.NoError(t, err)
	s := onOneNode(workload("large", size{MemoryRequest: 14 * gi}, constant(0, 14*gi)), workload("over", size{MemoryRequest: gi}, constant(0, 3*gi)))
	_, err = simulate.Run(t.Context(), s, simulate.Options{Mode: sizer.ModeReport, Recommender: rec})
	require.NoError(t, err)
	over := recommender.Container{Workload: recommender.Workload{Namespace: "simulation", Kind: "Deployment", Name: "over"}, Name: "app"}
	assert.GreaterOrEqual(t, rec.Recommend(over).Memory.Target, 3.0*gi, "though it never lived to be sampled")
}

func TestPageCacheFillsWhatIsFreeAndHarmsNobody(t *testing.T) {
	reader := func(simulate.Moment) simulate.Need { return simulate.Need{Memory: gi, PageCache: 100 * gi} }
	r := asTemplates(t, onOneNode(
		workload("limited", size{MemoryRequest: gi, MemoryLimit: 3 * gi}, reader),
		workload("unlimited", size{MemoryRequest: gi}, reader),
		workload("heap", size{MemoryRequest: gi}, constant(0, 5*gi)),
	))
	assert.Equal(t, 3.0*gi, r.Workloads[0].Memory.Used)
	assert.Equal(t, 8.0*gi, r.Workloads[1].Memory.Used)
	assert.Zero(t, r.Events)
}

func TestAVolumeLeavesTheWorkingSetAtARestartButStillCountsAgainstTheLimit(t *testing.T) {
	w := workload("tmpfs", size{MemoryLimit: 200 * mi}, func(m simulate.Moment) simulate.Need {
		if m.Elapsed == 5*time.Hour {
			return simulate.Need{Memory: 60 * mi}
		}
		return simulate.Need{Memory: 20 * mi}
	})
	w.Containers[0].MemoryVolume = 150 * mi
	r := asTemplates(t, onOneNode(w))
	assert.Equal(t, 1, r.Kills)
	assert.Equal(t, (170.0+20)/2*mi, r.Memory.Used)
}

func TestAStartFailsOnlyIfItGetsTooLittleCPU(t *testing.T) {
	crashes := func(request, othersUse float64) int {
		w := workload("service", size{CPURequest: request}, constant(0.001, 0))
		w.Containers[0].StartCPU, w.Spans = 3*time.Second, []simulate.Span{{From: time.Hour, Until: 2 * time.Hour}}
		return asTemplates(t, onOneNode(w, workload("batch", size{CPURequest: 3.5}, constant(othersUse, 0)))).Crashes
	}
	assert.Zero(t, crashes(0.1, 4), "0.11 cores for 30 seconds")
	assert.Greater(t, crashes(0.08, 4), 10, "0.089 cores")
	assert.Zero(t, crashes(0.002, 3))
}

func TestOneContainerCrashesWhileTheOtherRuns(t *testing.T) {
	w := workload("pair", size{CPURequest: 1}, constant(0.5, 0))
	w.Containers = append(w.Containers, simulate.Container{Name: "sidecar", Template: size{CPURequest: 0.25}, Need: func(simulate.Moment) simulate.Need {
		return simulate.Need{CPU: 0.25, ExitCode: 1}
	}})
	r := asTemplates(t, onOneNode(w))
	assert.Equal(t, simulate.Totals{Reserved: 1.25, Used: 0.5}, r.CPU)
	assert.Equal(t, simulate.Events{Crashes: 7 + 116}, r.Events, "seven in 345 seconds, and then one in 305")
	assert.Equal(t, 1.0, r.Down)
}

func TestARefusedPodIsTriedAgainEachStep(t *testing.T) {
	s := onOneNode(replicas(2, workload("web", size{CPURequest: 1}, constant(1, 0))))
	s.Workloads[0].Releases = []simulate.Release{{At: 5 * time.Hour, Revision: "unsigned"}}
	s.Admission = func(pod *corev1.Pod) error {
		if pod.Spec.Containers[0].Image == "unsigned" {
			return errors.New("no signature")
		}
		return nil
	}
	r := asTemplates(t, s)
	assert.Equal(t, 60+59, r.Refusals)
	assert.Equal(t, 119.0/240, r.Down)
}

func TestNodesAreAddedForWhicheverResourceBinds(t *testing.T) {
	agent := daemons(workload("agent", size{CPURequest: 1}, constant(0, 0)))
	for name, c := range map[string]struct {
		template size
		beside   []simulate.Workload
		nodes    float64
		binds    string
	}{
		"four by CPU":              {size{CPURequest: 1, MemoryRequest: gi}, nil, 3, "cpu"},
		"three beside a DaemonSet": {size{CPURequest: 1, MemoryRequest: gi}, []simulate.Workload{agent}, 4, "cpu"},
		"two by memory":            {size{CPURequest: 1, MemoryRequest: 7 * gi}, nil, 6, "memory"},
		"six by the pod limit":     {size{CPURequest: 0.1}, nil, 2, "pods"},
	} {
		s := provisioned(append(c.beside, replicas(12, workload("web", c.template, constant(0, 0))))...)
		s.NodeTypes[0].Pods, s.NodeTypes[0].Price = 6, 0.5
		r := asTemplates(t, s)
		assert.Equal(t, 10*c.nodes, r.NodeHours, name)
		assert.InDelta(t, 5*c.nodes, r.Cost, 1e-9, name)
		assert.Equal(t, c.binds, r.Requested.Binding(), name)
		assert.Zero(t, r.Events, name)
		assert.Zero(t, r.Down, name)
	}
}

func TestTheProvisionerAddsTheCheapestTypeThatFits(t *testing.T) {
	for _, c := range []struct{ pods, cores, cost float64 }{{1, 4, 10}, {1, 5, 30}, {2, 4, 20}, {4, 4, 30}, {5, 4, 40}} {
		s := provisioned(replicas(int(c.pods), workload("web", size{CPURequest: c.cores}, constant(0, 0))))
		s.NodeTypes = []simulate.Node{large, small}
		assert.InDelta(t, c.cost, asTemplates(t, s).Cost, 1e-9, "%+v", c)
	}
}

func during(from, until time.Duration, w simulate.Workload) simulate.Workload {
	w.Spans = []simulate.Span{{From: from, Until: until}}
	return w
}

func TestANodeTakesAMinuteToStartAndGoesAnHourAfterItsLastPod(t *testing.T) {
	r := asTemplates(t, provisioned(during(2*time.Hour, 5*time.Hour, workload("visitor", size{CPURequest: 1}, constant(1, 0)))))
	assert.Equal(t, time.Minute, r.Pending)
	assert.Equal(t, 4.0, r.NodeHours)
}

func TestConsolidationMovesPodsThatMayBeMoved(t *testing.T) {
	// The first two fill a node, so the third gets its own. Once the second has gone, one is enough.
	s := provisioned(
		workload("first", size{CPURequest: 1}, constant(0, 0)),
		during(0, 3*time.Hour, workload("second", size{CPURequest: 3}, constant(0, 0))),
		during(time.Hour, 10*time.Hour, workload("third", size{CPURequest: 2}, constant(0, 0))),
	)
	r := asTemplates(t, s)
	assert.Equal(t, 10.0+2, r.NodeHours)
	assert.Equal(t, simulate.Events{Moves: 1}, r.Events)
	assert.Zero(t, r.Down)

	s.Workloads[0].MaxUnavailable = new(0)
	s.Workloads[2].Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true"}
	assert.Equal(t, 10.0+9, asTemplates(t, s).NodeHours)
}

func TestANodeIsSwappedForACheaperOne(t *testing.T) {
	s := provisioned(workload("stays", size{CPURequest: 1}, constant(0, 0)), during(0, 3*time.Hour, workload("goes", size{CPURequest: 15}, constant(0, 0))))
	s.NodeTypes = []simulate.Node{small, large}
	r := asTemplates(t, s)
	assert.InDelta(t, 4*3+6*1, r.Cost, 1e-9)
	assert.Equal(t, 1, r.Moves)
}

func TestADaemonSetPreemptsOtherPods(t *testing.T) {
	agent := daemons(workload("agent", size{CPURequest: 1}, constant(0, 0)))
	agent.Releases = []simulate.Release{{At: 5 * time.Hour, Templates: map[string]size{"app": {CPURequest: 2}}}}
	r := asTemplates(t, onOneNode(agent, replicas(3, workload("web", size{CPURequest: 1}, constant(0, 0)))))
	assert.Equal(t, 1.5, r.Workloads[0].CPU.Reserved)
	assert.Equal(t, 1, r.Workloads[1].Moves)
	assert.Equal(t, 5*time.Hour, r.Workloads[1].Pending)
}

func TestOnAFullNodeAPodGetsItsRequestAndWhatTheNeighboursLeave(t *testing.T) {
	s := onOneNode(workload("hungry", size{CPURequest: 1}, constant(4, 0)))
	s.Full = true
	assert.InDelta(t, 4-0.825*3, asTemplates(t, s).CPU.Used, 0.01)
}

func TestAJobRunsForItsSpanAndIsRetriedSixTimes(t *testing.T) {
	job := workload("nightly", size{CPURequest: 1, MemoryLimit: gi}, func(m simulate.Moment) simulate.Need {
		return simulate.Need{CPU: 1, Memory: float64(1+m.Replica) * 600 * mi}
	})
	job.Kind, job.Spans = simulate.CronJob, []simulate.Span{{From: time.Hour, Until: 3 * time.Hour}, {From: 5 * time.Hour, Until: 6 * time.Hour}}
	r := asTemplates(t, onOneNode(job))
	assert.Equal(t, 0.2, r.CPU.Used)
	assert.Equal(t, 7, r.Kills)
}

func TestACanaryRunsBesideTheOldRevisionUntilItIsWithdrawn(t *testing.T) {
	w := replicas(4, workload("web", size{CPURequest: 0.5}, func(m simulate.Moment) simulate.Need {
		return simulate.Need{CPU: map[string]float64{"v1": 0, "v2": 1}[m.Revision]}
	}))
	w.Releases = []simulate.Release{
		{At: time.Hour, Revision: "v2", Canaries: 1, Templates: map[string]size{"app": {CPURequest: 1.5}}},
		{At: 6 * time.Hour, Revision: "v1", Templates: map[string]size{"app": {CPURequest: 0.5}}},
	}
	assert.Equal(t, simulate.Totals{Reserved: 2.5, Used: 0.5}, asTemplates(t, onOneNode(w)).CPU)
}

func TestOfAnAutoscalersMetricsTheHighestWinsOutsideItsTolerance(t *testing.T) {
	most := func(tolerance float64, metrics ...simulate.Metric) int {
		w := workload("web", size{CPURequest: 1, MemoryRequest: gi}, func(m simulate.Moment) simulate.Need {
			return simulate.Need{CPU: 1.2 / float64(m.Replicas), Memory: 3 * gi / float64(m.Replicas)}
		})
		w.Containers = append(w.Containers, simulate.Container{Name: "idle", Template: size{CPURequest: 1, MemoryRequest: gi}, Need: constant(0, 0)})
		w.Autoscaler = &simulate.Autoscaler{MinReplicas: 2, MaxReplicas: 9, Metrics: metrics, Tolerance: tolerance}
		return asTemplates(t, provisioned(w)).MostReplicas
	}
	podCPU, appCPU := simulate.Metric{Resource: "cpu", TargetPercent: 50}, simulate.Metric{Resource: "cpu", Container: "app", TargetPercent: 50}
	assert.Equal(t, 2, most(0, podCPU))
	assert.Equal(t, 3, most(0, podCPU, appCPU))
	assert.Equal(t, 2, most(0.3, podCPU, appCPU))
	assert.Equal(t, 5, most(0, appCPU, simulate.Metric{Resource: "memory", TargetPercent: 30}))
}

func TestTheResultLeavesOutTheWarmup(t *testing.T) {
	s := provisioned(during(0, 2*time.Hour, workload("early", size{CPURequest: 4, CPULimit: 4}, constant(8, 0))), workload("web", size{CPURequest: 1}, constant(1, 0)))
	s.Warmup = 4 * time.Hour
	r := asTemplates(t, s)
	assert.Equal(t, 6.0, r.NodeHours)
	assert.Equal(t, simulate.Totals{Reserved: 1, Used: 1}, r.CPU)
	assert.Zero(t, r.CPUUnserved)
}

// mixedCluster is workloads of ten pods each, with a daily cycle, on as many large nodes as they need.
func mixedCluster(workloads int, duration time.Duration) simulate.Scenario {
	s := simulate.Scenario{Duration: duration, NodeTypes: []simulate.Node{large}}
	for i := range workloads {
		cores, bytes, shift := 0.25*float64(1+i%7), float64(1+i%5)*512*mi, time.Duration(i%24)*time.Hour
		s.Workloads = append(s.Workloads, replicas(10, workload(fmt.Sprint("web-", i), size{CPURequest: cores, MemoryRequest: bytes, MemoryLimit: 2 * bytes},
			func(m simulate.Moment) simulate.Need {
				load := 0.2 + 0.05*m.Random
				if (m.Elapsed+shift)%day < 8*time.Hour {
					load *= 2
				}
				return simulate.Need{CPU: load * cores, Memory: (0.3 + load/2) * bytes}
			})))
	}
	return s
}

func TestAClusterRunsTheSameWithTheSameSeed(t *testing.T) {
	s := mixedCluster(4, 9*day)
	s.Step = 30 * time.Minute
	result := func(seed uint64) simulate.Result {
		r, err := simulate.Run(t.Context(), s, simulate.Options{Seed: seed})
		require.NoError(t, err)
		return r
	}
	first := result(1)
	assert.Positive(t, first.Moves)
	assert.Equal(t, first, result(1))
	assert.NotEqual(t, first, result(2))
}

// BenchmarkCluster runs for 30 days, in steps of 5 minutes.
func BenchmarkCluster(b *testing.B) {
	for _, pods := range []int{200, 2000, 20000} {
		b.Run(fmt.Sprint(pods, "pods"), func(b *testing.B) {
			for b.Loop() {
				_, err := simulate.Run(b.Context(), mixedCluster(pods/10, 30*day), simulate.Options{})
				require.NoError(b, err)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
		})
	}
}
