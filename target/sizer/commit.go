package sizer

import (
	"slices"
	"time"

	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// commit turns a proposal into a decision. It is the one place where a proposal reaches the pod's state.
func commit(f *facts, p proposal, d Decision) Decision {
	d.Action, d.RetryAfter, d.claim, d.noBoost, d.starved = p.action, p.retryAfter, p.claim, p.noBoost, f.isStarved()
	for _, reason := range p.reasons {
		if !slices.Contains(d.Reasons, reason) {
			d.Reasons = append(d.Reasons, reason)
		}
	}
	if f.unbraked != nil {
		d.Constraints = f.unbraked.Reasons
	}
	if p.action == ActionResize {
		refused := f.state.Clone()
		refused.NotGranted(f.sizes(), p.sizes, f.now, f.brakes.CoolDown)
		if p.ifRefused != nil {
			p.ifRefused(&refused)
		}
		d.Containers, d.Restarts, d.stateIfRefused = containersAt(f.pod, p.sizes), p.claim.Disrupts, refused.String()
		noteResize(f, &p, &f.state)
	}
	if p.remember != nil {
		p.remember(&f.state)
	}
	var annotation string
	if p.annotation != nil {
		annotation = *p.annotation
	} else if !f.stored.Equal(&f.state) {
		annotation = f.state.String()
	}
	if annotation != "" {
		d.Annotations = map[string]string{StateAnnotation: annotation}
	}
	if d.claim != nil {
		d.claim.State = annotation
	}
	return d
}

// confirmedAfter is how long a container must stay up to show that a raised limit has reached it.
const confirmedAfter = time.Hour

func noteResize(f *facts, p *proposal, state *podstate.State) {
	for i, c := range f.containers {
		state.Containers[i].Sent(p.sizes[i], f.now, c.killedSince(f.now.Add(-confirmedAfter)))
	}
	for i, r := range f.changes(p.sizes) {
		if p.claim.Exempt { // it only undoes another, and is not undone in its turn
			state.Containers[i].StopWatching(r)
		}
	}
	state.ResizedAt, state.Restored = f.now, f.mode == ModeRestore
	state.Restarting = state.Restarting || p.claim.Disrupts
}
