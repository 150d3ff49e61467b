package sizer

import (
	"slices"
	"time"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/throttling"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// The rules that take back what was done to a pod.

const (
	// kubeletPatience is how long a kubelet may fail at a resize, or defer it.
	kubeletPatience = time.Minute
	// memoryMargin is how far above the memory in use a limit stays, as in package fit.
	memoryMargin = 1.1
)

// withdraw sends the part of the last resize back that the node cannot carry out, and
// nothing else. The kubelet does none of a resize while a part of it is stuck.
func withdraw(f *facts) proposal {
	state, _ := podspec.StateOfResize(f.pod)
	infeasible := state == podspec.ResizeInfeasible
	if (!infeasible && state != podspec.ResizeError) || (!f.mode.resizes() && f.state.ResizedAt.IsZero()) {
		return proposal{}
	}
	var holdAll []fit.Bound
	for m := range f.moves(nil) {
		holdAll = append(holdAll, fit.Bound{Container: m.spec.Name, Resource: m.resource.Name(), Hold: true})
	}
	result := f.fitWithin(holdAll)
	switch {
	case !result.Changed():
		return proposal{}
	case !infeasible && f.byHandFor() > 0:
		return noChange(Reason{Cause: CauseResizedByHand})
	case !infeasible && f.remaining(f.state.ResizedAt, kubeletPatience) > 0:
		return wait(kubeletPatience, Reason{Cause: CauseInFlight})
	}
	sizes := sizesWith(f.pod, result.Containers)
	p := f.withdrawTo(sizes)
	p.remember = func(s *podstate.State) {
		until := s.Setback(f.now, f.brakes.Hold)
		for i, r := range f.changes(sizes) {
			failed := podstate.Fall // after an error, only a limit's cut is withdrawn
			if infeasible && f.containers[i].has[r].Exceeds(sizes[i][r]) {
				failed = podstate.Rise
			}
			s.BlockedUntil[r][failed] = until
		}
		s.LimitCutFailed = s.LimitCutFailed || !infeasible
	}
	for i, r := range f.changes(p.sizes) {
		// Only a static CPU manager finds less CPU infeasible.
		p.noBoost = p.noBoost || (infeasible && r == cpu && p.sizes[i][r].Exceeds(f.containers[i].has[r]))
	}
	return p
}

// withdrawTo proposes a resize that waits for no turn.
func (f *facts) withdrawTo(sizes []podspec.Size) proposal {
	p := resizeTo(sizes, f.reasonsFor(sizes, CauseWithdrawn)...)
	p.claim = f.claim(f.state.Restarting)
	p.claim.Exempt = true
	return p
}

// endDeferral trims a rise that the node has no room for, since it is granted whole or not at all.
// Where no part of it can be had it stays, since a scheduler keeps room that comes free for it.
func endDeferral(f *facts) proposal {
	if state, _ := podspec.StateOfResize(f.pod); state != podspec.ResizeDeferred || f.state.ResizedAt.IsZero() || f.byHandFor() > 0 {
		return proposal{}
	}
	if left := f.remaining(f.state.ResizedAt, kubeletPatience); left > 0 {
		return wait(left, Reason{Cause: CauseInFlight})
	}
	if f.mode == ModeRestore {
		return newPod(Reason{Cause: CauseNotInPlace})
	}
	var bounds []fit.Bound
	for m := range f.moves(nil) {
		asked := m.has[m.resource].Request
		bounds = append(bounds, fit.Bound{Container: m.spec.Name, Resource: m.resource.Name(), Hold: asked <= m.from.Request, Most: asked.Value()})
	}
	trimmed := sizesWith(f.pod, f.fitWithin(bounds).Containers)
	granted := func(size podspec.Size, c container) bool { return size == podspec.Granted(c.spec, c.status) }
	if slices.Equal(trimmed, f.sizes()) || slices.EqualFunc(trimmed, f.containers, granted) {
		return proposal{}
	}
	return f.withdrawTo(trimmed)
}

// changes yields the container and the resource of each value that differs from the pod's.
func (f *facts) changes(sizes []podspec.Size) func(yield func(int, podspec.Resource) bool) {
	return func(yield func(int, podspec.Resource) bool) {
		for i := range f.containers {
			for r := range podspec.Resources {
				if f.containers[i].has[r] != sizes[i][r] && !yield(i, r) {
					return
				}
			}
		}
	}
}

func (f *facts) reasonsFor(sizes []podspec.Size, cause Cause) (reasons []Reason) {
	for i, r := range f.changes(sizes) {
		reasons = append(reasons, f.containers[i].reason(cause, r))
	}
	return reasons
}

// sizesBy returns what a function gives each resource of the containers that can be resized, or nil if that is no change.
func (f *facts) sizesBy(to func(*container, podspec.Resource) podspec.Pair) (sizes []podspec.Size) {
	for i := range f.containers {
		c := &f.containers[i]
		for r := range podspec.Resources {
			if pair := to(c, r); pair != c.has[r] && c.role != podspec.Init {
				if sizes == nil {
					sizes = f.sizes()
				}
				sizes[i][r] = pair
			}
		}
	}
	return sizes
}

// restore gives the pod as much of its template's size as a resize can.
func restore(f *facts) proposal {
	if f.mode != ModeRestore {
		return proposal{}
	}
	// The mode overrules an earlier resize by hand, but not one that answers it.
	if left := f.byHandFor(); left > 0 && f.state.Restored && f.state.ByHandAt.After(f.state.ResizedAt) {
		return wait(left, Reason{Cause: CauseResizedByHand})
	}
	sizes := f.sizesBy(func(c *container, r podspec.Resource) podspec.Pair {
		if f.canGoTo(c, r, c.state.Template[r]) {
			return c.state.Template[r]
		}
		return c.has[r]
	})
	switch {
	case sizes != nil && f.canResizeTo(sizes):
		return resizeTo(sizes, Reason{Cause: CauseRestored})
	case slices.ContainsFunc(f.containers, func(c container) bool { return c.has != c.state.Template }):
		return newPod(Reason{Cause: CauseNotInPlace})
	}
	return noChange()
}

// canGoTo is false where a resize would remove a value, repeat a change that has
// failed, or set a memory limit too near what is in use.
func (f *facts) canGoTo(c *container, r podspec.Resource, to podspec.Pair) bool {
	switch from := c.has[r]; {
	case (to.Request == 0 && from.Request > 0) || (to.Limit == 0 && from.Limit > 0):
		return false
	case f.blockedTo(c, r, to) > 0:
		return false
	case r == memory && to.LimitIsUnder(from):
		return c.usage.Memory.Valid && c.usage.Memory.Value*memoryMargin <= to.Limit.Value()
	}
	return true
}

// revert goes back to the last good size, and at least to the template, where a kill or throttling has followed a shrink.
func revert(f *facts) proposal {
	if !f.mode.resizes() {
		return proposal{}
	}
	sizes := f.sizesBy(func(c *container, r podspec.Resource) podspec.Pair {
		if f.hurtByShrink(c, r) {
			previous, template := c.state.Previous[r], c.state.Template[r]
			if previous.Limit > 0 {
				previous.Limit = max(previous.Limit, template.Limit, template.Request)
			}
			return podspec.Pair{Request: max(previous.Request, template.Request), Limit: previous.Limit}
		}
		return c.has[r]
	})
	if sizes == nil || !f.canResizeTo(sizes) {
		return proposal{}
	}
	blockFalls := func(s *podstate.State, until time.Time) {
		for _, r := range f.changes(sizes) {
			s.BlockedUntil[r][podstate.Fall] = until
		}
	}
	p := resizeTo(sizes, f.reasonsFor(sizes, CauseReverted)...)
	p.remember = func(s *podstate.State) { blockFalls(s, s.Setback(f.now, f.brakes.Hold)) }
	p.ifRefused = func(s *podstate.State) { blockFalls(s, f.now.Add(f.brakes.Hold)) }
	return p
}

func (f *facts) hurtByShrink(c *container, r podspec.Resource) bool {
	before, after, at := c.state.Previous[r], c.has[r], c.state.ChangedAt[r]
	if at.IsZero() {
		at = f.pod.CreationTimestamp.Time
	}
	if before == (podspec.Pair{}) || f.remaining(at, f.brakes.Hold) == 0 {
		return false
	}
	if r == memory {
		// Without a limit it is the node that kills, and it picks those that are furthest above their request.
		shrunk := after.Limit < before.Limit || (after.Limit == 0 && after.Request < before.Request)
		return shrunk && c.killedSince(justBefore(at))
	}
	pinned := c.usage.CPU.Valid && throttling.Pinned(c.usage.CPU.Value, after.Limit.Value())
	return after.Limit < before.Limit && (pinned || throttling.Heavy(c.usage.CPUThrottled))
}

// endBoost gives the start-up boost back once the pod is ready.
func endBoost(f *facts) proposal {
	sizes := f.sizesBy(func(c *container, r podspec.Resource) podspec.Pair {
		if r == cpu && c.state.Boosted() && podspec.Ready(f.pod) {
			return c.state.Steady[r]
		}
		return c.has[r]
	})
	if sizes == nil || !f.canResizeTo(sizes) {
		return proposal{}
	}
	return resizeTo(sizes, f.reasonsFor(sizes, CauseBoostEnded)...)
}
