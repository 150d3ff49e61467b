package sizer

import (
	"context"
	"errors"
	"time"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// ObserveStatus records the kills, the crashes and the eviction that the pod's status
// shows. Call it whenever the pod changes, before [Subject.Decide], and with the last
// state of a deleted pod. Each counts once, however often it is seen.
func (p *Subject) ObserveStatus() error {
	past, err := p.readPast(context.Background()) // the cluster is a cache
	if err != nil {
		return err
	}
	o := statusObserver{p, &past.state}
	err = p.Target.ObserveOOMKills(o, p.pod)
	for container := range podspec.Containers(&p.pod.Spec) {
		if run := crash(p.pod, container, past.state.ResizedAt); run != nil {
			err = errors.Join(err, o.observeFailure(p.Target.Container(p.pod, container.Name), podspec.EndOf(run), cpu, memory))
		}
	}
	return err
}

// statusObserver adds what the sizer knows of a pod to what its status shows.
type statusObserver struct {
	*Subject
	state *podstate.State
}

func (o statusObserver) Observe(c recommender.Container, eviction recommender.Sample) error {
	eviction.Template, eviction.Policy = plain(o.state.Find(c.Name).Template), o.policyToObserveUnder()
	return errors.Join(o.sizer.config.Recommender.Observe(c, eviction), o.observeFailure(c, eviction.Time, memory))
}

// ObserveOOM states a kill at the lower of the limits around the last resize, where the
// status may show the other. It lags behind a cut, and shows a raise that lands as
// the container goes down although that never reaches the cgroup.
func (o statusObserver) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	own := o.state.Find(c.Name)
	before, after := own.Previous[memory].Limit, own.Given[memory].Limit
	if own.Unconfirmed || (after < before && kill.Time.After(justBefore(own.ChangedAt[memory]))) {
		kill.Limit = min(before, after).Value()
	}
	kill.Template, kill.Policy = plain(own.Template), o.policyToObserveUnder()
	o.sizer.expire(kill.Time)
	err := o.sizer.config.Recommender.ObserveOOM(c, kill)
	// A job's kill takes it back to the template by itself, and only until a run has shown the need.
	if kill.Suspected || o.isJob() {
		return err
	}
	return errors.Join(err, o.observeFailure(c, kill.Time, memory))
}

// observeFailure reports one that may come of a cut of the given resources. One from before
// the last resize has been reported already, with the size that the pod had then.
func (o statusObserver) observeFailure(c recommender.Container, at time.Time, blamed ...podspec.Resource) error {
	own := o.state.Find(c.Name)
	had := own.Template
	for _, r := range blamed {
		if isCut(own.Given[r], own.Template[r]) {
			had[r] = own.Given[r]
		}
	}
	if had == own.Template || !at.After(justBefore(o.state.ResizedAt)) {
		return nil
	}
	size := plain(had)
	return o.sizer.config.Recommender.Observe(c, recommender.Sample{
		Time: at, Failed: true, Revision: target.NewSample(o.pod, c.Name, at, 0, nil).Revision, Template: plain(own.Template), Policy: o.policyToObserveUnder(),
		CPURequest: size.CPURequest, CPULimit: size.CPULimit, MemoryRequest: size.MemoryRequest, MemoryLimit: size.MemoryLimit,
	})
}
