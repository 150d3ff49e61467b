package worker

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/configmap"
	"github.com/podfit/podfit/target/sizer"
)

// cache is the sizer's view of the cluster.
type cache struct{ client.Reader }

func (c cache) Get(ctx context.Context, namespace, name string, into sizer.Object) error {
	return c.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
}

func (c cache) List(ctx context.Context, scope sizer.Scope, into sizer.ObjectList) error {
	if scope.Node != "" {
		return c.Reader.List(ctx, into, client.MatchingFields{nodeIndex: scope.Node})
	}
	return c.Reader.List(ctx, into, client.InNamespace(scope.Namespace))
}

// startSizer keeps history in ConfigMaps, which the manager saves while it leads.
func (r *reconciler) startSizer(ctx context.Context, m ctrl.Manager, configMaps configmap.Client) error {
	store, err := configmap.New(configMaps, configmap.Options{Name: "workers"})
	if err != nil {
		return err
	}
	rec, err := recommender.New(recommender.Config{Store: store, Now: time.Now})
	if err != nil {
		return err
	}
	r.sizer, err = sizer.New(sizer.Config{Recommender: rec, Cluster: cache{m.GetCache()}, Evict: r.evict})
	return errors.Join(err, rec.Load(ctx), m.Add(rec))
}

func (r *reconciler) evict(ctx context.Context, eviction *policyv1.Eviction) error {
	return r.SubResource("eviction").Create(ctx, &corev1.Pod{ObjectMeta: eviction.ObjectMeta}, eviction)
}

// settings counts the pods, which tells the sizer that one that it evicts is made again.
func settings(w *Worker) sizer.Settings {
	return sizer.Settings{Mode: sizer.ModeAuto, Policy: &w.Spec.Policy, Replicas: &sizer.Replicas{Wanted: w.Spec.Replicas, Ready: w.Status.ReadyReplicas}}
}

// sizeNew sizes a pod that is about to be created.
func (r *reconciler) sizeNew(ctx context.Context, w *Worker, pod *corev1.Pod) error {
	subject, err := r.sizer.ResolveWith(ctx, pod, settings(w))
	if err != nil {
		return err
	}
	decision, err := subject.Admit(ctx, time.Now())
	decision.Apply(&pod.ObjectMeta, &pod.Spec)
	return err
}

// resize learns from a pod that exists, and resizes or evicts it when that is worth it and safe.
func (r *reconciler) resize(ctx context.Context, w *Worker, pod *corev1.Pod, metrics metricsv1.PodMetrics) error {
	subject, err := r.sizer.ResolveWith(ctx, pod, settings(w))
	if err != nil {
		return err
	}
	var usage []sizer.Usage
	for _, container := range metrics.Containers {
		usage = append(usage, sizer.NewUsage(container.Name, container.Usage))
	}
	observed := errors.Join(subject.ObserveStatus(), subject.Observe(metrics.Timestamp.Time, max(metrics.Window.Duration, r.interval), usage...))
	decision, err := subject.Decide(ctx, time.Now(), usage...)
	w.Status.Sizing = decision.Status()
	return errors.Join(observed, err, r.sizer.Send(ctx, &decision, func(ctx context.Context, subresource string, patch []byte) error {
		return r.SubResource(cmp.Or(subresource, "status")).Patch(ctx, pod.DeepCopy(), client.RawPatch(types.JSONPatchType, patch))
	}))
}
