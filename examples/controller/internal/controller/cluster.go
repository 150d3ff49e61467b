package controller

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// pauseName is the ConfigMap, in the controller's namespace, whose existence stops every change.
const pauseName = "podfit-pause"

// podsOnNode is the index of pods by their node.
const podsOnNode = "spec.nodeName"

// ownerKinds is the kinds that are cached, and so can carry annotations themselves.
var ownerKinds = map[string]client.Object{
	"Deployment": &appsv1.Deployment{}, "ReplicaSet": &appsv1.ReplicaSet{}, "StatefulSet": &appsv1.StatefulSet{},
	"DaemonSet": &appsv1.DaemonSet{}, "CronJob": &batchv1.CronJob{}, "Job": &batchv1.Job{},
}

// cluster is the [sizer.Cluster] that the cache serves. What it returns is shared, and must not be changed.
type cluster struct {
	cache, server client.Reader
	// autoscalers has an [autoscalerList] for each namespace, until one of its own changes. Every decision reads one.
	autoscalers sync.Map
}

type autoscalerList = func() ([]autoscalingv2.HorizontalPodAutoscaler, error)

func cacheOptions(o *options) cache.Options {
	t := new(trimmer)
	options := cache.Options{
		ReaderFailOnMissingInformer: true, DefaultUnsafeDisableDeepCopy: new(true), DefaultTransform: t.trim, NewInformer: t.newInformer,
		ByObject: map[client.Object]cache.ByObject{&corev1.ConfigMap{}: {
			Namespaces: map[string]cache.Config{o.ownNamespace: {}}, Field: fields.OneTermEqualSelector("metadata.name", pauseName),
		}},
	}
	if len(o.namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
	}
	for _, name := range o.namespaces {
		options.DefaultNamespaces[name] = cache.Config{}
	}
	return options
}

func newCluster(ctx context.Context, m manager.Manager) (*cluster, error) {
	kinds := []client.Object{
		&corev1.Node{}, &corev1.Namespace{}, &corev1.LimitRange{}, &corev1.ResourceQuota{}, &corev1.ConfigMap{},
		&policyv1.PodDisruptionBudget{},
	}
	var errs error
	for _, kind := range slices.AppendSeq(kinds, maps.Values(ownerKinds)) {
		_, err := m.GetCache().GetInformer(ctx, kind)
		errs = errors.Join(errs, err)
	}
	err := m.GetCache().IndexField(ctx, &corev1.Pod{}, podsOnNode, func(pod client.Object) []string {
		return []string{pod.(*corev1.Pod).Spec.NodeName}
	})
	c := &cluster{cache: m.GetCache(), server: m.GetAPIReader()}
	return c, errors.Join(errs, err, c.watchAutoscalers(ctx, m.GetCache()))
}

func (c *cluster) watchAutoscalers(ctx context.Context, informers cache.Informers) error {
	informer, err := informers.GetInformer(ctx, new(autoscalingv2.HorizontalPodAutoscaler))
	if err != nil {
		return err
	}
	changed := func(object any) {
		name, _ := toolscache.DeletionHandlingObjectToName(object) // each has a name
		c.autoscalers.Delete(name.Namespace)
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, object any) { changed(object) }})
	return err
}

func (c *cluster) autoscalersIn(ctx context.Context, namespace string) ([]autoscalingv2.HorizontalPodAutoscaler, error) {
	list, found := c.autoscalers.Load(namespace)
	if !found {
		// It is stored before it is read, so that no change in between is lost.
		list, _ = c.autoscalers.LoadOrStore(namespace, sync.OnceValues(func() ([]autoscalingv2.HorizontalPodAutoscaler, error) {
			var all autoscalingv2.HorizontalPodAutoscalerList
			err := c.cache.List(ctx, &all, client.InNamespace(namespace))
			return all.Items, err
		}))
	}
	all, err := list.(autoscalerList)()
	if err != nil || len(all) == 0 { // nothing would drop the entry of a namespace that is gone
		c.autoscalers.Delete(namespace)
	}
	return all, err
}

func (c *cluster) Get(ctx context.Context, namespace, name string, into sizer.Object) error {
	return c.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
}

func (c *cluster) List(ctx context.Context, scope sizer.Scope, into sizer.ObjectList) (err error) {
	if list, ok := into.(*autoscalingv2.HorizontalPodAutoscalerList); ok {
		list.Items, err = c.autoscalersIn(ctx, scope.Namespace)
		return err
	}
	if scope.Node != "" {
		return c.cache.List(ctx, into, client.MatchingFields{podsOnNode: scope.Node})
	}
	err = c.cache.List(ctx, into, client.InNamespace(scope.Namespace))
	if quotas, ok := into.(*corev1.ResourceQuotaList); ok && len(quotas.Items) > 0 && ctx.Value(freshQuotas{}) != nil {
		quotas.Items = nil // they share memory with the cache
		return c.server.List(ctx, quotas, client.InNamespace(scope.Namespace))
	}
	return err
}

type freshQuotas struct{}

// withFreshQuotas makes List read quotas from the API server, since the cache may not count the latest resize yet.
func withFreshQuotas(ctx context.Context) context.Context {
	return context.WithValue(ctx, freshQuotas{}, true)
}

// owner returns a workload's object, or nil if it is gone or its kind is not cached.
func (c *cluster) owner(ctx context.Context, workload recommender.Workload) (object client.Object, gone bool) {
	kind, cached := ownerKinds[workload.Kind]
	if !cached {
		return nil, false
	}
	object = kind.DeepCopyObject().(client.Object)
	if err := c.Get(ctx, workload.Namespace, podkey.WithoutRole(workload).Name, object); err != nil {
		return nil, apierrors.IsNotFound(err)
	}
	return object, false
}
