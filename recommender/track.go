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
	// risePeriods is how many periods in a row make a rise a lasting one.
	risePeriods = 4
)

// track is one resource's history at one level.
type track struct {
	open openPeriod
	// seconds is the time covered, summed over pods. It does not decay.
	seconds float64
	// samples and pods count sightings, and the first ones among them.
	samples, pods uint64
	// periods counts those with a sample. It measures trust, so a gap costs none.
	periods uint32

	// values holds CPU usage, or each pod's daily memory peaks, weighted by time.
	values histogram.Histogram
	held   held
	// recent is CPU's mean in the latest closed periods, newest first.
	recent [risePeriods]float32
	days   days
}

// openPeriod is the period that is being observed, with the sum of its CPU samples.
type openPeriod struct {
	index int32
	// elapsed is how far into the period its newest sample lies, in milliseconds.
	elapsed      int32
	sum, seconds float64
}

func (p *openPeriod) start() instant { return instant(p.index) * period }

func newTrack(res resourceKind) track {
	values, _ := histogram.New(accuracy, profiles[res].halfLife) // both are valid constants
	return track{values: *values}
}

func (t *track) known() bool { return t.periods > 0 }

// advance counts a sample towards its period. When a new one opens, the
// estimator takes a step.
func (t *track) advance(res resourceKind, seen sighting) {
	// A straggler from the period before joins the open one. Anything older is
	// backfill, which opens its own.
	if index := int32(seen.at / period); uint32(t.open.index-index) > 1 || t.periods == 0 {
		t.openPeriod(res, index)
	}
	t.open.seconds += seen.seconds
	t.seconds += seen.seconds
	t.samples++
	if seen.first {
		t.pods++
	}
}

// sumCPU adds a sample that advance has just seen to the open period's mean.
func (t *track) sumCPU(cores float64, seen sighting) {
	t.open.elapsed = max(t.open.elapsed, int32(seen.at-t.open.start()))
	t.open.sum += cores * seen.seconds
}

func (t *track) openPeriod(res resourceKind, index int32) {
	if t.open.seconds > 0 {
		if res == cpu {
			t.noteMean()
		}
		t.held.reconsider(t.need(res), &profiles[res])
	}
	t.open = openPeriod{index: index}
	t.periods++
}

// noteMean keeps the mean CPU of the period that is closing.
func (t *track) noteMean() {
	this, before := float32(t.open.sum/t.open.seconds), t.recent[0]
	copy(t.recent[1:], t.recent[:])
	t.recent[0] = this
	// A load of an hour fills one period and at least half of a neighbour. A
	// shorter burst counts only for as much as its neighbour bears out.
	day := t.open.start().day()
	t.days.raise(day, float64(min(max(this, before), 2*min(this, before))))
	t.days.addPeriod(day, this)
}

// latestMean is about the mean of the last half hour: the open period, filled up
// from the one before.
func (t *track) latestMean() float64 {
	if t.open.seconds == 0 {
		return 0
	}
	open := float64(t.open.elapsed) / float64(period)
	return open*t.open.sum/t.open.seconds + (1-open)*float64(t.recent[0])
}

// count adds weight to the histogram.
func (t *track) count(res resourceKind, value, seconds float64, at time.Time) {
	_ = t.values.Add(profiles[res].counted(value), seconds, at) // checked on entry
}

func (t *track) recount(res resourceKind, from, to, seconds float64, at time.Time) {
	p := &profiles[res]
	_ = t.values.Move(p.counted(from), p.counted(to), seconds, at) // checked on entry
}

// observed is for how many seconds any pod has been watched, to within a period.
func (t *track) observed() float64 {
	return min(t.seconds, float64(t.periods)*period.seconds())
}

// glimpsed reports whether most pods were seen just once.
func (t *track) glimpsed() bool { return t.samples < 2*t.pods }
