package fit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

var (
	keep     = both(recommender.ResourcePolicy{Limit: recommender.LimitKeep})
	ratio    = both(recommender.ResourcePolicy{Limit: recommender.LimitRatio})
	equal    = both(recommender.ResourcePolicy{Limit: recommender.LimitRequest})
	mayLower = both(recommender.ResourcePolicy{LowerLimit: new(true)})
)

func TestLimits(t *testing.T) {
	runAll(t, fit.Pod, map[string]example{
		"no data leaves the pod as it is": {
			pod: app("cpu=1", "memory=1Gi"), want: "1 / 1Gi", cause: fit.CauseNoData},
		"a kept limit caps the request": {
			pod: app("memory=256Mi", "memory=512Mi"), targets: "memory=728Mi", want: "512Mi / 512Mi", cause: fit.CauseLimit},
		"an OOM kill raises the memory limit": {
			pod: app("memory=50Mi", "memory=100Mi"), targets: "memory=125Mi oom=125Mi", want: "125Mi / 125Mi", cause: fit.CauseOOM},
		"an OOM kill at a lower limit leaves it": {
			pod: app("memory=50Mi", "memory=1Gi"), targets: "memory=1100Mi oom=320Mi", want: "1Gi / 1Gi", cause: fit.CauseLimit},
		"a faded OOM kill raises a limit that is under the need": {
			pod: app("memory=50Mi", "memory=1Gi"), targets: "memory=2Gi oom=320Mi", want: "2Gi / 2Gi", cause: fit.CauseOOM},
		"keep outweighs a faded OOM kill": {
			pod: app("memory=50Mi", "memory=1Gi"), targets: "memory=2Gi oom=320Mi", policy: keep, want: "1Gi / 1Gi"},
		"keep outweighs an OOM kill": {
			pod: app("memory=50Mi", "memory=100Mi"), targets: "memory=125Mi oom=125Mi", policy: keep, want: "100Mi / 100Mi"},
		"a ratio is kept in readable values": {
			pod: app("memory=768Mi", "memory=1Gi"), targets: "memory=500000000", policy: ratio, want: "477Mi / 636Mi", cause: fit.CauseRounded},
		"a ratio of large values does not overflow": {
			pod: app("memory=1Gi", "memory=4Gi"), targets: "memory=2Gi", policy: ratio, want: "2Gi / 8Gi"},
		"an idle service keeps its CPU limit": {
			pod: app("cpu=500m", "cpu=1"), targets: "cpu=15m", policy: ratio, want: "15m / 1", cause: fit.CauseLimitNotLowered},
		"a CPU limit is lowered if the policy says so": {
			pod: app("cpu=500m", "cpu=1"), targets: "cpu=15m", want: "15m / 30m",
			policy: both(recommender.ResourcePolicy{Limit: recommender.LimitRatio, LowerLimit: new(true)})},
		"equal adds a memory limit but no CPU limit": {
			pod: app("", ""), targets: "cpu=70m memory=100Mi", policy: equal, want: "70m 100Mi / 100Mi", cause: fit.CauseLimitNotLowered},
		"a fractional limit rounds the request down": {
			pod: app("memory=1Gi", "memory=1.2Gi"), targets: "memory=2Gi", want: "1288490188 / 1288490188800m", cause: fit.CauseLimit},
		"a zero limit is left alone": {
			pod: app("cpu=0", "cpu=0"), targets: "cpu=100m", policy: ratio, want: "0 / 0", cause: fit.CauseZeroLimit},
		"a zero request has no ratio": {
			pod: app("cpu=0", "cpu=1"), targets: "cpu=100m", policy: ratio, want: "100m / 1"},
		"a Guaranteed pod is told that it becomes Burstable": {
			pod: app("", "cpu=500m memory=1Gi"), targets: "cpu=100m memory=200Mi", want: "100m 200Mi / 500m 1Gi", cause: fit.CauseNotGuaranteed},
		"a Guaranteed pod can stay so": {
			pod: app("", "cpu=500m memory=1Gi"), targets: "cpu=100m memory=200Mi", opts: fit.Options{KeepQoS: true}, want: "/ 500m 1Gi", cause: fit.CauseQoS},
	})
}

