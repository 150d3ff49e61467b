package fit

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// maxRounds is generous: the second round nearly always confirms the first.
const maxRounds = 8

func (p *problem) fit() (Result, error) {
	if cause := p.obstacle(); cause != "" {
		return p.untouched(cause), nil
	}
	// Some bounds, such as a limit's ratio, come from the values that are being
	// changed. Going on until nothing moves makes fitting twice equal fitting once.
	for round := range maxRounds {
		if cause, err := p.runRound(); err != nil {
			return p.untouched(cause), err
		}
		if !p.endRound(round == 0) {
			return p.result(), nil
		}
	}
	return p.untouched(CauseUnsettled), nil
}

func (p *problem) slots(yield func(*column, *slot) bool) {
	for i := range p.columns {
		c := &p.columns[i]
		for j := range c.slots {
			if !yield(c, &c.slots[j]) {
				return
			}
		}
	}
}

func (p *problem) runRound() (Cause, error) {
	class, keepClass := p.qosClass(), p.keepsQoS()
	sizing := false
	for _, s := range p.slots {
		s.current, s.cause = s.value, [2]Cause{}
		s.movable, s.pinned = s.skipped == "", keepClass && class == corev1.PodQOSGuaranteed
		sizing = sizing || s.movable
	}
	if !sizing {
		return "", nil
	}
	for i := range p.columns {
		c := &p.columns[i]
		c.solve()
		if cause := c.violation(); cause != "" {
			if c.undo(cause); c.violation() != "" {
				return p.refusal(c, cause)
			}
		}
	}
	if keepClass && p.qosClass() != class && (class != corev1.PodQOSBurstable || !p.stayBurstable()) {
		return p.undoForQoS()
	}
	return "", nil
}

func (p *problem) undoForQoS() (Cause, error) {
	for i := range p.columns {
		c := &p.columns[i]
		c.undo(CauseQoS)
		if cause := c.violation(); cause != "" {
			return p.refusal(c, cause)
		}
	}
	return "", nil
}

func (p *problem) refusal(c *column, cause Cause) (Cause, error) {
	return cause, fmt.Errorf("%w for %s: %s", ErrUnsatisfiable, c.name, cause.explanation())
}

// undo goes back to the values that the round started from.
func (c *column) undo(cause Cause) {
	for i := range c.slots {
		if s := &c.slots[i]; s.value != s.current {
			s.value, s.cause = s.current, [2]Cause{cause, cause}
		}
	}
}

// endRound notes the causes, and reports whether any value changed.
func (p *problem) endRound(first bool) (changed bool) {
	for _, s := range p.slots {
		for side := range limit + 1 {
			moved := s.value[side] != s.current[side]
			if first || moved {
				s.reported[side] = s.cause[side]
			}
			changed = changed || moved
		}
	}
	return changed
}
