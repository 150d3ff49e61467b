package fit_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
)

// cluster has one Deployment, one node and a real recommender.
type cluster struct {
	tb       testing.TB
	rec      *recommender.Recommender
	resolver target.Resolver
	now      time.Time
}

func newCluster(tb testing.TB, policy recommender.Policy) *cluster {
	rec, err := recommender.New(recommender.Config{Policy: policy})
	require.NoError(tb, err)
	replicaSet := &metav1.ObjectMeta{OwnerReferences: podtest.OwnedBy("apps/v1", "Deployment", "web")}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelInstanceTypeStable: "m.large"}},
		Status:     corev1.NodeStatus{Capacity: list("cpu=8 memory=32Gi"), Allocatable: list("cpu=7800m memory=30Gi")},
	}
	return &cluster{tb: tb, rec: rec, now: monday, resolver: target.Resolver{
		Owner: func(context.Context, string, metav1.OwnerReference) (*metav1.ObjectMeta, error) {
			return replicaSet, nil
		},
		Node: func(context.Context, string) (*corev1.Node, error) { return node, nil },
	}}
}

// run places the pod and observes the same usage in each container for some hours.
func (c *cluster) run(pod *corev1.Pod, hours int, usage corev1.ResourceList) {
	pod.OwnerReferences, pod.Spec.NodeName = podtest.OwnedBy("apps/v1", "ReplicaSet", "web-1"), "n1"
	resolved, err := c.resolver.Resolve(c.tb.Context(), pod)
	require.NoError(c.tb, err)
	for range hours * 12 {
		c.now = c.now.Add(5 * time.Minute)
		for _, container := range pod.Spec.Containers {
			sample := target.NewSample(pod, container.Name, c.now, 5*time.Minute, usage)
			require.NoError(c.tb, c.rec.Observe(resolved.Container(pod, container.Name), sample))
		}
	}
}

func (c *cluster) size(pod *corev1.Pod, opts fit.Options) (fit.Result, error) {
	resolved, err := c.resolver.Resolve(c.tb.Context(), pod)
	if err != nil {
		return fit.Result{}, err
	}
	return fit.Pod(pod, resolved.Recommend(c.rec, pod), opts)
}

func TestRequestsDoNotDriftUnderAnHPA(t *testing.T) {
	for name, policy := range map[string]recommender.ResourcePolicy{"its target": {HPATargetPercent: 80}, "uncontrolled": {Controlled: new(false)}} {
		t.Run(name, func(t *testing.T) {
			c, pod := newCluster(t, recommender.Policy{CPU: policy}), app("cpu=1", "")
			for range 10 {
				usage := pod.Spec.Containers[0].Resources.Requests.Cpu()
				usage.SetMilli(usage.MilliValue() * 80 / 100)
				c.run(pod, 24, corev1.ResourceList{"cpu": *usage})
				result, err := c.size(pod, fit.Options{})
				require.NoError(t, err)
				result.Apply(&pod.Spec)
			}
			assert.InDelta(t, 1000, pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue(), 100)
		})
	}
}

func TestRenamedContainerGetsTheWholePodMinimumAndTheOldOneExpires(t *testing.T) {
	c := newCluster(t, recommender.Policy{PodMinMemory: quantity("250Mi")})
	c.run(podtest.Pod(container("a", "", "")), 6, list("memory=20Mi"))
	c.now = c.now.Add(recommender.DefaultRetention - 3*time.Hour)
	pod := podtest.Pod(container("b", "", ""))
	c.run(pod, 6, list("memory=20Mi"))

	result, err := c.size(pod, fit.Options{})
	require.NoError(t, err)
	assert.Equal(t, "250Mi", show(&result))

	c.rec.Expire(c.now)
	require.NotEmpty(t, c.rec.Series())
	for _, series := range c.rec.Series() {
		assert.Equal(t, "b", series.Container.Name)
	}
}

func TestSlowStarterKeepsItsCPULimitAndReportsItsStartApart(t *testing.T) {
	c, pod := newCluster(t, *ratio), podtest.Run(app("cpu=500m", "cpu=1"))
	pod.Status.ContainerStatuses[0].State.Running.StartedAt.Time = c.now
	c.run(pod, 0, nil)
	resolved, err := c.resolver.Resolve(t.Context(), pod)
	require.NoError(t, err)
	c.now = c.now.Add(time.Minute)
	require.NoError(t, c.rec.Observe(resolved.Container(pod, "app"), target.NewSample(pod, "app", c.now, time.Minute, list("cpu=1"))))
	c.run(pod, 8*24, list("cpu=15m"))

	assert.GreaterOrEqual(t, resolved.Recommend(c.rec, pod).Containers[0].CPU.StartupPeak, 1.0)
	result, err := c.size(pod, fit.Options{})
	require.NoError(t, err)
	assert.Less(t, result.Containers[0].Resources.Requests.Cpu().MilliValue(), int64(40))
	assert.Equal(t, "1", result.Containers[0].Resources.Limits.Cpu().String())
}

func TestLimitStaysRaisedAfterTheKillHasFaded(t *testing.T) {
	for name, test := range map[string]struct {
		killed bool
		usage  string
		raised bool
	}{
		"usage above the limit":  {killed: true, usage: "memory=600Mi", raised: true},
		"usage under the limit":  {killed: true, usage: "memory=300Mi", raised: true},
		"no kill to account for": {usage: "memory=600Mi"},
	} {
		t.Run(name, func(t *testing.T) {
			c, pod := newCluster(t, recommender.Policy{}), app("memory=256Mi", "memory=512Mi")
			c.run(pod, 1, list("memory=300Mi"))
			if test.killed {
				resolved, err := c.resolver.Resolve(t.Context(), pod)
				require.NoError(t, err)
				require.NoError(t, c.rec.ObserveOOM(resolved.Container(pod, "app"), recommender.OOMKill{Time: c.now, Limit: 512 << 20}))
			}
			c.run(app("memory=256Mi", "memory=1Gi"), 20*24, list(test.usage))

			result, err := c.size(pod, fit.Options{})
			require.NoError(t, err)
			if limit := result.Containers[0].Resources.Limits.Memory().Value(); test.raised {
				assert.Greater(t, limit, int64(600<<20))
			} else {
				assert.Equal(t, int64(512<<20), limit)
			}
		})
	}
}

func BenchmarkResolveRecommendFit(b *testing.B) {
	c, pod := newCluster(b, recommender.Policy{}), twins("cpu=500m memory=512Mi", "memory=1Gi")
	c.run(pod, 8*24, list("cpu=120m memory=300Mi"))
	opts := perContainer(corev1.LimitRangeItem{Min: list("cpu=10m"), Max: list("memory=4Gi")})
	b.ReportAllocs()
	for b.Loop() {
		if result, err := c.size(pod, opts); err != nil || !result.Changed() {
			b.Fatal(result, err)
		}
	}
}

func BenchmarkFitOneContainer(b *testing.B) {
	pod := app("cpu=500m memory=512Mi", "memory=1Gi")
	advice := advise(pod, "cpu=120m memory=300000000")
	b.ReportAllocs()
	for b.Loop() {
		if result, err := fit.Pod(pod, advice, fit.Options{}); err != nil || !result.Changed() {
			b.Fatal(result, err)
		}
	}
}
