package recommender

import "time"

// Observe adds a sample to the container's history at each of its levels.
//
// Time that the pod's samples already cover counts once, so a source may repeat
// itself, and backfill may follow live samples. After an error nothing has
// changed. For a known pod, Observe allocates nothing unless the range of its
// values has grown.
func (r *Recommender) Observe(c Container, s Sample) error {
	if err := r.checkSample(&s); err != nil {
		return err
	}
	_, err := r.observe(&c, &s)
	return err
}

// observe takes a sample that has been checked. It also returns the pod's entry,
// if it has one, for a Handle to keep.
func (r *Recommender) observe(c *Container, s *Sample) (*pod, error) {
	if err := checkNode(&c.Node); err != nil || !s.CPU.Valid && !s.Memory.Valid {
		return nil, err
	}
	// Reading the pod's name first lets it arrive from memory during the look-up.
	at, id := instantOf(s.Time), podIDOf(c.Pod)
	h, err := r.lockOrCreate(c)
	if err != nil {
		return nil, err
	}
	defer h.mu.Unlock()
	p := h.pods.get(id)
	if p == nil || !p.home.serves(c, h.rules.depth) {
		if p, err = r.place(h, c, id, s, at); p == nil {
			return nil, err
		}
	}
	if !p.observeRoutine(s, at) {
		p.observe(s, at)
	}
	return p, nil
}

// place makes the entry of a pod that is new, or on another node than before. It
// returns none if the sample can add no weight.
func (r *Recommender) place(h *history, c *Container, id podID, s *Sample, at instant) (p *pod, err error) {
	leaf := h.find(&c.Node, c.finestDepth(h.rules.depth))
	// A repeat must not bring back a pod that has since moved or gone.
	var covered coverages
	if old := h.pods.get(id); old != nil {
		covered = old.covered.get()
	}
	_, cpuNews := leaf.news(&covered.usage[cpu], cpu, at, s.Window)
	_, memoryNews := leaf.news(&covered.usage[memory], memory, at, s.Window)
	if s.CPU.Valid && cpuNews > 0 || s.Memory.Valid && memoryNews > 0 {
		if leaf, err = r.leafFor(h, c); err != nil {
			return nil, err
		}
		p = h.podOn(leaf, id, at)
	}
	if p == nil && s.Memory.Valid {
		leaf.notePeak(s.Memory.Value, at)
	}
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

func (s *Sample) pinned() bool { return s.CPULimit > 0 && s.CPU.Value >= s.CPULimit*pinnedShare }

func (s *Sample) starting() bool { return s.Uptime > 0 && s.Uptime-s.Window <= startupPeriod }

func (p *pod) observe(s *Sample, at instant) {
	covered := p.covered.get()
	if s.CPU.Valid {
		p.observeCPU(s, at, p.home.claim(&covered.usage[cpu], cpu, at, s.Window))
	}
	if s.Memory.Valid {
		p.observeMemory(s, at, p.home.claim(&covered.usage[memory], memory, at, s.Window))
	}
	p.covered.set(&covered)
}

func (p *pod) observeCPU(s *Sample, at instant, seen sighting) {
	if seen.seconds == 0 {
		return
	}
	cores := s.CPU.Value
	if s.pinned() {
		cores = min(max(cores, s.CPULimit*pinnedNeed), maxValue)
	}
	sample := pack(cores, seen.seconds)
	for level := p.home; level != nil; level = level.parent {
		level.touch(at)
		level.backlog.makeRoom(level.advance(cpu, cores, seen))
		level.backlog.push(sample)
		if s.starting() {
			level.startup.note(s.CPU.Value, at)
		}
	}
}

func (p *pod) observeMemory(s *Sample, at instant, seen sighting) {
	if seen.seconds == 0 {
		// The time has had its weight, but a higher peak in it still counts.
		p.home.notePeak(s.Memory.Value, at)
		return
	}
	p.memoryLimit = s.MemoryLimit
	if p.peak.day != at.day() {
		p.countPeak(p.peak.bytes)
		p.peak = openPeak{day: at.day()}
	}
	for level := p.home; level != nil; level = level.parent {
		level.touch(at)
		level.advance(memory, s.Memory.Value, seen)
	}
	p.peak.uncounted += float32(seen.seconds)
	p.countPeak(max(roundedUp(s.Memory.Value), p.peak.bytes))
}

// countPeak weighs all the time that the pod has covered today at its peak.
func (p *pod) countPeak(bytes float32) {
	peak := &p.peak
	if peak.counted+peak.uncounted == 0 {
		return
	}
	midnight := (instant(peak.day) * day).time()
	for level := p.home; level != nil; level = level.parent {
		t := level.track(memory)
		if bytes > peak.bytes || peak.counted == 0 {
			t.days.raise(peak.day, float64(bytes))
			t.recount(memory, float64(peak.bytes), float64(bytes), float64(peak.counted), midnight)
		}
		t.count(memory, float64(bytes), float64(peak.uncounted), midnight)
	}
	*peak = openPeak{day: peak.day, bytes: bytes, counted: peak.counted + peak.uncounted}
}
