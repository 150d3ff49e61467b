package recommender

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// Each part of a record's body has its encoder and its decoder side by side.

func (e encoder) body(s *series) encoder {
	// A copy asks memory for all of it at once, where encoding would wait field by field.
	d, q := *s.detail, *s.backlog.queue
	e = e.float(d.node.CPU).float(d.node.Memory).instant(s.lastSeen)
	e = e.track(track{&s.meters[cpu], &d.cpuLedger, &q.cpuValues}).backlog(s.backlog.period, q.samples[:s.backlog.length])
	return e.track(track{&s.meters[memory], &d.memoryLedger, &d.memoryValues}).content(&d.content)
}

func (d *decoder) body(rec *record) {
	rec.nodeCPU, rec.nodeMemory, rec.lastSeen = d.float(maxValue), d.float(maxValue), d.instant()
	cpuTrack := track{&rec.meters[cpu], &rec.content.cpuLedger, &rec.queue.cpuValues}
	memoryTrack := track{&rec.meters[memory], &rec.content.memoryLedger, &rec.content.memoryValues}
	d.track(cpuTrack, cpu)
	d.backlog(&backlog{queue: &rec.queue})
	d.track(memoryTrack, memory)
	d.content(&rec.content)
	for _, t := range [...]track{cpuTrack, memoryTrack} {
		if t.known() != (t.quantile(0.5) > 0) {
			d.fail("a histogram does not match its counts")
		}
	}
}

// Storing the backlog is quicker than flushing it.
func (e encoder) backlog(period int32, samples []packedSample) encoder {
	e = e.fixed32(uint32(period)).uint(uint64(len(samples)))
	for _, sample := range samples {
		e = e.fixed32(uint32(sample))
	}
	return e
}

func (d *decoder) backlog(b *backlog) {
	period := d.period()
	for range d.count(math.MaxInt32) {
		sample := packedSample(d.fixed32())
		if sample.unpack().Value > maxValue {
			d.fail("a sample is out of range")
		}
		b.makeRoom(period)
		b.push(sample)
	}
	b.flush()
}

func (e encoder) content(c *content) encoder {
	e = e.kills(c.kills).kills(c.unplacedKills)
	e = e.float(c.startup.cores).instant(c.startup.at)
	e = e.coverage(&c.summarized)
	e = e.coverages(cmp.Or(c.gone, &coverages{}))
	e = e.uint(uint64(len(c.pods)))
	for _, p := range c.pods {
		e = e.pod(p)
	}
	return e
}

