package simulate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// Each test here runs a built-in scenario in the default mode, and holds podfit to a rule of docs/loop.md.

func TestAnExitWith137FarUnderTheLimitIsNone(t *testing.T) {
	p := playBuiltIn(t, "exit-137-small")
	assert.Equal(t, 5, p.Crashes)
	assert.Equal(t, 1.0*gi, p.Memory.HighestLimit)
	assert.LessOrEqual(t, p.steps.most().MemoryRequest, 512.0*mi)
}

func TestAPodGetsTheRoomThatItsNodeHas(t *testing.T) {
	assert.InDelta(t, 1.5, playBuiltIn(t, "some-room").steps.last().Size.CPURequest, 0.01)
}

func TestNothingIsCutBeforeAWeekHasBeenSeen(t *testing.T) {
	p := playBuiltIn(t, "saturday")
	assert.Equal(t, size{CPURequest: 2, MemoryRequest: gi}, p.steps.until(12*day-time.Hour).least(), "it opts in after five days")
	assert.Zero(t, p.CPUUnserved)
}

func TestTheFirstHoursKeepTheTemplate(t *testing.T) {
	assert.Equal(t, 8.0*gi, playBuiltIn(t, "first-hours").steps.least().MemoryRequest)
}

func TestARaisedTemplateIsAFloor(t *testing.T) {
	for _, policy := range []string{"", "memory: {limit: request}"} {
		s := builtIn(t, "raised-template")
		s.Workloads[0].Policy = policy
		p := play(t, s, simulate.Options{})
		assert.Equal(t, size{CPURequest: 2, MemoryRequest: 6 * gi, MemoryLimit: 6 * gi}, p.steps.of("v2").least(), policy)
		assert.Zero(t, p.Kills, policy)
	}
}

func TestALimitThatTheContainerReadsIsNotLowered(t *testing.T) {
	p := playBuiltIn(t, "reads-limit")
	assert.Equal(t, 2.0*gi, p.steps.least().MemoryLimit)
	assert.Zero(t, p.Kills)
}

func TestARequestThatTheContainerReadsIsNotLowered(t *testing.T) {
	p := playBuiltIn(t, "reads-request")
	assert.Equal(t, 1.0*gi, p.steps.least().MemoryRequest)
	assert.Zero(t, p.Kills)
}

func TestARequestKeepsRoomForAMemoryBackedVolume(t *testing.T) {
	assert.GreaterOrEqual(t, playBuiltIn(t, "memory-volume").steps.least().MemoryRequest, 170.0*mi)
}

func TestAnIdleServiceStillStartsOnASaturatedNode(t *testing.T) {
	p := playBuiltIn(t, "slow-start")
	assert.GreaterOrEqual(t, p.steps.least().CPURequest, 0.01)
	starved, _ := p.steps.longestStarved(0)
	assert.LessOrEqual(t, starved, time.Hour)
}

func TestNoLimitFallsWhileNoStartHasBeenSeen(t *testing.T) {
	p := playBuiltIn(t, "unseen-start")
	assert.Equal(t, 0.4, p.steps.until(14*day+time.Minute).least().CPULimit)
	assert.Zero(t, p.Crashes)
}

func TestStateInAPodTemplateIsIgnored(t *testing.T) {
	clean := builtIn(t, "copied-state")
	clean.Workloads[0].Annotations = nil
	p := playBuiltIn(t, "copied-state")
	assert.Equal(t, 1.0*gi, p.steps.least().MemoryLimit)
	assert.Equal(t, play(t, clean, simulate.Options{}).Outcome, p.Outcome)
}

func TestAfterARefusalPodsGoThroughUnchangedWithAWarning(t *testing.T) {
	p := playBuiltIn(t, "refused")
	assert.Less(t, p.Down, 0.005)
	assert.NotEmpty(t, p.Warnings)
}

func TestAnExitAfterACutGoesBackToTheTemplate(t *testing.T) {
	p := playBuiltIn(t, "heap-of-request")
	starved, _ := p.steps.longestStarved(0)
	assert.LessOrEqual(t, starved, time.Hour)
	assert.Less(t, p.Down, 0.005)
}

func TestTheUsageOfAFailingReleaseLowersNothing(t *testing.T) {
	mended := playBuiltIn(t, "broken-release").steps.of("v3").least()
	assert.GreaterOrEqual(t, mended.CPURequest, 1.5)
	assert.GreaterOrEqual(t, mended.MemoryRequest, 4.0*gi)
}

