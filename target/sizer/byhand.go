package sizer

import (
	"time"

	"github.com/podfit/podfit/internal/podspec"
)

func (r *review) heldByHand() bool { return r.within(r.state.ByHandAt, r.brakes.Hold) }

// noteResizeByHand takes a size that the sizer did not give as the pod's new one.
func (r *review) noteResizeByHand() {
	// The first generation has never been resized, though another webhook may have changed it.
	resized := r.pod.Generation != 1
	if !r.hadState && resized {
		r.state.ByHandAt = r.firstSeenResize()
		r.stateChanged = r.state.ByHandAt.Equal(r.now)
	}
	for container := range podspec.Containers(&r.pod.Spec) {
		record, has := r.state.Containers[container.Name], sizeOf(&container.Resources)
		for k := range kinds {
			if has[k] == record.Given[k] {
				continue
			}
			record.set(k, has[k])
			record.stopWatching(k)
			r.state.Containers[container.Name] = record
			if resized {
				r.state.ByHandAt, r.stateChanged = r.now, true
			}
		}
	}
}

// firstSeenResize returns when a pod without state was last resized, or zero.
func (r *review) firstSeenResize() (at time.Time) {
	for _, entry := range r.pod.ManagedFields {
		if entry.Subresource == "resize" && entry.Time != nil && entry.Time.After(at) {
			at = entry.Time.Time
		}
	}
	if len(r.pod.ManagedFields) > 0 || r.pod.Generation == 0 {
		return at
	}
	// A cache has dropped the managedFields, so only the template can tell.
	for _, record := range r.state.Containers {
		if record.Given != record.Template {
			return r.now
		}
	}
	return at
}
