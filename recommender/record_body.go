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
	e = e.track(track{&s.meters[cpu], &d.cpuLedger, &q.cpuValues}, cpu).backlog(s.backlog.period, q.samples[:s.backlog.length])
	return e.track(track{&s.meters[memory], &d.memoryLedger, &d.memoryValues}, memory).content(&d.content)
}

func (d *decoder) body(rec *record) {
	rec.nodeCPU, rec.nodeMemory, rec.lastSeen = d.float(maxValue), d.float(maxValue), d.instant()
	cpuTrack := track{&rec.meters[cpu], &rec.content.cpuLedger, &rec.queue.cpuValues}
	memoryTrack := track{&rec.meters[memory], &rec.content.memoryLedger, &rec.content.memoryValues}
	d.track(cpuTrack, cpu)
	rec.backlogPeriod, rec.backlogLength = d.backlog(&rec.queue)
	d.track(memoryTrack, memory)
	d.content(&rec.content)
	d.checkCounts(cpuTrack, rec.backlogLength)
	d.checkCounts(memoryTrack, 0)
}

// checkCounts makes sure that a track that has been observed can give an answer.
// waiting is the number of samples in its backlog.
func (d *decoder) checkCounts(t track, waiting int32) {
	if empty := t.values.Empty(); t.known() == (empty && waiting == 0) || !empty && t.quantile(0.5) == 0 {
		d.fail("a histogram does not match its counts")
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

func (d *decoder) backlog(q *queue) (period, length int32) {
	period, length = d.period(), int32(d.count(backlogSize))
	for i := range length {
		if q.samples[i] = packedSample(d.fixed32()); q.samples[i].unpack().Value > maxValue {
			d.fail("a sample is out of range")
		}
	}
	return period, length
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
	c.summarized.set(d.spans(make([]span, goneSpans)))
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

func (e encoder) track(t track, res resourceKind) encoder {
	e = e.uint(uint64(t.periods)).uint(t.samples).uint(t.pods).float(t.seconds)
	e = e.stream(&t.live).stream(&t.late).float32(t.inherited)
	drivers := storedDrivers()
	e = e.float(t.held.value).uint(uint64(slices.Index(drivers[:], t.held.driver))).float32(t.held.waste).float(t.held.latest)
	e = e.days(&t.days, res)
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
	if t.held.value > 0 && t.held.driver == "" {
		d.fail("a held answer has no driver")
	}
	d.days(&t.days, res)
	if err := t.values.UnmarshalBinary(d.bytes(int(d.fixed32() & math.MaxInt32))); err != nil {
		d.fail(err.Error())
	}
}

func (e encoder) days(all *days, res resourceKind) encoder {
	e = e.uint(uint64(all.count))
	for _, entry := range all.latest(keptDays) {
		if e = e.pair(entry.stamp, math.Float32bits(entry.high)); res == cpu {
			e = e.float32(entry.mean)
		}
	}
	return e
}

func (d *decoder) days(all *days, res resourceKind) {
	all.count = int32(d.count(keptDays))
	for i := range all.count {
		entry := &all.entries[i]
		if entry.stamp, entry.high = d.fixed32(), d.float32(); res == cpu {
			entry.mean = d.float32()
		}
		if entry.day() > lastInstant.day() {
			d.fail("a day is out of range")
		}
	}
}

func (e encoder) stream(s *stream) encoder {
	if s.seconds == 0 {
		return e.flag(false)
	}
	e = e.flag(true).pair(uint32(s.index), uint32(s.elapsed)).float(s.total).float(s.seconds)
	return e.floats32(s.recent[0], s.recent[1]).floats32(s.recent[2], s.recent[3])
}

func (d *decoder) stream(res resourceKind) (s stream) {
	if open := d.flag(); !open {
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
