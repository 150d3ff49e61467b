package report

import (
	"cmp"
	"maps"
	"slices"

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
	// Ended means that these are the last pods of a container that no longer runs.
	Ended bool
}

// Add counts one pod's container.
func (c Current) Add(pod recommender.Container, cpu, memory recommender.Reading) {
	c.add(pod, Requests{Pods: 1, CPU: cpu, Memory: memory})
}

func (c Current) add(pod recommender.Container, requests Requests) {
	group := Group{Workload: pod.Workload, Container: pod.Name, Class: pod.Node.Class}
	if pod.Workload.Kind == "StatefulSet" {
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
	return Requests{Pods: pods, CPU: mean(r.CPU, more.CPU), Memory: mean(r.Memory, more.Memory), Ended: more.Ended}
}

// running returns the number of pods that reserve room.
func (r Requests) running() int {
	if r.Ended {
		return 0
	}
	return r.Pods
}

func (r Requests) of(res resource) recommender.Reading { return pick(res, r.CPU, r.Memory) }

// total is what the running pods with a known request reserve.
type total struct {
	known bool
	// oneValue is with one value for each container of a workload, and after with each row's own.
	before, oneValue, after float64
}

func (r *Recommendations) compareWithCurrent(containers map[name]*container) {
	// A fixed order makes the rounding of the sums the same in every run.
	groups := slices.SortedFunc(maps.Keys(r.options.Current), func(a, b Group) int {
		return cmp.Or(name{a.Workload, a.Container}.compare(name{b.Workload, b.Container}), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Pod, b.Pod))
	})
	for _, group := range groups {
		c, requests := containers[name{group.Workload, group.Container}], r.options.Current[group]
		if c == nil {
			continue
		}
		class := cmp.Or(c.class(group.Class), c.whole())
		sizedBy := cmp.Or(c.pod(group.Pod), class)
		for _, line := range slices.Compact([]*row{c.whole(), class, sizedBy}) {
			line.current = line.current.plus(requests)
		}
		if !requests.Ended {
			r.addToTotals(requests, sizedBy, c.whole())
		}
	}
}

func (r *Recommendations) addToTotals(requests Requests, sizedBy, whole *row) {
	short := false
	for res := range resourceCount {
		now, estimate := requests.of(res), res.of(&sizedBy.answer)
		if !now.Valid {
			continue
		}
		if estimate.Status == recommender.StatusReady && now.Value < estimate.Lower {
			short, sizedBy.short[res] = true, max(sizedBy.short[res], 1-now.Value/estimate.Target)
		}
		sum, pods := &r.totals[res], float64(requests.Pods)
		sum.known = true
		sum.before += pods * now.Value
		sum.oneValue += pods * nextRequest(res.of(&whole.allDay), now.Value)
		sum.after += pods * nextRequest(estimate, now.Value)
	}
	r.pods += requests.Pods
	if short {
		r.podsShort += requests.Pods
	}
}

// nextRequest is the current one where there is no answer that may change it.
func nextRequest(estimate *recommender.Estimate, now float64) float64 {
	switch {
	case estimate.Status != recommender.StatusReady:
		return now
	case estimate.RaiseOnly:
		return max(now, estimate.Target)
	}
	return estimate.Target
}

func (c *container) shortfall() float64 {
	if c.whole().current.Ended {
		return -1
	}
	worst := 0.0
	for _, r := range c.rows {
		worst = max(worst, r.short[cpu], r.short[memory])
	}
	return worst
}

// byUrgency returns the containers with the most under-provisioned first, and those that have ended last.
func (r *Recommendations) byUrgency() []*container {
	return slices.SortedStableFunc(slices.Values(r.containers), func(a, b *container) int {
		return cmp.Compare(b.shortfall(), a.shortfall())
	})
}
