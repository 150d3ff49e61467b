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
}

// Requests is what each pod of a [Group] requests, on average.
type Requests struct {
	Pods int
	// CPU is in cores and Memory in bytes. Zero means that the container has no
	// request; missing, that it is not known.
	CPU, Memory recommender.Reading
}

// Add counts one pod's container.
func (c Current) Add(pod recommender.Container, cpu, memory recommender.Reading) {
	group := Group{Workload: pod.Workload, Container: pod.Name, Class: pod.Node.Class}
	c[group] = c[group].plus(Requests{Pods: 1, CPU: cpu, Memory: memory})
}

func (r Requests) plus(more Requests) Requests {
	pods := r.Pods + more.Pods
	mean := func(a, b recommender.Reading) recommender.Reading {
		if !a.Valid || !b.Valid || pods == 0 {
			return cmp.Or(a, b)
		}
		return recommender.Measured(a.Value + (b.Value-a.Value)*float64(more.Pods)/float64(pods))
	}
	return Requests{Pods: pods, CPU: mean(r.CPU, more.CPU), Memory: mean(r.Memory, more.Memory)}
}

func (r Requests) of(res resource) recommender.Reading { return pick(res, r.CPU, r.Memory) }

// total is what the pods with a known request reserve, before and after the change.
type total struct {
	known         bool
	before, after float64
}

func (r *Recommendations) compareWithCurrent(containers map[Group]*container) {
	// A fixed order makes the rounding of the sums the same in every run.
	groups := slices.SortedFunc(maps.Keys(r.options.Current), func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Workload.String(), b.Workload.String()), cmp.Compare(a.Container, b.Container), cmp.Compare(a.Class, b.Class))
	})
	for _, group := range groups {
		c, requests := containers[Group{Workload: group.Workload, Container: group.Container}], r.options.Current[group]
		if c == nil {
			continue
		}
		c.whole().current = c.whole().current.plus(requests)
		sizedBy := cmp.Or(c.class(group.Class), c.whole())
		if sizedBy != c.whole() {
			sizedBy.current = requests
		}
		r.addToTotals(requests, sizedBy)
	}
}

// addToTotals takes a request as unchanged where there is no answer to act on.
func (r *Recommendations) addToTotals(requests Requests, sizedBy *row) {
	short := false
	for res := range resourceCount {
		now, estimate := requests.of(res), res.of(&sizedBy.answer)
		if !now.Valid {
			continue
		}
		next := now.Value
		if estimate.Status == recommender.StatusReady {
			next = estimate.Target
			if now.Value < estimate.Lower {
				short, sizedBy.short[res] = true, max(sizedBy.short[res], 1-now.Value/next)
			}
		}
		sum, pods := &r.totals[res], float64(requests.Pods)
		*sum = total{known: true, before: sum.before + pods*now.Value, after: sum.after + pods*next}
	}
	r.pods += requests.Pods
	if short {
		r.podsShort += requests.Pods
	}
}

func (c *container) shortfall() float64 {
	worst := 0.0
	for _, r := range c.rows {
		worst = max(worst, r.short[cpu], r.short[memory])
	}
	return worst
}

// byUrgency returns the containers with the most under-provisioned first.
func (r *Recommendations) byUrgency() []*container {
	return slices.SortedStableFunc(slices.Values(r.containers), func(a, b *container) int {
		return cmp.Compare(b.shortfall(), a.shortfall())
	})
}
