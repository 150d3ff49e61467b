package timeline

import "slices"

// Span is the time after From, up to and including To.
type Span struct{ From, To Instant }

// Moment is the shortest span that ends at an instant.
func Moment(at Instant) Span { return Span{at - 1, at} }

// Length is zero for an empty span.
func (s Span) Length() Instant { return s.To - s.From }

func (s Span) overlap(other Span) Instant {
	return max(0, min(s.To, other.To)-max(s.From, other.From))
}

// MaxSpans is the highest limit that [Set.Add] takes.
const MaxSpans = 8

// shortGap is too short to keep. The metrics API, read every minute, leaves one
// after each sample.
const shortGap = Minute

// Set is a set of times, as a few spans. When it runs out of spans it closes its
// shortest gap, so it errs towards covering too much. The zero Set is empty.
type Set struct {
	last Span
	// rest is nil until there is a gap, which keeps the usual set small. Every pod has three.
	rest *[]Span
}

// earlier returns the spans before the last, oldest first.
func (s *Set) earlier() []Span {
	if s.rest == nil {
		return nil
	}
	return *s.rest
}

// SetOf returns the set of spans that are in order and do not touch.
func SetOf(spans []Span) (s Set) {
	s.assign(spans)
	return s
}

// Clone returns a set that shares no memory with s.
func (s *Set) Clone() Set { return SetOf(s.AppendSpans(make([]Span, 0, MaxSpans))) }

// AppendSpans appends the set's spans, oldest first.
func (s *Set) AppendSpans(spans []Span) []Span {
	if s.Empty() {
		return spans
	}
	return append(append(spans, s.earlier()...), s.last)
}

// Empty reports whether the set covers nothing.
func (s *Set) Empty() bool { return s.last.Length() == 0 }

// End is the latest time covered, or zero.
func (s *Set) End() Instant { return s.last.To }

// Equal reports whether two sets cover the same time.
func (s *Set) Equal(other *Set) bool {
	return s.last == other.last && slices.Equal(s.earlier(), other.earlier())
}

// Contains reports whether an instant is covered.
func (s *Set) Contains(at Instant) bool { return s.Overlap(Moment(at)) > 0 }

// Overlap returns how much of a span is covered.
func (s *Set) Overlap(span Span) Instant {
	if span.From >= s.last.To {
		return 0
	}
	total := span.overlap(s.last)
	for _, covered := range s.earlier() {
		total += span.overlap(covered)
	}
	return total
}

// EndBefore returns the end of the latest span that ends before at.
func (s *Set) EndBefore(at Instant) (end Instant, ok bool) {
	if s.last.To < at {
		return s.last.To, !s.Empty()
	}
	for _, covered := range slices.Backward(s.earlier()) {
		if covered.To < at {
			return covered.To, true
		}
	}
	return 0, false
}

// Add covers a span, and keeps at most limit spans.
func (s *Set) Add(span Span, limit int) {
	switch {
	case s.Empty():
		s.last = span
	case span.From >= s.last.From && span.From < s.last.To+shortGap:
		s.last.To = max(s.last.To, span.To)
	default:
		s.insert(span, limit)
	}
}

// AddAll covers all that other does.
func (s *Set) AddAll(other *Set, limit int) {
	var buffer [MaxSpans]Span
	for _, span := range other.AppendSpans(buffer[:0]) {
		s.Add(span, limit)
	}
}

func (s *Set) insert(span Span, limit int) {
	var buffer [MaxSpans + 1]Span
	spans := s.AppendSpans(buffer[:0])
	at := 0
	for at < len(spans) && spans[at].From < span.From {
		at++
	}
	spans = slices.Insert(spans, at, span)
	for len(spans) > 1 {
		gap := func(i int) Instant { return spans[i+1].From - spans[i].To }
		shortest := 0
		for i := range len(spans) - 1 {
			if gap(i) < gap(shortest) {
				shortest = i
			}
		}
		if gap(shortest) >= shortGap && len(spans) <= limit {
			break
		}
		spans[shortest].To = max(spans[shortest].To, spans[shortest+1].To)
		spans = slices.Delete(spans, shortest+1, shortest+2)
	}
	s.assign(spans)
}

func (s *Set) assign(spans []Span) {
	last := len(spans) - 1
	if last < 0 {
		return
	}
	s.last = spans[last]
	if s.rest == nil && last > 0 {
		s.rest = new([]Span)
	}
	if s.rest != nil {
		*s.rest = append((*s.rest)[:0], spans[:last]...)
	}
}
