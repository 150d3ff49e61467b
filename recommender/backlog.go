package recommender

import (
	"math"

	"github.com/podfit/podfit/histogram"
)

// backlogSize may grow but never shrink, since a record holds up to that many.
const backlogSize = 60

// backlog holds CPU samples on their way into a series' histogram. Its buckets are
// seldom in the processor's cache, and a batch waits for them only once. Samples
// go in in order, so when they do makes no difference to any answer.
type backlog struct {
	// period is the one that all the samples count in.
	period, length int32
	*queue
}

type queue struct {
	cpuValues histogram.Histogram
	samples   [backlogSize]packedSample
}

// makeRoom readies the backlog for a sample that counts in the given period.
func (b *backlog) makeRoom(period int32) {
	if b.length == backlogSize || b.period != period {
		b.flush()
		b.period = period
	}
}

func (b *backlog) push(sample packedSample) {
	b.samples[b.length] = sample
	b.length++
}

// flush must come before any other use of the CPU histogram.
func (b *backlog) flush() {
	if b.length == 0 {
		return
	}
	var batch [backlogSize]histogram.Sample
	for i, sample := range b.samples[:b.length] {
		batch[i] = sample.unpack()
	}
	_ = b.cpuValues.AddAll(batch[:b.length], startOf(b.period).time()) // checked on entry
	b.length = 0
}

// packedSample is two short floats: cores in the high 20 bits, to within 0.007%,
// and seconds in the low 12, to within 0.8%. Both are rounded up.
type packedSample uint32

const (
	secondsBits = 12
	// Of a float64, each keeps the low bits of the exponent and the high bits of
	// the fraction: 6 and 14 for cores, 5 and 7 for seconds.
	coresShift, secondsShift = 52 - 14, 52 - 7
	// The exponents count from the least that occur.
	leastCores, leastSeconds = 0x1p-12, 0x1p-10
)

func pack(cores, seconds float64) packedSample {
	return packedSample(shorten(profiles[cpu].counted(cores), leastCores, coresShift)<<secondsBits | shorten(seconds, leastSeconds, secondsShift))
}

func (p packedSample) unpack() histogram.Sample {
	return histogram.Sample{
		Value:  lengthen(uint64(p>>secondsBits), leastCores, coresShift),
		Weight: lengthen(uint64(p%(1<<secondsBits)), leastSeconds, secondsShift),
	}
}

func shorten(x, least float64, shift int) uint64 {
	return (math.Float64bits(x) - math.Float64bits(least) + (1<<shift - 1)) >> shift
}

func lengthen(short uint64, least float64, shift int) float64 {
	return math.Float64frombits(short<<shift + math.Float64bits(least))
}
