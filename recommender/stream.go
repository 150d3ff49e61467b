package recommender

// risePeriods is how many periods in a row make a rise a lasting one.
const risePeriods = 4

// stream reduces samples that come in order to one figure a period: the mean
// for CPU, and the peak for memory.
type stream struct {
	// index numbers the open period, and elapsed is how far into it the newest
	// CPU sample lies, in milliseconds.
	index, elapsed int32
	// total is the open period's core-seconds, or its highest bytes.
	total, seconds float64
	// recent is the figures of the latest closed periods, newest first.
	recent [risePeriods]float32
}

func (s *stream) start() instant { return startOf(s.index) }

func (s *stream) add(res resourceKind, value float64, seen sighting) {
	if res == cpu {
		s.total += value * seen.seconds
		s.elapsed = max(s.elapsed, int32(seen.at-s.start()))
	} else if value > s.total {
		s.total = value
	}
	s.seconds += seen.seconds
}

func (s *stream) close(res resourceKind) {
	copy(s.recent[1:], s.recent[:])
	if s.recent[0] = float32(s.total); res == cpu {
		s.recent[0] = float32(s.total / s.seconds)
	}
}

// sustained is the CPU load that the period just closed shows to have lasted. A
// load of an hour fills one period and at least half of a neighbour, so a shorter
// burst counts only for as much as its neighbour bears out. Where samples are too
// far apart to give every period one, each stands by itself.
func (s *stream) sustained(next int32) float64 {
	this, before := s.recent[0], s.recent[1]
	if next != s.index+1 {
		return float64(this)
	}
	return float64(min(max(this, before), 2*min(this, before)))
}

// latestMean is about the mean CPU of the last half hour: the open period, filled
// up from the one before.
func (s *stream) latestMean() float64 {
	if s.seconds == 0 {
		return 0
	}
	open := float64(s.elapsed) / float64(period)
	return open*s.total/s.seconds + (1-open)*float64(s.recent[0])
}
