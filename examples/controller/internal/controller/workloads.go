package controller

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// workloads is those that have opted in and had a pod lately. On the leader it
// also has the latest decision for each of their pods. The zero value is empty.
type workloads struct {
	mu    sync.Mutex
	byKey map[recommender.Workload]*workload
	ofPod map[client.ObjectKey]*workload
}

type workload struct {
	sizer.Settings
	lastSeen time.Time
	// firstRecorded is zero until a pod has been decided on, and again once all have opted out.
	firstRecorded time.Time
	optedOut      bool
	pods          map[string]podSizes
	// targets has one pod's for each class: the first by name, so that it stays the same.
	targets map[string]workloadstatus.ClassTargets
}

type podSizes struct {
	class string
	sizes
	warnings []sizer.Warning
}

// sizes is the requests of containers and native sidecars, added up.
type sizes struct {
	template, requested amounts
	// recommended counts a target that is not ready as the present request.
	recommended amounts
}

// amounts is millicores and bytes, which add up exactly in any order.
type amounts [2]int64

func (a *amounts) add(b amounts) { a[0], a[1] = a[0]+b[0], a[1]+b[1] }

func (a amounts) less(b amounts) amounts { return amounts{a[0] - b[0], a[1] - b[1]} }

func (w *workloads) see(subject *sizer.Subject) {
	w.mu.Lock()
	defer w.mu.Unlock()
	entry := w.entry(subject.Target.Workload)
	entry.Settings, entry.lastSeen = subject.Settings, time.Now()
}

func (w *workloads) entry(key recommender.Workload) *workload {
	if w.byKey == nil {
		w.byKey, w.ofPod = map[recommender.Workload]*workload{}, map[client.ObjectKey]*workload{}
	}
	if w.byKey[key] == nil {
		w.byKey[key] = &workload{pods: map[string]podSizes{}, targets: map[string]workloadstatus.ClassTargets{}}
	}
	return w.byKey[key]
}

func (w *workloads) record(subject *sizer.Subject, pod *corev1.Pod, d *sizer.Decision) {
	status, key := d.Status(), client.ObjectKeyFromObject(pod)
	p := podSizes{class: subject.Target.Node().Class, sizes: sizesOf(pod, &status), warnings: status.Warnings}
	for _, reason := range d.Reasons {
		if reason.Cause == sizer.CauseKillsGoOn || reason.Cause == sizer.CauseKilledAgain {
			p.warnings = append(p.warnings, sizer.Warning{Kind: reasonNeedsNewPod, Container: reason.Container, Message: "only a new pod can end its kills"})
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	entry := w.entry(subject.Target.Workload)
	if before := w.ofPod[key]; before != nil && before != entry {
		delete(before.pods, pod.Name)
	}
	if entry.firstRecorded.IsZero() {
		entry.firstRecorded = time.Now()
	}
	w.ofPod[key], entry.pods[pod.Name], entry.optedOut = entry, p, false
	shown := entry.targets[p.class].Pod
	if first, stays := entry.pods[shown]; !stays || first.class != p.class || pod.Name <= shown {
		entry.targets[p.class] = workloadstatus.ClassTargets{Class: p.class, Pod: pod.Name, Containers: status.Containers}
	}
}

func sizesOf(pod *corev1.Pod, status *sizer.Status) (s sizes) {
	for i := range status.Containers {
		c := &status.Containers[i]
		requested := amountsOf(podspec.Find(&pod.Spec, c.Name).Resources.Requests)
		template, recommended := amounts{}, requested
		for k, resource := range [...]*sizer.ResourceStatus{&c.CPU, &c.Memory} {
			if resource.Template != nil {
				template[k] = resource.Template.ScaledValue(scales[k])
			}
			if resource.State == recommender.StatusReady.String() {
				recommended[k] = resource.Target.ScaledValue(scales[k])
			}
		}
		s.add(sizes{template, requested, recommended})
	}
	return s
}

func (s *sizes) add(more sizes) {
	s.template.add(more.template)
	s.requested.add(more.requested)
	s.recommended.add(more.recommended)
}

// drop forgets a pod. If the last one has opted out, so has its workload.
func (w *workloads) drop(pod client.ObjectKey, optedOut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry := w.ofPod[pod]; entry != nil {
		delete(w.ofPod, pod)
		delete(entry.pods, pod.Name)
		if optedOut && len(entry.pods) == 0 {
			entry.optedOut, entry.firstRecorded = true, time.Time{}
		}
	}
}

// dropUnseenSince loses nothing: a workload's next pod brings it back.
func (w *workloads) dropUnseenSince(cutoff time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.byKey, func(_ recommender.Workload, entry *workload) bool {
		return len(entry.pods) == 0 && entry.lastSeen.Before(cutoff)
	})
}

func (w *workloads) list() []recommender.Workload {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.byKey))
}

// policy returns nil for a workload that has had no pod lately.
func (w *workloads) policy(key recommender.Workload) *recommender.Policy {
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry := w.byKey[key]; entry != nil {
		return entry.Policy
	}
	return nil
}

// summary returns nil for a workload whose first pod was recorded after the cutoff,
// since its other pods may still be waiting for their turn.
func (w *workloads) summary(key recommender.Workload, cutoff time.Time) (s *summary, optedOut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	entry := w.byKey[key]
	if entry == nil || entry.firstRecorded.IsZero() || entry.firstRecorded.After(cutoff) {
		return nil, entry != nil && entry.optedOut
	}
	return entry.summarize(), false
}
