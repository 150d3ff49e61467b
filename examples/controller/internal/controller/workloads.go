package controller

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

// workloads is those that have opted in and had a pod lately. The recommender holds their policies.
type workloads struct {
	rec   *recommender.Recommender
	mu    sync.Mutex
	byKey map[recommender.Workload]workloadState
}

type workloadState struct {
	lastSeen time.Time
}

// advise sets the policy and asks under one lock, because during a rollout the
// pods of one workload can carry different policies.
func (w *workloads) advise(resolved *target.Target, pod *corev1.Pod, policy *recommender.Policy) (target.Advice, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.rec.SetPolicy(resolved.Workload, policy); err != nil {
		return target.Advice{}, err
	}
	w.byKey[resolved.Workload] = workloadState{time.Now()}
	return resolved.Recommend(w.rec, pod), nil
}

// dropUnseenSince loses nothing: a workload's next pod sets its policy again.
func (w *workloads) dropUnseenSince(cutoff time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for key, state := range w.byKey {
		if state.lastSeen.Before(cutoff) {
			_ = w.rec.SetPolicy(key, nil) // only a policy can be invalid
			delete(w.byKey, key)
		}
	}
}

func (w *workloads) list() []recommender.Workload {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.byKey))
}
