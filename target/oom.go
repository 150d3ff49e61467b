package target

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// ObserveOOMKills reports the OOM kills that the pod's status shows for its
// containers and native sidecars. Call it whenever the pod changes, and with
// the last state of a deleted one: a kill keeps its time, so a recommender
// counts it once.
//
// A kill states the limit that the container had then. If that limit may have
// been resized since, the kill states none rather than today's. The pod's
// managedFields tell when it was resized; see [TrimManagedFields].
func (t *Target) ObserveOOMKills(observer recommender.Observer, pod *corev1.Pod) error {
	var errs []error
	for container, role := range podspec.Containers(&pod.Spec) {
		status := podspec.Status(&pod.Status, container.Name)
		if status == nil || role == podspec.Init {
			continue
		}
		for _, at := range oomTimes(status) {
			kill := recommender.OOMKill{Time: at, Limit: memoryLimitAt(pod, container.Name, role, at)}
			if err := observer.ObserveOOM(t.Container(pod, container.Name), kill); err != nil {
				errs = append(errs, fmt.Errorf("OOM kill of %s in pod %s: %w", container.Name, pod.Name, err))
			}
		}
	}
	return errors.Join(errs...)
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

// oomTimes returns the older kill first.
func oomTimes(status *corev1.ContainerStatus) []time.Time {
	var times []time.Time
	for _, run := range endedRuns(status) {
		if run == nil || run.Reason != "OOMKilled" {
			continue
		}
		at := run.FinishedAt
		if at.Unix() <= 0 { // some runtimes report no end for a container that died at once
			at = run.StartedAt
		}
		if at.Unix() > 0 && !slices.ContainsFunc(times, at.Time.Equal) {
			times = slices.Insert(times, 0, at.Time)
		}
	}
	return times
}

func memoryLimitAt(pod *corev1.Pod, container string, role podspec.Role, at time.Time) float64 {
	limit := limitInForce(pod, container, corev1.ResourceMemory)
	resizeAwaited := limit != limitInSpec(pod, container, corev1.ResourceMemory)
	if !resizeAwaited && memoryLimitMayHaveChanged(pod, container, role, at) {
		return 0
	}
	return limit
}

func memoryLimitMayHaveChanged(pod *corev1.Pod, container string, role podspec.Role, since time.Time) bool {
	if len(pod.ManagedFields) == 0 {
		// Each change of the spec adds one to the generation, and so does deletion.
		return pod.Generation > 2 || pod.Generation == 2 && pod.DeletionTimestamp == nil
	}
	list := "f:containers"
	if role == podspec.Sidecar {
		list = "f:initContainers"
	}
	return slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		if entry.Subresource != "resize" || entry.Time != nil && entry.Time.Time.Before(since) {
			return false
		}
		return mayOwn(entry.FieldsV1, "f:spec", list, `k:{"name":"`+container+`"}`, "f:resources", "f:limits", "f:memory")
	})
}

func mayOwn(fields *metav1.FieldsV1, path ...string) bool {
	if fields == nil {
		return true
	}
	var owned map[string]any
	if raw, err := fields.MarshalJSON(); err != nil || json.Unmarshal(raw, &owned) != nil {
		return true
	}
	_, found, err := unstructured.NestedFieldNoCopy(owned, path...)
	return found || err != nil
}
