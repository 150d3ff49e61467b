package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// timeToExit is how long a container lives once it needs more memory than it may have, or is to crash.
	timeToExit = 5 * time.Second
	// startProbe is how long a start may take: three failures, ten seconds apart, as by default.
	startProbe = 30 * time.Second
	// watchLag is how long the sizer takes to hear of a restart.
	watchLag = time.Second
	// The kubelet restarts a container at once, and then ever later, until it has run for backOffReset.
	firstBackOff, longestBackOff, backOffReset = 10 * time.Second, 5 * time.Minute, 10 * time.Minute
	// A process that a signal ends exits with 128 and the signal's number.
	exitKilled, exitTerminated = 137, 143
)

// exit is how a running container is about to end. It is zero for one that goes on.
type exit struct {
	cause exitCause
	at    time.Duration
	code  int32
}

type exitCause uint8

const (
	outOfMemory exitCause = iota + 1
	crash
	failedStart
)

// runPod takes a pod through the step's starts, exits and resizes, in their order.
func (w *world) runPod(ctx context.Context, p *pod) error {
	for i := range p.containers {
		p.containers[i].kills = 0
	}
	if p.resizeWaits {
		w.landResize(p, w.from)
	}
	if p.owner.index == 0 && p.slot.replica == 0 {
		p.containers[0].doomed = slices.ContainsFunc(w.NodeKills, func(at time.Duration) bool { return at >= w.from && at < w.to })
	}
	for at := w.from; ; {
		next, i, err := w.nextEvent(p, at)
		switch {
		case err != nil:
			return err
		case p.resizeLandsAt < w.to && p.resizeLandsAt <= next:
			at = max(at, p.resizeLandsAt)
			w.landResize(p, at)
			continue
		case next >= w.to:
			return nil
		}
		if at = max(at, next); p.containers[i].running {
			w.stop(p, i, at)
		} else {
			w.start(p, i, at)
			if p.containers[i].runs == 1 {
				continue // a new pod is reviewed at the end of the step
			}
			at += watchLag
		}
		if err := w.review(ctx, p, at); err != nil {
			return err
		}
	}
}

// nextEvent returns when one of the pod's containers next starts or exits, and which.
// It leaves each running container with its need.
func (w *world) nextEvent(p *pod, at time.Duration) (next time.Duration, which int, err error) {
	next = never
	for i := range p.containers {
		c := &p.containers[i]
		if c.running && c.exit.cause == 0 {
			if err := w.findNeed(p, c, at); err != nil {
				return 0, 0, err
			}
		}
		c.sampled = c.running && c.exit.cause == 0
		event := c.startedAt
		if c.running {
			event = c.exit.at
		}
		if !c.sampled && event < next {
			next, which = event, i
		}
	}
	return next, which, nil
}

// findNeed also finds whether the container is to exit.
func (w *world) findNeed(p *pod, c *container, at time.Duration) error {
	c.need = c.Need(Moment{
		Elapsed: at, Uptime: at - c.startedAt,
		Replica: p.slot.replica, Replicas: int(p.owner.scheduled), Revision: p.revision.image, Node: p.node.Node,
		Size: c.size, StartSize: c.startSize, Random: w.random(p.owner.index, p.slot.replica),
	})
	need := &c.need
	if !isAmount(need.CPU) || !isAmount(need.Memory) || !isAmount(need.MemoryPeak) || !isAmount(need.PageCache) || !isAmount(need.IdleCache) {
		return fmt.Errorf("%w: workload %s: Need returned %+v, want cores and bytes from 0 to 2^50", ErrInvalidScenario, p.owner.Name, *need)
	}
	switch {
	case c.doomed || max(need.Memory, need.MemoryPeak)+c.MemoryVolume > c.mostMemory(p.node):
		c.exit, c.doomed = exit{outOfMemory, at + timeToExit, exitKilled}, false
	case need.ExitCode != 0:
		c.exit = exit{crash, at + timeToExit, need.ExitCode}
	}
	return nil
}

func (c *container) mostMemory(n *node) float64 {
	return min(cmp.Or(c.memoryLimit, n.Memory), n.Memory)
}

func (w *world) start(p *pod, i int, at time.Duration) {
	c, status := &p.containers[i], p.status(i)
	c.running, c.startedAt, c.startSize = true, at, c.size
	if c.StartCPU > 0 && w.coresAtStart(p, c)*startProbe.Seconds() < c.StartCPU.Seconds() {
		c.exit = exit{failedStart, at + startProbe, exitTerminated}
	}
	if status.State.Terminated != nil {
		status.LastTerminationState = status.State
	}
	status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: w.stamp(at)}}
	status.RestartCount = int32(c.runs)
	c.runs++
	p.object.Status.Phase = corev1.PodRunning
	if p.slot.job != nil {
		p.endsAt = at + p.slot.runTime
	}
	w.publish(p, at)
}

func (w *world) stop(p *pod, i int, at time.Duration) {
	c, status := &p.containers[i], p.status(i)
	run := w.endedRun(c, at, "Error", c.exit.code)
	if c.exit.cause == outOfMemory {
		run.Reason = "OOMKilled"
		c.kills++
		p.owner.step.Kills++
	} else {
		p.owner.step.Crashes++
	}
	if at-c.startedAt >= backOffReset {
		c.backOff = 0
	}
	status.State = corev1.ContainerState{Terminated: run}
	if c.backOff > 0 {
		status.LastTerminationState = status.State
		status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	}
	c.running, c.exit, c.startedAt = false, exit{}, at+c.backOff
	c.backOff = min(max(2*c.backOff, firstBackOff), longestBackOff)
	if p.slot.job != nil {
		w.finish(p, at, corev1.PodFailed, "Error", exitTerminated)
		return
	}
	w.publish(p, at)
}