func TestPolicy(t *testing.T) {
	runAll(t, fit.Pod, map[string]example{
		"a fractional minimum rounds up": {
			pod: app("", ""), targets: "memory=1Gi", policy: &recommender.Policy{Memory: recommender.ResourcePolicy{Min: quantity("1.2Gi")}},
			want: "1288490189", cause: fit.CausePolicyMin},
		"rounding stops at the maximum": {
			pod: app("", ""), targets: "memory=500M", policy: &recommender.Policy{Memory: recommender.ResourcePolicy{Max: quantity("500M")}}, want: "500M"},
		"a small agent is not rounded to whole Mi": {
			pod: app("", ""), targets: "cpu=1m memory=4300000", want: "1m 4200Ki"},
		"memory from 15Mi is whole Mi": {
			pod: app("", ""), targets: "cpu=1m memory=16504Ki", want: "1m 17Mi"},
		"small memory just under a whole Mi is rounded to it": {
			pod: app("", ""), targets: "cpu=1m memory=4900Ki", want: "1m 5Mi"},
		"the template can be the maximum": {
			pod: app("cpu=100m", ""), targets: "cpu=1100m", policy: both(recommender.ResourcePolicy{MaxTemplate: new(true)}),
			want: "100m", cause: fit.CauseTemplate},
		"a lone container gets the whole pod minimum": {
			pod: app("", ""), targets: "memory=20Mi", policy: &recommender.Policy{PodMinMemory: quantity("250Mi")}, want: "250Mi", cause: fit.CausePodMin},
		"two containers share the pod minimum": {
			pod: twins("", ""), targets: "memory=20Mi", policy: &recommender.Policy{PodMinMemory: quantity("250Mi")}, want: "125Mi, 125Mi"},
		"one container can be left out": {
			pod: twins("cpu=1", ""), targets: "cpu=100m", want: "100m, 1", cause: fit.CauseUncontrolled,
			policy: &recommender.Policy{Containers: []recommender.ContainerPolicy{{Name: "b", CPU: recommender.ResourcePolicy{Controlled: new(false)}}}}},
		"a cap on the pod spares a container's minimum": {
			pod: twins("", ""), targets: "cpu=1", allocatable: "cpu=1", want: "200m, 800m",
			policy: &recommender.Policy{Containers: []recommender.ContainerPolicy{{Name: "b", CPU: recommender.ResourcePolicy{Min: quantity("800m")}}}}},
	})
}

func TestLimitRanges(t *testing.T) {
	type item = corev1.LimitRangeItem
	elsewhere := perContainer(item{Max: list("cpu=1")})
	elsewhere.LimitRanges[0].Namespace = "other"
	runAll(t, fit.Pod, map[string]example{
		"a maximum caps a limit that keeps its ratio": {
			pod: app("memory=100Mi", "memory=1000Mi"), targets: "memory=768Mi", opts: perContainer(item{Max: list("memory=2560Mi")}),
			policy: &recommender.Policy{Memory: recommender.ResourcePolicy{Limit: recommender.LimitRatio, Max: quantity("1536Mi")}},
			want:   "768Mi / 2560Mi", cause: fit.CauseLimitRangeMax},
		"a maximum for the pod caps the sum": {
			pod: twins("memory=100Mi", "memory=1000Mi"), targets: "memory=768Mi", policy: ratio, opts: perPod(item{Max: list("memory=2560Mi")}),
			want: "768Mi / 1280Mi, 768Mi / 1280Mi", cause: fit.CauseLimitRangeMax},
		"a ratio holds the request up under a fixed limit": {
			pod: app("cpu=1", "cpu=2"), targets: "cpu=50m", opts: perContainer(item{MaxLimitRequestRatio: list("cpu=4")}),
			want: "500m / 2", cause: fit.CauseLimitRangeRatio},
		"a ratio for the pod holds the sum up": {
			pod: twins("cpu=1", "cpu=2"), targets: "cpu=50m", opts: perPod(item{MaxLimitRequestRatio: list("cpu=4")}),
			want: "500m / 2, 500m / 2", cause: fit.CauseLimitRangeRatio},
		"a ratio allows for the API server's floating point": {
			pod: app("cpu=2007m", "cpu=2007m"), targets: "cpu=50m", opts: perContainer(item{MaxLimitRequestRatio: list("cpu=2007m")}), want: "1001m / 2007m"},
		"a minimum holds the request up": {
			pod: app("memory=1Gi", ""), targets: "memory=10Mi", opts: perContainer(item{Min: list("memory=50Mi")}), want: "50Mi", cause: fit.CauseLimitRangeMin},
		"a minimum for the pod holds the sum up": {
			pod: twins("cpu=1", ""), targets: "cpu=10m", opts: perPod(item{Min: list("cpu=100m")}), want: "50m, 50m", cause: fit.CauseLimitRangeMin},
		"a default limit brings no ratio with it": {
			pod: app("cpu=50m", ""), targets: "cpu=400m", opts: perContainer(item{Default: list("cpu=3"), Max: list("cpu=3")}), want: "400m"},
		"a default limit that is yet to come caps the request": {
			pod: app("cpu=50m", ""), targets: "cpu=600m", opts: perContainer(item{Default: list("cpu=500m")}), want: "500m", cause: fit.CauseLimit},
		"another namespace's does not count": {
			pod: app("", ""), targets: "cpu=2", opts: elsewhere, want: "2"},
	})
}

