package sizer_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer"
)

// advised is a recommender that gives a scenario's advice.
type advised struct {
	recommender.Observer
	advice *target.Advice
}

func (a advised) Policy(recommender.Workload) *recommender.Policy { return a.advice.Policy.DeepCopy() }

func (a advised) Ask(q recommender.Query) (recommender.Recommendation, error) {
	for _, c := range slices.Concat(a.advice.InitContainers, a.advice.Containers) {
		if c.Name == q.Container.Name {
			return c.Recommendation, nil
		}
	}
	return recommender.Recommendation{}, nil
}

// defaulted returns a template's pod as it reaches a webhook.
func defaulted(template *corev1.PodTemplateSpec, limitRanges []corev1.LimitRange) *corev1.Pod {
	template = template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.OwnerReferences, pod.Spec.NodeName = "shop", podtest.OwnedBy("apps/v1", "DaemonSet", "agent"), "n1"
	fill := func(list *corev1.ResourceList, sources ...corev1.ResourceList) {
		for _, source := range sources {
			for name, value := range source {
				if *list == nil {
					*list = corev1.ResourceList{}
				}
				if _, has := (*list)[name]; !has {
					(*list)[name] = value
				}
			}
		}
	}
	for container := range podspec.Containers(&pod.Spec) {
		fill(&container.Resources.Requests, container.Resources.Limits)
	}
	if own := pod.Spec.Resources; own != nil && len(own.Limits) > 0 {
		fill(&own.Requests, containersRequests(&pod.Spec), own.Limits)
	}
	for container := range podspec.Containers(&pod.Spec) {
		for _, limitRange := range limitRanges {
			for _, item := range limitRange.Spec.Limits {
				if item.Type == corev1.LimitTypeContainer {
					fill(&container.Resources.Limits, item.Default, item.Max)
					fill(&container.Resources.Requests, item.DefaultRequest, item.Default, item.Max, item.Min)
				}
			}
		}
	}
	return pod
}

// containersRequests returns the most that a pod's containers ask for at one time.
func containersRequests(spec *corev1.PodSpec) corev1.ResourceList {
	running, most := corev1.ResourceList{}, corev1.ResourceList{}
	for container, role := range podspec.Containers(spec) {
		for name, request := range container.Resources.Requests {
			sum := running[name].DeepCopy()
			sum.Add(request)
			if role != podspec.Init {
				running[name] = sum
			}
			if sum.Cmp(most[name]) >= 0 {
				most[name] = sum
			}
		}
	}
	return most
}

// sizes compares by value, since one amount has several spellings.
func sizes(containers ...fit.Container) (all [][4]int64) {
	for _, c := range containers {
		r := &c.Resources
		all = append(all, [4]int64{r.Requests.Cpu().MilliValue(), r.Limits.Cpu().MilliValue(), r.Requests.Memory().Value(), r.Limits.Memory().Value()})
	}
	return all
}

func sizesIn(pod *corev1.Pod) (all [][4]int64) {
	for container := range podspec.Containers(&pod.Spec) {
		all = append(all, sizes(fit.Container{Resources: container.Resources})...)
	}
	return all
}

func TestANewPodItsTemplateAPlanAndAProvisionerGetTheSameSize(t *testing.T) {
	ctx, changed := t.Context(), 0
	rapid.Check(t, func(t *rapid.T) {
		scenario := podtest.RandomScenario(t)
		set := appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "agent", Annotations: map[string]string{sizer.ModeAnnotation: "create"}}}
		set.Spec.Template.Spec = scenario.Pod.Spec
		set.Status.DesiredNumberScheduled = rapid.Int32Range(1, 3).Draw(t, "nodes")
		node := newNode("n1", "medium", rapid.SampledFrom([]string{"cpu=1 memory=1Gi", "cpu=64 memory=256Gi"}).Draw(t, "node"))
		cluster := new(sizer.Snapshot)
		cluster.Set(&set, node, &corev1.ResourceQuota{ObjectMeta: set.ObjectMeta, Spec: corev1.ResourceQuotaSpec{Hard: scenario.Quota}})
		for i := range scenario.LimitRanges {
			scenario.LimitRanges[i].Namespace = "shop"
			cluster.Set(&scenario.LimitRanges[i])
		}
		s, err := sizer.New(sizer.Config{Recommender: advised{advice: &scenario.Advice}, Cluster: cluster})
		require.NoError(t, err)
		admit := func(subject *sizer.Subject, err error) sizer.Decision {
			require.NoError(t, err)
			d, err := subject.Admit(ctx, monday)
			if err != nil {
				require.ErrorIs(t, err, fit.ErrUnsatisfiable)
			}
			return d
		}
		untouched := set.DeepCopy()

		pod := defaulted(&set.Spec.Template, scenario.LimitRanges)
		if d := admit(s.Resolve(ctx, pod.DeepCopy())); d.Action == sizer.ActionResize {
			changed++
			require.NoError(t, applyPatch(pod, d.Patch()))
		}
		want := sizesIn(pod)
		again := admit(s.Resolve(ctx, pod))
		assert.Empty(t, string(again.Patch()), "the webhook, called again: %v", again)
		plan := admit(s.Resolve(ctx, podtest.Run(pod)))
		assert.Equal(t, sizer.ActionNone, plan.Action, "the plan for the running pod: %v", plan)

		sized := set.DeepCopy()
		if d := admit(s.ResolveTemplate(ctx, sizer.Template{
			APIVersion: "apps/v1", Kind: "DaemonSet", Object: set.ObjectMeta, Pod: &set.Spec.Template, Replicas: set.Status.DesiredNumberScheduled,
			Flavors: []sizer.Flavor{{Labels: node.Labels, Capacity: node.Status.Capacity}},
		})); d.Action == sizer.ActionResize {
			require.NoError(t, applyPatch(sized, d.PatchAt("/spec/template")))
		}
		// A pod is held to the pod-level requests that the API server adds. A template is sized before that.
		if equality.Semantic.DeepEqual(set.Spec.Template.Spec.Resources, pod.Spec.Resources) {
			assert.Equal(t, want, sizesIn(defaulted(&sized.Spec.Template, scenario.LimitRanges)), "the template")
		}

		daemons, err := s.Daemons(ctx, monday, []appsv1.DaemonSet{set}, sizer.Settings{})
		require.NoError(t, err)
		daemons.On(newNode("", "other", "cpu=2 memory=2Gi"))
		provisioned := daemons.On(node)
		require.Len(t, provisioned, 1)
		assert.Equal(t, want, sizes(provisioned[0].Containers...), "the provisioner")
		scheduled := fit.Reserved([]corev1.Pod{*pod}, nil)
		assert.InDelta(t, scheduled.Cpu().AsApproximateFloat64(), provisioned[0].CPU, 1e-3)
		assert.InDelta(t, scheduled.Memory().AsApproximateFloat64(), provisioned[0].Memory, 4)
		assert.Equal(t, untouched, &set)
	})
	assert.Positive(t, changed)
}

