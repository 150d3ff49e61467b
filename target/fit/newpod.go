package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// appendMissedResizes names each container that has been killed since a resize that
// may not have reached the pod's cgroup, unless this resize sets its limit again.
func (p *problem) appendMissedResizes(reasons []Reason) []Reason {
	if p.obstacle() != "" {
		return reasons
	}
	for r, c := range p.all {
		if c.status == nil || c.skipped == CauseHeld || c.estimate.OOMFloor == 0 || c.value[limit] != c.original[limit] {
			continue
		}
		kills := podspec.OOMKills(c.status)
		if len(kills) == 0 {
			continue
		}
		if resize := podspec.LastLimitResize(p.pod, c.status); resize.MayHaveMissed && kills[len(kills)-1].After(resize.At) {
			reasons = append(reasons, Reason{Cause: CauseResizeMissed, Container: c.name, Resource: r.name, Limit: true})
		}
	}
	return reasons
}

// needsNewPod reports whether a new pod would get something worthwhile that the resize cannot give.
func (p *problem) needsNewPod(resized *Result) bool {
	if slices.ContainsFunc(resized.Reasons, func(r Reason) bool { return r.Cause == CauseResizeMissed }) {
		return true
	}
	if !slices.ContainsFunc(resized.Reasons, func(r Reason) bool { return r.Cause.onlyInPlace() }) {
		return false
	}
	next := newProblem(successor(p.pod, resized), &p.advice, &p.opts, false)
	defer next.release()
	for i := range next.resources {
		old, r := &p.resources[i], &next.resources[i]
		r.quota = old.quota // it has this pod's share back
		for j := range r.containers {
			r.containers[j].dropNeedlessChange(&old.containers[j])
		}
	}
	if cause, _ := next.settle(); cause != "" {
		return false
	}
	return next.resources[0].worthwhile() || next.resources[1].worthwhile()
}

// successor returns a new pod with the resources that a resize leaves. It shares all else with pod.
func successor(pod *corev1.Pod, resized *Result) *corev1.Pod {
	next := &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	if resized.Changed() {
		next.Spec.InitContainers, next.Spec.Containers = slices.Clone(pod.Spec.InitContainers), slices.Clone(pod.Spec.Containers)
		resized.Apply(&next.Spec)
	}
	return next
}

// dropNeedlessChange leaves out of a successor what would not help the pod that it replaces.
func (c *containerResource) dropNeedlessChange(old *containerResource) {
	switch {
	case old.status == nil:
	case old.skipped == CauseContainerDown && len(podspec.OOMKills(old.status)) == 0:
		c.skipped = old.skipped // it can be resized once it runs again
	case old.role == podspec.Init && old.status.State.Terminated != nil && old.status.State.Terminated.Reason == "Completed":
		c.mode = recommender.LimitKeep // it has done its work
	}
}
