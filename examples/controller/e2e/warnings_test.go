package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
)

// awaitWarning waits for one warning event on an object of each of the kinds.
func (w *world) awaitWarning(t *testing.T, namespace, reason, pattern string, kinds ...string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		var list corev1.EventList
		require.NoError(c, w.admin.List(t.Context(), &list, client.InNamespace(namespace), client.MatchingFields{"reason": reason, "type": "Warning"}))
		var warned []string
		for _, event := range list.Items {
			assert.Regexp(c, pattern, event.Message)
			warned = append(warned, event.InvolvedObject.Kind)
		}
		assert.ElementsMatch(c, kinds, warned, reason)
	})
}

// putInOOMLoop gives the namespace's one pod a container that keeps being killed.
func (w *world) putInOOMLoop(t *testing.T, namespace, container string) {
	eventually(t, func(c *assert.CollectT) {
		pods := w.pods(c, namespace)
		require.Len(c, pods, 1)
		statuses := &pods[0].Status.InitContainerStatuses
		if pods[0].Spec.Containers[0].Name == container {
			statuses = &pods[0].Status.ContainerStatuses
		}
		*statuses = []corev1.ContainerStatus{{
			Name: container, RestartCount: 3, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
				Reason: "OOMKilled", ExitCode: 137, StartedAt: metav1.NewTime(time.Now().Add(-time.Second)), FinishedAt: metav1.Now(),
			}},
		}}
		assert.NoError(c, w.admin.Status().Update(t.Context(), &pods[0]))
	})
}

func (s scenario) oomLoopOfInitContainer(t *testing.T) {
	namespace := s.Namespace(t)
	web := deployment(namespace, "web", "report", webRequests, "")
	web.Spec.Template.Spec.InitContainers = []corev1.Container{podtest.Container("migrate", "", "memory=64Mi")}
	web.Spec.Template.Spec.SchedulerName = "none"
	s.create(t, web)

	s.putInOOMLoop(t, namespace, "migrate")

	s.awaitWarning(t, namespace, "OOMLoop", "migrate: ", "Pod", "Deployment")
	assert.Equal(t, 1.0, s.leader.gauge(t, "podfit_warning{", namespace, "OOMLoop"))
}

func (s scenario) killsNeedNewPod(t *testing.T) {
	namespace := s.Namespace(t)
	web := deployment(namespace, "web", "create", "memory=32Mi", "memory=100Mi")
	web.Spec.Template.Spec.NodeName = s.addNode(t, namespace, 4)
	web.Spec.Template.Labels[untendedLabel] = "true"
	s.create(t, web)

	s.putInOOMLoop(t, namespace, "app")

	s.awaitWarning(t, namespace, "NeedsNewPod", "app", "Pod", "Deployment")
	assert.Zero(t, s.resizes(t, namespace, "web"), "a container that is down was resized")
}

func (s scenario) revertedShrink(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 4)
	s.create(t, deployment(namespace, "web", "in-place", "cpu=120m memory=600Mi", ""))
	pod := &s.running(t, namespace, 1)[0]
	s.metrics.play(t, namespace, steady(webUsage))
	s.awaitPods(t, namespace, func(c *assert.CollectT, pod *corev1.Pod) { assertSizedFor(c, pod, webUsage, 2) })

	s.killForMemory(t, pod)

	s.awaitWarning(t, namespace, "Reverted", `memory request \d+Mi -> 600Mi`, "Pod")
	assertRequests(t, &s.pods(t, namespace)[0], "memory=600Mi")
}

func (w *world) warningsFromHistory(t *testing.T) {
	const mi = 1 << 20
	namespace, file, now := w.Namespace(t), filepath.Join(t.TempDir(), "podfit.db"), time.Now()
	w.addNode(t, namespace, 16)
	withHistory(t, file, func(rec *recommender.Recommender) {
		of := func(workload string) recommender.Container {
			return recommender.Container{Workload: recommender.Workload{Namespace: namespace, Kind: "Deployment", Name: workload}, Name: "app", Pod: "old"}
		}
		const day = 24 * time.Hour
		for uptime := step; uptime <= day; uptime += step {
			usual := recommender.Sample{Time: now.Add(uptime - day), Window: step, CPU: recommender.Measured(0.1), Memory: recommender.Measured(90 * mi)}
			leaky, pinned := usual, usual
			leaky.Memory.Value += 10 * mi * uptime.Hours()
			pinned.CPULimit = 0.1
			for workload, sample := range map[string]recommender.Sample{"healthy": usual, "hungry": usual, "leaky": leaky, "pinned": pinned} {
				require.NoError(t, rec.Observe(of(workload), sample))
			}
		}
		require.NoError(t, rec.ObserveOOM(of("hungry"), recommender.OOMKill{Time: now, Limit: 400 * mi}))
	})
	r := w.startOnFile(t, file, "--namespaces="+namespace)

	w.create(t,
		deployment(namespace, "healthy", "report", "", "cpu=1 memory=1Gi"), deployment(namespace, "hungry", "report", "", "cpu=1 memory=100Mi"),
		deployment(namespace, "leaky", "report", "", "cpu=1 memory=1Gi"), deployment(namespace, "pinned", "report", "", "cpu=100m memory=1Gi"))

	for reason, workload := range map[string]string{"AtCeiling": "hungry", "MemoryLeak": "leaky", "Throttled": "pinned"} {
		w.awaitWarning(t, namespace, reason, "^app: ", "Pod", "Deployment")
		assert.Equal(t, 1.0, r.gauge(t, "podfit_warning{", reason, workload))
	}
	assert.Len(t, r.metricLines(t, "podfit_warning{"), 3)
}
