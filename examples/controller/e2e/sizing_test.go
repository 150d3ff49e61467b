package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podtest"
)

// agentUsage follows the size of the pod's node.
func agentUsage(pod *corev1.Pod) string {
	return fmt.Sprintf("cpu=%dm memory=%dMi", 20+10*coresOf(pod), 64+32*coresOf(pod))
}

func (s scenario) daemonSetAcrossTypes(t *testing.T) {
	namespace := s.Namespace(t)
	for _, cores := range []int{2, 8, 32} {
		s.addNode(t, namespace, cores)
	}
	s.create(t, daemonSet(namespace, "agent", "create", "cpu=1 memory=1Gi", ""))
	s.running(t, namespace, 3)
	s.metrics.play(t, namespace, agentUsage)
	for _, pod := range s.running(t, namespace, 3) {
		assertRequests(t, &pod, "cpu=1 memory=1Gi") // this mode leaves running pods alone
	}

	s.deletePods(t, namespace)
	for _, pod := range s.running(t, namespace, 3) {
		assertSizedFor(t, &pod, agentUsage(&pod), 1.8)
	}
	s.awaitEvent(t, namespace, "SizedAtCreation", `app: cpu request 1 -> \d+m.*Targets: app: cpu \d+m \((class|node), `)

	node := s.addNode(t, namespace, 96)
	s.running(t, namespace, 4)
	pod := s.pods(t, namespace, client.MatchingFields{"spec.nodeName": node})[0]
	assertSizedFor(t, &pod, agentUsage(&pod), 3)
	assert.Contains(t, pod.Annotations[sizedKey], "(trend-")
}

func (s scenario) twinCronJobs(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 32)
	light, heavy := cronJob(namespace, "light"), cronJob(namespace, "heavy")
	usage := func(pod *corev1.Pod) string {
		if strings.HasPrefix(pod.Name, light.Name) {
			return "cpu=50m memory=100Mi"
		}
		return "cpu=2 memory=3Gi"
	}
	s.create(t, light, heavy)
	// A job is sized once some of its runs have ended, so each pod is seen for its share of the time.
	const runs = 6
	for run := range runs {
		s.create(t, runOf(light, fmt.Sprint("light-", run)), runOf(heavy, fmt.Sprint("heavy-", run)))
	}
	s.running(t, namespace, 2*runs)
	s.metrics.playSteps(t, namespace, func(pod *corev1.Pod, step int) string {
		if !strings.HasSuffix(pod.Labels[batchv1.JobNameLabel], fmt.Sprint("-", step*runs/steps)) {
			return ""
		}
		return usage(pod)
	})

	s.create(t, runOf(heavy, "heavy-next"), runOf(light, "light-next"))
	s.running(t, namespace, 2*runs+2)
	for _, job := range []string{"light-next", "heavy-next"} {
		pod := s.pods(t, namespace, client.MatchingLabels{batchv1.JobNameLabel: job})[0]
		assertSizedFor(t, &pod, usage(&pod), 1.8)
	}
}

func (s scenario) staticPod(t *testing.T) {
	var node corev1.Node
	other := s.Namespace(t)
	require.NoError(t, s.admin.Get(t.Context(), client.ObjectKey{Name: s.addNode(t, other, 4)}, &node))
	static := barePod(metav1.NamespaceSystem, "etcd-"+node.Name, "in-place", "cpu=1 memory=1Gi")
	static.Annotations[corev1.MirrorPodAnnotationKey] = "hash"
	static.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: new(true)}}
	static.Spec.NodeName, static.Spec.NodeSelector = node.Name, nil
	s.create(t, static, deployment(other, "web", "in-place", "cpu=1 memory=1Gi", ""))
	s.running(t, static.Namespace, 1)
	s.running(t, other, 1)

	const usage = "cpu=200m memory=300Mi"
	s.metrics.play(t, static.Namespace, steady(usage))
	s.metrics.play(t, other, steady(usage))
	s.awaitEvent(t, static.Namespace, "Recommended", `app: cpu \d+m .*static pod changes only through its manifest`)
	assert.NotEmpty(t, s.leader.metricLines(t, "podfit_target", `kind="StaticPod"`, `workload="etcd"`))
	eventually(t, func(c *assert.CollectT) { assertSizedFor(c, &s.pods(c, other)[0], usage, 2) })

	assert.Equal(t, static.Spec, s.pods(t, static.Namespace)[0].Spec)
	require.NoError(t, s.admin.Delete(t.Context(), static, client.GracePeriodSeconds(0)))
	again := &corev1.Pod{ObjectMeta: static.ObjectMeta, Spec: static.Spec}
	again.ResourceVersion, again.UID, again.ManagedFields = "", "", nil
	assertRequests(t, s.admit(t, again), "cpu=1 memory=1Gi")

	assert.Contains(t, s.leader.Output(), "namespaces=all")
	assert.NotContains(t, s.leader.Output(), "level=ERROR")
	assert.NotContains(t, s.leader.Output(), static.Name)
}

