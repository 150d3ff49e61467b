package e2e

import (
	"encoding/json"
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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer"
)

// sizesByPod is keyed by "namespace/workload node container".
type sizesByPod map[string]string

func (s sizesByPod) add(namespace, workload, node, container string, r corev1.ResourceRequirements) {
	s[fmt.Sprintf("%s/%s %s %s", namespace, workload, node, container)] = fmt.Sprint(
		r.Requests.Cpu().MilliValue(), r.Limits.Cpu().MilliValue(), r.Requests.Memory().Value(), r.Limits.Memory().Value())
}

// agreement gives the three callers the same history, and random DaemonSets under random policies and LimitRanges.
func (w *world) agreement(t *testing.T) {
	const pool, namespaceCount, setsPerNamespace = "agreement", 16, 10
	nodes := make([]corev1.Node, 2)
	for i, cores := range []int{4, 32} {
		require.NoError(t, w.admin.Get(t.Context(), client.ObjectKey{Name: w.addNode(t, pool, cores)}, &nodes[i]))
	}
	file, objects := filepath.Join(t.TempDir(), "podfit.db"), new(sizer.Snapshot)
	var namespaces []string
	var sets []appsv1.DaemonSet
	var history *recommender.Recommender
	withHistory(t, file, func(rec *recommender.Recommender) {
		history = rec
		scenarios := rapid.Custom(podtest.RandomScenario)
		for n := range namespaceCount {
			namespace := w.Namespace(t)
			namespaces = append(namespaces, namespace)
			require.NoError(t, w.CreateLimitRanges(t.Context(), namespace, scenarios.Example(n*setsPerNamespace).LimitRanges...))
			var limitRanges corev1.LimitRangeList
			require.NoError(t, w.admin.List(t.Context(), &limitRanges, client.InNamespace(namespace)))
			for i := range limitRanges.Items {
				objects.Set(&limitRanges.Items[i])
			}
			for seed := n * setsPerNamespace; seed < (n+1)*setsPerNamespace; seed++ {
				s := scenarios.Example(seed)
				if set := w.randomDaemonSet(t, namespace, pool, seed, &s); set != nil {
					sets = append(sets, *set)
					observeAdvice(t, rec, set, &s.Advice, nodes)
				}
			}
		}
	})
	var pods []corev1.Pod
	eventually(t, func(c *assert.CollectT) {
		pods = nil
		for _, namespace := range namespaces {
			pods = append(pods, w.pods(c, namespace)...)
		}
		assert.Len(c, pods, len(sets)*len(nodes))
	})
	nodeOf := func(pod *corev1.Pod) string {
		return pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
	}

	planned := sizesByPod{}
	for _, row := range w.plan(t, file, namespaces) {
		pod := &pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == row.Pod })]
		for container := range podspec.Containers(&pod.Spec) { // a plan leaves out init containers that stay as they are
			planned.add(pod.Namespace, pod.Labels["app"], nodeOf(pod), container.Name, container.Resources)
		}
		for _, c := range row.Containers {
			planned.add(pod.Namespace, pod.Labels["app"], nodeOf(pod), c.Name, c.ResourceRequirements)
		}
	}

	provisioned := sizesByPod{}
	objects.Set(&nodes[0], &nodes[1])
	s, err := sizer.New(sizer.Config{Recommender: history, Cluster: objects})
	require.NoError(t, err)
	daemons, err := s.Daemons(t.Context(), time.Now(), sets, sizer.Settings{})
	require.NoError(t, err)
	for i := range nodes {
		for _, pod := range daemons.On(&nodes[i]) {
			for _, c := range pod.Containers {
				provisioned.add(pod.Workload.Namespace, pod.Workload.Name, nodes[i].Name, c.Name, c.Resources)
			}
		}
	}

	admitted, changed := sizesByPod{}, 0
	w.routeWebhook(t, w.startOnFile(t, file, "--sample-interval=1h", "--min-history=0", "--namespaces="+strings.Join(namespaces, ",")))
	for i := range pods {
		// The API server has completed the pod-level resources of a pod that exists.
		template := corev1.PodTemplateSpec{Spec: pods[i].Spec}
		template.Spec.Resources = sets[slices.IndexFunc(sets, func(set appsv1.DaemonSet) bool { return metav1.IsControlledBy(&pods[i], &set) })].Spec.Template.Spec.Resources
		pod := w.admit(t, sibling(&pods[i], &template))
		for container := range podspec.Containers(&pod.Spec) {
			admitted.add(pod.Namespace, pods[i].Labels["app"], nodeOf(pod), container.Name, container.Resources)
		}
		if pod.Annotations[sizedKey] != "" {
			changed++
		}
	}
	t.Logf("the webhook changed %d of %d pods", changed, len(pods))
	assert.Greater(t, changed, 150)
	for caller, sizes := range map[string]sizesByPod{"podfit plan": planned, "the provisioner's call": provisioned} {
		assert.Equal(t, len(admitted), len(sizes), caller) //nolint:testifylint // Len would print them all
		for container, want := range admitted {
			assert.Equal(t, want, sizes[container], "%s, for %s", caller, container)
		}
	}
}

