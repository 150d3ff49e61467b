package sizer

import "time"

// A webhook never hears what became of its pod. But an owner whose pods are refused says so
// or, where its kind has no such condition, tries again and again without a change of status.
const (
	stalledAttempts = 3
	stalledFor      = time.Minute
)

// refused reports whether the API server has lately turned down the workload's sized
// pods. attempt is true for a new pod that is about to be sized, which is counted.
func (p *Subject) refused(now time.Time, attempt bool) (refused bool) {
	hold := p.sizer.config.Brakes.Hold
	p.sizer.notes.update(p.Target.Workload, func(n *note) {
		if refused = n.refusals.remaining(now, hold) > 0; refused || !attempt {
			return
		}
		a, version := &n.attempts, p.owner.meta.ResourceVersion
		if version != a.version || version == "" || p.owner.have >= p.owner.want {
			a.count, a.since, a.version = 0, now, version
		}
		if refused = p.owner.cannotCreate || (a.count >= stalledAttempts && now.Sub(a.since) >= stalledFor); refused {
			n.refusals.step(now, hold)
			a.version = ""
		}
		a.count++
	})
	return refused
}
