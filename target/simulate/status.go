package simulate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func (p *pod) status(container int) *corev1.ContainerStatus {
	return &p.object.Status.ContainerStatuses[container]
}

// setCondition keeps the time of a condition whose status stays. It reports whether anything changed.
func (w *world) setCondition(p *pod, at time.Duration, c corev1.PodCondition) bool {
	all := &p.object.Status.Conditions
	c.LastTransitionTime, c.ObservedGeneration = w.stamp(at), p.object.Generation
	i := slices.IndexFunc(*all, func(old corev1.PodCondition) bool { return old.Type == c.Type })
	if i < 0 {
		*all = append(*all, c)
		return true
	}
	old := (*all)[i]
	if old.Status == c.Status {
		c.LastTransitionTime = old.LastTransitionTime
	}
	(*all)[i] = c
	return c != old
}

func (p *pod) removeConditions(kinds ...corev1.PodConditionType) {
	p.object.Status.Conditions = slices.DeleteFunc(p.object.Status.Conditions, func(c corev1.PodCondition) bool { return slices.Contains(kinds, c.Type) })
}

// publish shows the sizer the present state of a pod.
func (w *world) publish(p *pod, at time.Duration) {
	if p.node != nil {
		ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue}
		for i := range p.containers {
			c, status := &p.containers[i], p.status(i)
			status.Ready = c.running && c.exit.cause != failedStart
			status.Started = new(status.Ready)
			if !status.Ready {
				ready.Status = corev1.ConditionFalse
			}
		}
		p.setReady(ready.Status == corev1.ConditionTrue && p.object.DeletionTimestamp == nil)
		w.setCondition(p, at, ready)
	}
	w.write(p.object)
	if p.subject != nil {
		p.subject.Update(p.object)
	}
}

// finish ends a pod for good. Its owner deletes it at the end of the step.
func (w *world) finish(p *pod, at time.Duration, phase corev1.PodPhase, reason string, code int32) {
	p.object.Status.Phase = phase
	p.endsAt, p.resizeLandsAt, p.resizeWaits = min(p.endsAt, w.to), never, false
	for i := range p.containers {
		c := &p.containers[i]
		if c.running {
			p.status(i).State = corev1.ContainerState{Terminated: w.endedRun(c, at, reason, code)}
		}
		c.running, c.sampled, c.startedAt = false, false, never
	}
	w.publish(p, at)
}

func (w *world) succeed(p *pod) { w.finish(p, w.from, corev1.PodSucceeded, "Completed", 0) }

func (w *world) endedRun(c *container, at time.Duration, reason string, code int32) *corev1.ContainerStateTerminated {
	return &corev1.ContainerStateTerminated{Reason: reason, ExitCode: code, StartedAt: w.stamp(c.startedAt), FinishedAt: w.stamp(at)}
}
