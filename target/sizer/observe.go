package sizer

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

// Usage is what one container used over a window.
type Usage struct {
	Container string
	// CPU is the mean, in cores, and Memory the working set, in bytes.
	CPU, Memory recommender.Reading
	// CPUThrottled is the share of CFS periods that were throttled, from 0 to 1; zero if unknown.
	CPUThrottled float64
	// NodeCPU is the cores that the pod's whole node used. It tells a container that is starved from one that uses
	// what others leave idle. Without it, the node's other pods are taken to use all that they request.
	NodeCPU recommender.Reading
	// WholeRun marks a run of a job that has ended: CPU is its mean, and Memory its exact
	// peak. If the pod's status shows the run's end, that dates it, so that it counts once.
	WholeRun bool
}

// NewUsage takes a container's usage as the metrics API reports it.
func NewUsage(container string, usage corev1.ResourceList) Usage {
	reading := func(name corev1.ResourceName) recommender.Reading {
		value, measured := usage[name]
		return recommender.Reading{Value: value.AsApproximateFloat64(), Valid: measured}
	}
	return Usage{Container: container, CPU: reading(corev1.ResourceCPU), Memory: reading(corev1.ResourceMemory)}
}

func (u *Usage) of(r podspec.Resource) recommender.Reading {
	return [...]recommender.Reading{u.CPU, u.Memory}[r]
}

func usageOf(all []Usage, container string) Usage {
	for _, usage := range all {
		if usage.Container == container {
			return usage
		}
	}
	return Usage{}
}

// sampler is what observing one container has worked out, and need not again.
type sampler struct {
	key recommender.Container
	// handle is nil for a recommender that has none.
	handle *recommender.Handle
	// first has the sizes and the revision, which later samples share.
	first recommender.Sample
	// template is the container's, and status is nil if it has none.
	template recommender.Resources
	status   *corev1.ContainerStatus
	role     podspec.Role
	// mayFail is false for a ready pod's container that has never ended, and spares each sample a look at the status.
	mayFail bool
}

// Observe records what the pod's containers used in the window that ends at the
// given time. For a reading that stands for a whole sampling interval, pass that interval.
func (p *Subject) Observe(at time.Time, window time.Duration, usage ...Usage) error {
	p.sizer.expire(at)
	var errs error
	for i := range usage {
		if err := p.observe(at, window, &usage[i]); err != nil {
			errs = errors.Join(errs, fmt.Errorf("container %s of pod %s: %w", usage[i].Container, p.pod.Name, err))
		}
	}
	return errs
}

func (p *Subject) observe(at time.Time, window time.Duration, usage *Usage) error {
	// The metrics API may name containers that are not in the spec, but a run's name is the caller's.
	if usage.WholeRun && podspec.Find(&p.pod.Spec, usage.Container) == nil {
		return fmt.Errorf("%w: the pod has no such container", recommender.ErrInvalidValue)
	}
	sampler, err := p.sampler(usage.Container, at)
	if err != nil {
		return err
	}
	sample := sampler.first
	if sample.Uptime > 0 && at.After(sample.Time) {
		sample.Uptime += at.Sub(sample.Time)
	} else if !at.Equal(sample.Time) {
		sampler.first = target.NewSample(p.pod, usage.Container, at, 0, nil)
		sample = sampler.first
	}
	sample.Time, sample.Window, sample.Policy = at, window, p.policyToObserveUnder()
	sample.CPU, sample.Memory, sample.CPUThrottled = usage.CPU, usage.Memory, usage.CPUThrottled
	sample.Template = sampler.template
	if sampler.mayFail {
		unready := unreadyFor(p.pod, sampler.status, sampler.role, at)
		sample.Failing = unready >= shortRun || inCrashLoop(sampler.status, at)
		sample.Failed = unready >= longestStart
	}
	if sample.Starved, err = p.noteStarvation(usage.Container, &sample, usage.NodeCPU); err != nil {
		return err
	}
	if usage.WholeRun {
		markWholeRun(&sample, sampler.status)
	}
	if sampler.handle != nil {
		return sampler.handle.Observe(sample)
	}
	return p.sizer.config.Recommender.Observe(sampler.key, sample)
}

// markWholeRun counts only a run that has done its work. One that failed shows the least that it needs, and its kill more than its peak.
func markWholeRun(sample *recommender.Sample, status *corev1.ContainerStatus) {
	sample.WholeRun, sample.Failing, sample.Failed = true, false, false
	if status == nil || status.State.Terminated == nil {
		return
	}
	run := status.State.Terminated
	if run.FinishedAt.Unix() > 0 {
		sample.Time = run.FinishedAt.Add(time.Second) // a status has whole seconds, and samples may reach to the very end
	}
	if podspec.OOMKilled(run) {
		sample.Memory = recommender.Reading{}
	}
	if run.ExitCode != 0 || podspec.OOMKilled(run) {
		sample.WholeRun, sample.Failing = false, true
	}
}

// policyToObserveUnder returns nil for the recommender's own.
func (p *Subject) policyToObserveUnder() *recommender.Policy {
	if p.ownPolicy {
		return p.Policy
	}
	return nil
}

func (p *Subject) sampler(container string, at time.Time) (*sampler, error) {
	for i := range p.samplers {
		if p.samplers[i].key.Name == container {
			return &p.samplers[i], nil
		}
	}
	s := sampler{key: p.Target.Container(p.pod, container), first: target.NewSample(p.pod, container, at, 0, nil)}
	past, err := p.readPast(context.Background()) // the cluster is a cache
	if err != nil {
		return nil, err
	}
	for spec, role := range podspec.Containers(&p.pod.Spec) {
		if spec.Name == container {
			s.template, s.status, s.role = plain(past.state.Find(container).Template), podspec.Status(&p.pod.Status, container), role
		}
	}
	ready := podspec.Condition(p.pod, corev1.PodReady)
	s.mayFail = ready == nil || ready.Status != corev1.ConditionTrue || podspec.LastRun(s.status) != nil
	if rec, ok := p.sizer.config.Recommender.(*recommender.Recommender); ok {
		if s.handle, err = rec.Handle(s.key); err != nil {
			return nil, err
		}
	}
	p.samplers = append(p.samplers, s)
	return &p.samplers[len(p.samplers)-1], nil
}

func plain(s podspec.Size) recommender.Resources {
	return recommender.Resources{
		CPURequest: s[cpu].Request.Value(), CPULimit: s[cpu].Limit.Value(), MemoryRequest: s[memory].Request.Value(), MemoryLimit: s[memory].Limit.Value(),
	}
}