func (s scenario) annotations(t *testing.T) {
	const requests, usage = "cpu=1 memory=1Gi", "cpu=100m memory=200Mi"
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 8)
	// The workload's own annotation outweighs its template's.
	web := deployment(namespace, "web", "report", requests, "")
	web.Spec.Template.Annotations = map[string]string{modeKey: "create"}
	s.create(t, web, deployment(namespace, "unasked", "", requests, ""))
	s.running(t, namespace, 2)
	s.metrics.play(t, namespace, steady(usage))
	next := sibling(&s.pods(t, namespace, client.MatchingLabels{"app": "web"})[0], &web.Spec.Template)
	admits := func(check func(c *assert.CollectT, pod *corev1.Pod)) {
		t.Helper()
		eventually(t, func(c *assert.CollectT) { check(c, s.admit(c, next)) })
	}
	unchanged := func(c *assert.CollectT, pod *corev1.Pod) { assertRequests(c, pod, requests) }
	sized := func(c *assert.CollectT, pod *corev1.Pod) { assertSizedFor(c, pod, usage, 1.8) }

	s.awaitEvent(t, namespace, "Recommended", `app: cpu 1\d\dm \(.*\), memory \d+Mi`)
	assertRequests(t, s.admit(t, next), requests)
	assert.Empty(t, s.leader.metricLines(t, namespace, "unasked"), "a workload that did not opt in was sampled")

	s.annotate(t, web, modeKey, "")
	admits(sized)
	s.annotate(t, web, policyKey, "cpu: {controlled: false}\nmemory: {min: 600Mi}")
	admits(func(c *assert.CollectT, pod *corev1.Pod) { assertRequests(c, pod, "cpu=1 memory=600Mi") })
	s.annotate(t, web, policyKey, `{"minHistorySeconds": 604800}`)
	admits(unchanged)
	s.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) {
		assert.EqualValues(c, 604800, status.Policy.MinHistorySeconds)
	})

	for policy, complaint := range map[string]string{"memroy: {}": `unknown field "memroy"`, "cpu: {min: 2, max: 1}": "invalid policy"} {
		s.annotate(t, web, policyKey, "")
		s.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) {
			assert.Empty(c, status.Warnings)
			assert.EqualValues(c, 6*60*60, status.Policy.MinHistorySeconds)
		})
		s.annotate(t, web, policyKey, policy)
		s.awaitWarned(t, s.leader, web, "InvalidAnnotation", complaint)
		assertSizedFor(t, s.admit(t, next), usage, 1.8)
	}
	s.annotate(t, web, modeKey, "inplace")
	s.awaitWarned(t, s.leader, web, "InvalidAnnotation", `podfit.io/mode is "inplace", want`)
	for _, pod := range s.pods(t, namespace) {
		assertRequests(t, &pod, requests)
	}
}

