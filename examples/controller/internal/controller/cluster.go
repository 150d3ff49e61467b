package controller

import (
	"context"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

// errNotCached means an owner or a node that is gone, or newer than the cache.
var errNotCached = errors.New("not found in the cache")

// ownerKinds is the kinds that are cached, and so can carry annotations themselves.
var ownerKinds = map[string]client.Object{
	"Deployment": &appsv1.Deployment{}, "StatefulSet": &appsv1.StatefulSet{}, "DaemonSet": &appsv1.DaemonSet{},
	"CronJob": &batchv1.CronJob{}, "Job": &batchv1.Job{},
	// Old revisions make these many, and their metadata is enough.
	"ReplicaSet": &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ReplicaSet"}},
}

// Indexes of pods by their node: of all, and of those that come with the node.
const podsOnNode, daemonsOnNode = "pods", "daemons"

// cluster reads from the cache alone. What it returns is shared, and must not be changed.
type cluster struct {
	client.Reader
	target.Resolver
}

func cacheOptions(namespaces []string) cache.Options {
	options := cache.Options{ReaderFailOnMissingInformer: true, DefaultUnsafeDisableDeepCopy: new(true), DefaultTransform: trim}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
	}
	for _, name := range namespaces {
		options.DefaultNamespaces[name] = cache.Config{}
	}
	return options
}

func newCluster(ctx context.Context, informers cache.Cache, o *options) (*cluster, error) {
	c := &cluster{Reader: informers}
	c.Resolver = target.Resolver{
		Owner: c.ownerMeta, Node: c.node, Nodes: c.nodes,
		Classifier: recommender.Classifier{Labels: o.classLabels}, GroupBy: o.groupBy,
	}
	kinds := []client.Object{&corev1.Node{}, &corev1.LimitRange{}, &corev1.ResourceQuota{}}
	for _, kind := range slices.AppendSeq(kinds, maps.Values(ownerKinds)) {
		if _, err := informers.GetInformer(ctx, kind); err != nil {
			return nil, err
		}
	}
	return c, errors.Join(
		informers.IndexField(ctx, &corev1.Pod{}, podsOnNode, nodeOf),
		informers.IndexField(ctx, &corev1.Pod{}, daemonsOnNode, func(pod client.Object) []string {
			if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node") {
				return nodeOf(pod)
			}
			return nil
		}))
}

func nodeOf(pod client.Object) []string { return []string{pod.(*corev1.Pod).Spec.NodeName} }

func (c *cluster) get(ctx context.Context, namespace, name string, into client.Object) error {
	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
	if apierrors.IsNotFound(err) {
		return errNotCached
	}
	return err
}

// owner returns nil for a kind that is not cached.
func (c *cluster) owner(ctx context.Context, key recommender.Workload) (client.Object, error) {
	kind, cached := ownerKinds[key.Kind]
	if !cached {
		return nil, nil
	}
	object := kind.DeepCopyObject().(client.Object)
	return object, c.get(ctx, key.Namespace, key.Name, object)
}

func (c *cluster) ownerMeta(ctx context.Context, namespace string, ref metav1.OwnerReference) (*metav1.ObjectMeta, error) {
	object, err := c.owner(ctx, recommender.Workload{Namespace: namespace, Kind: ref.Kind, Name: ref.Name})
	return &metav1.ObjectMeta{UID: object.GetUID(), OwnerReferences: object.GetOwnerReferences()}, err
}

func (c *cluster) node(ctx context.Context, name string) (*corev1.Node, error) {
	var node corev1.Node
	return &node, c.get(ctx, "", name, &node)
}

func (c *cluster) nodes(ctx context.Context) ([]corev1.Node, error) {
	var nodes corev1.NodeList
	err := c.List(ctx, &nodes)
	return nodes.Items, err
}
