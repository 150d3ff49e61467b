package podspec

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// resizeLag is how long a kubelet takes to apply a resize, with times kept to the second.
const resizeLag = 2 * time.Second

// LimitResize is what a pod shows of the last resize of one container's memory limit.
type LimitResize struct {
	// Happened is true if there was one, or may have been.
	Happened bool
	// At is zero if there was none, or its time is not known.
	At time.Time
	// MayHaveMissed is true if the container is not known to have been running then.
	// A kubelet reports such a resize as done, but can leave the old limit on the
	// pod's cgroup (kubernetes/kubernetes#138760).
	MayHaveMissed bool
}

// LastLimitResize reads the pod's managedFields, which is slow for a pod that was resized.
func LastLimitResize(pod *corev1.Pod, status *corev1.ContainerStatus) LimitResize {
	if len(pod.ManagedFields) == 0 {
		// Each change of the spec adds one to the generation, and so does deletion.
		return LimitResize{Happened: pod.Generation > 2 || (pod.Generation == 2 && pod.DeletionTimestamp == nil)}
	}
	list := "f:containers"
	if slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == status.Name }) {
		list = "f:initContainers"
	}
	var last LimitResize
	for _, entry := range pod.ManagedFields {
		switch {
		case entry.Subresource != "resize":
		case !mayOwn(entry.FieldsV1, "f:spec", list, `k:{"name":"`+status.Name+`"}`, "f:resources", "f:limits", "f:memory"):
		case entry.Time == nil:
			return LimitResize{Happened: true}
		case entry.Time.After(last.At):
			last = LimitResize{Happened: true, At: entry.Time.Time}
		}
	}
	beforeCgroups := pod.Status.StartTime != nil && pod.Status.StartTime.After(last.At)
	last.MayHaveMissed = last.Happened && !beforeCgroups && !ranThrough(status, last.At)
	return last
}

// InForceAt reports whether today's limit is known to have held at an earlier time.
func (r LimitResize) InForceAt(at time.Time) bool {
	return !r.Happened || (!r.At.IsZero() && r.At.Before(at) && !r.MayHaveMissed)
}

func ranThrough(status *corev1.ContainerStatus, at time.Time) bool {
	if running := status.State.Running; running != nil && running.StartedAt.Time.Before(at) {
		return true
	}
	for _, run := range EndedRuns(status) {
		if run != nil && run.StartedAt.Time.Before(at) && run.FinishedAt.After(at.Add(resizeLag)) {
			return true
		}
	}
	return false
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
