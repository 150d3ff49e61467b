package recommender

// observeRoutine takes a sample that just carries on from the pod's last, as
// nearly all do. For any other it changes nothing and returns false.
// It is a short cut past observeCPU and observeMemory, which a first reading can skip.
func (p *pod) observeRoutine(s *Sample, at instant) bool {
	if !s.CPU.Valid || !s.Memory.Valid || s.pinned() || s.starting() {
		return false
	}
	// All its time must be new, and join what the pod has covered.
	cpuTime, memoryTime := p.covered.latest()
	last := cpuTime.to
	length := at - last
	if s.Window != 0 {
		length = instant(s.Window.Milliseconds())
	}
	if gap := at - last - length; length <= 0 || length > maxWindow || gap < 0 || gap >= shortGap ||
		memoryTime.to != last || last < p.history.goneUntil {
		return false
	}
	// It must lie in the period that every level has open, and on the day of the pod's peak.
	// An index of zero may mean that none is.
	open := p.home.meters[cpu].live.index
	start := startOf(open)
	if open == 0 || at < start || at >= start+period || p.peak.day != start.day() {
		return false
	}
	for level := p.home; level != nil; level = level.parent {
		if level.meters[cpu].live.index != open || level.meters[memory].live.index != open {
			return false
		}
	}

	seen := sighting{at: at, seconds: length.seconds()}
	cpuTime.to, memoryTime.to = at, at
	p.memoryLimit = s.MemoryLimit
	p.peak.uncounted += float32(seen.seconds)
	sample := pack(s.CPU.Value, seen.seconds)
	for level := p.home; level != nil; level = level.parent {
		cpuMeter, memoryMeter := &level.meters[cpu], &level.meters[memory]
		level.touch(at)
		cpuMeter.add(&cpuMeter.live, cpu, s.CPU.Value, seen)
		memoryMeter.add(&memoryMeter.live, memory, s.Memory.Value, seen)
		level.backlog.makeRoom(open)
		level.backlog.push(sample)
	}
	// The memory histogram can wait for a new peak, or the next period.
	if s.Memory.Value > float64(p.peak.bytes) || last < start {
		p.countPeak(max(roundedUp(s.Memory.Value), p.peak.bytes))
	}
	return true
}
