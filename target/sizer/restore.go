package sizer

import (
	"context"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/fit"
)

// restore gives the pod as much of its template's size as a resize can.
func (r *review) restore(ctx context.Context) error {
	// The mode overrules an earlier resize by hand, but not one that answers it.
	if r.heldByHand() && r.state.Restored && r.state.ByHandAt.After(r.state.ResizedAt) {
		r.hold(Reason{Cause: CauseResizedByHand}, r.state.ByHandAt.Add(r.brakes.Hold).Sub(r.now))
		return nil
	}
	var containers []fit.Container
	complete := true
	for container, role := range podspec.Containers(&r.pod.Spec) {
		record := r.state.Containers[container.Name]
		to := record.Given
		for k := range kinds {
			if role != podspec.Init && r.canGoBack(container.Name, k, record.Given[k], record.Template[k]) {
				to[k] = record.Template[k]
			}
		}
		complete = complete && to == record.Template
		if to != record.Given {
			containers = append(containers, to.onto(container.Name, &container.Resources))
		}
	}
	if len(containers) > 0 && r.resizable() && r.keepsClass(containers) {
		return r.resize(ctx, containers, Reason{Cause: CauseRestored})
	}
	if len(containers) > 0 || !complete {
		r.d.Action = ActionNewPod
		r.d.because(CauseNotInPlace)
	}
	return nil
}

// canGoBack is false where a resize would remove a value, repeat a change that has
// failed, or set a memory limit too near what is in use.
func (r *review) canGoBack(container string, k kind, from, to pair) bool {
	if to.request == 0 && from.request > 0 || to.limit == 0 && from.limit > 0 {
		return false
	}
	if wait := r.state.wait(k); to.exceeds(from) && r.waitsUntil(wait.NoRiseUntil) || from.exceeds(to) && r.waitsUntil(wait.NoFallUntil) {
		return false
	}
	if k == memory && to.limitIsUnder(from) {
		inUse := usageOf(r.usage, container).Memory
		return inUse.Valid && inUse.Value*memoryMargin <= valueOf(to.limit)
	}
	return true
}