func TestConstraintsThatCannotBeMetAreNamed(t *testing.T) {
	pod := app("cpu=1", "cpu=3")
	result, err := fit.Pod(pod, advise(pod, "cpu=100m"), perContainer(corev1.LimitRangeItem{Max: list("cpu=2")}))
	require.ErrorIs(t, err, fit.ErrUnsatisfiable)
	assert.EqualError(t, err, "the constraints cannot be met for cpu: a LimitRange sets a maximum")
	assert.Nil(t, result.Patch())
}

func TestQuotas(t *testing.T) {
	left := quota(list("requests.cpu=4"), list("requests.cpu=1"))
	scoped := quota(list("cpu=1"), nil)
	scoped[0].Spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{
		{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{"low"}},
	}}
	daemon := with(app("cpu=100m", ""), func(pod *corev1.Pod) { pod.OwnerReferences = podtest.OwnedBy("apps/v1", "DaemonSet", "logs") })
	runAll(t, fit.Pod, map[string]example{
		"what is left caps the request": {
			pod: app("cpu=100m", ""), targets: "cpu=5", opts: fit.Options{Quotas: left}, want: "3", cause: fit.CauseQuota},
		"a pod that would be refused is shrunk": {
			pod: app("cpu=8", ""), targets: "cpu=8", opts: fit.Options{Quotas: left}, want: "3", cause: fit.CauseQuota},
		"a DaemonSet's pod takes no more than its template": {
			pod: daemon, targets: "cpu=2", opts: fit.Options{Quotas: left}, want: "100m", cause: fit.CauseQuota},
		"a DaemonSet's pod takes its share among known peers": {
			pod: daemon, targets: "cpu=2", opts: fit.Options{Quotas: left, Peers: 2}, want: "1", cause: fit.CauseQuota},
		"a raised limit stays within it": {
			pod: app("memory=1Gi", "memory=1Gi"), targets: "memory=2Gi oom=2Gi", opts: fit.Options{Quotas: quota(list("limits.memory=1536Mi"), nil)},
			want: "1536Mi / 1536Mi", cause: fit.CauseQuota},
		"it counts for a pod in its scope": {
			pod: with(app("cpu=1", ""), func(pod *corev1.Pod) { pod.Spec.PriorityClassName = "low" }), targets: "cpu=2", opts: fit.Options{Quotas: scoped}, want: "1"},
		"it does not count for another": {
			pod: app("cpu=1", ""), targets: "cpu=2", opts: fit.Options{Quotas: scoped}, want: "2"},
	})
}

func withSidecarAndInit(pod *corev1.Pod) {
	pod.Spec.InitContainers = []corev1.Container{podtest.Sidecar("proxy", "memory=200Mi", ""), container("setup", "memory=1Gi", "")}
}

