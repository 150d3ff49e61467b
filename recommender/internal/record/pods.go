package record

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
	"github.com/podfit/podfit/storage"
)

// podBytes is the most that a record spends on pods, which is about 7,000 of them.
// Any more are stored as if folded: their time still counts once.
const podBytes = storage.MaxValueSize - 64<<10

func (e encoder) pods(l *history.Level) encoder {
	if len(l.Pods) == 0 && l.Gone == nil {
		return e
	}
	var gone history.Covered
	if l.Gone != nil {
		gone.AddAll(l.Gone, history.GoneSpans)
	}
	start := len(e)
	for _, p := range l.Pods {
		if len(e)-start < podBytes {
			e = e.flag(true).pod(p)
		} else {
			gone.AddAll(&p.Covered, history.GoneSpans)
		}
	}
	return e.flag(false).covered(&gone)
}

func (d *decoder) pods(rec *Record) {
	for d.flag() {
		rec.State.Pods = append(rec.State.Pods, d.pod())
	}
	rec.State.Gone = d.gone()
}

func (d *decoder) gone() *history.Covered {
	if gone := d.covered(history.GoneSpans); !gone.Empty() {
		return new(gone)
	}
	return nil
}

func (e encoder) pod(p *history.Pod) encoder {
	peak, climb := &p.Peak, &p.Climb
	e = e.fixed64(uint64(p.ID)).covered(&p.Covered).float(p.MemoryLimit)
	e = e.int32(peak.Day).int32(peak.WeighedDay).float32(peak.Value).float32(peak.Seconds)
	load := &p.Load
	e = e.float32(load.Mean).float32(load.Seconds).float32s(load.Before[:])
	return append(e.int32(climb.Window).float32(climb.Low).float32(climb.Before), climb.Rises)
}

func (d *decoder) pod() *history.Pod {
	p := &history.Pod{ID: history.PodID(d.fixed64()), Covered: d.covered(history.PodSpans), MemoryLimit: d.amount()}
	p.Peak = history.Peak{Day: d.day(), WeighedDay: d.day(), Value: d.peak(), Seconds: d.float32()}
	load := &p.Load
	load.Mean, load.Seconds = d.float32(), d.float32()
	d.float32s(load.Before[:])
	p.Climb = feedback.Climb{Window: d.period(), Low: d.float32(), Before: d.float32(), Rises: d.byte()}
	return p
}

func (d *decoder) peak() float32 { return float32(d.within(float64(d.float32()), estimate.MaxValue)) }

func (e encoder) covered(c *history.Covered) encoder {
	cpu, memory := &c.Usage[estimate.CPU], &c.Usage[estimate.Memory]
	alike := cpu.Equal(memory)
	e = e.set(cpu).flag(alike)
	if !alike {
		e = e.set(memory)
	}
	return e.set(&c.Kills)
}

func (d *decoder) covered(limit int) (c history.Covered) {
	c.Usage[estimate.CPU] = d.set(limit)
	if alike := d.flag(); alike {
		c.Usage[estimate.Memory] = c.Usage[estimate.CPU].Clone()
	} else {
		c.Usage[estimate.Memory] = d.set(limit)
	}
	c.Kills = d.set(limit)
	return c
}

// A set is the gap before each span, and its length.
func (e encoder) set(s *timeline.Set) encoder {
	spans := s.AppendSpans(make([]timeline.Span, 0, timeline.MaxSpans))
	e = e.count(len(spans))
	end := firstInstant
	for _, span := range spans {
		e = e.uint(uint64(span.From - end)).uint(uint64(span.Length()))
		end = span.To
	}
	return e
}

func (d *decoder) set(limit int) timeline.Set {
	spans, end := make([]timeline.Span, timeline.MaxSpans)[:d.count(limit)], firstInstant
	for i := range spans {
		from := end + timeline.Instant(d.uint(uint64(timeline.Last-end)))
		if i > 0 && from == end {
			d.fail("covered times have no gap between them")
		}
		end = from + timeline.Instant(d.uint(uint64(timeline.Last-from)))
		spans[i] = d.span(from, end)
	}
	return timeline.SetOf(spans)
}

func (d *decoder) span(from, to timeline.Instant) timeline.Span {
	if to <= from {
		d.fail("a covered time has no length")
	}
	return timeline.Span{From: from, To: to}
}
