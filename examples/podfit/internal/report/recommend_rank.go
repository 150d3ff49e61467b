package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/podfit/podfit/recommender"
)

// rank puts what needs a person first, then the largest savings, and last what has ended.
func (r *Recommendations) rank() {
	weight := func(c *container) float64 {
		saving := c.whole().total.saving(r.options.Prices)
		if c.urgency > 0 {
			return math.Abs(saving) // What lacks much matters as much as what has much to spare.
		}
		return saving
	}
	slices.SortStableFunc(r.ranked, func(a, b *container) int {
		return cmp.Or(cmp.Compare(b.urgency, a.urgency), cmp.Compare(weight(b), weight(a)))
	})
	for _, c := range r.listed() {
		c.listed = true
	}
}

func (r *Recommendations) listed() []*container {
	return r.ranked[:min(len(r.ranked), cmp.Or(r.options.Top, len(r.ranked)))]
}

func (c *container) setUrgency() {
	for _, r := range c.shown() {
		c.urgency = max(c.urgency, r.urgency())
	}
	if c.whole().current.Ended {
		c.urgency = -1
	}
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
