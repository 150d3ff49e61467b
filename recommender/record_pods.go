package recommender

import (
	"cmp"
	"math"
)

// These are the parts of a record's body that hold pods and the time they have covered.

func (e encoder) pod(p *pod) encoder {
	e = e.fixed64(uint64(p.id)).pair(uint32(p.peak.day), math.Float32bits(p.peak.bytes)).floats32(p.peak.counted, p.peak.uncounted).float(p.memoryLimit)
	if c := &p.covered; c.apart == nil && c.both.length() > 0 {
		return e.flag(true).instant(c.both.from).instant(c.both.to)
	}
	return e.flag(false).coverages(new(p.covered.get()))
}

func (d *decoder) pod() *pod {
	p := &pod{id: podID(d.fixed64()), peak: openPeak{d.day(), d.float32(), d.float32(), d.float32()}, memoryLimit: d.float(maxValue)}
	if p.peak.bytes > maxValue {
		d.fail("a pod's peak is out of range")
	}
	if oneStretch := d.flag(); oneStretch {
		p.covered.both = d.checked(span{d.instant(), d.instant()})
	} else {
		p.covered.set(new(d.coverages(podSpans)))
	}
	return p
}

func (e encoder) coverages(c *coverages) encoder {
	alike := c.alike()
	if e = e.coverage(&c.usage[cpu]).flag(alike); !alike {
		e = e.coverage(&c.usage[memory])
	}
	return e.coverage(cmp.Or(c.kills, &coverage{}))
}

func (d *decoder) coverages(limit int) (c coverages) {
	var buffer [goneSpans]span
	spans := d.spans(buffer[:limit])
	c.usage[cpu].set(spans)
	if alike := d.flag(); !alike {
		spans = d.spans(buffer[:limit])
	}
	c.usage[memory].set(spans)
	if spans = d.spans(buffer[:limit]); len(spans) > 0 {
		c.killTimes().set(spans)
	}
	return c
}

// A coverage is the gap before each span, and its length.
func (e encoder) coverage(c *coverage) encoder {
	if c.empty() {
		return e.uint(0)
	}
	e = e.uint(uint64(len(c.earlier()) + 1))
	end := firstInstant
	for _, s := range c.earlier() {
		e, end = e.uint(uint64(s.from-end)).uint(uint64(s.length())), s.to
	}
	return e.uint(uint64(c.last.from - end)).uint(uint64(c.last.length()))
}

// spans reads a coverage into buffer, whose length is the most that it may have.
func (d *decoder) spans(buffer []span) []span {
	spans, end := buffer[:d.count(len(buffer))], firstInstant
	for i := range spans {
		from := end + instant(d.uint(uint64(lastInstant-end)))
		if i > 0 && from == end {
			d.fail("covered times have no gap between them")
		}
		end = from + instant(d.uint(uint64(lastInstant-from)))
		spans[i] = d.checked(span{from, end})
	}
	return spans
}

func (d *decoder) checked(s span) span {
	if s.length() <= 0 {
		d.fail("a covered time has no length")
	}
	return s
}
