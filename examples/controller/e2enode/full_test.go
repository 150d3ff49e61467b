package e2enode

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer"
)

// fullNode is a node whose pods were cut, after which a neighbour took the room.
type fullNode struct {
	app       *appsv1.Deployment
	pods      []corev1.Pod
	neighbour *corev1.Pod
}

// cutOnFullNode leaves the workload in mode create. Its pods may also run on the other nodes once this one is full.
func (s scenario) cutOnFullNode(replicas int32) fullNode {
	name := s.ownNode()
	app := s.deployment("create", "cpu=200m memory=1Gi", "", "-cpu=10 -memory=40")
	app.Spec.Replicas = &replicas
	spec := &app.Spec.Template.Spec
	runOn(spec, name)
	spec.NodeSelector, spec.Affinity = nil, &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution:  &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{hostnames(name, "node-1", "node-2")}},
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 100, Preference: hostnames(name)}},
	}}
	// Otherwise the scheduler would spread them, whatever node they prefer.
	spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 100, TopologyKey: corev1.LabelOSStable, WhenUnsatisfiable: corev1.DoNotSchedule}}
	s.create(app)
	s.awaitAllReady(int(replicas))
	s.awaitTargets()
	pods := s.replacePods()
	for _, pod := range pods {
		require.Equal(s.t, name, pod.Spec.NodeName)
		require.Less(s.t, memoryRequest(&pod), 100)
	}

	node, err := s.Client.CoreV1().Nodes().Get(s.t.Context(), name, metav1.GetOptions{})
	require.NoError(s.t, err)
	var room []string
	for r := range podspec.Resources {
		free := r.In(node.Status.Allocatable)
		for _, pod := range pods {
			free -= podspec.Request(&pod, r.Name())
		}
		room = append(room, fmt.Sprintf("%s=%s", r.Name(), r.Quantity(free)))
	}
	return fullNode{app, pods, s.startNeighbour(name, strings.Join(room, " "), "")}
}

func hostnames(names ...string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: names}}}
}

func shortOnFullNode(s scenario) {
	full := s.cutOnFullNode(1)
	pod := &full.pods[0]
	s.setMode(full.app, "in-place")
	require.NoError(s.t, tell(pod, "/grow/500"))
	require.NoError(s.t, tell(pod, "/cpu/40"))

	s.awaitWarning(sizer.WarningUnderProvisioned, "less memory")
	s.awaitWarning(sizer.WarningUnderProvisioned, "less cpu")
	s.awaitEvent("type=Warning,reason=NeedsNewPod")
	assert.Equal(s.t, pod.UID, s.pod(s.t).UID, "mode in-place never evicts")
}

func restoreOnFullNode(s scenario) {
	full := s.cutOnFullNode(1)
	pod := &full.pods[0]
	cut := s.sizeOf(s.t, pod)
	s.setMode(full.app, "restore")

	s.awaitEvent("reason=NeedsNewPod")
	assert.Equal(s.t, cut, s.sizeOf(s.t, pod))
	assert.InDelta(s.t, float64(200-cut.CPURequest)/1000, s.gauge(s.t, "podfit_saved", "cpu"), 0.001)
	assert.Equal(s.t, float64(1024-memoryRequest(pod))*mebibyte, s.gauge(s.t, "podfit_saved", "memory"))

	require.NoError(s.t, s.admin.Delete(s.t.Context(), full.neighbour))
	eventually(s.t, func(c *assert.CollectT) {
		assert.Equal(c, size{CPURequest: 200}, s.sizeOf(c, pod))
		assert.Zero(c, s.gauge(c, "podfit_saved", "memory"))
	})
}

func evictionWithinBudget(s scenario) {
	full := s.cutOnFullNode(3)
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: s.meta(""),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: full.app.Spec.Selector, MinAvailable: new(intstr.FromInt(3))},
	}
	s.create(budget)
	s.setMode(full.app, "auto")
	for _, pod := range full.pods {
		require.NoError(s.t, tell(&pod, "/grow/300"))
	}
	eventually(s.t, func(c *assert.CollectT) { assert.Contains(c, s.events(c, "reason=NeedsNewPod"), "disruption budget") })
	assert.Empty(s.t, s.events(s.t, "reason=EvictedToResize"))

	s.patch(budget, `{"spec": {"minAvailable": 1}}`)
	for deadline := time.Now().Add(2 * patience); ; time.Sleep(tick / 4) {
		serving := slices.DeleteFunc(s.pods(s.t, s.namespace), func(pod corev1.Pod) bool { return !isReady(&pod) })
		require.GreaterOrEqual(s.t, len(serving), 2, "the budget allows two to go, but they go one at a time")
		if len(serving) == 3 && !slices.ContainsFunc(serving, func(pod corev1.Pod) bool { return memoryRequest(&pod) < 340 }) {
			break
		}
		require.True(s.t, time.Now().Before(deadline), "not all replicas got their need")
	}
	eventually(s.t, func(c *assert.CollectT) {
		events := s.events(c, "involvedObject.kind=Deployment,reason=EvictedToResize")
		for _, pod := range full.pods {
			assert.Contains(c, events, pod.Name)
		}
		assert.Empty(c, s.status(c).Warnings)
	})
	assert.Empty(s.t, s.events(s.t, "reason=EvictionFailed"))
}
