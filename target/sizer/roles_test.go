package sizer_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
	"github.com/podfit/podfit/target/sizer/sizertest"
)

func sizerOf(t *testing.T, config sizer.Config, workloads ...sizertest.Workload) *sizer.Sizer {
	cluster := new(sizer.Snapshot)
	cluster.Set(sizertest.Node("n1", "large", "cpu=32 memory=128Gi"))
	for _, w := range workloads {
		cluster.Set(w.Objects...)
	}
	config.Cluster = cluster
	s, err := sizer.New(config)
	require.NoError(t, err)
	return s
}

// observeWeek has each subject use its mebibytes for eight days, and returns the time after them.
func observeWeek(t *testing.T, usage map[*sizer.Subject]float64) time.Time {
	now := monday
	for range 8 * 24 {
		now = now.Add(time.Hour)
		for subject, mebibytes := range usage {
			require.NoError(t, subject.Observe(now, time.Hour, using(1, mebibytes)))
		}
	}
	return now
}

func TestAPodThatIsPromotedGetsItsNewRolesSize(t *testing.T) {
	container := sizertest.Container("app", "cpu=1 memory=16Gi", "")
	large, small := sizertest.StatefulSet("large", sizer.ModeInPlace, container), sizertest.StatefulSet("small", sizer.ModeInPlace, container)
	s := sizerOf(t, sizer.Config{RoleBy: []string{"role"}}, large, small)
	start := func(w sizertest.Workload, name, role string) (*corev1.Pod, *sizer.Subject) {
		pod := w.Pod(name)
		pod.Labels["role"] = role
		sizertest.Start(pod, "n1", monday)
		subject, err := s.Resolve(t.Context(), pod)
		require.NoError(t, err)
		return pod, subject
	}
	_, leader := start(large, "large-0", "leader")
	pod, follower := start(large, "large-1", "follower")
	_, other := start(small, "small-0", "leader")
	now := observeWeek(t, map[*sizer.Subject]float64{leader: 12 << 10, follower: 3 << 10, other: 1 << 10})
	assert.Equal(t, "default/StatefulSet/large:leader", leader.Target.Workload.String())

	successor := func(subject *sizer.Subject) float64 {
		containers, err := subject.NewPod(t.Context(), now)
		require.NoError(t, err)
		return containers[0].Resources.Requests.Memory().AsApproximateFloat64() / gib
	}
	assert.InDelta(t, 1.2, successor(other), 0.2)
	assert.InDelta(t, 3.5, successor(follower), 0.5)
	admitted, err := follower.Admit(t.Context(), now)
	require.NoError(t, err)
	admitted.Apply(&pod.ObjectMeta, &pod.Spec)
	sizertest.Start(pod, "n1", now)

	pod.Labels["role"] = "leader"
	follower.Update(pod)
	decision, err := follower.Decide(t.Context(), now.Add(time.Hour))
	require.NoError(t, err)
	require.Equal(t, sizer.ActionResize, decision.Action, decision.String())
	assert.Greater(t, decision.Containers[0].Resources.Requests.Memory().AsApproximateFloat64(), 12.0*gib)
}

func TestTheCallerOrALabelNamesTheWorkloadAndItsOwnerStillOptsItIn(t *testing.T) {
	web := sizertest.Deployment("web", sizer.ModeCreate, sizertest.Container("app", "memory=1Gi", ""))
	web.Template.Labels = map[string]string{"team": "a", "role": "reader"}
	for want, tc := range map[string]struct {
		config   sizer.Config
		settings sizer.Settings
	}{
		"Deployment/web:reader": {sizer.Config{RoleBy: []string{"absent", "role"}}, sizer.Settings{}},
		"Deployment/web:writer": {sizer.Config{RoleBy: []string{"role"}}, sizer.Settings{Role: "writer"}},
		"Group/team=a":          {sizer.Config{GroupBy: []string{"team"}}, sizer.Settings{}},
		"Group/team=a:reader":   {sizer.Config{GroupBy: []string{"team"}, RoleBy: []string{"role"}}, sizer.Settings{}},
		"Group/shop:reader":     {sizer.Config{GroupBy: []string{"team"}, RoleBy: []string{"role"}}, sizer.Settings{Group: "shop"}},
	} {
		s := sizerOf(t, tc.config, web)
		subject, err := s.ResolveWith(t.Context(), web.Pod(""), tc.settings)
		require.NoError(t, err, want)
		assert.Equal(t, "default/"+want, subject.Target.Workload.String())

		subject, err = s.ResolveTemplate(t.Context(), sizer.Template{
			APIVersion: "apps/v1", Kind: "ReplicaSet", Object: web.Objects[1].(*appsv1.ReplicaSet).ObjectMeta, Pod: web.Template, Settings: tc.settings,
		})
		require.NoError(t, err, want)
		assert.Equal(t, "default/"+want, subject.Target.Workload.String())
	}
}

func TestUnlikePodsUnderOneOwnerAreAWarning(t *testing.T) {
	for name, tc := range map[string]struct {
		groupBy []string
		usage   []float64
		warns   bool
	}{
		"unlike":     {nil, []float64{80, 6000, 500}, true},
		"uneven":     {nil, []float64{2000, 6000}, false},
		"told apart": {[]string{"app"}, []float64{80, 6000}, false},
	} {
		s, usage := sizerOf(t, sizer.Config{GroupBy: tc.groupBy}), map[*sizer.Subject]float64{}
		for i, mebibytes := range tc.usage {
			pod := sizertest.Pod(fmt.Sprint("pod-", i), sizertest.Container("app", "", ""))
			pod.Labels, pod.OwnerReferences = map[string]string{"app": pod.Name}, podtest.OwnedBy("v1", "Service", "virtual")
			sizertest.Start(pod, "n1", monday)
			subject, err := s.ResolveWith(t.Context(), pod, sizer.Settings{Mode: sizer.ModeCreate})
			require.NoError(t, err)
			usage[subject] = mebibytes
		}
		now := observeWeek(t, usage)
		for subject := range usage {
			decision, err := subject.Admit(t.Context(), now)
			require.NoError(t, err)
			assert.Equal(t, tc.warns, slices.ContainsFunc(decision.Warnings, func(w sizer.Warning) bool { return w.Kind == sizer.WarningUnlikePods }), name)
		}
	}
}

func TestSettingsAnnotationAndRecommenderLayerFieldByField(t *testing.T) {
	rec, err := recommender.New(recommender.Config{Policy: recommender.Policy{MinHistorySeconds: 60, KeyBy: recommender.LevelClass}})
	require.NoError(t, err)
	web := sizertest.Deployment("web", sizer.ModeCreate, sizertest.Container("app", "memory=1Gi", ""))
	web.Objects[0].GetAnnotations()[sizer.PolicyAnnotation] = "{keyBy: workload, containers: [{name: app, cpu: {risk: low, marginPercent: 5}}]}"
	given := &recommender.Policy{Containers: []recommender.ContainerPolicy{{Name: "app", CPU: recommender.ResourcePolicy{MarginPercent: 9}}}}
	subject, err := sizerOf(t, sizer.Config{Recommender: rec}, web).ResolveWith(t.Context(), web.Pod("a"), sizer.Settings{Policy: given})
	require.NoError(t, err)
	assert.Equal(t, &recommender.Policy{
		MinHistorySeconds: 60, KeyBy: recommender.LevelWorkload,
		Containers: []recommender.ContainerPolicy{{Name: "app", CPU: recommender.ResourcePolicy{Risk: recommender.RiskLow, MarginPercent: 9}}},
	}, subject.Policy)
}
