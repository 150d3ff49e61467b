package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (s scenario) resizeInPlace(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 16)
	guaranteed := deployment(namespace, "guaranteed", "in-place", "", "cpu=100m memory=180Mi")
	burstable := deployment(namespace, "burstable", "in-place", "cpu=1 memory=50Mi", "memory=512Mi")
	s.create(t, guaranteed, burstable, deployment(namespace, "best-effort", "in-place", "", ""))
	s.running(t, namespace, 3)
	current := func(c require.TestingT, app string) *corev1.Pod {
		pods := s.pods(c, namespace, client.MatchingLabels{"app": app})
		require.Len(c, pods, 1)
		return &pods[0]
	}
	uids := map[string]types.UID{guaranteed.Name: current(t, guaranteed.Name).UID, burstable.Name: current(t, burstable.Name).UID}

	const usage = "cpu=90m memory=200Mi"
	s.metrics.play(t, namespace, steady(usage))
	for app, class := range map[string]corev1.PodQOSClass{guaranteed.Name: corev1.PodQOSGuaranteed, burstable.Name: corev1.PodQOSBurstable} {
		var pod *corev1.Pod
		eventually(t, func(c *assert.CollectT) {
			pod = current(c, app)
			assertSizedFor(c, pod, usage, 2)
			assert.Equal(c, resources(pod), pod.Status.ContainerStatuses[0].Resources)
		})
		assert.Equal(t, class == corev1.PodQOSGuaranteed, equality.Semantic.DeepEqual(resources(pod).Requests, resources(pod).Limits))

		request, limit := resources(pod).Requests.Memory().Value(), resources(pod).Limits.Memory().Value()
		s.killForMemory(t, pod)
		eventually(t, func(c *assert.CollectT) {
			pod = current(c, app)
			assert.Greater(c, resources(pod).Requests.Memory().Value(), request)
			assert.Greater(c, resources(pod).Limits.Memory().Value(), limit)
		})
		assert.Less(t, resources(pod).Limits.Memory().Value(), limit*3/2, "one kill is one step")
		assert.Equal(t, class, pod.Status.QOSClass)
		assert.Equal(t, uids[app], pod.UID)
	}
	s.awaitEvent(t, namespace, "Resized", `memory limit 512Mi -> \d+Mi.*ran out of memory`)
	s.awaitEvent(t, namespace, "NeedsNewPod", "BestEffort")
	assert.Empty(t, resources(current(t, "best-effort")).Requests)
	assert.Empty(t, s.events(t, namespace, "ResizeFailed"))
}

func (s scenario) killedAndDeleted(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 4)
	web := deployment(namespace, "web", "create", "memory=32Mi", "memory=100Mi")
	s.create(t, web)
	pod := s.running(t, namespace, 1)[0]
	s.killForMemory(t, &pod)
	s.deletePods(t, namespace)
	eventually(t, func(c *assert.CollectT) {
		limit := resources(s.admit(c, sibling(&pod, &web.Spec.Template))).Limits.Memory()
		assert.True(c, limit.Value() > 100<<20 && limit.Value() <= 250<<20, "the limit is %s", limit)
	})
}

func (s scenario) pendingPod(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 4)
	agent := daemonSet(namespace, "agent", "report", "cpu=3 memory=100Mi", "")
	s.create(t, agent)
	s.running(t, namespace, 1)
	s.metrics.play(t, namespace, steady("cpu=1500m memory=100Mi"))

	// A second node of that type has two cores left, which is less than the template but enough for the need.
	blocker := barePod(namespace, "blocker", "", "cpu=2")
	blocker.Spec.NodeName = s.addEmptyNode(t, namespace, 4)
	s.create(t, blocker)
	s.openNode(t, blocker.Spec.NodeName)
	s.awaitEvent(t, namespace, "FailedScheduling", "Insufficient cpu")
	pending := &s.pods(t, namespace, client.MatchingFields{"spec.nodeName": ""})[0]

	s.annotate(t, agent, modeKey, "create")
	s.running(t, namespace, 3)
	require.NoError(t, s.admin.Get(t.Context(), client.ObjectKeyFromObject(pending), pending))
	assertSizedFor(t, pending, "cpu=1500m", 1.34)
	s.awaitEvent(t, namespace, "Resized", `cpu request 3 -> \d+m`)
}

func (s scenario) leavingNeighbour(t *testing.T) {
	namespace := s.Namespace(t)
	blocker := barePod(namespace, "blocker", "", "cpu=3")
	blocker.Spec.NodeName, blocker.Finalizers = s.addNode(t, namespace, 4), []string{"example.com/lingers"}
	web := deployment(namespace, "web", "create", "cpu=100m", "")
	s.create(t, web)
	next := sibling(&s.running(t, namespace, 1)[0], &web.Spec.Template)
	next.Spec.NodeName = blocker.Spec.NodeName
	s.metrics.play(t, namespace, steady("cpu=1500m"))

	s.create(t, blocker)
	eventually(t, func(c *assert.CollectT) { assertRequests(c, s.admit(c, next), "cpu=900m") })
	require.NoError(t, s.admin.Delete(t.Context(), blocker))
	eventually(t, func(c *assert.CollectT) { assertSizedFor(c, s.admit(c, next), "cpu=1500m", 1.8) })
}

func (s scenario) roomForDaemons(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 2)
	web := deployment(namespace, "web", "create", "memory=2Gi", "")
	s.create(t, daemonSet(namespace, "agent", "", "memory=2Gi", ""), web)
	s.running(t, namespace, 2)
	s.metrics.play(t, namespace, steady("memory=5800Mi"))

	next := sibling(&s.pods(t, namespace, client.MatchingLabels{"app": "web"})[0], &web.Spec.Template)
	assertRequests(t, s.admit(t, next), "memory=6Gi")
}
