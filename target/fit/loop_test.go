package fit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

const guaranteed4Gi = "cpu=500m memory=4Gi"

var keepQoS = fit.Options{KeepQoS: true}

func raiseOnly(e *recommender.Estimate)    { e.RaiseOnly = true }
func followsBound(e *recommender.Estimate) { e.FollowsBound = true }

func TestAShortHistoryLowersNothing(t *testing.T) {
	runAll(t, fit.Resize, map[string]example{
		"a request stays": {
			pod: running("cpu=1 memory=2Gi", ""), targets: "cpu=5m memory=48Mi", mark: raiseOnly, want: "1 2Gi", cause: fit.CauseRaiseOnly},
		"a request rises": {
			pod: running("cpu=1 memory=2Gi", ""), targets: "cpu=2 memory=48Mi", mark: raiseOnly, want: "2 2Gi"},
		"a limit stays, although the policy may lower it": {
			pod: running("", "cpu=500m memory=400Mi"), targets: "memory=58Mi oom=58Mi", mark: raiseOnly, policy: mayLower, opts: using("40Mi"), want: "/ 500m 400Mi"},
		"no limit is added": {
			pod: running("memory=10Mi", ""), targets: "memory=48Mi", mark: raiseOnly, policy: equal, opts: using("40Mi"), want: "48Mi", cause: fit.CauseRaiseOnly},
	})
}

func TestKillsRaiseALimitAsFarAsTheCeiling(t *testing.T) {
	maxOf8Gi := &recommender.Policy{Memory: recommender.ResourcePolicy{Max: quantity("8Gi")}}
	runAll(t, fit.Pod, map[string]example{
		"the limit steps further than the request": {
			pod: app("memory=200Mi", "memory=8Gi"), targets: "memory=400Mi oom=400Mi oomLimit=10Gi", want: "400Mi / 10Gi", cause: fit.CauseOOM},
		"a Guaranteed request steps with it": {
			pod: app("", guaranteed4Gi), targets: "memory=400Mi oom=400Mi oomLimit=5Gi", opts: keepQoS, want: "5Gi / 500m 5Gi"},
		"a limit that equals the request does not fall under the step": {
			pod: app("", "memory=16Gi"), targets: "memory=400Mi oom=400Mi oomLimit=10Gi", policy: equal, want: "400Mi / 10Gi"},
		"the estimate's ceiling": {
			pod: app("memory=1Gi", "memory=2Gi"), targets: "memory=9Gi oom=9Gi ceiling=3Gi", want: "3Gi / 3Gi", cause: fit.CauseCeiling},
		"the policy's maximum": {
			pod: app("memory=1Gi", "memory=1Gi"), targets: "memory=9Gi oom=9Gi", policy: maxOf8Gi, want: "8Gi / 8Gi", cause: fit.CauseCeiling},
		"a ratio stops at it": {
			pod: app("memory=100Mi", "memory=1Gi"), targets: "memory=800Mi ceiling=4Gi", policy: ratio, want: "800Mi / 4Gi", cause: fit.CauseCeiling},
		"what a person has given above it stays": {
			pod: app("memory=6Gi", "memory=6Gi"), targets: "memory=4Gi oom=4Gi oomLimit=7Gi ceiling=4Gi", want: "6Gi / 6Gi", cause: fit.CauseCeiling},
	})
}

func TestNoLimitGoesUnderAStart(t *testing.T) {
	runAll(t, fit.Pod, map[string]example{
		"memory": {
			pod: app("", guaranteed4Gi), targets: "memory=1071Mi start=3000Mi", policy: mayLower, opts: keepQoS,
			want: "3300Mi / 500m 3300Mi", cause: fit.CauseStartup},
		"CPU": {
			pod: app("cpu=1", "cpu=2"), targets: "cpu=20m cpuStart=800m", want: "20m / 800m", cause: fit.CauseStartup,
			policy: both(recommender.ResourcePolicy{Limit: recommender.LimitRatio, LowerLimit: new(true)})},
		"a limit that follows the request rises to it": {
			pod: app("", "memory=1Gi"), targets: "memory=500Mi start=2000Mi", policy: equal, want: "500Mi / 2200Mi", cause: fit.CauseStartup},
		"a limit that the template sets stays": {
			pod: app("", "memory=1Gi"), targets: "memory=500Mi start=2000Mi", want: "500Mi / 1Gi"},
	})
}