func (d *decoder) content(c *content) {
	c.kills, c.unplacedKills = d.kills(), d.kills()
	c.startup = startupPeak{d.float(maxValue), d.instant()}
	c.summarized = d.coverage(goneSpans)
	if gone := d.coverages(goneSpans); !gone.empty() {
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

func (e encoder) track(t track) encoder {
	e = e.uint(uint64(t.periods)).uint(t.samples).uint(t.pods).float(t.seconds)
	e = e.stream(&t.live).stream(&t.late).float32(t.inherited)
	drivers := storedDrivers()
	e = e.float(t.held.value).uint(uint64(slices.Index(drivers[:], t.held.driver))).float32(t.held.waste).float(t.held.latest)
	e = e.uint(uint64(t.days.count))
	for _, entry := range t.days.latest(keptDays) {
		e = e.pair(uint32(entry.day), uint32(entry.periods)).floats32(entry.high, entry.mean)
	}
	// The histogram follows its length, which is known only afterwards.
	start := len(e) + 4
	e, _ = t.values.AppendBinary(e.fixed32(0)) // it never fails
	binary.LittleEndian.PutUint32(e[start-4:], uint32(len(e)-start))
	return e
}

func (d *decoder) track(t track, res resourceKind) {
	t.periods = uint32(d.uint(math.MaxUint32))
	t.samples, t.pods, t.seconds = d.uint(math.MaxInt64), d.uint(math.MaxInt64), d.float(maxStored)
	t.live, t.late, t.inherited = d.stream(res), d.stream(res), d.float32()
	drivers := storedDrivers()
	t.held.value = d.float(maxStored)
	t.held.driver = drivers[d.uint(uint64(len(drivers)-1))]
	t.held.waste, t.held.latest = d.float32(), d.float(maxStored)
	t.days.count = int32(d.count(keptDays))
	for i := range t.days.count {
		t.days.entries[i] = daySummary{day: d.day(), periods: uint16(d.int32(math.MaxUint16)), high: d.float32(), mean: d.float32()}
	}
	if err := t.values.UnmarshalBinary(d.bytes(int(d.fixed32() & math.MaxInt32))); err != nil {
		d.fail(err.Error())
	}
}

func (e encoder) stream(s *stream) encoder {
	if s.seconds == 0 {
		return e.uint(0)
	}
	e = e.uint(1).pair(uint32(s.index), uint32(s.elapsed)).float(s.total).float(s.seconds)
	return e.floats32(s.recent[0], s.recent[1]).floats32(s.recent[2], s.recent[3])
}

func (d *decoder) stream(res resourceKind) (s stream) {
	if d.uint(1) == 0 {
		return s
	}
	s.index, s.elapsed = d.period(), d.int32(period)
	s.total, s.seconds = d.float(maxStored), d.float(maxStored)
	for i := range s.recent {
		s.recent[i] = d.float32()
	}
	if s.seconds == 0 || res == cpu && s.total/s.seconds > 2*maxValue || res == memory && s.total > maxValue {
		d.fail("a period's figure is out of range")
	}
	return s
}

func (e encoder) kills(k kills) encoder {
	e = e.uint(uint64(len(k)))
	for _, kill := range k {
		e = e.instant(kill.at).float(kill.bytes)
	}
	return e
}

func (d *decoder) kills() (k kills) {
	for range d.count(maxKills) {
		k = append(k, oomFloor{d.instant(), d.float(maxValue)})
	}
	return k
}

func (e encoder) pod(p *pod) encoder {
	e = e.fixed64(uint64(p.id)).pair(uint32(p.peak.day), math.Float32bits(p.peak.bytes)).floats32(p.peak.counted, p.peak.uncounted).float(p.memoryLimit)
	if c := &p.covered; c.apart == nil && c.both.length() > 0 {
		return e.uint(1).instant(c.both.from).instant(c.both.to)
	}
	return e.uint(0).coverages(new(p.covered.get()))
}

func (d *decoder) pod() *pod {
	p := &pod{id: podID(d.fixed64()), peak: openPeak{d.day(), d.float32(), d.float32(), d.float32()}, memoryLimit: d.float(maxValue)}
	if oneStretch := d.uint(1) == 1; oneStretch {
		p.covered.both = d.span()
	} else {
		p.covered.set(new(d.coverages(podSpans)))
	}
	return p
}

func (e encoder) coverages(c *coverages) encoder {
	return e.coverage(&c.usage[cpu]).coverage(&c.usage[memory]).coverage(cmp.Or(c.kills, &coverage{}))
}

func (d *decoder) coverages(limit int) (c coverages) {
	c.usage[cpu], c.usage[memory] = d.coverage(limit), d.coverage(limit)
	if kills := d.coverage(limit); !kills.empty() {
		c.kills = new(kills)
	}
	return c
}

func (e encoder) coverage(c *coverage) encoder {
	if c.empty() {
		return e.uint(0)
	}
	e = e.uint(uint64(len(c.earlier()) + 1))
	for _, s := range c.earlier() {
		e = e.instant(s.from).instant(s.to)
	}
	return e.instant(c.last.from).instant(c.last.to)
}

func (d *decoder) coverage(limit int) (c coverage) {
	var buffer [goneSpans]span
	spans := buffer[:d.count(limit)]
	for i := range spans {
		if spans[i] = d.span(); i > 0 && spans[i].from <= spans[i-1].to {
			d.fail("covered times are out of order")
		}
	}
	if len(spans) > 0 {
		c.set(spans)
	}
	return c
}

func (d *decoder) span() span {
	s := span{d.instant(), d.instant()}
	if s.length() <= 0 {
		d.fail("a covered time has no length")
	}
	return s
}