func TestATemplateThatIsTooSmallIsALastingWarning(t *testing.T) {
	p := playBuiltIn(t, "paused")
	warnsBeforeThePause := slices.ContainsFunc(p.decisions, func(d decided) bool { return d.at > 4*day && d.at < 5*day && warns(&d.Decision) })
	assert.True(t, warnsBeforeThePause)
	assert.True(t, p.decidedFrom(6*day, warns))
}

func TestATypoKeepsTheLastGoodPolicy(t *testing.T) {
	p := playBuiltIn(t, "typo")
	assert.Greater(t, p.steps.after(5*day).least().MemoryLimit, 300.0*mi)
	assert.True(t, p.decidedFrom(5*day, warns))
}

func TestAPodThatItsNodeKeepsUnderItsMemoryIsAWarningAndIsReplaced(t *testing.T) {
	p := playBuiltIn(t, "room-taken")
	assert.Less(t, p.steps.least().MemoryRequest, 300.0*mi, "the scenario needs a cut first")
	assert.True(t, p.decidedFrom(12*day, warns))
	assert.GreaterOrEqual(t, p.steps.after(13*day).least().MemoryRequest, 543.0*mi)
}

func TestAPodThatItsNodeStarvesIsAWarningAndIsReplaced(t *testing.T) {
	p := playBuiltIn(t, "cpu-triples")
	assert.Less(t, p.steps.least().CPURequest, 1.0, "the scenario needs a cut first")
	assert.True(t, p.decidedFrom(12*day, warns))
	starved, _ := p.steps.longestStarved(0)
	assert.LessOrEqual(t, starved, time.Hour)
}

func TestANewDaemonSetPodGetsItsNeedSoThatItCanPreempt(t *testing.T) {
	p := playBuiltIn(t, "daemon-grows")
	assert.LessOrEqual(t, p.Evictions, 1)
	assert.GreaterOrEqual(t, p.steps.last().Size.MemoryRequest, 3.3*gi)
}

func TestRestoringOnAFullNodeAsksForANewPod(t *testing.T) {
	p := playBuiltIn(t, "restore")
	assert.True(t, p.decidedFrom(12*day, wantsNewPod))
	assert.Zero(t, p.NewPods)
}

func TestModeCreateAsksForANewPodWhenARequestIsFarUnderTheNeed(t *testing.T) {
	p := playBuiltIn(t, "create-only")
	assert.True(t, p.decidedFrom(12*day, wantsNewPod))
	assert.Zero(t, p.NewPods)
}

func TestAMemoryAutoscalerKeepsItsReplicas(t *testing.T) {
	assert.Equal(t, 2, playBuiltIn(t, "hpa-memory").MostReplicas)
}

func TestAnIdleServiceKeepsItsReplicas(t *testing.T) {
	assert.Equal(t, 2, playBuiltIn(t, "hpa-idle").MostReplicas)
}

func TestARequestIsSteadyBesideAnAutoscalerWithAWideTolerance(t *testing.T) {
	p := playBuiltIn(t, "hpa-tolerance")
	assert.LessOrEqual(t, p.MostReplicas, asTemplates(t, builtIn(t, "hpa-tolerance")).MostReplicas)
	assert.Less(t, p.steps.most().CPURequest, 1.0)
	assert.InEpsilon(t, p.steps.after(10*day).least().CPURequest, p.steps.after(10*day).most().CPURequest, 0.25)
}

func TestOfAnAutoscalersTwoTargetsTheLowerCounts(t *testing.T) {
	assert.LessOrEqual(t, playBuiltIn(t, "hpa-two-targets").MostReplicas, asTemplates(t, builtIn(t, "hpa-two-targets")).MostReplicas)
}

func TestOneEpisodeAtTheLimitHasACeilingAndAWayDown(t *testing.T) {
	p := playBuiltIn(t, "pinned-worker")
	assert.LessOrEqual(t, p.CPU.HighestLimit, 2.0)
	assert.Equal(t, 0.5, p.steps.last().Size.CPULimit)
}

func TestUsageThatFallsByItselfIsNotSaidToFollowItsBound(t *testing.T) {
	p := playBuiltIn(t, "falling")
	assert.False(t, p.decidedFrom(0, followsBound))
	assert.Less(t, p.steps.last().Size.MemoryRequest, 1300.0*mi)
}

func TestADatabaseThatWarmsIsNoLeak(t *testing.T) {
	assert.NotContains(t, playBuiltIn(t, "warming").Warnings, sizer.WarningLeak)
}

func TestALimitStaysAheadOfRealGrowth(t *testing.T) {
	assert.Zero(t, playBuiltIn(t, "growth").Kills)
}

func TestAKillsStepOutlastsReleases(t *testing.T) {
	assert.Equal(t, 5, asTemplates(t, builtIn(t, "rare-peak")).Kills)
	assert.LessOrEqual(t, playBuiltIn(t, "rare-peak").Kills, 2)
}

