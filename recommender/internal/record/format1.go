package record

import (
	"math"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// The longest lists that format 1 has.
const (
	format1Backlog = 60
	format1Pods    = 1500
)

// format1 reads the body of format 1, which has no sections.
func (d *decoder) format1(rec *Record) {
	state, shared := &rec.State, &rec.Shared
	cpu, memory := &state.Tracks[estimate.CPU], &state.Tracks[estimate.Memory]
	rec.Node.CPU, rec.Node.Memory, state.LastSeen = d.amount(), d.amount(), d.instant()
	d.format1Track(cpu, false)
	d.backlog(cpu)
	d.format1Track(memory, true)
	state.Kills, shared.UnplacedKills = d.kills(), d.kills()
	startupCores, startupAt := d.amount(), d.instant()
	state.Starts[estimate.CPU].Note(startupAt.Day(), estimate.RoundedUp(startupCores))
	shared.Summarized, state.Gone = d.set(history.GoneSpans), d.gone()
	for n := d.count(format1Pods); n > 0 && d.err == nil; n-- {
		d.format1Pod(rec)
	}

	// What format 1 did not keep is taken from what it did.
	state.SizeSeen = state.LastSeen
	shared.Decay.Day = min(state.LastSeen, timeline.Last-1).Day()
	for _, t := range []*estimate.Track{cpu, memory} {
		t.SeedBusy()
		observed := timeline.Instant(t.Observed()) * timeline.Second
		shared.FirstSeen = max(1, state.LastSeen-observed)
		if runs := max(t.Pods, uint64(t.Days.Count)); runs > 1 || !shared.Summarized.Empty() {
			shared.Runs.Ended = feedback.EnoughRuns
		}
	}
}

func (d *decoder) format1Track(t *estimate.Track, byPeaks bool) {
	d.counts(t)
	t.Live, t.Late = d.format1Period(byPeaks), ifOpen(d.format1Period(byPeaks))
	d.bytes(inheritedBytes)
	t.Hysteresis = d.hysteresis()
	t.Days.Count = int32(d.count(estimate.KeptDays))
	for i := range t.Days.Count {
		// The low bits count the periods behind a daily mean, which nothing reads any more.
		day := d.within(float64(d.fixed32()>>10), float64(timeline.Last.Day()-1))
		t.Days.Entries[i] = estimate.DaySummary{Day: int32(day), High: d.float32()}
		if !byPeaks {
			d.float32()
		}
	}
	d.histogram(t)
}

// format1Period has the time into its period in place of a high, and a peak in place of a total.
func (d *decoder) format1Period(byPeaks bool) (s estimate.OpenPeriod) {
	if open := d.flag(); !open {
		return s
	}
	s.Period = d.period()
	d.int32(int32(timeline.Period))
	s.Total, s.Seconds = d.sum(), d.sum()
	d.bytes(recentBytes)
	if byPeaks {
		s.High = estimate.RoundedUp(d.within(s.Total, estimate.MaxValue))
		s.Total = d.within(s.Total*s.Seconds, maxSum)
	}
	d.checkPeriod(&s)
	return s
}

// backlog reads CPU samples that had yet to enter the histogram, and adds them.
// Each is two short floats: cores in the high 20 bits, and seconds in the low 12.
func (d *decoder) backlog(t *estimate.Track) {
	// A short float is the middle bits of a float64, counted from the least value.
	lengthen := func(short uint32, least float64, fractionBits int) float64 {
		return math.Float64frombits(uint64(short)<<(52-fractionBits) + math.Float64bits(least))
	}
	at := timeline.PeriodStart(d.period()).Time()
	for range d.count(format1Backlog) {
		packed := d.fixed32()
		cores, seconds := lengthen(packed>>12, 0x1p-12, 14), lengthen(packed%(1<<12), 0x1p-10, 7)
		if cores > estimate.MaxValue || t.Values.Add(cores, seconds, at) != nil {
			d.fail("a sample is out of range")
		}
	}
}

func (d *decoder) format1Pod(rec *Record) {
	p := &history.Pod{ID: history.PodID(d.fixed64())}
	day := d.day()
	p.Peak = history.Peak{Day: day, WeighedDay: day, Value: d.peak(), Seconds: d.float32()}
	if late := d.float32(); late > 0 {
		rec.Late = append(rec.Late, LateTime{p, late})
	}
	p.MemoryLimit = d.amount()
	if oneSpan := d.flag(); oneSpan {
		both := timeline.SetOf([]timeline.Span{d.span(d.instant(), d.instant())})
		p.Covered.Usage[estimate.CPU], p.Covered.Usage[estimate.Memory] = both, both
	} else {
		p.Covered = d.covered(history.PodSpans)
	}
	rec.State.Pods = append(rec.State.Pods, p)
}
