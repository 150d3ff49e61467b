package recommender

import "slices"

// span is the time after from, up to and including to.
type span struct{ from, to instant }

func moment(at instant) span { return span{at - 1, at} }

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
	// rest is nil until there is a gap. A pointer keeps a pod small.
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
	if len(spans) == 0 {
		*c = coverage{}
		return
	}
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

func (c *coverage) addAll(other *coverage, limit int) {
	for _, s := range other.earlier() {
		c.add(s, limit)
	}
	if !other.empty() {
		c.add(other.last, limit)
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

// coverages is the time that a pod, or several, has accounted for. The resources
// are apart, because a source may deliver them apart.
type coverages struct {
	usage [resourceCount]coverage
	// kills is the moments of OOM kills; nil without any.
	kills *coverage
}

func (c *coverages) empty() bool {
	return c.usage[cpu].empty() && c.usage[memory].empty() && c.kills == nil
}

// alike reports whether both resources have covered the same time.
func (c *coverages) alike() bool {
	cpuTime, memoryTime := &c.usage[cpu], &c.usage[memory]
	return cpuTime.last == memoryTime.last && slices.Equal(cpuTime.earlier(), memoryTime.earlier())
}

// oneStretch reports whether both resources have the same single span, and there is no kill.
func (c *coverages) oneStretch() bool {
	return len(c.usage[cpu].earlier()) == 0 && c.kills == nil && c.alike()
}

func (c *coverages) killedAt(at instant) bool {
	return c.kills != nil && c.kills.overlap(moment(at)) > 0
}

// killTimes returns kills, made if need be.
func (c *coverages) killTimes() *coverage {
	if c.kills == nil {
		c.kills = new(coverage)
	}
	return c.kills
}

func (c *coverages) addAll(other *coverages, limit int) {
	for res := range resourceCount {
		c.usage[res].addAll(&other.usage[res], limit)
	}
	if other.kills != nil {
		c.killTimes().addAll(other.kills, limit)
	}
}

// end returns the last time covered.
func (c *coverages) end() instant {
	end := max(c.usage[cpu].last.to, c.usage[memory].last.to)
	if c.kills != nil {
		return max(end, c.kills.last.to)
	}
	return end
}
