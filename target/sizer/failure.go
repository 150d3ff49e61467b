package sizer

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

const (
	// shortRun is the uptime under which an end counts as part of a loop.
	shortRun = 10 * time.Minute
	// longestStart is for how long a running container may keep its pod unready before that is a failure.
	longestStart = 30 * time.Minute
)

// isCut reports whether a request or a limit is under another's.
func isCut(has, other podspec.Pair) bool {
	return has.Request < other.Request || has.LimitIsUnder(other)
}

// inCrashLoop reports whether a container keeps ending soon after it starts.
func inCrashLoop(status *corev1.ContainerStatus, now time.Time) bool {
	run := podspec.LastRun(status)
	return run != nil && status.RestartCount >= 2 && podspec.Uptime(status, now) < shortRun && wasShort(run) &&
		(status.State.Terminated == nil || run.ExitCode != 0 || podspec.OOMKilled(run))
}

func wasShort(run *corev1.ContainerStateTerminated) bool {
	return run.StartedAt.Unix() <= 0 || run.FinishedAt.Sub(run.StartedAt.Time) < shortRun
}

func (c *container) inOOMLoop(now time.Time) bool {
	return podspec.OOMKilled(podspec.LastRun(c.status)) && inCrashLoop(c.status, now)
}

// killedSince reports whether the latest run that has ended ran out of memory after a time.
func (c *container) killedSince(t time.Time) bool {
	run := podspec.LastRun(c.status)
	return podspec.OOMKilled(run) && podspec.EndOf(run).After(t)
}

// justBefore returns a time that a kill in t's own second comes after. A status has
// whole seconds, and a limit that is too low often kills at once.
func justBefore(t time.Time) time.Time { return t.Truncate(time.Second).Add(-time.Nanosecond) }

// unreadyFor returns for how long an ordinary container has run in a pod that is not ready.
func unreadyFor(pod *corev1.Pod, status *corev1.ContainerStatus, role podspec.Role, now time.Time) time.Duration {
	ready := podspec.Condition(pod, corev1.PodReady)
	if ready == nil || ready.Status != corev1.ConditionFalse || role != podspec.App || pod.DeletionTimestamp != nil {
		return 0
	}
	return min(podspec.Uptime(status, now), now.Sub(ready.LastTransitionTime.Time))
}

// crash returns the last run of a service's container if that was a failed start, or one of several
// crashes; else nil. A job's exit code says how its work went, and a lone crash has many causes.
func crash(pod *corev1.Pod, container *corev1.Container, resizedAt time.Time) *corev1.ContainerStateTerminated {
	status := podspec.Status(&pod.Status, container.Name)
	run := podspec.LastRun(status)
	switch {
	case run == nil || podspec.OOMKilled(run) || strings.HasSuffix(run.Reason, "Unknown"): // as after a node's reboot
	case cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) != corev1.RestartPolicyAlways:
	case pod.DeletionTimestamp != nil || podspec.Finished(pod):
	case (podspec.RestartsFor(container, cpu) || podspec.RestartsFor(container, memory)) && run.StartedAt.Time.Before(resizedAt):
	case run.ExitCode != 0 && (wasShort(run) || status.RestartCount >= 2), inCrashLoop(status, podspec.EndOf(run)):
		return run
	}
	return nil
}
