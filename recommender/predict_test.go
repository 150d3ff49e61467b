package recommender_test

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/recommender"
)

// fleetOf returns two days of one pod on each class, needing what law says.
func fleetOf(t *testing.T, law func(recommender.Node) float64, classes ...recommender.Node) *recommender.Recommender {
	all := pods{}
	for _, node := range classes {
		all[replica(logs, node, 1)] = steady(law(node)/gi, law(node))
	}
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, 2*day, all)
	return r
}

func byCores(n recommender.Node) float64  { return (50 + 20*n.CPU) * mi }
func byMemory(n recommender.Node) float64 { return 100*mi + n.Memory/100 }
func flat(recommender.Node) float64       { return 100 * mi }

func TestANewClassIsPredictedFromWhatNeedFollows(t *testing.T) {
	seen := []recommender.Node{class(2, 8), class(4, 32), class(8, 16), class(32, 128)}
	for name, tc := range map[string]struct {
		law   func(recommender.Node) float64
		basis recommender.Basis
	}{
		"cores":         {byCores, recommender.BasisTrendCores},
		"memory":        {byMemory, recommender.BasisTrendMemory},
		"root of cores": {func(n recommender.Node) float64 { return 80 * mi * math.Sqrt(n.CPU) }, recommender.BasisTrendCores},
		"neither":       {flat, recommender.BasisFlat},
	} {
		t.Run(name, func(t *testing.T) {
			r := fleetOf(t, tc.law, seen...)
			for _, node := range []recommender.Node{class(1, 4), class(16, 128), class(64, 128), class(48, 256)} {
				got := r.Recommend(on(logs, node))
				assert.Equal(t, tc.basis, got.Memory.Basis)
				assert.Equal(t, tc.basis, got.CPU.Basis)
				assertSized(t, tc.law(node), got.Memory)
				assertSized(t, tc.law(node)/gi, got.CPU)
			}
		})
	}
}

func TestWhereCoresAndMemoryFitEquallyTheLargerIsTaken(t *testing.T) {
	r := fleetOf(t, byCores, class(2, 8), class(8, 32), class(16, 64))
	manyCores, muchMemory := r.Recommend(on(logs, class(32, 32))).Memory, r.Recommend(on(logs, class(8, 128))).Memory
	assert.Equal(t, recommender.BasisTrendCores, manyCores.Basis)
	assert.Equal(t, recommender.BasisTrendMemory, muchMemory.Basis)
	assert.InEpsilon(t, manyCores.Target, muchMemory.Target, 1e-6)
}

func TestTheMarginWidensWithDistanceUpToDouble(t *testing.T) {
	r := fleetOf(t, byCores, class(2, 16), class(4, 16))
	last := 1.0
	for _, cores := range []float64{8, 16, 64, 128} {
		got := r.Recommend(on(logs, class(cores, 64))).Memory
		margin := got.Target / got.Trend.At(cores)
		assert.Greater(t, margin, last)
		last = margin
	}
	far := r.Recommend(on(logs, class(1024, 4096))).Memory
	assert.InEpsilon(t, 2, far.Target/far.Trend.At(1024), 1e-6)
}

func TestOneSizeGivesNoTrendAndSaysSo(t *testing.T) {
	r := fleetOf(t, flat, class(4, 16))
	own := r.Recommend(on(logs, class(4, 16))).Memory.Target
	got := r.Recommend(on(logs, class(96, 384))).Memory
	assert.Equal(t, recommender.BasisOneSize, got.Basis)
	assert.InEpsilon(t, 2*own, got.Target, 1e-6)
	assert.Equal(t, own, r.Recommend(on(logs, class(2, 8))).Memory.Target)
}

func TestOneNumberOfCoresGivesNoTrendInCores(t *testing.T) {
	r := fleetOf(t, flat, class(4, 8), class(4, 32))
	assert.Equal(t, recommender.BasisOneSize, r.Recommend(on(logs, class(32, 32))).Memory.Basis)
	assert.Equal(t, recommender.BasisFlat, r.Recommend(on(logs, class(4, 64))).Memory.Basis)
}