func TestAProvisionerGetsOnlyTheDaemonsThatRunOnTheNode(t *testing.T) {
	w := newWorld(t, wanting(0.1, 0))
	sets := make([]appsv1.DaemonSet, 5)
	for i, mode := range []string{"create", "", "wrong", "create", "create"} {
		sets[i].ObjectMeta = metav1.ObjectMeta{Namespace: "shop", Name: string(rune('a' + i)), Annotations: map[string]string{sizer.ModeAnnotation: mode}}
		sets[i].Spec.Template.Spec.Containers = []corev1.Container{app("", "cpu=1")}
		sets[i].Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
	}
	sets[3].Spec.Template.Spec.NodeSelector = map[string]string{"pool": "other"}
	sets[4].Spec.Template.Spec.Tolerations = nil
	node := newNode("", "gpu", "cpu=8 memory=32Gi")
	node.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}, {Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute}}

	daemons, err := w.sizer.Daemons(t.Context(), w.now, sets, sizer.Settings{})
	require.NoError(t, err)
	pods := daemons.On(node)
	require.Len(t, pods, 3)
	assert.Equal(t, []float64{0.1, 1, 1}, []float64{pods[0].CPU, pods[1].CPU, pods[2].CPU})
	assert.NoError(t, pods[1].Err)
	assert.ErrorIs(t, pods[2].Err, sizer.ErrInvalidAnnotation)
}

func TestATemplateIsSizedForTheMostDemandingOfItsFlavors(t *testing.T) {
	workload := recommender.Workload{Namespace: "shop", Kind: "Deployment", Name: "web"}
	w := newWorld(t, withHistory(workload))
	gpu := newNode("g1", "large", "cpu=16 memory=64Gi")
	gpu.Labels["pool"] = "gpu"
	gpu.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	w.cluster.Set(gpu)
	small := sizer.Flavor{Labels: map[string]string{corev1.LabelInstanceTypeStable: "small"}, Capacity: podtest.List("cpu=4 memory=16Gi")}
	byPool := sizer.Flavor{Labels: map[string]string{"pool": "gpu"}, Tolerations: []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}}
	request := func(flavors ...sizer.Flavor) float64 {
		template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{app("memory=8Gi", "")}}}
		subject, err := w.sizer.ResolveTemplate(t.Context(), sizer.Template{
			APIVersion: "apps/v1", Kind: "Deployment", Object: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
			Pod: template, Flavors: flavors, Settings: sizer.Settings{Mode: sizer.ModeCreate},
		})
		require.NoError(t, err)
		d, err := subject.Admit(t.Context(), w.now)
		require.NoError(t, err)
		d.Apply(&template.ObjectMeta, &template.Spec)
		return template.Spec.Containers[0].Resources.Requests.Memory().AsApproximateFloat64() / mi
	}
	assert.InDelta(t, 480, request(small), 80)
	assert.InDelta(t, 1900, request(byPool), 300)
	assert.Equal(t, request(byPool), request(small, byPool))

	_, err := w.sizer.ResolveTemplate(t.Context(), sizer.Template{Kind: "Job"})
	assert.ErrorIs(t, err, recommender.ErrInvalidValue)
}
