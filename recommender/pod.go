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
	covered     coverages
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

// claim marks the sample's window as covered, and returns the part that was not.
func (p *pod) claim(res resourceKind, at instant, stated time.Duration) sighting {
	own := &p.covered.usage[res]
	n := p.news(res, at, stated)
	if n.length == 0 {
		return sighting{}
	}
	first := own.empty()
	own.add(n.window, podSpans)
	return sighting{at: at, seconds: n.length.seconds(), first: first}
}

// novelty is a sample's window, and the length of the part that is not yet covered.
type novelty struct {
	window span
	length instant
}

func (p *pod) news(res resourceKind, at instant, stated time.Duration) novelty {
	own := &p.covered.usage[res]
	length := firstWindow
	if stated > 0 {
		length = max(1, instant(stated.Milliseconds()))
	} else if p.covers(res, at) {
		// Without a stated window the length is a guess, so the instant decides.
		return novelty{}
	} else if end, ok := own.lastEndBefore(at); ok {
		length = at - end
	}
	window := span{at - min(length, maxWindow), at}
	return novelty{window, window.length() - max(own.overlap(window), p.home.goneOverlap(res, window))}
}

func (p *pod) covers(res resourceKind, at instant) bool {
	return p.covered.usage[res].overlap(moment(at)) > 0 || p.home.goneOverlap(res, moment(at)) > 0
}
