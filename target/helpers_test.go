package target_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

const (
	instanceType = corev1.LabelInstanceTypeStable
	mi           = 1 << 20
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// owners maps the name of each ReplicaSet and Job to its owner references.
type owners map[string][]metav1.OwnerReference

func newResolver(known owners, nodes ...corev1.Node) *target.Resolver {
	return &target.Resolver{
		Owner: func(_ context.Context, _ string, ref metav1.OwnerReference) (*metav1.ObjectMeta, error) {
			if ref.Kind != "ReplicaSet" && ref.Kind != "Job" {
				return nil, apierrors.NewForbidden(schema.GroupResource{Resource: ref.Kind}, ref.Name, nil)
			}
			refs, found := known[ref.Name]
			if !found {
				return nil, apierrors.NewNotFound(schema.GroupResource{Resource: ref.Kind}, ref.Name)
			}
			return &metav1.ObjectMeta{Name: ref.Name, UID: "present", OwnerReferences: refs}, nil
		},
		Node: func(_ context.Context, name string) (*corev1.Node, error) {
			if i := slices.IndexFunc(nodes, func(node corev1.Node) bool { return node.Name == name }); i >= 0 {
				return &nodes[i], nil
			}
			return nil, apierrors.NewNotFound(schema.GroupResource{Resource: "nodes"}, name)
		},
		Nodes: func(context.Context) ([]corev1.Node, error) { return nodes, nil },
	}
}

func newNode(name, capacity string, labels map[string]string) corev1.Node {
	node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	node.Status.Capacity, node.Status.Allocatable = podtest.List(capacity), podtest.List(capacity)
	cpu := node.Status.Allocatable.Cpu()
	cpu.SetMilli(cpu.MilliValue() - 100)
	node.Status.Allocatable["cpu"] = *cpu
	return node
}

func podOf(apiVersion, kind, name string) *corev1.Pod {
	pod := podtest.Pod(podtest.Container("app", "", ""))
	pod.OwnerReferences = podtest.OwnedBy(apiVersion, kind, name)
	return pod
}

func resolve(t *testing.T, resolver *target.Resolver, pod *corev1.Pod) target.Target {
	t.Helper()
	resolved, err := resolver.Resolve(t.Context(), pod)
	require.NoError(t, err)
	return resolved
}

func newRecommender(t *testing.T) *recommender.Recommender {
	t.Helper()
	rec, err := recommender.New(recommender.Config{})
	require.NoError(t, err)
	return rec
}

// observe feeds a day of steady usage of the pod's container "app".
func observe(t *testing.T, rec *recommender.Recommender, resolver *target.Resolver, pod *corev1.Pod, usage string) {
	t.Helper()
	const window = 15 * time.Minute
	resolved, used := resolve(t, resolver, pod), podtest.List(usage)
	for at := start; at.Before(start.Add(24 * time.Hour)); at = at.Add(window) {
		require.NoError(t, rec.Observe(resolved.Container(pod, "app"), target.NewSample(pod, "app", at, window, used)))
	}
}

func recommend(t *testing.T, rec *recommender.Recommender, resolver *target.Resolver, pod *corev1.Pod) recommender.Recommendation {
	t.Helper()
	resolved := resolve(t, resolver, pod)
	return resolved.Recommend(rec, pod).Containers[0].Recommendation
}

func requireSizedFor(t *testing.T, usage float64, estimate recommender.Estimate) {
	t.Helper()
	require.Equal(t, recommender.StatusReady, estimate.Status)
	require.GreaterOrEqual(t, estimate.Target, usage)
	require.LessOrEqual(t, estimate.Target, 2*usage)
}
