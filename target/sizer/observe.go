package sizer

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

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
}

// NewUsage takes a container's usage as the metrics API reports it.
func NewUsage(container string, usage corev1.ResourceList) Usage {
	reading := func(name corev1.ResourceName) recommender.Reading {
		value, measured := usage[name]
		return recommender.Reading{Value: value.AsApproximateFloat64(), Valid: measured}
	}
	return Usage{Container: container, CPU: reading(corev1.ResourceCPU), Memory: reading(corev1.ResourceMemory)}
}

func usageOf(all []Usage, container string) Usage {
	for _, usage := range all {
		if usage.Container == container {
			return usage
		}
	}
	return Usage{}
}

// stream is what observing one container has worked out, and need not again.
type stream struct {
	key recommender.Container
	// handle is nil for a recommender that has none.
	handle *recommender.Handle
	// first has the sizes and the revision, which later samples share.
	first recommender.Sample
}

// Observe records what the pod's containers used in the window that ends at the
// given time. For a reading that stands for a whole sampling interval, pass that interval.
func (p *Subject) Observe(at time.Time, window time.Duration, usage ...Usage) error {
	var errs error
	for i := range usage {
		if err := p.observe(at, window, &usage[i]); err != nil {
			errs = errors.Join(errs, fmt.Errorf("container %s of pod %s: %w", usage[i].Container, p.pod.Name, err))
		}
	}
	return errs
}

func (p *Subject) observe(at time.Time, window time.Duration, usage *Usage) error {
	stream, err := p.stream(usage.Container, at)
	if err != nil {
		return err
	}
	sample := stream.first
	if sample.Uptime > 0 && at.After(sample.Time) {
		sample.Uptime += at.Sub(sample.Time)
	} else if !at.Equal(sample.Time) {
		stream.first = target.NewSample(p.pod, usage.Container, at, 0, nil)
		sample = stream.first
	}
	sample.Time, sample.Window, sample.Policy = at, window, p.policyToObserveUnder()
	sample.CPU, sample.Memory, sample.CPUThrottled = usage.CPU, usage.Memory, usage.CPUThrottled
	if stream.handle != nil {
		return stream.handle.Observe(sample)
	}
	return p.sizer.config.Recommender.Observe(stream.key, sample)
}

// policyToObserveUnder returns nil for the recommender's own.
func (p *Subject) policyToObserveUnder() *recommender.Policy {
	if p.ownPolicy {
		return p.Policy
	}
	return nil
}

func (p *Subject) stream(container string, at time.Time) (*stream, error) {
	for i := range p.streams {
		if p.streams[i].key.Name == container {
			return &p.streams[i], nil
		}
	}
	s := stream{key: p.Target.Container(p.pod, container), first: target.NewSample(p.pod, container, at, 0, nil)}
	if rec, ok := p.sizer.config.Recommender.(*recommender.Recommender); ok {
		var err error
		if s.handle, err = rec.Handle(s.key); err != nil {
			return nil, err
		}
	}
	p.streams = append(p.streams, s)
	return &p.streams[len(p.streams)-1], nil
}

// ObserveStatus records the kills and the eviction that the pod's status shows.
// Call it whenever the pod changes, before [Subject.Decide], and with the last
// state of a deleted pod. Each counts once, however often it is seen.
func (p *Subject) ObserveStatus() error {
	return p.Target.ObserveOOMKills(statusObserver{p}, p.pod)
}

// statusObserver adds what the sizer knows of a pod to what its status shows.
type statusObserver struct{ subject *Subject }

func (o statusObserver) Observe(c recommender.Container, eviction recommender.Sample) error {
	eviction.Policy = o.subject.policyToObserveUnder()
	return o.subject.sizer.config.Recommender.Observe(c, eviction)
}

// ObserveOOM states a kill at the lower of the limits around the last resize, where the
// status may show the other. It lags behind a cut, and shows a raise that lands as
// the container goes down although that never reaches the cgroup.
func (o statusObserver) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	r := readState(o.subject.pod).Containers[c.Name]
	if before, after := r.Previous[memory].limit, r.Given[memory].limit; r.Unproven || after < before && kill.Time.After(justBefore(r.ChangedAt[memory])) {
		kill.Limit = valueOf(min(before, after))
	}
	kill.Policy = o.subject.policyToObserveUnder()
	return o.subject.sizer.config.Recommender.ObserveOOM(c, kill)
}
