package controller

import (
	"context"
	"reflect"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/trim"
)

// maxRemembered bounds each of a trimmer's maps. A full one starts again.
const maxRemembered = 4096

// trimmer makes objects small for the cache, and lets them share the parts that
// are equal. The zero value works.
type trimmer struct {
	mu sync.Mutex
	// lists is by their CPU and memory. Each takes some 700 bytes, and a container has five.
	lists map[[2]string]corev1.ResourceList
	// latest is each owner's latest pod.
	latest map[types.UID]*corev1.Pod
}

// trim is the cache's transform. A cached object must never be changed, or written back whole.
func (t *trimmer) trim(cached any) (any, error) {
	object, ok := cached.(metav1.Object)
	if !ok {
		return cached, nil
	}
	trim.Object(object)
	t.mu.Lock()
	defer t.mu.Unlock()
	if pod, ok := object.(*corev1.Pod); ok {
		t.shareResources(&pod.Spec, &pod.Status)
		t.shareWithSibling(pod)
	} else if set, ok := object.(*appsv1.ReplicaSet); ok && isOfADeployment(set) {
		set.Spec, set.Labels, set.Annotations = appsv1.ReplicaSetSpec{}, nil, nil // only its owner counts
	} else if template := podspec.Template(object); template != nil {
		t.shareResources(&template.Spec, new(corev1.PodStatus))
	}
	return cached, nil
}

func isOfADeployment(set *appsv1.ReplicaSet) bool {
	owner := metav1.GetControllerOfNoCopy(set)
	return owner != nil && owner.Kind == "Deployment" && owner.APIVersion == appsv1.SchemeGroupVersion.String()
}

func (t *trimmer) shareWithSibling(pod *corev1.Pod) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return
	}
	if sibling := t.latest[owner.UID]; sibling != nil {
		shareIfEqual(&pod.Labels, sibling.Labels)
		shareIfEqual(&pod.Annotations, sibling.Annotations)
		shareIfEqual(&pod.OwnerReferences, sibling.OwnerReferences)
		shareIfEqual(&pod.ManagedFields, sibling.ManagedFields)
		shareIfEqual(&pod.Spec.InitContainers, sibling.Spec.InitContainers)
		shareIfEqual(&pod.Spec.Containers, sibling.Spec.Containers)
		shareIfEqual(&pod.Spec.NodeSelector, sibling.Spec.NodeSelector)
		shareIfEqual(&pod.Spec.Affinity, sibling.Spec.Affinity)
		shareIfEqual(&pod.Spec.Tolerations, sibling.Spec.Tolerations)
	}
	remember(&t.latest, owner.UID, new(*pod)) // a copy, or it would keep the whole page that it came in
}

func shareIfEqual[T any](own *T, other T) {
	if reflect.DeepEqual(*own, other) {
		*own = other
	}
}

func remember[K comparable, V any](in *map[K]V, key K, value V) {
	if *in == nil || len(*in) >= maxRemembered {
		*in = map[K]V{}
	}
	(*in)[key] = value
}

func (t *trimmer) shareResources(spec *corev1.PodSpec, status *corev1.PodStatus) {
	for container := range podspec.Containers(spec) {
		t.shareLists(&container.Resources.Requests, &container.Resources.Limits)
		if has := podspec.Status(status, container.Name); has != nil {
			t.shareLists(&has.AllocatedResources)
			if has.Resources != nil {
				t.shareLists(&has.Resources.Requests, &has.Resources.Limits)
			}
		}
	}
}

// shareLists replaces each list that has only CPU and memory with an equal one that the cache has already.
func (t *trimmer) shareLists(lists ...*corev1.ResourceList) {
	for _, list := range lists {
		var key [2]string
		others := len(*list)
		for r := range podspec.Resources {
			if amount, found := (*list)[r.Name()]; found {
				key[r] = amount.String()
				others--
			}
		}
		if others > 0 || len(*list) == 0 {
			continue
		}
		if t.lists[key] == nil {
			remember(&t.lists, key, *list)
		}
		*list = t.lists[key]
	}
}

// newInformer trims each page of a list as it comes. Where the API server cannot stream a
// list, an informer would otherwise hold all of a cluster's objects whole before it trims the first.
func (t *trimmer) newInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	whole := toolscache.ToListerWatcherWithContext(source)
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := whole.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		return page, meta.EachListItem(page, func(item runtime.Object) error { _, err := t.trim(item); return err })
	})
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		WatchFuncWithContext: whole.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			list, _, err := pages.ListWithAlloc(ctx, metav1.ListOptions{}) // with a resource version, it may come in one piece
			return list, err
		},
	}, kind, resync, indexers)
}
