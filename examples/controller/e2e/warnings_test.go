package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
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

// awaitWarned waits until a workload has the warning in its status, as an event and as a metric.
func (w *world) awaitWarned(t *testing.T, leader *replica, workload client.Object, kind sizer.WarningKind, words string) {
	t.Helper()
	w.awaitStatus(t, workload, func(c *assert.CollectT, status workloadStatus) {
		assert.True(c, slices.ContainsFunc(status.Warnings, func(w workloadstatus.PodWarning) bool {
			return w.Kind == kind && strings.Contains(w.Message, words)
		}), "%v lacks %s with %q", status.Warnings, kind, words)
		var events corev1.EventList
		require.NoError(c, w.admin.List(t.Context(), &events, client.InNamespace(workload.GetNamespace()),
			client.MatchingFields{"reason": string(kind), "type": "Warning", "involvedObject.uid": string(workload.GetUID())}))
		assert.True(c, slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, words) }), "no event has %q", words)
		assert.Equal(c, 1.0, leader.gauge(c, "podfit_warning{", workload.GetNamespace(), string(kind), `"`+workload.GetName()+`"`))
	})
}

// admissionWarnings returns what kubectl would print on creating the pod.
func (w *world) admissionWarnings(t require.TestingT, pod *corev1.Pod) string {
	var text strings.Builder
	config := rest.CopyConfig(w.Config)
	config.WarningHandler = rest.NewWarningWriter(&text, rest.WarningWriterOptions{})
	_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods(pod.Namespace).Create(context.Background(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	require.NoError(t, err)
	return text.String()
}

func (s scenario) cappedInEveryMode(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 16)
	var workloads []*appsv1.Deployment
	for _, mode := range []string{"report", "create", "in-place", "auto", "restore"} {
		web := deployment(namespace, mode, mode, "cpu=200m memory=1Gi", "")
		web.Annotations[policyKey] = "cpu: {maxTemplate: true}"
		s.create(t, web)
		workloads = append(workloads, web)
	}
	s.running(t, namespace, len(workloads))
	s.metrics.play(t, namespace, steady("cpu=500m memory=200Mi"))

	const words = "cannot be given the cpu that it needs"
	for _, web := range workloads {
		s.awaitWarned(t, s.leader, web, sizer.WarningCapped, words)
		next := sibling(&s.pods(t, namespace, client.MatchingLabels{"app": web.Name})[0], &web.Spec.Template)
		assert.Contains(t, s.admissionWarnings(t, next), "podfit: app: it "+words, web.Name)
	}
	assert.GreaterOrEqual(t, s.leader.gauge(t, "podfit_admission_warnings_total{", "Capped"), float64(len(workloads)))
}

func (s scenario) warningsWithoutPods(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 4)
	nightly := cronJob(namespace, "nightly")
	nightly.Spec.JobTemplate.Spec.Template.Spec.Containers[0] = podtest.Container("app", "memory=100Mi", "memory=100Mi")
	s.create(t, nightly)
	run := runOf(nightly, "nightly-1")
	s.create(t, run)
	s.killForMemory(t, &s.running(t, namespace, 1)[0])
	s.awaitWarned(t, s.leader, nightly, sizer.WarningTemplateTooSmall, "memory limit")

	require.NoError(t, s.admin.Delete(t.Context(), run, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	eventually(t, func(c *assert.CollectT) { assert.Empty(c, s.leader.metricLines(c, "podfit_saved{", namespace)) })
	s.awaitWarned(t, s.leader, nightly, sizer.WarningTemplateTooSmall, "memory limit")
}

func (s scenario) neverValid(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 4)
	web := deployment(namespace, "web", "in-place", webRequests, "")
	web.Annotations[policyKey] = "memory: {mni: 600Mi}"
	s.create(t, web)
	next := sibling(&s.running(t, namespace, 1)[0], &web.Spec.Template)
	s.metrics.play(t, namespace, steady(webUsage))

	s.awaitWarned(t, s.leader, web, sizer.WarningInvalidAnnotation, "mni")
	s.awaitEvent(t, namespace, "Recommended", `memory \d+Mi`)
	assert.Contains(t, s.admissionWarnings(t, next), "mni")
	assertRequests(t, s.admit(t, next), webRequests)
	assert.Zero(t, s.resizes(t, namespace, "web"))
}

func (w *world) typoAndRestart(t *testing.T) {
	namespace, file := w.Namespace(t), filepath.Join(t.TempDir(), "podfit.db")
	first := w.startOnFile(t, file, "--namespaces="+namespace)
	pod, next := w.runWeb(t, namespace)
	web := deployment(namespace, "web", "", "", "")
	w.annotate(t, web, policyKey, "cpu: {min: 600m}")
	w.metrics.play(t, namespace, steady(webUsage))
	w.killForMemory(t, pod)
	w.awaitWarned(t, first, web, sizer.WarningTemplateTooSmall, "memory limit")
	first.Stop()

	w.annotate(t, web, policyKey, "cpu: {mni: 700m}")
	second := w.startOnFile(t, file, "--namespaces="+namespace)
	w.routeWebhook(t, second)
	w.awaitWarned(t, second, web, sizer.WarningInvalidAnnotation, "mni")
	w.awaitWarned(t, second, web, sizer.WarningTemplateTooSmall, "memory limit")
	sized := w.admit(t, next)
	assertRequests(t, sized, "cpu=600m")
	assert.Greater(t, resources(sized).Limits.Memory().Value(), int64(1<<30))

	w.annotate(t, web, policyKey, "cpu: {min: 700m}")
	w.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) {
		assert.NotContains(c, fmt.Sprint(status.Warnings), "mni")
	})
	assertRequests(t, w.admit(t, next), "cpu=700m")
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
	assert.Empty(t, r.metricLines(t, "podfit_warning{", "healthy"))
}
