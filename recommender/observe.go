package recommender

import "time"

// Observe adds a sample to the container's history at each of its levels.
//
// Time that the pod's samples already cover counts once, so a source may repeat
// itself, and backfill may follow live samples. After an error nothing has
// changed. For a pod that is already known, Observe allocates nothing.
func (r *Recommender) Observe(c Container, s Sample) error {
	_, err := r.observe(&c, &s)
	return err
}

// observe also returns the pod's entry, if it has one, for a Handle to keep.
func (r *Recommender) observe(c *Container, s *Sample) (*pod, error) {
	if err := r.checkSample(s); err != nil {
		return nil, err
	}
	if err := checkNode(&c.Node); err != nil || !s.CPU.Valid && !s.Memory.Valid {
		return nil, err
	}
	leaf, err := r.lockLeaf(c)
	if err != nil {
		return nil, err
	}
	defer leaf.history.mu.Unlock()
	at := instantOf(s.Time)
	p := leaf.history.podOn(leaf, c.Pod, at)
	if p == nil {
		// The level is sampling all the pods that it can, but a peak is never missed.
		if s.Memory.Valid {
			leaf.notePeak(s.Memory.Value, at)
		}
		return nil, nil
	}
	p.observe(s, at)
	return p, nil
}

const (
	// startupPeriod is how long after its start a container's CPU counts as start-up.
	startupPeriod = 2 * time.Minute
	// A container at pinnedShare of its CPU limit is being throttled. It would
	// use more, and is taken to need pinnedNeed times the limit.
	pinnedShare = 0.97
	pinnedNeed  = 1.2
)

func (p *pod) observe(s *Sample, at instant) {
	if s.CPU.Valid {
		p.observeCPU(s, at)
	}
	if s.Memory.Valid {
		p.observeMemory(s, at)
	}
}

func (p *pod) observeCPU(s *Sample, at instant) {
	seen := p.claim(cpuChannel, at, s.Window)
	if seen.seconds == 0 {
		return
	}
	cores := s.CPU.Value
	if s.CPULimit > 0 && cores >= s.CPULimit*pinnedShare {
		cores = min(max(cores, s.CPULimit*pinnedNeed), maxValue)
	}
	starting := !s.Started.IsZero() && s.Time.Add(-s.Window).Sub(s.Started) <= startupPeriod
	for level := p.home; level != nil; level = level.parent {
		level.addCPU(cores, seen)
		if starting {
			level.startup.note(s.CPU.Value, at)
		}
	}
}

func (p *pod) observeMemory(s *Sample, at instant) {
	seen := p.claim(memoryChannel, at, s.Window)
	if seen.seconds == 0 {
		// The time has had its weight, but a higher peak in it still counts.
		p.home.notePeak(s.Memory.Value, at)
		return
	}
	p.memoryLimit = s.MemoryLimit
	if p.peak.day != at.day() {
		p.peak = openPeak{day: at.day()}
	}
	before := p.peak
	p.peak.bytes = max(before.bytes, s.Memory.Value)
	p.peak.seconds += seen.seconds
	for level := p.home; level != nil; level = level.parent {
		level.addMemory(s.Memory.Value, before, seen)
	}
}
