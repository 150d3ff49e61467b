package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/workloadstatus"
)

type workloadStatus = workloadstatus.Status

func (w *world) awaitStatus(t *testing.T, workload client.Object, check func(c *assert.CollectT, status workloadStatus)) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		var status workloadStatus
		require.NoError(c, w.admin.Get(t.Context(), client.ObjectKeyFromObject(workload), workload))
		require.NoError(c, json.Unmarshal([]byte(workload.GetAnnotations()[statusKey]), &status))
		check(c, status)
	})
}

func (w *world) awaitPods(t *testing.T, namespace string, check func(c *assert.CollectT, pod *corev1.Pod)) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		pods := w.pods(c, namespace)
		require.NotEmpty(c, pods)
		for i := range pods {
			check(c, &pods[i])
		}
	})
}

// eventCount counts podfit's events in a namespace, repeats too.
func (w *world) eventCount(t *testing.T, namespace string) (count int32) {
	var list corev1.EventList
	require.NoError(t, w.admin.List(t.Context(), &list, client.InNamespace(namespace), client.MatchingFields{"source": "podfit"}))
	for _, event := range list.Items {
		count += event.Count
	}
	return count
}

func (r *replica) statusWrites(namespace string) (count int) {
	for _, request := range r.made() {
		if request.method == http.MethodPatch && strings.Contains(request.path, namespace+"/deployments/") {
			count++
		}
	}
	return count
}

func (r *replica) gauge(t require.TestingT, words ...string) float64 {
	lines := r.metricLines(t, words...)
	require.Len(t, lines, 1, words)
	value, err := strconv.ParseFloat(lines[0][strings.LastIndex(lines[0], " ")+1:], 64)
	require.NoError(t, err)
	return value
}

func (s scenario) summaryRestoreAndReset(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 8)
	web := deployment(namespace, "web", "report", webRequests, "")
	web.Spec.Replicas = new(int32(2))
	s.create(t, web)
	next := sibling(&s.running(t, namespace, 2)[0], &web.Spec.Template)
	s.metrics.play(t, namespace, steady(webUsage))
	s.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) {
		assert.Equal(c, 2, status.Pods)
		assert.Equal(c, "2Gi", status.Template.Memory().String())
		assert.True(c, status.Saved.Cpu().IsZero())
		assert.InDelta(c, 280, status.Recommended.Cpu().MilliValue(), 80)
		require.Len(c, status.Targets, 1)
		assert.Equal(c, "c8", status.Targets[0].Class)
		assert.Contains(c, status.Targets[0].Containers[0].Memory.Explanation, "of history")
	})
	assert.EqualValues(t, 1, web.Generation, "the status counted as a change of the spec")
	assert.InDelta(t, 1.72, s.leader.gauge(t, "podfit_saveable{", namespace, `"cpu"`), 0.08)

	s.annotate(t, web, modeKey, "in-place")
	s.awaitPods(t, namespace, func(c *assert.CollectT, pod *corev1.Pod) { assertSizedFor(c, pod, webUsage, 2) })
	s.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) {
		saved := int64(2000)
		for _, pod := range s.pods(c, namespace) {
			saved -= resources(&pod).Requests.Cpu().MilliValue()
		}
		assert.Equal(c, saved, status.Saved.Cpu().MilliValue())
		assert.Equal(c, float64(saved)/1000, s.leader.gauge(c, "podfit_saved{", namespace, `"cpu"`))
	})

	s.annotate(t, web, modeKey, "restore")
	s.awaitPods(t, namespace, func(c *assert.CollectT, pod *corev1.Pod) { assertRequests(c, pod, webRequests) })
	assertRequests(t, s.admit(t, next), webRequests)

	s.annotate(t, web, modeKey, "create")
	s.annotate(t, web, resetKey, "now")
	s.awaitEvent(t, namespace, "ResetRefused", `"now", want the present time`)
	assertSizedFor(t, s.admit(t, next), webUsage, 1.8)
	s.annotate(t, web, resetKey, time.Now().Format(time.RFC3339))
	s.awaitEvent(t, namespace, "HistoryReset", "Deployment/web")
	s.metrics.play(t, namespace, steady(webUsage)) // all of it from before the reset
	assertRequests(t, s.admit(t, next), webRequests)

	s.annotate(t, web, modeKey, "off")
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, s.admin.Get(t.Context(), client.ObjectKeyFromObject(web), web))
		assert.NotContains(c, web.Annotations, statusKey)
	})
}

