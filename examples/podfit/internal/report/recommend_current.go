package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender"
)

// Current is what running pods request.
type Current map[Group]Requests

// Group is one container of a workload's pods on one class of node.
type Group struct {
	Workload  recommender.Workload
	Container string
	// Class is empty for the pods whose class is not known.
	Class string
	// Pod is set in a StatefulSet, whose pods may each have a size.
	Pod string
}

// Requests is what each pod of a [Group] requests, on average.
type Requests struct {
	Pods int
	// CPU is in cores and Memory in bytes. Zero means that the container has no
	// request; missing, that it is not known.
	CPU, Memory recommender.Reading
	// Largest is what the largest of the pods has, which stands for their template.
	Largest recommender.Resources
	// Sidecar means that the container is among the pod's init containers.
	Sidecar bool
	// Ended means that these are the last pods of a container that no longer runs.
	Ended bool
}

// Add counts one pod's container, which has no limits.
func (c Current) Add(pod recommender.Container, cpu, memory recommender.Reading) {
	c.add(pod, Requests{Pods: 1, CPU: cpu, Memory: memory, Largest: recommender.Resources{CPURequest: cpu.Value, MemoryRequest: memory.Value}})
}

func (c Current) add(pod recommender.Container, requests Requests) {
	group := Group{Workload: pod.Workload, Container: pod.Name, Class: pod.Node.Class}
	if kinds.Is(pod.Workload.Kind, kinds.NamedPods) {
		group.Pod = pod.Pod
	}
	c[group] = c[group].plus(requests)
}

func (r Requests) plus(more Requests) Requests {
	pods := r.Pods + more.Pods
	mean := func(a, b recommender.Reading) recommender.Reading {
		if !a.Valid || !b.Valid || pods == 0 {
			return cmp.Or(a, b)
		}
		return recommender.Measured(a.Value + (b.Value-a.Value)*float64(more.Pods)/float64(pods))
	}
	largest := r.Largest
	if more.Largest.CPURequest >= largest.CPURequest {
		largest.CPURequest, largest.CPULimit = more.Largest.CPURequest, more.Largest.CPULimit
	}
	if more.Largest.MemoryRequest >= largest.MemoryRequest {
		largest.MemoryRequest, largest.MemoryLimit = more.Largest.MemoryRequest, more.Largest.MemoryLimit
	}
	return Requests{Pods: pods, CPU: mean(r.CPU, more.CPU), Memory: mean(r.Memory, more.Memory), Largest: largest, Sidecar: more.Sidecar, Ended: more.Ended}
}

// running returns the number of pods that reserve room.
func (r Requests) running() int {
	if r.Ended {
		return 0
	}
	return r.Pods
}

func (r Requests) of(res resource) recommender.Reading { return pick(res, r.CPU, r.Memory) }

type groupRequests struct {
	Group
	Requests
}

// byContainer keeps a fixed order, so that sums round alike in every run.
func (c Current) byContainer() map[name][]groupRequests {
	all := map[name][]groupRequests{}
	for _, g := range slices.SortedFunc(maps.Keys(c), func(a, b Group) int { return cmp.Or(cmp.Compare(a.Class, b.Class), cmp.Compare(a.Pod, b.Pod)) }) {
		n := name{g.Workload, g.Container}
		all[n] = append(all[n], groupRequests{g, c[g]})
	}
	return all
}

// groupsOf goes by the workload's template where no source has given a container's requests.
func (w *workload) groupsOf(c *container, all map[name][]groupRequests) []groupRequests {
	groups, declared := all[nameOf(c.whole().Container)], w.declared(c)
	if len(groups) > 0 || declared == nil {
		return groups
	}
	s := sizeOf(declared.Resources)
	return []groupRequests{{Requests: Requests{
		Pods: int(w.template.Replicas), CPU: recommender.Measured(s.request(cpu)), Memory: recommender.Measured(s.request(memory)),
	}}}
}

func (c *container) setCurrent(groups []groupRequests) {
	for _, g := range groups {
		class := cmp.Or(c.class(g.Class), c.whole())
		for _, r := range slices.Compact([]*row{c.whole(), class, cmp.Or(c.pod(g.Pod), class)}) {
			r.current = r.current.plus(g.Requests)
		}
	}
}