func TestLimitDoesNotChaseUsageThatFollowsIt(t *testing.T) {
	runAll(t, fit.Pod, map[string]example{
		"up":   {pod: app("memory=1Gi", "memory=2Gi"), targets: "memory=1800Mi", mark: followsBound, policy: ratio, want: "1800Mi / 2Gi", cause: fit.CauseFollowsBound},
		"down": {pod: app("memory=2Gi", "memory=2Gi"), targets: "memory=1Gi", mark: followsBound, policy: equal, want: "1Gi / 2Gi", cause: fit.CauseFollowsBound},
		"a new pod goes back to the held size": {
			pod: app("", "memory=1Gi"), targets: "memory=1200Mi", mark: followsBound, policy: equal, want: "1200Mi / 1200Mi"},
		"a kill still counts": {
			pod: app("memory=2Gi", "memory=2Gi"), targets: "memory=2560Mi oom=2560Mi", mark: followsBound, policy: equal, want: "2560Mi / 2560Mi"},
	})
	t.Run("a running container needs a new kill", func(t *testing.T) {
		(&example{pod: running("memory=1Gi", "memory=2560Mi"), targets: "memory=4Gi oom=2560Mi", want: "2560Mi / 2560Mi"}).run(t, fit.Resize)
	})
}

func TestGuaranteedContainerKeepsWholeCores(t *testing.T) {
	const four = "cpu=4 memory=1Gi"
	runAll(t, fit.Pod, map[string]example{
		"they rise by whole cores":    {pod: app("", four), targets: "cpu=4800m", opts: keepQoS, want: "5 / 5 1Gi", cause: fit.CauseWholeCores},
		"they stay while near enough": {pod: app("", four), targets: "cpu=4100m", opts: keepQoS, want: "/ 4 1Gi", cause: fit.CauseWholeCores},
		"they fall by whole cores":    {pod: app("", four), targets: "cpu=1200m", policy: mayLower, want: "2 / 2 1Gi", cause: fit.CauseWholeCores},
		"a cap is rounded down":       {pod: app("", four), targets: "cpu=8", allocatable: "cpu=6500m", opts: keepQoS, want: "6 / 6 1Gi", cause: fit.CauseWholeCores},
		"the class stays unasked":     {pod: app("", four), targets: "cpu=4800m memory=100Mi", want: "/ 4 1Gi", cause: fit.CauseQoS},
		"the template had none": {
			pod: app("", four), targets: "cpu=4800m", opts: fit.Options{KeepQoS: true, Template: &app("", guaranteed4Gi).Spec}, want: "4800m / 4800m 1Gi"},
		"a Burstable pod has no use for them": {pod: app("cpu=4", "cpu=4"), targets: "cpu=1200m", want: "1200m / 4"},
	})
}

func TestPodLevelResourcesStayGuaranteed(t *testing.T) {
	const all = "cpu=1 memory=1Gi"
	podLevel := func(requests, limits string) *corev1.Pod {
		return with(app("", ""), func(pod *corev1.Pod) {
			pod.Spec.Resources = &corev1.ResourceRequirements{Requests: list(requests), Limits: list(limits)}
		})
	}
	runAll(t, fit.Pod, map[string]example{
		"limits alone would take their requests from the containers": {pod: podLevel("", all), targets: "cpu=100m", want: "", cause: fit.CauseQoS},
		"stated requests leave the containers free":                  {pod: podLevel(all, all), targets: "cpu=100m", want: "100m"},
		"a Burstable pod has nothing to lose":                        {pod: podLevel("", "cpu=1"), targets: "cpu=100m", want: "100m"},
	})
}

func TestInitContainerIsSizedOrNamed(t *testing.T) {
	const large = "cpu=2 memory=4Gi"
	pod := with(app(large, ""), func(pod *corev1.Pod) { pod.Spec.InitContainers = []corev1.Container{container("setup", large, "")} })

	result := (&example{pod: pod, targets: "memory=300Mi", want: "2 300Mi", cause: fit.CauseLargeInitContainer}).run(t, fit.Pod)
	assert.Contains(t, result.String(), "setup: memory request is 4Gi, not 300Mi: this init container is not sized")

	result = (&example{pod: pod, targets: "memory=300Mi", initTargets: "memory=100Mi", want: "2 300Mi"}).run(t, fit.Pod)
	assert.False(t, hasCause(&result, fit.CauseLargeInitContainer))
	assert.Equal(t, "100Mi", result.InitContainers[0].Resources.Requests.Memory().String())
	assert.Equal(t, "100Mi", patched(t, pod, result.Patch()).Spec.InitContainers[0].Resources.Requests.Memory().String())

	minimum := &recommender.Policy{PodMinMemory: quantity("500Mi")}
	(&example{pod: pod, targets: "memory=300Mi", initTargets: "memory=100Mi", policy: minimum, want: "2 500Mi"}).run(t, fit.Pod)
}

func TestAPolicysMaximumIsNotBlamedOnAHigherLimit(t *testing.T) {
	capped := example{
		pod: app("memory=200Mi", "memory=1Gi"), targets: "memory=100Mi", mark: func(e *recommender.Estimate) { e.AtCeiling = true },
		policy: &recommender.Policy{Memory: recommender.ResourcePolicy{Max: quantity("100Mi")}}, want: "100Mi / 1Gi", cause: fit.CauseCeiling,
	}
	for _, reason := range capped.run(t, fit.Pod).Reasons {
		assert.False(t, reason.Limit, "%v", reason)
	}
}
