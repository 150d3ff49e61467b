package sizer

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/throttling"
	"github.com/podfit/podfit/recommender"
)

// A busy node gives a container little more CPU than it requests, so its usage then hides its need.
// To follow that usage would take many rounds. A container that was cut gets its template back instead.

const (
	// busyShare is how much of its allocatable CPU a busy node uses.
	busyShare = 0.95
	// reportStarvedAfter lets a spike pass. relieveStarvedAfter also leaves the time
	// for a save and a load, so that whoever admits the pod's successor knows.
	reportStarvedAfter, relieveStarvedAfter = 10 * time.Minute, 13 * time.Minute
)

// starvation is the time for which each container of a workload has been starved without a break.
type starvation map[podContainer]span

type podContainer struct{ pod, container string }

type span struct{ from, until time.Time }

// add takes a starved sample, and returns for how long its container has been starved.
func (s starvation) add(key podContainer, at time.Time, window time.Duration) time.Duration {
	ended := func(_ podContainer, own span) bool { return at.Sub(own.until).Abs() > window+window/2+time.Minute }
	own := s[key]
	if ended(key, own) {
		maps.DeleteFunc(s, ended)
		own.from = at.Add(-window)
	}
	s[key] = span{own.from, at}
	return at.Sub(own.from)
}

// noteStarvation reports whether a sample is part of a starvation that has lasted.
func (p *Subject) noteStarvation(container string, sample *recommender.Sample, nodeCPU recommender.Reading) (lasted bool, err error) {
	if starved, err := p.showsStarvation(sample, nodeCPU); !starved {
		return false, err
	}
	p.sizer.notes.update(p.Target.Workload, func(n *note) {
		if n.starved == nil {
			n.starved = starvation{}
		}
		lasted = n.starved.add(podContainer{p.pod.Name, container}, sample.Time, sample.Window) >= reportStarvedAfter
	})
	return lasted, nil
}

// showsStarvation reports whether a container that was cut uses all of its request on a busy node.
// Where the node's usage is not known, the other pods are taken to use what they request.
func (p *Subject) showsStarvation(sample *recommender.Sample, nodeCPU recommender.Reading) (bool, error) {
	if sample.CPURequest >= sample.Template.CPURequest || !sample.CPU.Valid || !throttling.Pinned(sample.CPU.Value, sample.CPURequest) {
		return false, nil
	}
	if !nodeCPU.Valid {
		others, err := p.reserved(context.Background(), false) // the cluster is a cache
		if err != nil {
			return false, err
		}
		nodeCPU.Value = (cpu.In(others) + podspec.Request(p.pod, cpu.Name())).Value() + sample.CPU.Value - sample.CPURequest
	}
	return p.isBusy(nodeCPU.Value), nil
}

// isBusy takes the cores that the pod's node uses. A node of unknown size is not.
func (p *Subject) isBusy(cores float64) bool {
	allocatable := cpu.In(p.Target.Allocatable).Value()
	return allocatable > 0 && cores >= busyShare*allocatable
}

// relieve sends a container that is being starved back to its template. Its workload's other pods stay as they are.
func (f *facts) relieve(c *container) {
	e := &c.advice.CPU
	if !e.Starved || e.Status != recommender.StatusReady {
		return
	}
	f.subject.sizer.notes.update(f.advice.Target.Workload, func(n *note) {
		own := n.starved[podContainer{f.pod.Name, c.spec.Name}]
		c.starved = own.until.Sub(own.from) >= relieveStarvedAfter && f.now.Sub(own.until).Abs() < reportStarvedAfter
	})
	if least := min(c.state.Template[cpu].Request.Value(), e.Ceiling); c.starved {
		e.Setback, e.Lower, e.Target, e.Upper = true, max(e.Lower, least), max(e.Target, least), max(e.Upper, least)
	}
}

func (f *facts) isStarved() bool {
	return slices.ContainsFunc(f.containers, func(c container) bool { return c.starved })
}
