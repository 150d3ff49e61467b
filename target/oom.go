package target

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// ObserveOOMKills reports the OOM kills that the pod's status shows, and as samples
// what its containers used if it was evicted for memory. Call it whenever the pod
// changes, and with the last state of a deleted one: each keeps its time, so a
// recommender counts it once.
//
// A kill states the limit that the container had then. It states none if the limit
// may have been resized since, or while the container was down, when a resize can
// fail to take effect. The pod's managedFields tell when it was resized; see
// [TrimManagedFields].
func (t *Target) ObserveOOMKills(observer recommender.Observer, pod *corev1.Pod) error {
	var errs []error
	for container := range podspec.Containers(&pod.Spec) {
		key := t.Container(pod, container.Name)
		if sample, evicted := evictionSample(pod, container.Name); evicted {
			if err := observer.Observe(key, sample); err != nil {
				errs = append(errs, fmt.Errorf("eviction of %s in pod %s: %w", container.Name, pod.Name, err))
			}
		}
		status := podspec.Status(&pod.Status, container.Name)
		if status == nil {
			continue
		}
		for _, kill := range killsIn(pod, status) {
			kill.Limit, kill.Revision = memoryLimitAt(pod, status, kill.Time), revision(container)
			if err := observer.ObserveOOM(key, kill); err != nil {
				errs = append(errs, fmt.Errorf("OOM kill of %s in pod %s: %w", container.Name, pod.Name, err))
			}
		}
	}
	return errors.Join(errs...)
}

// exitKilled is the exit code after SIGKILL, which some runtimes report for an OOM kill without saying so.
const exitKilled = 137

func killsIn(pod *corev1.Pod, status *corev1.ContainerStatus) (kills []recommender.OOMKill) {
	for _, at := range podspec.OOMKills(status) {
		kills = append(kills, recommender.OOMKill{Time: at})
	}
	// A pod that is deleted or evicted gets the same signal, once its grace period is over.
	stopped := pod.DeletionTimestamp != nil || pod.Status.Reason != "" || podspec.Condition(pod, corev1.DisruptionTarget) != nil
	if run := podspec.LastRun(status); run != nil && run.Reason == "Error" && run.ExitCode == exitKilled && podspec.EndOf(run).Unix() > 0 && !stopped {
		kills = append(kills, recommender.OOMKill{Time: podspec.EndOf(run), Suspected: true})
	}
	return kills
}

// TrimManagedFields drops all that [Target.ObserveOOMKills] does not need of an
// object's managedFields. A cache should call it rather than drop them all.
func TrimManagedFields(object metav1.Object) {
	entries := object.GetManagedFields()
	if len(entries) == 0 {
		return
	}
	// An empty entry tells a pod that was never resized from one whose past is unknown.
	kept := []metav1.ManagedFieldsEntry{{}}
	for _, entry := range entries {
		if entry.Subresource == "resize" {
			kept = append(kept, entry)
		}
	}
	object.SetManagedFields(kept)
}

// memoryLimitAt returns zero if the limit that the status shows may not be the one that held.
func memoryLimitAt(pod *corev1.Pod, status *corev1.ContainerStatus, at time.Time) float64 {
	wanted := &podspec.Find(&pod.Spec, status.Name).Resources
	limit := limitIn(pod, cmp.Or(status.Resources, wanted), corev1.ResourceMemory)
	resizeAwaited := limit != limitIn(pod, wanted, corev1.ResourceMemory)
	if resizeAwaited || podspec.LastLimitResize(pod, status).InForceAt(at) {
		return limit
	}
	return 0
}
