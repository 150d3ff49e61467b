package sizer

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer/internal/pending"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

const (
	cpu    = podspec.CPU
	memory = podspec.Memory
)

// facts is what the rules and the gates know of a pod that exists. They change none of it.
type facts struct {
	now    time.Time
	pod    *corev1.Pod
	mode   Mode
	brakes *Brakes
	advised
	// stored is the pod's state as it stands, and state is that with what the pod now shows.
	stored *podstate.State
	state  podstate.State

	lookups
}

// container is one of a pod's containers.
type container struct {
	spec *corev1.Container
	role podspec.Role
	// status is nil if the kubelet has reported none.
	status *corev1.ContainerStatus
	has    podspec.Size
	usage  Usage
	advice *recommender.Recommendation
	state  *podstate.Container
	// leastLimit is what each limit is to rise to, if it is lower.
	leastLimit [podspec.Resources]podspec.Amount
	// starved means that a busy node holds it to a CPU request under its template's.
	starved bool
}

// spareFacts saves half of a decision's garbage. A Decision refers to nothing in its facts.
var spareFacts = sync.Pool{New: func() any { return new(facts) }}

func (p *Subject) readFacts(ctx context.Context, now time.Time, usage []Usage) (*facts, error) {
	past, err := p.readPast(ctx)
	if err != nil {
		return nil, err
	}
	q, err := p.question(ctx, now, past.template)
	if err != nil {
		return nil, err
	}
	f := spareFacts.Get().(*facts)
	state := podstate.State{Pod: past.state.Pod, Containers: append(f.state.Containers[:0], past.state.Containers...)}
	*f = facts{
		now: now, pod: p.pod, mode: p.Mode, brakes: &p.sizer.config.Brakes, stored: &past.state, state: state,
		advised: advised{containers: f.containers}, lookups: lookups{ctx: ctx, subject: p, template: past.template},
	}
	if f.advised, err = p.ask(&q, &p.Target, p.pod, &f.state, usage, f.containers); err != nil {
		return nil, err
	}
	f.catchUp(past.resizedUnseen)
	for i := range f.containers {
		f.relieve(&f.containers[i])
	}
	return f, nil
}

// catchUp brings the state up to date with what the pod shows.
func (f *facts) catchUp(resizedUnseen bool) {
	for i := range f.containers {
		c := &f.containers[i]
		if c.state.Adopt(c.has) || resizedUnseen {
			f.state.ByHandAt = f.now
		}
		if c.state.Unconfirmed {
			usedMore := c.usage.Memory.Valid && c.usage.Memory.Value > c.state.Previous[memory].Limit.Value()
			c.state.Unconfirmed = !usedMore && podspec.Uptime(c.status, f.now) < confirmedAfter
		}
	}
	// Otherwise a pod that is unready at some later time would count as still restarting.
	if f.state.Restarting {
		last := pending.Last(f.pod, f.stored, f.advice.Target.Workload)
		f.state.Restarting = last.Phase(f.pod, f.stored, f.now, f.brakes.CoolDown) != pending.Done
	}
}

func adviceFor(advice *target.Advice, container string) *recommender.Recommendation {
	for _, list := range [...][]target.ContainerAdvice{advice.Containers, advice.InitContainers} {
		for i := range list {
			if list[i].Name == container {
				return &list[i].Recommendation
			}
		}
	}
	return new(recommender.Recommendation)
}

func estimateOf(advice *recommender.Recommendation, r podspec.Resource) *recommender.Estimate {
	return [...]*recommender.Estimate{&advice.CPU, &advice.Memory}[r]
}

// sizes returns a list of what the containers have, for a rule to change.
func (f *facts) sizes() []podspec.Size { return podspec.Sizes(&f.pod.Spec) }

// canResizeTo reports whether the API server takes sizes that package fit has not checked.
func (f *facts) canResizeTo(sizes []podspec.Size) bool {
	return podspec.Resizable(f.pod, f.advice.Target.OS) && podspec.QoSClass(sizes...) == podspec.QoSClass(f.sizes()...)
}

// remaining returns how much is left of a wait that began at a time. One that begins further
// ahead than its length came from a wrong clock, and must not hold the pod for good.
func (f *facts) remaining(since time.Time, length time.Duration) time.Duration {
	if since.IsZero() || f.now.Sub(since).Abs() >= length {
		return 0
	}
	return since.Add(length).Sub(f.now)
}

// byHandFor returns for how long somebody else's resize still stands.
func (f *facts) byHandFor() time.Duration { return f.remaining(f.state.ByHandAt, f.brakes.Hold) }

// blockedFor returns for how long a change that has failed is not tried again.
func (f *facts) blockedFor(r podspec.Resource, direction podstate.Direction) time.Duration {
	left := f.state.BlockedUntil[r][direction].Sub(f.now)
	if left < 0 || left > f.brakes.Hold<<podstate.MaxDoublings {
		return 0
	}
	return left
}

func (c *container) reason(cause Cause, r podspec.Resource) Reason {
	return Reason{Cause: cause, Container: c.spec.Name, Resource: r.Name()}
}

// waitsLongForNode reports whether the pod has been unschedulable for longer than a new node takes.
func (f *facts) waitsLongForNode() bool {
	scheduled := podspec.Condition(f.pod, corev1.PodScheduled)
	return f.pod.Spec.NodeName == "" && scheduled != nil && scheduled.Reason == corev1.PodReasonUnschedulable &&
		!scheduled.LastTransitionTime.IsZero() && f.now.Sub(scheduled.LastTransitionTime.Time) >= f.brakes.CoolDown/2
}
