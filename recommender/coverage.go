package recommender

import "slices"

// span is the time after from, up to and including to.
type span struct{ from, to instant }

func (s span) length() instant { return s.to - s.from }

func (s span) overlap(other span) instant {
	return max(0, min(s.to, other.to)-max(s.from, other.from))
}

// coverage is a set of times, as a few spans. To stay small it closes its
// shortest gap when it runs out of spans, so it errs towards covering too much.
type coverage struct {
	// last is the latest span, which nearly every sample just extends. It has
	// no length in an empty set.
	last span
	// rest is nil until there is a gap. A pointer keeps a pod to two cache lines.
	rest *[]span
}

// earlier returns the spans before the last, oldest first.
func (c *coverage) earlier() []span {
	if c.rest == nil {
		return nil
	}
	return *c.rest
}

func (c *coverage) set(spans []span) {
	c.last = spans[len(spans)-1]
	if c.rest == nil && len(spans) > 1 {
		c.rest = new([]span)
	}
	if c.rest != nil {
		*c.rest = append((*c.rest)[:0], spans[:len(spans)-1]...)
	}
}

// The most spans that one pod, and all of a level's gone pods together, may keep.
const (
	podSpans  = 6
	goneSpans = 8
)

// shortGap is too short to keep. The metrics API, read every minute, leaves one
// after each sample.
const shortGap = minute

func (c *coverage) empty() bool { return c.last.length() == 0 }

// overlap returns how much of s is covered.
func (c *coverage) overlap(s span) instant {
	if s.from >= c.last.to {
		return 0
	}
	total := s.overlap(c.last)
	for _, covered := range c.earlier() {
		total += s.overlap(covered)
	}
	return total
}

// lastEndBefore returns the end of the latest span that ends before at.
func (c *coverage) lastEndBefore(at instant) (end instant, ok bool) {
	if c.last.to < at {
		return c.last.to, !c.empty()
	}
	for _, covered := range slices.Backward(c.earlier()) {
		if covered.to < at {
			return covered.to, true
		}
	}
	return 0, false
}

func (c *coverage) add(s span, limit int) {
	switch {
	case c.empty():
		c.last = s
	case s.from >= c.last.from && s.from < c.last.to+shortGap:
		c.last.to = max(c.last.to, s.to)
	default:
		c.insert(s, limit)
	}
}

func (c *coverage) insert(s span, limit int) {
	var buffer [goneSpans + 1]span
	spans := append(append(buffer[:0], c.earlier()...), c.last)
	at := 0
	for at < len(spans) && spans[at].from < s.from {
		at++
	}
	spans = slices.Insert(spans, at, s)
	for len(spans) > 1 {
		gap := func(i int) instant { return spans[i+1].from - spans[i].to }
		shortest := 0
		for i := range len(spans) - 1 {
			if gap(i) < gap(shortest) {
				shortest = i
			}
		}
		if gap(shortest) >= shortGap && len(spans) <= limit {
			break
		}
		spans[shortest].to = max(spans[shortest].to, spans[shortest+1].to)
		spans = slices.Delete(spans, shortest+1, shortest+2)
	}
	c.set(spans)
}

// channel is one of the streams whose times are tracked apart, because a source
// may deliver them apart.
type channel uint8

const (
	cpuChannel channel = iota
	memoryChannel
	killChannel
	channelCount
)

// coverages holds one coverage for each channel.
type coverages [channelCount]coverage

func (c *coverages) addAll(other *coverages, limit int) {
	for ch := range other {
		for _, s := range other[ch].earlier() {
			c[ch].add(s, limit)
		}
		if !other[ch].empty() {
			c[ch].add(other[ch].last, limit)
		}
	}
}

// end returns the last time covered on any channel.
func (c *coverages) end() instant {
	return max(c[cpuChannel].last.to, c[memoryChannel].last.to, c[killChannel].last.to)
}