func (s scenario) guaranteedSavesNothing(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 8)
	web := deployment(namespace, "web", "report", webRequests, webRequests)
	s.create(t, web)
	s.running(t, namespace, 1)
	s.metrics.play(t, namespace, steady(webUsage))
	s.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) {
		require.Len(c, status.Targets, 1)
		require.Equal(c, "ready", status.Targets[0].Containers[0].Memory.State)
		assert.Equal(c, status.Template, status.Recommended)
	})
	assert.Zero(t, s.leader.gauge(t, "podfit_saveable{", namespace, `"memory"`))
}

func (w *world) firstWeek(t *testing.T) {
	namespace := w.Namespace(t)
	w.addNode(t, namespace, 4)
	w.startAlone(t, namespace, "--min-history=0") // the flag's default, where the other tests have six hours
	web := deployment(namespace, "web", "in-place", "cpu=1 memory=100Mi", "")
	w.create(t, web)
	w.running(t, namespace, 1)
	w.metrics.play(t, namespace, steady(webUsage))

	w.awaitPods(t, namespace, func(c *assert.CollectT, pod *corev1.Pod) { assertSizedFor(c, pod, "memory=200Mi", 2) })
	assertRequests(t, &w.pods(t, namespace)[0], "cpu=1")
	w.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) {
		assert.WithinDuration(c, time.Now().Add(7*24*time.Hour-steps*step), status.ReadyAt.Time, 2*time.Hour)
		assert.Equal(c, "1", status.Recommended.Cpu().String())
	})
}

func (s scenario) quietAndDeleted(t *testing.T) {
	namespace := s.Namespace(t)
	pod, _ := s.runWeb(t, namespace)
	s.metrics.play(t, namespace, steady(webUsage))
	s.awaitEvent(t, namespace, "Recommended", `cpu \d+m`)
	s.metrics.play(t, namespace, steady(webUsage))
	web := deployment(namespace, "web", "", "", "")
	s.annotate(t, web, modeKey, "in-place")
	s.awaitPods(t, namespace, func(c *assert.CollectT, pod *corev1.Pod) { assertSizedFor(c, pod, webUsage, 1.8) })
	scale := func(replicas int) {
		require.NoError(t, s.admin.Patch(t.Context(), web, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas))))
		s.running(t, namespace, replicas)
	}
	scale(4)
	s.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) {
		assert.GreaterOrEqual(c, status.Pods, 3)
		assert.Less(c, status.Requested.Cpu().MilliValue(), int64(200*status.Pods))
	})
	s.metrics.play(t, namespace, steady(webUsage))
	events, writes := s.eventCount(t, namespace), s.leader.statusWrites(namespace)
	scale(5)
	s.metrics.play(t, namespace, steady(webUsage))
	assert.Equal(t, events+1, s.eventCount(t, namespace), "the new pod's size is all the news")
	assert.Equal(t, writes, s.leader.statusWrites(namespace))
	for _, object := range []client.Object{web, &s.pods(t, namespace, client.MatchingFields{"metadata.name": pod.Name})[0]} {
		assert.True(t, slices.ContainsFunc(object.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "podfit" }), object.GetName())
	}

	require.NotEmpty(t, s.leader.metricLines(t, "podfit_saved{", namespace))
	require.NotEmpty(t, s.leader.targets(t, namespace))
	require.NoError(t, s.admin.Delete(t.Context(), deployment(namespace, pod.Labels["app"], "", "", "")))
	eventually(t, func(c *assert.CollectT) { assert.Empty(c, s.leader.metricLines(c, namespace)) })
}

// pause stops every workload, so it cannot run beside other scenarios.
func (s scenario) pause(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 4)
	web := deployment(namespace, "web", "in-place", webRequests, "")
	pause := &corev1.ConfigMap{ObjectMeta: named(home, "podfit-pause", "")}
	s.create(t, pause, web)
	next := sibling(&s.running(t, namespace, 1)[0], &web.Spec.Template)
	s.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) { assert.True(c, status.Paused) })
	s.metrics.play(t, namespace, steady(webUsage))
	s.awaitEvent(t, namespace, "NotResized", `paused.*cpu \d+m`)
	assertRequests(t, s.admit(t, next), webRequests)
	assertRequests(t, &s.pods(t, namespace)[0], webRequests)
	assert.Contains(t, s.leader.metricLines(t, "podfit_paused"), "podfit_paused 1")

	require.NoError(t, s.admin.Delete(t.Context(), pause))
	s.awaitPods(t, namespace, func(c *assert.CollectT, pod *corev1.Pod) { assertSizedFor(c, pod, webUsage, 2) })
	assertSizedFor(t, s.admit(t, next), webUsage, 1.8)
}
