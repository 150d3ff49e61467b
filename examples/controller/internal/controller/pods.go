package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/podfit/podfit/target/sizer"
)

// pods is what the leader keeps of every pod. The zero value is empty.
type pods struct {
	mu    sync.Mutex
	byKey map[client.ObjectKey]*trackedPod
}

type trackedPod struct {
	// object is the cache's own.
	object *corev1.Pod
	latest reading
	// reviewed is what the last review came to.
	reviewed outcome
}

// reading is one pod's entry in the metrics API.
type reading struct {
	// round is the one that read it.
	round  int64
	at     time.Time
	window time.Duration
	usage  []sizer.Usage
}

// set starts again for another pod of the same name.
func (p *pods) set(pod *corev1.Pod) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byKey == nil {
		p.byKey = map[client.ObjectKey]*trackedPod{}
	}
	key := client.ObjectKeyFromObject(pod)
	tracked := p.byKey[key]
	if tracked == nil || tracked.object.UID != pod.UID {
		tracked = new(trackedPod)
	}
	tracked.object, p.byKey[key] = pod, tracked
}

func (p *pods) delete(key client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.byKey, key)
}

// update does nothing for a pod that is gone.
func (p *pods) update(key client.ObjectKey, change func(*trackedPod)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if tracked := p.byKey[key]; tracked != nil {
		change(tracked)
	}
}

// get returns one without an object for a pod that is gone.
func (p *pods) get(key client.ObjectKey) (found trackedPod) {
	p.update(key, func(tracked *trackedPod) { found = *tracked })
	return found
}

// keys is in order, so that a workload's pods come together, and find its objects and history in the CPU's cache.
func (p *pods) keys() []client.ObjectKey {
	p.mu.Lock()
	keys := slices.AppendSeq(make([]client.ObjectKey, 0, len(p.byKey)), maps.Keys(p.byKey))
	p.mu.Unlock()
	slices.SortFunc(keys, func(a, b client.ObjectKey) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return keys
}

// trackPods has each pod reviewed whenever it changes. It returns once those that exist are tracked.
func (c *controller) trackPods(ctx context.Context) error {
	informer, err := c.manager.GetCache().GetInformer(ctx, new(corev1.Pod))
	if err != nil {
		return err
	}
	track := func(pod *corev1.Pod, urgent bool) {
		c.pods.set(pod)
		c.askForReview(client.ObjectKeyFromObject(pod), urgent)
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, existed bool) {
			pod := object.(*corev1.Pod)
			if note := pod.Annotations[sizer.CreationAnnotation]; note != "" && !existed {
				c.reporter.emit(pod, news{reason: "SizedAtCreation", note: note})
			}
			track(pod, !existed)
		},
		UpdateFunc: func(old, object any) {
			if old != object { // else the informer only repeats itself
				track(object.(*corev1.Pod), true)
			}
		},
		DeleteFunc: func(object any) {
			if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			if pod, ok := object.(*corev1.Pod); ok {
				_, _ = c.observeStatus(ctx, pod) // one that was killed and then deleted is gone before its review
				c.pods.delete(client.ObjectKeyFromObject(pod))
				c.askForReview(client.ObjectKeyFromObject(pod), true)
			}
		},
	})
	if err == nil {
		toolscache.WaitForCacheSync(ctx.Done(), registration.HasSynced)
	}
	return err
}

func (c *controller) askForReview(pod client.ObjectKey, urgent bool) {
	priority := handler.LowPriority
	if urgent {
		priority = 0
	}
	c.reviews.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, reconcile.Request{NamespacedName: pod})
}
