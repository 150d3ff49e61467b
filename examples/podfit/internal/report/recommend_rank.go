package report

import (
	"cmp"
	"slices"

	"github.com/podfit/podfit/recommender"
)

// rank puts what needs a person first, then the largest savings, and last what has ended.
func (r *Recommendations) rank() {
	type ranked struct {
		*container
		urgency, saving float64
	}
	all := make([]ranked, len(r.listed))
	for i, c := range r.listed {
		all[i] = ranked{c, c.urgency(), c.whole().total.saving(r.options.Prices)}
	}
	slices.SortStableFunc(all, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.urgency, a.urgency), cmp.Compare(b.saving, a.saving))
	})
	r.listed = r.listed[:min(len(all), cmp.Or(r.options.Top, len(all)))]
	for i := range r.listed {
		r.listed[i], all[i].listed = all[i].container, true
	}
}

// urgency is above zero for a container that needs a person.
func (c *container) urgency() (most float64) {
	if c.whole().current.Ended {
		return -1
	}
	for _, r := range c.shown() {
		most = max(most, r.urgency())
	}
	return most
}

// urgency is 2 for what sizing cannot mend, and else the share of its size that a request lacks.
func (r *row) urgency() float64 {
	switch {
	case !r.observed || r.current.Ended:
		return 0
	case len(r.warnings) > 0:
		return 2
	}
	return max(r.total.resources[cpu].short, r.total.resources[memory].short)
}

// differsByClass reports whether one class gets a quarter more than another, and at least 10m or 16Mi more.
func (c *container) differsByClass() bool {
	for res := range resourceCount {
		var sizes []float64
		for _, r := range c.rows {
			if r.isClass() && r.observed && res.of(&r.answer).Status == recommender.StatusReady {
				sizes = append(sizes, r.planned.request(res))
			}
		}
		if len(sizes) > 1 && slices.Max(sizes)-slices.Min(sizes) >= max(slices.Min(sizes)/4, pick(res, 0.01, 16*mebibyte)) {
			return true
		}
	}
	return false
}

// shown returns the rows for people: those of classes only where the size differs by class, or they were asked for.
func (c *container) shown() []*row {
	return slices.DeleteFunc(c.bySize(), func(r *row) bool { return r.isClass() && !c.byClass && !r.asked })
}

// byName returns the listed containers in the order for scripts.
func (r *Recommendations) byName() (listed []*container) {
	for _, w := range r.workloads {
		for _, c := range w.containers {
			if c.listed {
				listed = append(listed, c)
			}
		}
	}
	return listed
}
