package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/bolt"
)

// withHistory loads the history in a bolt file, and saves what use makes of it.
func withHistory(t testing.TB, file string, use func(*recommender.Recommender)) {
	store, err := bolt.Open(file, bolt.Options{})
	require.NoError(t, err)
	defer store.Close()
	rec, err := recommender.New(recommender.Config{Store: store})
	require.NoError(t, err)
	require.NoError(t, rec.Load(t.Context()))
	use(rec)
	require.NoError(t, rec.Save(t.Context()))
}

func (s scenario) keyedByPod(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 8)
	web := deployment(namespace, "db", "in-place", "cpu=500m memory=1Gi", "")
	web.Annotations[policyKey] = "keyBy: pod"
	s.create(t, &appsv1.StatefulSet{ObjectMeta: web.ObjectMeta, Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(2)), PodManagementPolicy: appsv1.ParallelPodManagement, Selector: web.Spec.Selector, Template: web.Spec.Template,
	}})
	s.running(t, namespace, 2)
	usage := func(pod *corev1.Pod) string {
		return map[string]string{"db-0": "cpu=1500m memory=3Gi", "db-1": "cpu=100m memory=200Mi"}[pod.Name]
	}
	s.metrics.play(t, namespace, usage)
	s.awaitPods(t, namespace, func(c *assert.CollectT, pod *corev1.Pod) { assertSizedFor(c, pod, usage(pod), 2) })
	assert.Len(t, s.leader.metricLines(t, "podfit_target{", namespace, `class=""`), 2)
}

func (w *world) boostAndClock(t *testing.T) {
	namespace, file, now := w.Namespace(t), filepath.Join(t.TempDir(), "podfit.db"), time.Now()
	w.addNode(t, namespace, 16)
	withHistory(t, file, func(rec *recommender.Recommender) {
		office := recommender.Workload{Namespace: namespace, Kind: "Deployment", Name: "office"}
		require.NoError(t, rec.SetPolicy(office, &recommender.Policy{CPU: recommender.ResourcePolicy{FollowClock: new(true)}}))
		observe := func(workload string, ago, window, uptime time.Duration, cores float64) {
			c := recommender.Container{Workload: recommender.Workload{Namespace: namespace, Kind: "Deployment", Name: workload}, Name: "app", Pod: "old"}
			require.NoError(t, rec.Observe(c, recommender.Sample{Time: now.Add(-ago), Window: window, Uptime: uptime, CPU: recommender.Measured(cores)}))
		}
		const days, window = 14 * 24 * time.Hour, 10 * time.Minute
		observe("starter", days, time.Minute, time.Minute, 2)
		for ago := days - window; ago >= 0; ago -= window {
			observe("starter", ago, window, days-ago, 0.1)
			// The busy hours are on the other side of the clock from now.
			cores := 0.1
			if hour := ago / time.Hour % 24; hour >= 9 && hour < 15 {
				cores = 2
			}
			observe("office", ago, window, 0, cores)
		}
	})
	w.routeWebhook(t, w.startOnFile(t, file, "--namespaces="+namespace))

	starter := deployment(namespace, "starter", "create", "cpu=500m", "")
	starter.Annotations[policyKey] = "cpu: {startupBoost: true}"
	w.create(t, starter)
	w.awaitEvent(t, namespace, "Resized", "cpu request 2(...m)? -> 1..m.*gives its boost back")
	w.awaitPods(t, namespace, func(c *assert.CollectT, pod *corev1.Pod) { assertSizedFor(c, pod, "cpu=100m", 1.8) })
	require.NoError(t, w.admin.Delete(t.Context(), starter))
	w.running(t, namespace, 0)

	office := deployment(namespace, "office", "create", "cpu=500m", "")
	office.Annotations[policyKey] = "cpu: {followClock: true}"
	w.create(t, office)
	assertSizedFor(t, &w.running(t, namespace, 1)[0], "cpu=2", 1.8) // a pod that is not resized needs one size for all hours
	w.annotate(t, office, modeKey, "in-place")
	w.awaitEvent(t, namespace, "Resized", `cpu request 2\d{3}m -> \d{3}m.*, clock\)`)
}