func (s scenario) limitRangeAndQuota(t *testing.T) {
	namespace := s.Namespace(t)
	for range 3 {
		s.addNode(t, namespace, 8)
	}
	quota := &corev1.ResourceQuota{ObjectMeta: named(namespace, "quota", ""), Spec: corev1.ResourceQuotaSpec{Hard: podtest.List("requests.memory=2Gi")}}
	s.create(t, quota)
	require.NoError(t, s.CreateLimitRanges(t.Context(), namespace, corev1.LimitRange{ObjectMeta: named(namespace, "range", ""), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
		Type: corev1.LimitTypeContainer, Min: podtest.List("cpu=50m"), Max: podtest.List("cpu=1 memory=1Gi"), MaxLimitRequestRatio: podtest.List("cpu=4"),
	}}}}))
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, s.admin.Get(t.Context(), client.ObjectKeyFromObject(quota), quota))
		assert.NotEmpty(c, quota.Status.Used)
	})
	agent := daemonSet(namespace, "agent", "create", "cpu=500m memory=100Mi", "cpu=1 memory=1Gi")
	s.create(t, agent)
	s.running(t, namespace, 3)
	// The CPU target breaks the minimum and the ratio, and three memory targets the quota.
	s.metrics.play(t, namespace, steady("cpu=5m memory=900Mi"))

	s.deletePods(t, namespace)
	for _, pod := range s.running(t, namespace, 3) {
		assertRequests(t, &pod, "cpu=250m")
		assertSizedFor(t, &pod, "memory=200Mi", 3)
		assert.Contains(t, pod.Annotations[sizedKey], "LimitRange")
		assert.Contains(t, pod.Annotations[sizedKey], "ResourceQuota")
	}

	// Growing in place takes more of the quota, but leaves room for the next node's pod.
	s.annotate(t, agent, modeKey, "in-place")
	s.awaitEvent(t, namespace, "Resized", "memory request .*ResourceQuota")
	s.awaitEvent(t, namespace, "NotResized", "ResourceQuota")
	s.addNode(t, namespace, 8)
	s.running(t, namespace, 4)
	assert.Empty(t, s.events(t, namespace, "FailedCreate"))
}

func (w *world) groupsAndClasses(t *testing.T) {
	namespace := w.Namespace(t)
	w.addNode(t, namespace, 4)
	r := w.startAlone(t, namespace, "--group-by=task", "--role-by=role", "--class-labels="+poolLabel)
	w.routeWebhook(t, r)
	task := func(name string) *corev1.Pod {
		pod := barePod(namespace, name, "create", webRequests)
		pod.Labels = map[string]string{"task": "etl"}
		return pod
	}
	w.create(t, task("first"))
	w.running(t, namespace, 1)
	w.metrics.play(t, namespace, steady(webUsage))

	assertSizedFor(t, w.admit(t, task("second")), webUsage, 1.8)
	assertRequests(t, w.admit(t, barePod(namespace, "stranger", "create", webRequests)), webRequests)
	assert.NotEmpty(t, r.metricLines(t, `workload="task=etl"`, `class="`+namespace+`"`))
	w.roles(t, namespace)
}

// roles goes on from groupsAndClasses, with its flags.
func (w *world) roles(t *testing.T, namespace string) {
	db := deployment(namespace, "db", "report", webRequests, "")
	db.Spec.Replicas = new(int32(2))
	w.create(t, db)
	w.running(t, namespace, 3)
	for i, pod := range w.pods(t, namespace, client.MatchingLabels{"app": "db"}) {
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {"role": %q}}}`, []string{"follower", "leader"}[i])
		require.NoError(t, w.admin.Patch(t.Context(), &pod, client.RawPatch(types.MergePatchType, patch)))
	}
	w.metrics.play(t, namespace, func(pod *corev1.Pod) string {
		return map[string]string{"follower": "memory=200Mi", "leader": "memory=800Mi"}[pod.Labels["role"]]
	})
	w.awaitStatus(t, db, func(c *assert.CollectT, status workloadStatus) {
		require.Len(c, status.Targets, 2)
		follower, leader := status.Targets[0].Containers[0].Memory, status.Targets[1].Containers[0].Memory
		require.Equal(c, "leader ready ready", status.Targets[1].Role+" "+follower.State+" "+leader.State)
		assert.Greater(c, leader.Target.Value(), 3*follower.Target.Value())
	})
}
