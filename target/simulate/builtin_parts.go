package simulate

import (
	"strconv"
	"time"

	"github.com/podfit/podfit/recommender"
)

// These are the parts that the built-in scenarios are made of.

type size = recommender.Resources

func guaranteed(cores, bytes float64) size {
	return size{CPURequest: cores, CPULimit: cores, MemoryRequest: bytes, MemoryLimit: bytes}
}

// level needs about the same all the time.
func level(cores, bytes float64) func(Moment) Need {
	return func(m Moment) Need { return m.need(cores, bytes) }
}

// byRevision needs one thing under v1, and another under any other revision.
func byRevision(first, later func(Moment) Need) func(Moment) Need {
	return func(m Moment) Need {
		if m.Revision == "v1" {
			return first(m)
		}
		return later(m)
	}
}

// between needs something else for a while.
func between(from, until time.Duration, usual, other func(Moment) Need) func(Moment) Need {
	return func(m Moment) Need {
		if m.Elapsed >= from && m.Elapsed < until {
			return other(m)
		}
		return usual(m)
	}
}

// releaseEvery returns releases that change nothing but the image.
func releaseEvery(period, duration time.Duration) (all []Release) {
	for at := period; at < duration; at += period {
		all = append(all, Release{At: at, Revision: "v" + strconv.Itoa(len(all)+2)})
	}
	return all
}

func one(template size, need func(Moment) Need) []Container {
	return []Container{{Template: template, Need: need}}
}

// scenarioOf returns a scenario of one workload, in steps of 15 minutes.
func scenarioOf(name string, duration time.Duration, description string, w Workload) Scenario {
	w.Name = name
	return Scenario{Name: name, Description: description, Duration: duration, Step: 15 * time.Minute, Workloads: []Workload{w}}
}

func (s Scenario) with(change func(*Scenario)) Scenario {
	change(&s)
	return s
}

func smallNode() Node { return Node{Class: "small", CPU: 4, Memory: 16 * gi} }

// onFullNodes has a provisioner add a node for a pod that no longer fits.
func onFullNodes(s *Scenario) { s.Full, s.NodeTypes, s.Step = true, []Node{smallNode()}, defaultStep }
