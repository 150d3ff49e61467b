package sizer

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// shortRun is the uptime under which an end counts as part of a loop, and the time that a start may take.
const shortRun = 10 * time.Minute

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