func TestASmallSlopeOnALargeBaseIsFollowed(t *testing.T) {
	law := func(n recommender.Node) float64 { return (400 + 10*n.CPU) * mi }
	got := fleetOf(t, law, class(2, 8), class(8, 32)).Recommend(on(logs, class(96, 384))).Memory
	assert.GreaterOrEqual(t, got.Target, law(class(96, 384)))
}

func TestAClassOfUnknownSizeGetsTheWorkloadsAnswer(t *testing.T) {
	r := fleetOf(t, byCores, class(2, 8), class(8, 32))
	assert.Equal(t, r.Recommend(logs), r.Recommend(on(logs, recommender.Node{Class: "unknown"})))
}

func TestAFewLargeNodesAndManySmallOnesEachGetTheirOwnSize(t *testing.T) {
	small, large, all := class(2, 8), class(64, 256), pods{}
	for n := range 100 {
		if n < 95 {
			all[replica(logs, small, n)] = steady(0.05, 100*mi)
		} else {
			all[replica(logs, large, n)] = steady(1, 1.5*gi)
		}
	}
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, 2*time.Hour, all)
	assertSized(t, 100*mi, r.Recommend(on(logs, small)).Memory)
	assertSized(t, 1.5*gi, r.Recommend(on(logs, large)).Memory)
	assert.Equal(t, recommender.BasisClass, r.Recommend(replica(logs, large, 1000)).Memory.Basis, "a new node")
	assert.Equal(t, recommender.BasisNode, r.Recommend(replica(logs, large, 99)).Memory.Basis)
}

func TestAYoungLevelLeansOnTheOneAboveUntilItHasEarnedTrust(t *testing.T) {
	for name, tc := range map[string]struct {
		pod, ask     recommender.Container
		early, later recommender.Basis
	}{
		"class": {replica(logs, class(16, 64), 1), on(logs, class(16, 64)), recommender.BasisTrendCores, recommender.BasisClass},
		"node":  {replica(logs, class(8, 16), 2), replica(logs, class(8, 16), 2), recommender.BasisClass, recommender.BasisNode},
	} {
		t.Run(name, func(t *testing.T) {
			r := fleetOf(t, byCores, class(2, 8), class(4, 32), class(8, 16))
			quiet := pods{tc.pod: steady(0.01, 20*mi)}
			feed(t, r, 2*day, 2*day+2*step, quiet)
			early := r.Recommend(tc.ask).Memory
			assert.Equal(t, tc.early, early.Basis)
			assert.Greater(t, early.Target, byCores(tc.pod.Node))
			feed(t, r, 2*day+2*step, 3*day, quiet)
			assert.Equal(t, tc.later, r.Recommend(tc.ask).Memory.Basis)
			assertSized(t, 20*mi, r.Recommend(tc.ask).Memory)
		})
	}
}

func TestAClassDoesNotLeanOnOneThatKnowsNoMore(t *testing.T) {
	small, large := on(web, class(2, 8)), on(web, class(32, 128))
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, 2*time.Hour, pods{small: steady(0.5, 200*mi)})
	feed(t, r, 2*time.Hour, 4*time.Hour, pods{large: steady(2, 900*mi)})
	assertSized(t, 200*mi, r.Recommend(small).Memory)
	assertSized(t, 2, r.Recommend(large).CPU)
}

func TestAYoungClassThatNeedsMoreThanPredictedGetsItAtOnce(t *testing.T) {
	r := fleetOf(t, flat, class(2, 8), class(8, 32))
	feed(t, r, 2*day, 2*day+2*step, pods{replica(logs, class(4, 16), 1): steady(1, gi)})
	assertSized(t, gi, r.Recommend(on(logs, class(4, 16))).Memory)
}

func TestTheSameClassNameFromOtherLabelsIsAnotherClass(t *testing.T) {
	r := fleetOf(t, flat, class(4, 16))
	other := class(4, 16)
	other.ClassLabels = "pool"
	assert.Equal(t, recommender.BasisOneSize, r.Recommend(on(logs, other)).Memory.Basis)
}

