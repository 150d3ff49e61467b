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
	// What every sample touches comes first, to share a cache line.
	open openPeriod
	// seconds is the time covered, summed over pods. It does not decay.
	seconds float64
	// samples and pods count sightings, and the first ones among them.
	samples, pods uint64
	// periods counts those with a sample. It measures trust, so a gap costs none.
	periods uint32
	queue   queue

	// values holds CPU usage, or each pod's daily memory peaks, weighted by time.
	// Read it through distribution.
	values histogram.Histogram
	held   held
	// recent is the mean of the latest closed periods, newest first.
	recent [risePeriods]float32
	days   days
}

// queue holds CPU samples of the open period on their way to the histogram. Its
// buckets are seldom in the cache, and a batch waits for them all at once. When
// the queue is emptied makes no difference to any answer.
type queue struct {
	length  uint32
	entries [16]struct{ cores, seconds float32 }
}

// openPeriod sums the samples of the period that is being observed.
type openPeriod struct {
	index int32
	// elapsed is how far into the period its newest sample lies, in milliseconds.
	elapsed      int32
	sum, seconds float64
}

func newTrack(res resourceKind) track {
	values, _ := histogram.New(accuracy, profiles[res].halfLife) // both are valid constants
	return track{values: *values}
}

func (t *track) known() bool { return t.periods > 0 }

// advance counts a sample towards its period. When a new one opens, the
// estimator takes a step.
func (t *track) advance(res resourceKind, value float64, seen sighting) {
	// A straggler from the period before joins the open one. Anything older is
	// backfill, which opens its own.
	if index := int32(seen.at / period); t.periods == 0 || index > t.open.index || index < t.open.index-1 {
		if t.open.seconds > 0 {
			t.closePeriod(res)
		}
		t.open = openPeriod{index: index}
		t.periods++
	}
	t.open.elapsed = max(t.open.elapsed, int32(seen.at-instant(t.open.index)*period))
	t.open.sum += value * seen.seconds
	t.open.seconds += seen.seconds
	t.seconds += seen.seconds
	t.samples++
	if seen.first {
		t.pods++
	}
}

func (t *track) closePeriod(res resourceKind) {
	copy(t.recent[1:], t.recent[:])
	t.recent[0] = float32(t.open.sum / t.open.seconds)
	if res == cpu && t.open.seconds >= period.seconds()/2 {
		// A load of an hour fills one period and at least half of a neighbour. A
		// shorter burst counts only for as much as its neighbour bears out.
		this, before := t.recent[0], t.recent[1]
		day := (instant(t.open.index) * period).day()
		t.days.raise(day, float64(min(max(this, before), 2*min(this, before))))
		t.days.addPeriod(day, this)
	}
	t.held.reconsider(t.need(res), &profiles[res])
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

// enqueue is count for a CPU sample that advance has just seen.
func (t *track) enqueue(cores, seconds float64) {
	q := &t.queue
	if int(q.length) == len(q.entries) {
		t.distribution()
	}
	q.entries[q.length].cores, q.entries[q.length].seconds = float32(cores), float32(seconds)
	q.length++
}

// distribution returns the histogram, with nothing left in the queue.
func (t *track) distribution() *histogram.Histogram {
	if t.queue.length > 0 {
		start := (instant(t.open.index) * period).time()
		for _, e := range t.queue.entries[:t.queue.length] {
			t.count(cpu, float64(e.cores), float64(e.seconds), start)
		}
		t.queue.length = 0
	}
	return &t.values
}

// count adds weight to the histogram. Values far under the least answer share a
// bucket, so that an idle container does not stretch it.
func (t *track) count(res resourceKind, value, seconds float64, at time.Time) {
	_ = t.values.Add(atLeast(value, profiles[res].least/4), seconds, at) // checked on entry
}

func (t *track) recount(res resourceKind, from, to, seconds float64, at time.Time) {
	lowest := profiles[res].least / 4
	_ = t.values.Move(max(from, lowest), max(to, lowest), seconds, at) // checked on entry
}

// observed is for how many seconds any pod has been watched, to within a period.
func (t *track) observed() float64 {
	return min(t.seconds, float64(t.periods)*period.seconds())
}

// atLeast is max without its care for NaN, which costs time.
func atLeast(x, least float64) float64 {
	if x < least {
		return least
	}
	return x
}

// glimpsed reports whether most pods were seen just once.
func (t *track) glimpsed() bool { return t.samples < 2*t.pods }
