package accuracy

import (
	"hash/crc32"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
)

// Part selects some of a trace, so that what was tuned on one part can be
// checked on another. The zero value is all of it.
type Part struct {
	// Of splits the workloads into that many groups by a hash of their names,
	// and Group, from 1 to Of, picks one. Zero means all workloads.
	Group, Of int
	// From and To cut the trace, as offsets from its first sample. The warm-up
	// starts again at From. A zero To means the end.
	From, To time.Duration
}

func (p Part) hasWorkload(w recommender.Workload) bool {
	return p.Of == 0 || int(crc32.ChecksumIEEE([]byte(w.String()))>>1)%p.Of == p.Group-1
}

func (p Part) hasOffset(offset time.Duration) bool {
	return offset >= p.From && (p.To == 0 || offset < p.To)
}

// history is a trace held in memory, because it is replayed many times. It is
// filled as a [recommender.Observer], in time order.
type history struct {
	part       Part
	start      time.Time
	containers map[recommender.Container]*recommender.Container // nil if left out
	events     []event
}

// event is a sample, or else an OOM kill.
type event struct {
	container *recommender.Container
	sample    recommender.Sample
	kill      *recommender.OOMKill
}

func newHistory(part Part) *history {
	return &history{part: part, containers: map[recommender.Container]*recommender.Container{}}
}

func (h *history) Observe(c recommender.Container, s recommender.Sample) error {
	h.add(&c, s.Time, event{sample: s})
	return nil
}

func (h *history) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	h.add(&c, kill.Time, event{kill: &kill})
	return nil
}

func (h *history) add(c *recommender.Container, at time.Time, e event) {
	if h.start.IsZero() {
		h.start = at
	}
	shared, seen := h.containers[*c]
	if !seen {
		if h.part.hasWorkload(c.Workload) {
			shared = new(*c)
		}
		h.containers[*c] = shared
	}
	if shared != nil && h.part.hasOffset(at.Sub(h.start)) {
		e.container = shared
		if len(h.events) == cap(h.events) {
			// append would grow it by a quarter at a time, and copy every event five times.
			h.events = slices.Grow(h.events, len(h.events))
		}
		h.events = append(h.events, e)
	}
}

func (h *history) replay(candidate replay.Candidate, options replay.Options) (replay.Result, error) {
	scorer := replay.NewScorer(candidate, options)
	for i := range h.events {
		var err error
		if e := &h.events[i]; e.kill != nil {
			err = scorer.ObserveOOM(*e.container, *e.kill)
		} else {
			err = scorer.Observe(*e.container, e.sample)
		}
		if err != nil {
			return replay.Result{}, err
		}
	}
	return scorer.Finish()
}

func (h *history) hasClasses() bool {
	for _, c := range h.containers {
		if c != nil && c.Node.Class != "" {
			return true
		}
	}
	return false
}
