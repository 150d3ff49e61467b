package recommender

import (
	"encoding/binary"
	"math"
	"slices"
)

// Each part of a record's body has its encoder and its decoder side by side.

func (e *encoder) content(c *content) {
	for res := range c.tracks {
		e.track(&c.tracks[res])
	}
	e.kills(c.kills)
	e.kills(c.unplacedKills)
	e.float(c.startup.cores)
	e.instant(c.startup.at)
	e.coverage(&c.summarized)
	gone := c.gone
	if gone == nil {
		gone = &coverages{}
	}
	e.coverages(gone)
	e.uint(uint64(len(c.pods)))
	for _, p := range c.pods {
		e.pod(p)
	}
}

func (d *decoder) content(c *content) {
	for res := range c.tracks {
		d.track(&c.tracks[res])
	}
	c.kills, c.unplacedKills = d.kills(), d.kills()
	c.startup = startupPeak{d.float(maxValue), d.instant()}
	c.summarized = d.coverage(goneSpans)
	if gone := d.coverages(goneSpans); !gone[cpuChannel].empty() || !gone[memoryChannel].empty() || !gone[killChannel].empty() {
		c.gone = new(gone)
	}
	for n := d.count(maxPods); n > 0 && d.err == nil; n-- {
		c.pods = append(c.pods, d.pod())
	}
}

// storedDrivers numbers the drivers that a held answer can have. Append only.
func storedDrivers() [4]Driver { return [...]Driver{"", DriverUsage, DriverRise, DriverRecurring} }

// maxStored bounds sums and margins, which may pass maxValue.
const maxStored = 0x1p120

func (e *encoder) track(t *track) {
	e.uint(uint64(t.periods))
	e.uint(t.samples)
	e.uint(t.pods)
	e.float(t.seconds)
	e.uint(uint64(t.open.index))
	e.uint(uint64(t.open.elapsed))
	e.float(t.open.sum)
	e.float(t.open.seconds)
	for _, mean := range t.recent {
		e.float32(mean)
	}
	drivers := storedDrivers()
	e.float(t.held.value)
	e.uint(uint64(slices.Index(drivers[:], t.held.driver)))
	e.float32(t.held.waste)
	e.uint(uint64(t.days.count))
	for _, entry := range t.days.latest(keptDays) {
		e.uint(uint64(entry.day))
		e.float32(entry.high)
		e.float32(entry.mean)
		e.uint(uint64(entry.periods))
	}
	e.fixed32(0)
	start := len(*e)
	*e, _ = t.values.AppendBinary(*e) // it never fails
	binary.LittleEndian.PutUint32((*e)[start-4:], uint32(len(*e)-start))
}

func (d *decoder) track(t *track) {
	t.periods = uint32(d.uint(math.MaxUint32))
	t.samples, t.pods, t.seconds = d.uint(math.MaxInt64), d.uint(math.MaxInt64), d.float(maxStored)
	t.open = openPeriod{int32(d.uint(math.MaxInt32)), int32(d.uint(uint64(period))), d.float(maxStored), d.float(maxStored)}
	if t.open.sum > 1.5*maxValue*t.open.seconds {
		d.fail("a mean is out of range")
	}
	for i := range t.recent {
		t.recent[i] = d.float32()
	}
	drivers := storedDrivers()
	t.held.value = d.float(maxStored)
	t.held.driver = drivers[d.uint(uint64(len(drivers)-1))]
	t.held.waste = d.float32()
	t.days.count = int32(d.count(keptDays))
	for i := range t.days.count {
		t.days.entries[i] = daySummary{int32(d.uint(math.MaxInt32)), d.float32(), d.float32(), uint16(d.uint(math.MaxUint16))}
	}
	if err := t.values.UnmarshalBinary(d.bytes(int(d.fixed32() & math.MaxInt32))); err != nil {
		d.fail(err.Error())
	}
	if lowest, _ := t.values.Quantile(0); t.known() != (lowest > 0) {
		d.fail("a histogram does not match its counts")
	}
}

func (e *encoder) kills(k kills) {
	e.uint(uint64(len(k)))
	for _, kill := range k {
		e.instant(kill.at)
		e.float(kill.bytes)
	}
}

func (d *decoder) kills() (k kills) {
	for range d.count(maxKills) {
		k = append(k, oomFloor{d.instant(), d.float(maxValue)})
	}
	return k
}

func (e *encoder) pod(p *pod) {
	e.fixed64(uint64(p.id))
	e.uint(uint64(p.peak.day))
	e.float(p.peak.bytes)
	e.float32(p.peak.counted)
	e.float32(p.peak.uncounted)
	e.float(p.memoryLimit)
	e.coverages(&p.covered)
}

func (d *decoder) pod() *pod {
	return &pod{
		id:          podID(d.fixed64()),
		peak:        openPeak{int32(d.uint(math.MaxInt32)), d.float(maxValue), d.float32(), d.float32()},
		memoryLimit: d.float(maxValue),
		covered:     d.coverages(podSpans),
	}
}

func (e *encoder) coverages(c *coverages) {
	for ch := range c {
		e.coverage(&c[ch])
	}
}

func (d *decoder) coverages(limit int) (c coverages) {
	for ch := range c {
		c[ch] = d.coverage(limit)
	}
	return c
}

func (e *encoder) coverage(c *coverage) {
	if c.empty() {
		e.uint(0)
		return
	}
	e.uint(uint64(len(c.earlier) + 1))
	for _, s := range c.earlier {
		e.instant(s.from)
		e.instant(s.to)
	}
	e.instant(c.last.from)
	e.instant(c.last.to)
}

func (d *decoder) coverage(limit int) (c coverage) {
	for i := range d.count(limit) {
		s := span{d.instant(), d.instant()}
		if s.length() <= 0 || i > 0 && s.from <= c.last.to {
			d.fail("covered times are out of order")
		}
		if i > 0 {
			c.earlier = append(c.earlier, c.last)
		}
		c.last = s
	}
	return c
}
