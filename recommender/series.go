package recommender

import "github.com/podfit/podfit/histogram"

// series is one container's history at one level, and one stored record. What a
// routine sample touches is here and the rest is apart, because a pass over many
// series takes as long as the memory that they span.
type series struct {
	history *history
	parent  *series
	// lastSeen is the newest sample's time. The workload's is the clock by which OOM kills fade.
	lastSeen instant
	depth    depth
	// dirty is set while the series holds something that its record does not.
	dirty    bool
	dropped  bool
	children int32
	meters   [resourceCount]meter
	backlog  backlog
	*detail
}

// detail is what a routine sample leaves alone.
type detail struct {
	content
	// node names the class and the node, and holds the largest size seen.
	node Node
	key  string
	// keySum is where the record's checksum starts from.
	keySum uint32
	// stored belongs to whoever has the turn at the store, not to the history's lock.
	stored stored
}

// content is the part of a series' detail that its record holds.
type content struct {
	// What a new memory peak changes comes first, to share cache lines.
	memoryValues            histogram.Histogram
	memoryLedger, cpuLedger ledger
	pods                    []*pod
	// gone is the time covered by pods that have no entry any more; nil without any.
	gone *coverages
	// kills is every OOM kill at or below this level. unplacedKills, on the
	// workload, is those of no known class, which may have been on any.
	kills, unplacedKills kills
	startup              startupPeak
	// summarized is the time that ObserveSummary has been told of.
	summarized coverage
}

func (s *series) init(h *history, parent *series, c *Container, d depth) {
	s.history, s.parent, s.depth, s.detail = h, parent, d, &detail{key: recordKey(c, d)}
	s.keySum = keySumOf(s.key)
	if parent != nil {
		parent.children++
		s.node = splitRecordKey(s.key).Node
	}
	s.backlog.queue, s.memoryValues = &queue{cpuValues: emptyHistograms[cpu]}, emptyHistograms[memory]
}

// track returns one resource's history. Its CPU histogram lacks the backlog.
func (s *series) track(res resourceKind) track {
	if res == cpu {
		return track{&s.meters[cpu], &s.cpuLedger, &s.backlog.cpuValues}
	}
	return track{&s.meters[memory], &s.memoryLedger, &s.memoryValues}
}

// known reports whether anything has been observed at this level.
func (s *series) known() bool {
	return s.track(cpu).known() || s.track(memory).known() || len(s.kills) > 0
}

func (s *series) touch(at instant) {
	s.lastSeen, s.dirty = max(s.lastSeen, at), true
}

func (s *series) noteSize(n *Node) {
	if n.CPU > s.node.CPU || n.Memory > s.node.Memory {
		s.node.CPU, s.node.Memory = max(s.node.CPU, n.CPU), max(s.node.Memory, n.Memory)
		s.dirty = true
	}
}

// notePeak raises the day's memory peak here and above, without adding weight.
func (s *series) notePeak(bytes float64, at instant) {
	// Zero raises nothing, yet would make a day's entry that no save knows of.
	for level := s; level != nil && bytes > 0; level = level.parent {
		if t := level.track(memory); t.known() && t.days.raise(at.day(), bytes) {
			level.dirty = true
		}
	}
}

// startupPeak is the most CPU that a start has taken lately.
type startupPeak struct {
	cores float64
	at    instant
}

func (p *startupPeak) note(cores float64, at instant) {
	const memorable = 14 * day
	if at > p.at+memorable || cores > p.cores && at > p.at-memorable {
		*p = startupPeak{cores, at}
	}
}