func TestAnExitWith137NearTheLimitIsAKill(t *testing.T) {
	p := playBuiltIn(t, "exit-137")
	assert.LessOrEqual(t, p.Crashes, 1)
	assert.Greater(t, p.Memory.HighestLimit, 1.0*gi)
}

func TestAFurtherKillNeverLowersARequest(t *testing.T) {
	var requests []float64
	for _, step := range playBuiltIn(t, "unseen-peaks").steps.after(8 * day) {
		requests = append(requests, step.Size.MemoryRequest)
	}
	assert.IsNonDecreasing(t, slices.Compact(requests))
}

func TestAStartThatWasSeenOnOneClassCountsOnAll(t *testing.T) {
	assert.Greater(t, playBuiltIn(t, "start-elsewhere").steps.least().MemoryLimit, 900.0*mi)
}

func TestAWithdrawnCanaryTakesItsKillsWithIt(t *testing.T) {
	p := playBuiltIn(t, "canary")
	assert.Positive(t, p.Kills)
	assert.Equal(t, 1.0*gi, p.steps.of("v1").most().MemoryLimit)
}

func TestAReleaseThatChangesNothingChangesNoSize(t *testing.T) {
	without := builtIn(t, "holiday")
	without.Workloads[0].Releases = nil
	want := play(t, without, simulate.Options{}).steps.after(19 * day).least()
	assert.InEpsilon(t, want.CPURequest, playBuiltIn(t, "holiday").steps.after(19*day).least().CPURequest, 0.1)
}

func TestARollbackFindsItsOldSizeUnderTheSamePolicy(t *testing.T) {
	p := playBuiltIn(t, "rollback")
	assert.InEpsilon(t, p.steps.until(14*day).last().Size.MemoryRequest, p.steps.after(28 * day)[0].Size.MemoryRequest, 0.03)
}

func TestAPodThatKueueHasAdmittedIsNeverRaised(t *testing.T) {
	assert.Equal(t, size{CPURequest: 1, MemoryRequest: gi}, playBuiltIn(t, "kueue").steps.most())
}

func TestALowerLimitThatTheKubeletRefusesCallsForANewPod(t *testing.T) {
	p := playBuiltIn(t, "idle-cache")
	assert.True(t, p.decidedFrom(0, wantsNewPod))
}

func TestAResizeThatDoesNotTakeEndsWithANewPod(t *testing.T) {
	p := playBuiltIn(t, "stuck-resize")
	assert.Equal(t, 1, p.NewPods)
	assert.Empty(t, p.steps.after(day+time.Hour).where(func(s *simulate.PodStep) bool { return s.Kills > 0 }))
}

func TestALoweredTemplateIsACap(t *testing.T) {
	p := playBuiltIn(t, "lowered-template")
	assert.Equal(t, guaranteed(1, gi), p.steps.of("v2").most())
	assert.Zero(t, p.Kills)
}

func TestAHeapDoesNotRatchetAcrossReleases(t *testing.T) {
	p := playBuiltIn(t, "heap-releases")
	assert.InEpsilon(t, 2.0*gi, p.Memory.HighestLimit, 0.1)
	assert.Zero(t, p.Kills)
}

func followsBound(d *sizer.Decision) bool { return d.Advice.Containers[0].Memory.FollowsBound }

func TestPageCacheIsNotChasedToItsLimit(t *testing.T) {
	p := playBuiltIn(t, "page-cache")
	assert.LessOrEqual(t, p.steps.most().MemoryRequest, 4.0*gi, "in the week in which nothing is lowered")
	assert.Equal(t, size{MemoryRequest: gi, MemoryLimit: 8 * gi}, memoryOf(p.steps.after(7*day).most()))
	assert.True(t, p.decidedFrom(20*day, followsBound))
}

func TestPageCacheWithoutALimitStopsAtTheCeiling(t *testing.T) {
	p := playBuiltIn(t, "page-cache-no-limit")
	assert.LessOrEqual(t, p.steps.most().MemoryRequest, 4.0*gi)
	assert.True(t, p.decidedFrom(20*day, followsBound))
}

func memoryOf(s size) size { return size{MemoryRequest: s.MemoryRequest, MemoryLimit: s.MemoryLimit} }

func TestASteadyWorkloadIsLeftNoMoreThan30PercentAboveItsUsage(t *testing.T) {
	p := playBuiltIn(t, "steady")
	last := p.decisions[len(p.decisions)-1].Advice.Containers[0]
	assert.LessOrEqual(t, last.CPU.Upper, 1.3*0.2)
	assert.LessOrEqual(t, last.Memory.Upper, 1.3*400*mi)
}
