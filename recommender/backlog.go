package recommender

import "github.com/podfit/podfit/histogram"

const backlogSize = 24

// backlog holds routine samples on their way into a series' tracks. Those are
// seldom in the processor's cache, and a batch waits for them only once. It is
// worked off before the tracks are read or otherwise changed, so when that
// happens makes no difference to any answer.
type backlog struct {
	// period is the one that all the samples are in.
	period int32
	// The first tallied of length samples lack only their place in the histogram.
	length, tallied int16
	samples         [backlogSize]routineSample
}

// routineSample covers new time for both resources, and raises no memory peak.
type routineSample struct {
	// elapsed is its time within the period, and length the time that it covers.
	elapsed, length int32
	cores, bytes    float32
}

// observeRoutine takes a sample that just carries on from the pod's last, as
// nearly all do. For any other it changes nothing and returns false.
// It is a short cut past observeCPU and observeMemory, which a first reading can skip.
func (p *pod) observeRoutine(s *Sample, at instant) bool {
	cpuTime, memoryTime := &p.covered[cpuChannel].last, &p.covered[memoryChannel].last
	last := cpuTime.to
	step, length := at-last, at-last
	if s.Window != 0 {
		length = instant(s.Window.Milliseconds())
	}
	index := at / period
	follows := memoryTime.to == last && length > 0 && length <= step && step-length < shortGap
	samePeriod := last >= index*period
	uncontested := last >= p.home.history.goneUntil
	underPeak := s.Memory.Value <= p.peak.bytes && p.peak.day == at.day()
	if !s.CPU.Valid || !s.Memory.Valid || !follows || !samePeriod || !uncontested || !underPeak || s.pinned() || s.starting() {
		return false
	}
	cpuTime.to, memoryTime.to = at, at
	p.memoryLimit = s.MemoryLimit
	p.peak.uncounted += float32(length.seconds())
	for level := p.home; level != nil; level = level.parent {
		b := &level.backlog
		if b.length == backlogSize || b.period != int32(index) {
			level.catchUp()
			b.period = int32(index)
		}
		b.samples[b.length] = routineSample{int32(at - index*period), int32(length), float32(s.CPU.Value), float32(s.Memory.Value)}
		b.length++
		level.touch(at)
	}
	return true
}

// catchUp works off the backlog.
func (s *series) catchUp() {
	b, t := &s.backlog, &s.tracks[cpu]
	if b.length == 0 {
		return
	}
	s.tally()
	var batch [backlogSize]histogram.Sample
	for i, sample := range b.samples[:b.length] {
		batch[i] = histogram.Sample{Value: profiles[cpu].counted(float64(sample.cores)), Weight: instant(sample.length).seconds()}
	}
	_ = t.values.AddAll(batch[:b.length], t.streamFor(b.period).start().time()) // checked on entry
	b.length, b.tallied = 0, 0
}

// tally is catchUp for all but the histogram, which a held answer does not read.
func (s *series) tally() {
	b := &s.backlog
	for _, sample := range b.samples[b.tallied:b.length] {
		seen := sighting{at: instant(b.period)*period + instant(sample.elapsed), seconds: instant(sample.length).seconds()}
		s.tracks[memory].advance(memory, float64(sample.bytes), seen)
		s.tracks[cpu].advance(cpu, float64(sample.cores), seen)
	}
	b.tallied = b.length
}

// track returns a resource's track, up to date.
func (s *series) track(res resourceKind) *track {
	s.catchUp()
	return &s.tracks[res]
}

// tallied returns a resource's track, up to date but for its histogram.
func (s *series) tallied(res resourceKind) *track {
	if s.backlog.tallied < s.backlog.length {
		s.tally()
	}
	return &s.tracks[res]
}
