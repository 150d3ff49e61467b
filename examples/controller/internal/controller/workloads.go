package controller

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
	pods          map[string]podSummary
	// targets has one pod's for each class: the first by name, so that it stays the same.
	targets map[string]workloadstatus.ClassTargets
	// lastWarnings is those of the pod that was dropped last.
	lastWarnings []workloadstatus.PodWarning
}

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
		w.byKey[key] = &workload{pods: map[string]podSummary{}, targets: map[string]workloadstatus.ClassTargets{}}
	}
	return w.byKey[key]
}

func (w *workloads) record(subject *sizer.Subject, pod *corev1.Pod, targets []sizer.ContainerStatus, p podSummary) {
	key := client.ObjectKeyFromObject(pod)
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
		entry.targets[p.class] = workloadstatus.ClassTargets{Class: p.class, Pod: pod.Name, Containers: targets}
	}
}

// drop forgets a pod. If the last one has opted out, so has its workload.
func (w *workloads) drop(pod client.ObjectKey, optedOut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry := w.ofPod[pod]; entry != nil {
		entry.lastWarnings = entry.pods[pod.Name].warnings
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

// settings is zero for a workload that has had no pod lately.
func (w *workloads) settings(key recommender.Workload) sizer.Settings {
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry := w.byKey[key]; entry != nil {
		return entry.Settings
	}
	return sizer.Settings{}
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