func TestOnlyDaemonSetsAndStaticPodsKeepNodeHistory(t *testing.T) {
	etcd := recommender.Container{Workload: recommender.StaticPodWorkload("kube-system", "etcd-n1", "n1")}
	for c, levels := range map[recommender.Container]int{web: 2, logs: 3, etcd: 3} {
		r := newRecommender(t, recommender.Config{})
		feed(t, r, 0, step, pods{replica(c, class(4, 16), 1): steady(1, gi)})
		assert.Len(t, r.Series(), levels, c)
	}
}

func TestOneOddNodeMakesNoTrend(t *testing.T) {
	all := pods{}
	for n := range 10 {
		all[replica(logs, class(4, 16), n)] = steady(0.1, 200*mi)
		all[replica(logs, class(8, 32), n)] = steady(0.1, 200*mi)
	}
	all[replica(logs, class(8, 32), 4)] = steady(0.1, 1200*mi)
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, all)
	got := r.Recommend(on(logs, class(64, 256))).Memory
	assert.Equal(t, recommender.BasisFlat, got.Basis)
	assert.Less(t, got.Target, 400.0*mi)
}

func TestAnOddClassSpeaksOnlyForItsFamily(t *testing.T) {
	for _, family := range []string{"", "gpu"} {
		gpu := recommender.Node{Class: "g4", Family: family, CPU: 4, Memory: 16 * gi}
		r := fleetOf(t, func(n recommender.Node) float64 {
			if n.Class == gpu.Class {
				return 1500 * mi
			}
			return 100 * mi
		}, class(2, 8), class(8, 32), class(16, 64), gpu)
		assertSized(t, 100*mi, r.Recommend(on(logs, recommender.Node{Class: "twin", CPU: 2, Memory: 8 * gi})).Memory)
		if gpu.Class = "g5"; family != "" {
			assertSized(t, 1500*mi, r.Recommend(on(logs, gpu)).Memory)
		}
	}
}

func TestAPredictionKnowsOfKillsOnMostClasses(t *testing.T) {
	twin := func(name string) recommender.Node { return recommender.Node{Class: name, CPU: 4, Memory: 16 * gi} }
	r := fleetOf(t, func(recommender.Node) float64 { return 300 * mi }, twin("a"), twin("b"))
	kill(t, r, replica(logs, twin("a"), 1), 2*day, 512*mi)
	assert.Zero(t, r.Recommend(on(logs, twin("c"))).Memory.OOMLimit)
	kill(t, r, replica(logs, twin("b"), 1), 2*day, 512*mi)
	assert.Equal(t, 640.0*mi, r.Recommend(on(logs, twin("c"))).Memory.Target)
}

func TestTrustInATrendGrowsWithItsEvidence(t *testing.T) {
	r, big := newRecommender(t, recommender.Config{Policy: policy{MinHistorySeconds: 3600}}), on(logs, class(96, 384))
	all := pods{replica(logs, class(2, 8), 1): steady(0.1, 100*mi), replica(logs, class(4, 16), 1): steady(0.2, 200*mi)}
	feed(t, r, 0, time.Hour+step, all)
	early := r.Recommend(big).Memory
	assert.True(t, early.RaiseOnly)
	assert.Equal(t, recommender.BasisTrendCores, early.Basis, "two sizes were seen")
	assert.InEpsilon(t, 96*59*mi, early.Trend.At(96), 0.05)
	assert.Less(t, early.Target, 6.0*200*mi)
	feed(t, r, time.Hour+step, day, all)
	later := r.Recommend(big).Memory
	assert.False(t, later.RaiseOnly)
	assert.Greater(t, later.Target, 24.0*200*mi)
}

func TestANodesFamilyComesFromItsLabels(t *testing.T) {
	for want, labels := range map[string]map[string]string{
		"":      {"kubernetes.io/arch": "amd64"},
		"arm64": {"kubernetes.io/arch": "arm64"},
		"gpu":   {"kubernetes.io/arch": "arm64", "nvidia.com/gpu.product": "GH200"},
	} {
		var classifier recommender.Classifier
		assert.Equal(t, want, classifier.Node("n", func(key string) string { return labels[key] }, 4, gi).Family)
		assert.Subset(t, classifier.FamilyKeys(), slices.Collect(maps.Keys(labels)))
	}
}
