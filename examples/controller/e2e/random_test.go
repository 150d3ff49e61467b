package e2e

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/target/fit"
)

const (
	wantedPods = 500
	// podsPerNamespace share one draw of LimitRanges.
	podsPerNamespace = 8
	maxNamespaces    = 1000
)

// trial has the API server judge what fit makes of random pods.
type trial struct {
	*world
	// resizer is the shipped service account.
	resizer kubernetes.Interface
	// Only pods that were accepted as drawn and that fit changed are counted.
	created, resized, resizedRunning atomic.Int64
}

func (w *world) randomPods(t *testing.T) {
	// Since Kubernetes 1.36 a resize is refused unless the pod's node exists and could hold it.
	room := podtest.List("cpu=1P memory=4Ei")
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n1"}, Status: corev1.NodeStatus{Capacity: room, Allocatable: room}}
	// Its kubelet would declare this. The API server of 1.37 at times takes an init container that a patch leaves alone for a resized one.
	node.Status.DeclaredFeatures = []string{"InPlacePodVerticalScalingInitContainers"}
	w.create(t, node)
	defer func() { require.NoError(t, w.admin.Delete(t.Context(), node)) }()

	require.NoError(t, client.IgnoreNotFound(w.admin.Delete(t.Context(), w.webhook.DeepCopy())))
	trial := &trial{world: w, resizer: kubernetes.NewForConfigOrDie(w.account)}
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(4)
	namespaces := 0
	for ; min(trial.created.Load(), trial.resized.Load()) < wantedPods && namespaces < maxNamespaces && ctx.Err() == nil; namespaces++ {
		seed := namespaces * podsPerNamespace
		group.Go(func() error { return trial.namespace(ctx, seed) })
	}
	require.NoError(t, group.Wait())
	t.Logf("under %d draws of LimitRanges, %d pods were changed at creation and %d on resize, %d of them running",
		namespaces, trial.created.Load(), trial.resized.Load(), trial.resizedRunning.Load())
	assert.GreaterOrEqual(t, trial.created.Load(), int64(wantedPods))
	assert.GreaterOrEqual(t, trial.resized.Load(), int64(wantedPods))
	assert.GreaterOrEqual(t, trial.resizedRunning.Load(), int64(wantedPods/2))
}

func (r *trial) namespace(ctx context.Context, firstSeed int) error {
	scenarios := rapid.Custom(podtest.RandomScenario)
	namespace, limitRanges := fmt.Sprint("random-", firstSeed), scenarios.Example(firstSeed).LimitRanges
	if err := r.admin.Create(ctx, &corev1.Namespace{ObjectMeta: named("", namespace, "")}); err != nil {
		return err
	}
	// The controller manager is slower at making the default account.
	if err := r.admin.Create(ctx, &corev1.ServiceAccount{ObjectMeta: named(namespace, "random", "")}); err != nil {
		return err
	}
	if err := r.CreateLimitRanges(ctx, namespace, limitRanges...); err != nil {
		return err
	}
	for seed := firstSeed; seed < firstSeed+podsPerNamespace; seed++ {
		s := scenarios.Example(seed)
		s.LimitRanges = limitRanges
		s.Pod.ObjectMeta = named(namespace, fmt.Sprint("seed-", seed), "")
		s.Pod.Spec.ServiceAccountName, s.Pod.Spec.AutomountServiceAccountToken, s.Pod.Spec.SchedulerName = "random", new(false), "none"
		if err := r.pod(ctx, &s, seed%4 != 0); err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
	}
	return nil
}

func (r *trial) pod(ctx context.Context, s *podtest.Scenario, running bool) error {
	pods := r.Client.CoreV1().Pods(s.Pod.Namespace)
	if running {
		s.Pod.Spec.NodeName = "n1"
	}
	stored, err := pods.Create(ctx, s.Pod, metav1.CreateOptions{})
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return err
	}
	// Kubernetes 1.34 goes by the pod-level resources even where they are empty.
	if class := podspec.QoSClass(podspec.Sizes(&stored.Spec)...); class != stored.Status.QOSClass && stored.Spec.Resources == nil {
		return fmt.Errorf("podspec takes a %s pod for %s", stored.Status.QOSClass, class)
	}
	// A template has no defaults yet, and the pod that a webhook sees has them all.
	opts := fit.Options{LimitRanges: s.LimitRanges}
	changed := false
	for _, spec := range []corev1.PodSpec{s.Pod.Spec, stored.Spec} {
		pod := &corev1.Pod{ObjectMeta: named(stored.Namespace, "fitted", ""), Spec: *spec.DeepCopy()}
		result, err := fit.Pod(pod, s.Advice, opts)
		if err == nil && result.Changed() {
			result.Apply(&pod.Spec)
			_, err = pods.Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			changed = true
		}
		if err != nil {
			return fmt.Errorf("at creation, %v: %w", result, err)
		}
	}
	if changed {
		r.created.Add(1)
	}

	if running {
		if stored, err = pods.UpdateStatus(ctx, podtest.Run(stored), metav1.UpdateOptions{}); err != nil {
			return err
		}
		opts.Usage = map[string]corev1.ResourceList{"app0": podtest.List("memory=300Mi")}
	}
	result, err := fit.Resize(stored, s.Advice, opts)
	if err == nil && result.Changed() {
		_, err = r.resizer.CoreV1().Pods(stored.Namespace).Patch(ctx, stored.Name, types.JSONPatchType, result.Patch(),
			metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, "resize")
		if r.resized.Add(1); running {
			r.resizedRunning.Add(1)
		}
	}
	if err != nil {
		return fmt.Errorf("on resize, %v: %w", result, err)
	}
	return nil
}
