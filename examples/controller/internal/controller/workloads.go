package controller

import (
	"maps"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer"
)

// workloads is those that have opted in and had a pod lately, each with all its roles. On the leader it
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
	// targets has one pod's for each role and class: the first by name, so that it stays the same.
	targets map[place]classTargets
	// lastWarnings is those of the pod that was dropped last.
	lastWarnings []workloadstatus.PodWarning
	// missed counts the rounds in a row, up to lastRound, in which it had a ready pod but no usage.
	missed    int
	lastRound int64
	// changed means that its status may be out of date.
	changed bool
}

type place struct{ role, class string }

type classTargets struct {
	workloadstatus.ClassTargets
	advice string
}

func (w *workload) lacksUsage() bool { return w.missed > toleratedMisses && len(w.pods) > 0 }

// noteUsage is called for each pod that should have usage in a round. One that has is enough.
func (w *workloads) noteUsage(key recommender.Workload, round int64, has bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	entry := w.entry(key)
	lacked := entry.lacksUsage()
	if has {
		entry.missed = 0
	} else if entry.lastRound != round {
		entry.missed++
	}
	entry.lastRound, entry.changed = round, entry.changed || lacked != entry.lacksUsage()
}

// takeChanged returns the workloads that have changed since the last call.
func (w *workloads) takeChanged() (changed []recommender.Workload) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for key, entry := range w.byKey {
		if entry.changed {
			changed, entry.changed = append(changed, key), false
		}
	}
	return changed
}

func (w *workloads) markChanged(keys ...recommender.Workload) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, key := range keys {
		if entry := w.byKey[key]; entry != nil {
			entry.changed = true
		}
	}
}

func (w *workloads) see(subject *sizer.Subject) {
	w.mu.Lock()
	defer w.mu.Unlock()
	entry := w.entry(subject.Target.Workload)
	if entry.lastSeen, entry.optedOut = time.Now(), false; entry.Mode != subject.Mode || !reflect.DeepEqual(entry.Policy, subject.Policy) {
		entry.Settings, entry.changed = subject.Settings, true
	}
}

func (w *workloads) entry(key recommender.Workload) *workload {
	key = podkey.WithoutRole(key)
	if w.byKey == nil {
		w.byKey, w.ofPod = map[recommender.Workload]*workload{}, map[client.ObjectKey]*workload{}
	}
	if w.byKey[key] == nil {
		w.byKey[key] = &workload{pods: map[string]podSummary{}, targets: map[place]classTargets{}}
	}
	return w.byKey[key]
}

func (w *workloads) record(subject *sizer.Subject, pod *corev1.Pod, p podSummary, targets []sizer.ContainerStatus, advice *target.Advice) {
	key := client.ObjectKeyFromObject(pod)
	w.mu.Lock()
	defer w.mu.Unlock()
	entry := w.entry(subject.Target.Workload)
	if before := w.ofPod[key]; before != nil && before != entry {
		delete(before.pods, pod.Name)
		before.changed = true
	}
	if entry.firstRecorded.IsZero() {
		entry.firstRecorded = time.Now()
	}
	w.ofPod[key], entry.pods[pod.Name], entry.changed = entry, p, true
	shown := entry.targets[p.place].Pod
	if first, stays := entry.pods[shown]; !stays || first.place != p.place || pod.Name <= shown {
		entry.targets[p.place] = classTargets{workloadstatus.ClassTargets{Role: p.role, Class: p.class, Pod: pod.Name, Containers: targets}, advice.String()}
	}
}

// drop forgets a pod. If the last one has opted out, so has its workload.
func (w *workloads) drop(pod client.ObjectKey, optedOut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry := w.ofPod[pod]; entry != nil {
		entry.lastWarnings, entry.changed = entry.pods[pod.Name].warnings, true
		delete(w.ofPod, pod)
		delete(entry.pods, pod.Name)
		if optedOut && len(entry.pods) == 0 {
			entry.optedOut, entry.firstRecorded = true, time.Time{}
		}
	}
}

// optOutIfUnseenSince is for a workload whose own object has not opted in. Any pods that it has speak for themselves.
func (w *workloads) optOutIfUnseenSince(cutoff time.Time, key recommender.Workload) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry := w.entry(key); len(entry.pods) == 0 && entry.lastSeen.Before(cutoff) {
		entry.optedOut, entry.firstRecorded, entry.lastSeen, entry.changed = true, time.Time{}, time.Now(), true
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
	var optedIn []recommender.Workload
	for key, entry := range w.byKey {
		if !entry.optedOut {
			optedIn = append(optedIn, key)
		}
	}
	return optedIn
}

// settings is zero for a workload that has had no pod lately.
func (w *workloads) settings(key recommender.Workload) sizer.Settings {
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry := w.byKey[podkey.WithoutRole(key)]; entry != nil {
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
	if entry == nil || entry.firstRecorded.IsZero() {
		return nil, entry != nil && entry.optedOut
	} else if entry.firstRecorded.After(cutoff) {
		entry.changed = true
		return nil, false
	}
	return entry.summarize(), false
}
