package prometheus

import "github.com/prometheus/common/model"

// patience is how long a stretch without usage is read again, though there is usage after it.
// One that nothing follows is read again however old it is.
const patience = day

// silence keeps the steps in which the server had no usage at all from passing for delivered.
type silence struct {
	*cursor
	step, settled model.Time
	// heard is the end of the latest usage, and reached that of the latest chunk.
	heard, reached model.Time
	// vouched is a time up to which a silence has been passed before.
	vouched model.Time
	// leading is set before a server's first usage. What is missing there is past its retention.
	leading bool
}

// pass moves the cursor over a chunk that held the batch.
func (s *silence) pass(c chunk, b batch) {
	if b.warning == "" {
		s.finish(span{c.from, min(c.to, s.settled)})
	}
	if c.from > s.reached {
		s.hear(span{s.reached, c.from}) // An earlier Sync has delivered it.
	}
	if b.warning != "" || c.downsampled {
		s.hear(c.span)
	}
	for _, e := range b.events {
		if at := model.Time(e.sample.Time.UnixMilli()); !e.killed {
			s.hear(span{at - millis(e.sample.Window), at})
		}
	}
	if silent, found := s.until(c.to); found {
		s.reopen(silent)
	}
	s.reached = c.to
	s.publish()
}

func (s *silence) hear(usage span) {
	switch silent, found := s.until(usage.from); {
	case !found:
	case s.leading || silent.to <= max(s.vouched, s.settled-patience):
		s.finish(span{silent.from, min(silent.to, s.settled)})
	default:
		s.reopen(silent)
	}
	s.heard, s.leading = max(s.heard, usage.to), false
}

// until returns the silence that ends at t, with the steps at its edges, if it holds a whole step.
func (s *silence) until(t model.Time) (silent span, found bool) {
	return span{floorTo(s.heard, s.step), ceilTo(t, s.step)}, floorTo(t, s.step) > ceilTo(s.heard, s.step)
}