func TestThePodAsAWhole(t *testing.T) {
	runAll(t, fit.Pod, map[string]example{
		"the total is capped at the node's room": {
			pod: twins("", ""), targets: "memory=4Gi", allocatable: "memory=7.5Gi", opts: fit.Options{Reserved: list("memory=1Gi")},
			want: "3328Mi, 3328Mi", cause: fit.CauseNode},
		"overhead takes room too": {
			pod:     with(app("", ""), func(pod *corev1.Pod) { pod.Spec.Overhead = list("cpu=250m") }),
			targets: "cpu=4", allocatable: "cpu=2", want: "1750m", cause: fit.CauseNode},
		"a full node stops growth but crushes nothing": {
			pod: app("cpu=100m", ""), targets: "cpu=1", allocatable: "cpu=2", opts: fit.Options{Reserved: list("cpu=2")},
			want: "100m", cause: fit.CauseTooLargeForNode},
		"a memory limit does not follow a capped request far below the need": {
			pod: app("memory=1Gi", "memory=1Gi"), targets: "memory=1000Mi", policy: equal, allocatable: "memory=100Mi",
			want: "100Mi / 850Mi", cause: fit.CauseMemoryNeeded},
		"a sidecar is sized and an init container without data is not": {
			pod: with(app("memory=500Mi", ""), withSidecarAndInit), targets: "memory=300Mi", want: "300Mi, 300Mi"},
		"a sidecar adds to the init container after it": {
			pod: with(app("memory=500Mi", ""), withSidecarAndInit), targets: "memory=300Mi", allocatable: "memory=1224Mi", want: "200Mi, 200Mi", cause: fit.CauseNode},
		"pod-level requests cap the sum": {
			pod:     with(twins("", ""), func(pod *corev1.Pod) { pod.Spec.Resources = &corev1.ResourceRequirements{Requests: list("cpu=1")} }),
			targets: "cpu=1", want: "500m, 500m", cause: fit.CausePodResources},
		"a static pod is left alone": {
			pod:     with(app("cpu=1", ""), func(pod *corev1.Pod) { pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"} }),
			targets: "cpu=2", want: "1", cause: fit.CauseStaticPod},
	})
}

func TestReservedCountsAsTheSchedulerDoes(t *testing.T) {
	fitted := app("memory=4Gi", "")
	other := with(app("memory=500Mi", "cpu=1"), withSidecarAndInit)
	done := with(app("memory=8Gi", ""), func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded })
	other.Name, done.Name = "other", "done"
	reserved := fit.Reserved([]corev1.Pod{*fitted, *other, *done}, fitted)
	assert.Equal(t, "1224Mi", reserved.Memory().String())
	assert.Equal(t, "1", reserved.Cpu().String())
}

func TestTooLittleHistoryKeepsTheRequest(t *testing.T) {
	pod := app("memory=300Mi", "")
	advice := advise(pod, "memory=5Mi")
	advice.Containers[0].Memory.Status = recommender.StatusInsufficient
	result, err := fit.Pod(pod, advice, fit.Options{})
	require.NoError(t, err)
	assert.Equal(t, "no change; app: cpu is left as it is: there is no history; app: memory is left as it is: there is too little history", result.String())
}

func TestTemplatePatchAppliesToItsDeployment(t *testing.T) {
	pod := app("", "memory=100Mi")
	deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: corev1.PodTemplateSpec{Spec: pod.Spec}}}
	advice := advise(pod, "cpu=70m memory=200Mi oom=200Mi")
	advice.Policy = both(recommender.ResourcePolicy{MaxTemplate: new(true)})
	result, err := fit.Template(&deployment.Spec.Template, advice, fit.Options{})
	require.NoError(t, err)
	// Left out, the memory request would rise with the limit.
	assert.JSONEq(t, `{"requests": {"cpu": "70m", "memory": "100Mi"}, "limits": {"memory": "200Mi"}}`,
		toJSON(t, patched(t, deployment, result.PatchAt("/spec/template")).Spec.Template.Spec.Containers[0].Resources))
}

func TestMemoryIsWholeKiWhereWholeMiWouldPassTheUpperBound(t *testing.T) {
	pod := app("", "")
	advice := advise(pod, "memory=16900000")
	advice.Containers[0].Memory.Upper = 17e6
	result, err := fit.Pod(pod, advice, fit.Options{})
	require.NoError(t, err)
	assert.Equal(t, "16504Ki", show(&result))
}
