package fit

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// maxRounds is generous: the second round nearly always confirms the first.
const maxRounds = 8

func (p *problem) fit() (Result, error) {
	if cause, err := p.settle(); cause != "" {
		return p.untouched(cause), err
	}
	return p.result(), nil
}

// settle chooses all values, or returns why the pod must stay as it is.
func (p *problem) settle() (Cause, error) {
	if cause := p.obstacle(); cause != "" {
		return cause, nil
	}
	// Some bounds, such as a limit's ratio, come from the values that are being
	// changed. Going on until nothing moves makes fitting twice equal fitting once.
	for round := range maxRounds {
		if cause, err := p.runRound(); err != nil {
			return cause, err
		}
		if !p.endRound(round == 0) {
			return "", nil
		}
	}
	return CauseUnsettled, nil
}

// all yields each resource of each container.
func (p *problem) all(yield func(*podResource, *containerResource) bool) {
	for i := range p.resources {
		r := &p.resources[i]
		for j := range r.containers {
			if !yield(r, &r.containers[j]) {
				return
			}
		}
	}
}

func (p *problem) runRound() (Cause, error) {
	sizing := false
	for r, c := range p.all {
		c.current, c.cause = c.value, [2]Cause{}
		c.movable = c.skipped == ""
		if c.movable {
			sizing = true
			p.applyLoopRules(r, c)
		}
	}
	if !sizing {
		return "", nil
	}
	for i := range p.resources {
		r := &p.resources[i]
		r.solve()
		if cause := r.violation(); cause != "" {
			if r.undo(cause); r.violation() != "" {
				return p.refusal(r, cause)
			}
		}
	}
	if p.keepsClass && p.qosClass() != p.class && (p.class != corev1.PodQOSBurstable || !p.stayBurstable()) {
		return p.undoForQoS()
	}
	return "", nil
}

func (p *problem) undoForQoS() (Cause, error) {
	for i := range p.resources {
		r := &p.resources[i]
		r.undo(CauseQoS)
		if cause := r.violation(); cause != "" {
			return p.refusal(r, cause)
		}
	}
	return "", nil
}

func (p *problem) refusal(r *podResource, cause Cause) (Cause, error) {
	return cause, fmt.Errorf("%w for %s: %s", ErrUnsatisfiable, r.name, cause.explanation())
}

// undo goes back to the values that the round started from.
func (r *podResource) undo(cause Cause) {
	for i := range r.containers {
		if c := &r.containers[i]; c.value != c.current {
			c.value, c.cause = c.current, [2]Cause{cause, cause}
		}
	}
}

// endRound notes the causes, and reports whether any value changed.
func (p *problem) endRound(first bool) (changed bool) {
	for _, c := range p.all {
		for side := range limit + 1 {
			moved := c.value[side] != c.current[side]
			if first || moved {
				c.reported[side] = c.cause[side]
			}
			changed = changed || moved
		}
	}
	return changed
}
