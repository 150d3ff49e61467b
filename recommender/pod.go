package recommender

import "time"

// pod is what must be remembered of one replica: the time that its samples have
// covered and its peak of the day. It is saved in the record of its home, the
// most specific level that it feeds.
type pod struct {
	// history never changes, so a Handle can find the lock without holding it.
	history *history
	// home is nil once this entry is no longer the pod's.
	home        *series
	peak        openPeak
	memoryLimit float64
	covered     podCoverage
	id          podID
}

// openPeak is a pod's highest memory so far on one day, and the weight that
// stands at that value in its levels' histograms.
type openPeak struct {
	day   int32
	bytes float32
	// counted seconds are in the histograms, and uncounted ones are not yet.
	counted, uncounted float32
}

// podID is a hash of a pod's name, which is smaller to keep than the name.
type podID uint64

func podIDOf(name string) podID { return podID(hashName(0x243f6a8885a308d3, name)) }

const (
	// maxWindow is the most time that one sample may stand for.
	maxWindow = hour
	// firstWindow is what a pod's first sample stands for if it states no window.
	firstWindow = minute
)

// sighting is the part of a sample that is news.
type sighting struct {
	at      instant
	seconds float64
	// first is true for a pod's first sample of a resource.
	first bool
}

// claim adds the sample's window to own, which is a pod's time for one resource,
// and returns the part that is news.
func (s *series) claim(own *coverage, res resourceKind, at instant, stated time.Duration) sighting {
	window, length := s.news(own, res, at, stated)
	if length == 0 {
		return sighting{}
	}
	first := own.empty()
	own.add(window, podSpans)
	return sighting{at: at, seconds: length.seconds(), first: first}
}

// news returns a sample's window, and how much of it neither own nor the level's gone pods cover.
func (s *series) news(own *coverage, res resourceKind, at instant, stated time.Duration) (window span, length instant) {
	length = firstWindow
	if stated > 0 {
		length = max(1, instant(stated.Milliseconds()))
	} else if own.overlap(moment(at)) > 0 || s.goneOverlap(res, moment(at)) > 0 {
		// Without a stated window the length is a guess, so the instant decides.
		return span{}, 0
	} else if end, ok := own.lastEndBefore(at); ok {
		length = at - end
	}
	window = span{at - min(length, maxWindow), at}
	return window, window.length() - max(own.overlap(window), s.goneOverlap(res, window))
}

// podCoverage holds a pod's coverages. Most pods have one unbroken stretch for
// both resources and no kill, and so need only one span.
type podCoverage struct {
	both span
	// apart replaces both for any other pod.
	apart *coverages
}

// get returns what set was given. Whoever changes it must set it again.
func (c *podCoverage) get() coverages {
	if c.apart != nil {
		return *c.apart
	}
	return coverages{usage: [...]coverage{cpu: {last: c.both}, memory: {last: c.both}}}
}

func (c *podCoverage) set(to *coverages) {
	if to.oneStretch() {
		*c = podCoverage{both: to.usage[cpu].last}
		return
	}
	if c.apart == nil {
		c.apart = new(coverages)
	}
	*c.apart = *to
}

// latest returns the last span of each resource, in place.
func (c *podCoverage) latest() (cpuTime, memoryTime *span) {
	if c.apart != nil {
		return &c.apart.usage[cpu].last, &c.apart.usage[memory].last
	}
	return &c.both, &c.both
}