// randomDaemonSet returns nil if its pods would be refused. They are never scheduled, so each has its node to itself.
func (w *world) randomDaemonSet(t *testing.T, namespace, pool string, seed int, s *podtest.Scenario) *appsv1.DaemonSet {
	set := daemonSet(namespace, fmt.Sprint("seed-", seed), "create", "", "")
	policy, err := json.Marshal(s.Advice.Policy)
	require.NoError(t, err)
	set.Annotations[policyKey] = string(policy)
	spec := &set.Spec.Template.Spec
	*spec = s.Pod.Spec
	spec.NodeSelector, spec.SchedulerName = map[string]string{poolLabel: pool}, "none"
	err = w.admin.Create(t.Context(), &corev1.Pod{ObjectMeta: named(namespace, "probe", ""), Spec: *spec.DeepCopy()}, client.DryRunAll)
	if err == nil {
		err = w.admin.Create(t.Context(), set)
	}
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return nil
	}
	require.NoError(t, err)
	return set
}

// observeAdvice gives eight days of usage around the random targets, and more on the larger node.
func observeAdvice(t *testing.T, rec *recommender.Recommender, set *appsv1.DaemonSet, advice *target.Advice, nodes []corev1.Node) {
	now := time.Now()
	for i := range nodes {
		node, factor := new(target.Resolver).Describe(&nodes[i]), float64(i+1)/2
		for _, c := range slices.Concat(advice.InitContainers, advice.Containers) {
			key := recommender.Container{Workload: recommender.Workload{Namespace: set.Namespace, Kind: "DaemonSet", Name: set.Name}, Name: c.Name, Pod: node.Name, Node: node}
			for hoursAgo := 8 * 24; hoursAgo > 0; hoursAgo-- {
				require.NoError(t, rec.Observe(key, recommender.Sample{
					Time: now.Add(-time.Duration(hoursAgo) * time.Hour), Window: time.Hour,
					CPU:    recommender.Reading{Value: min(c.CPU.Target*factor, node.CPU), Valid: c.CPU.Known()},
					Memory: recommender.Reading{Value: min(c.Memory.Target*factor, node.Memory), Valid: c.Memory.Known()},
				}))
			}
		}
	}
}

type plannedPod struct {
	Pod        string
	Containers []struct {
		Name string
		corev1.ResourceRequirements
	}
}

// plan runs podfit plan on a dump of the namespaces.
func (w *world) plan(t *testing.T, state string, namespaces []string) []plannedPod {
	dump := unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("NodeList"), corev1.SchemeGroupVersion.WithKind("PodList"),
		corev1.SchemeGroupVersion.WithKind("LimitRangeList"), appsv1.SchemeGroupVersion.WithKind("DaemonSetList"),
	} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		require.NoError(t, w.admin.List(t.Context(), &list))
		dump.Items = append(dump.Items, slices.DeleteFunc(list.Items, func(object unstructured.Unstructured) bool {
			return object.GetNamespace() != "" && !slices.Contains(namespaces, object.GetNamespace())
		})...)
	}
	text, err := dump.MarshalJSON()
	require.NoError(t, err)

	output := w.kubectl(t)(t, "podfit", "plan", "-o", "json", "--state", state, "--objects", testbed.WriteFile(t, text))
	var plan struct{ Pods []plannedPod }
	require.NoError(t, json.Unmarshal([]byte(output), &plan))
	return plan.Pods
}
