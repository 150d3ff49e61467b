package report

import (
	"cmp"
	"slices"

	"github.com/podfit/podfit/recommender"
)

// Current is the containers of the pods that run.
type Current []Running

// Running is one container of a pod.
type Running struct {
	Container recommender.Container
	Requests
}

// Requests is what some pods' containers request, on average.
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

func (c Current) byContainer() map[name]Current {
	all := map[name]Current{}
	for _, pod := range c {
		all[nameOf(pod.Container)] = append(all[nameOf(pod.Container)], pod)
	}
	return all
}

// setCurrent goes by the workload's template where no source has shown the container's pods.
func (w *workload) setCurrent(c *container, pods Current) {
	declared := w.declared(c)
	for _, r := range c.rows {
		r.declared = declared != nil
	}
	if len(pods) == 0 && declared != nil {
		s := sizeOf(declared.Resources)
		pods = Current{{Requests: Requests{Pods: int(w.template.Replicas), CPU: recommender.Measured(s.request(cpu)), Memory: recommender.Measured(s.request(memory))}}}
	}
	c.pods = pods
	for _, pod := range pods {
		class := cmp.Or(c.class(pod.Container.Node.Class), c.whole())
		for _, r := range slices.Compact([]*row{c.whole(), class, cmp.Or(c.pod(pod.Container.Pod), class)}) {
			r.current = r.current.plus(pod.Requests)
		}
	}
}
