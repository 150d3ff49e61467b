package recommender

import (
	"time"

	"github.com/podfit/podfit/histogram"
)

// resourceKind indexes what is kept for both CPU and memory.
type resourceKind uint8

const (
	cpu resourceKind = iota
	memory
	resourceCount
)

const (
	// accuracy is the relative error of every histogram.
	accuracy = 0.02
	// period is the step in which the estimator advances.
	period = 30 * minute
)

// track is one resource's history at one level. Its series keeps the parts apart,
// by how often they are used.
type track struct {
	*meter
	*ledger
	// values holds CPU usage, or each pod's daily memory peaks, weighted by time.
	values *histogram.Histogram
}

// meter is what every sample changes.
type meter struct {
	// live follows the newest samples.
	live stream
	// seconds is the time covered, summed over pods. It does not decay.
	seconds float64
	samples uint64
}

func (m *meter) add(to *stream, res resourceKind, value float64, seen sighting) {
	to.add(res, value, seen)
	m.seconds += seen.seconds
	m.samples++
}

// ledger is what few samples change. What an answer reads comes first, down to the
// newest days, so that it lies in few cache lines.
type ledger struct {
	// pods counts the samples that were a pod's first.
	pods uint64
	// periods counts those with a sample. It measures trust, so a gap costs none.
	periods uint32
	// inherited is a recurring load that the level is too young to have seen.
	inherited float32
	held      held
	days      days
	// late follows any backfill.
	late stream
}

// emptyHistograms are for copying, which unlike New allocates nothing.
var emptyHistograms = [resourceCount]histogram.Histogram{cpu: emptyHistogram(cpu), memory: emptyHistogram(memory)}

func emptyHistogram(res resourceKind) histogram.Histogram {
	values, _ := histogram.New(accuracy, profiles[res].halfLife) // both are valid constants
	return *values
}

func (t track) known() bool { return t.periods > 0 }

// advance counts a sample towards its period, and returns the one that it joined.
// When a period closes, the estimator takes a step.
func (s *series) advance(res resourceKind, value float64, seen sighting) (joined int32) {
	t, index := s.track(res), seen.at.period()
	open := t.streamFor(index)
	// A straggler from the period before joins the open one.
	if uint32(open.index-index) > 1 || open.seconds == 0 {
		if index > t.live.index && t.known() {
			t.inherited = s.inheritance(res)
		}
		s.backlog.flush()
		t.turn(res, open, index)
	}
	t.add(open, res, value, seen)
	if seen.first {
		t.pods++
	}
	return open.index
}

func (t track) streamFor(index int32) *stream {
	if index < t.live.index-1 {
		return &t.late
	}
	return &t.live
}

// turn closes a stream's period and opens the one given.
func (t track) turn(res resourceKind, s *stream, next int32) {
	if s.seconds > 0 {
		s.close(res)
		if res == cpu {
			t.days.raise(s.start().day(), s.sustained(next))
			t.days.addPeriod(s.start().day(), s.recent[0])
		}
		t.held.reconsider(t.need(res), &profiles[res])
	}
	*s = stream{index: next, recent: s.recent}
	t.periods++
}

// count adds weight to the histogram.
func (t track) count(res resourceKind, value, seconds float64, at time.Time) {
	_ = t.values.Add(profiles[res].counted(value), seconds, at) // checked on entry
}

func (t track) recount(res resourceKind, from, to, seconds float64, at time.Time) {
	p := &profiles[res]
	_ = t.values.Move(p.counted(from), p.counted(to), seconds, at) // checked on entry
}

// observed is for how many seconds any pod has been watched, to within a period.
func (t track) observed() float64 {
	return min(t.seconds, float64(t.periods)*period.seconds())
}

// glimpsed reports whether most pods were seen just once, or twice within moments.
func (t track) glimpsed() bool {
	return t.samples < 2*t.pods || t.samples < 3*t.pods && t.seconds < 1.5*firstWindow.seconds()*float64(t.pods)
}
