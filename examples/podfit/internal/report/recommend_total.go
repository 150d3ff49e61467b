package report

import (
	"cmp"

	"github.com/podfit/podfit/recommender"
)

const hoursPerMonth = 730

// Prices is in USD, for a core-hour and for a GiB-hour.
type Prices struct {
	CPU    float64 `json:"cpu"`
	Memory float64 `json:"memory"`
}

// DefaultPrices returns round figures near the on-demand prices of the large clouds.
func DefaultPrices() Prices { return Prices{CPU: 0.03, Memory: 0.004} }

func (p Prices) monthly(cores, bytes float64) float64 {
	return hoursPerMonth * (cores*p.CPU + bytes/gibibyte*p.Memory)
}

// total is what the running pods with a known request reserve.
type total struct {
	resources [resourceCount]reserved
	// containers counts those of workloads, of which some are urgent or young.
	containers, urgent, young int
}

type reserved struct {
	known bool
	// oneValue is with one value for each container of a workload, and after with each row's own.
	before, oneValue, after float64
	// waiting is the part of the saving that waits for more history.
	waiting float64
	// short is, where a request or a limit is too low, the largest share of its size that one lacks.
	short float64
}

func (t *total) add(more *total) {
	for res := range resourceCount {
		sum, part := &t.resources[res], &more.resources[res]
		*sum = reserved{
			known: sum.known || part.known, before: sum.before + part.before, oneValue: sum.oneValue + part.oneValue,
			after: sum.after + part.after, waiting: sum.waiting + part.waiting, short: max(sum.short, part.short),
		}
	}
	t.containers, t.urgent, t.young = t.containers+more.containers, t.urgent+more.urgent, t.young+more.young
}

func (t *total) known() bool { return t.resources[cpu].known || t.resources[memory].known }

// saving is by the month, and negative where more is reserved.
func (t *total) saving(p Prices) float64 {
	c, m := &t.resources[cpu], &t.resources[memory]
	return p.monthly(c.before-c.after, m.before-m.after)
}

func (t *total) waiting(p Prices) float64 {
	return p.monthly(t.resources[cpu].waiting, t.resources[memory].waiting)
}

// addUp counts each pod on the row that shows its size.
func (c *container) addUp() {
	sizedBy := map[*row]Requests{}
	for _, pod := range c.pods {
		r := c.pod(pod.Container.Pod)
		if c.byClass {
			r = cmp.Or(r, c.class(pod.Container.Node.Class))
		}
		r = cmp.Or(r, c.whole())
		sizedBy[r] = sizedBy[r].plus(pod.Requests)
	}
	for _, r := range c.rows {
		var sum total
		for res := range resourceCount {
			if pods := sizedBy[r]; pods.of(res).Valid && !pods.Ended {
				sum.resources[res] = r.reserve(res, pods.of(res).Value, float64(pods.Pods), c.whole())
			}
		}
		if r.total = sum; r != c.whole() {
			c.whole().total.add(&sum)
		}
	}
}

func (r *row) reserve(res resource, now, pods float64, whole *row) reserved {
	planned := r.next(res, r.planned, now)
	sum := reserved{
		known: true, before: pods * now, oneValue: pods * whole.next(res, whole.allDay, now), after: pods * planned,
		waiting: pods * max(0, r.next(res, r.today, now)-r.next(res, r.allDay, now)),
	}
	if e := res.of(&r.answer); e.Status == recommender.StatusReady && now < min(e.Lower, planned) {
		sum.short = 1 - now/planned
	}
	if had, gets := r.template.limit(res), r.planned.limit(res); had > 0 && had < gets {
		sum.short = max(sum.short, 1-had/gets)
	}
	return sum
}

// next returns what a pod would request that has now. Where the largest pod stands for the template and stays, no other grows to its size.
func (r *row) next(res resource, s size, now float64) float64 {
	if !r.declared && s.request(res) == r.template.request(res) {
		return min(now, s.request(res))
	}
	return s.request(res)
}

func (r *Recommendations) addToTotals(c *container) {
	sum, namespace := c.whole().total, c.whole().Workload.Namespace
	if sum.containers = 1; c.urgency > 0 {
		sum.urgent = 1
	}
	if c.whole().youngFor() > 0 && !c.whole().current.Ended {
		sum.young = 1
	}
	r.namespaces[namespace] = cmp.Or(r.namespaces[namespace], new(total))
	r.namespaces[namespace].add(&sum)
	r.total.add(&sum)
}
