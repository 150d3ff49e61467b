package recommender

import (
	"cmp"
	"slices"
)

const (
	// A level that has foldFrom pods folds the idle ones before it takes another.
	// Until then they stay apart, so that backfill can tell them from each other.
	foldFrom = 1024
	// foldAfter is how long a pod must have been idle by then.
	foldAfter = 2 * maxWindow
	// maxPods bounds a record's size. A level with more live pods samples this many.
	maxPods = 1500
)

// podIndex finds a container's pods by id. It is sorted, which for the usual few
// pods touches less memory than a map.
type podIndex []podEntry

type podEntry struct {
	id  podID
	pod *pod
}

func (x podIndex) search(id podID) (position int, found bool) {
	return slices.BinarySearchFunc(x, id, func(e podEntry, id podID) int { return cmp.Compare(e.id, id) })
}

func (x podIndex) get(id podID) *pod {
	// Halving is for long lists; on a short one its branches cost more than a scan.
	for len(x) > 16 {
		if half := len(x) / 2; x[half].id <= id {
			x = x[half:]
		} else {
			x = x[:half]
		}
	}
	for _, e := range x {
		if e.id == id {
			return e.pod
		}
	}
	return nil
}

// podOn returns the pod's entry on leaf, moving or making it if need be. It
// returns nil if leaf has no room.
func (h *history) podOn(leaf *series, id podID, at instant) *pod {
	old := h.pods.get(id)
	if old != nil && old.home == leaf {
		return old
	}
	if n := len(leaf.pods); n >= maxPods || n >= foldFrom && n%64 == 0 {
		leaf.foldPods(at - foldAfter)
	}
	if len(leaf.pods) >= maxPods {
		return nil
	}
	if old != nil {
		old.home.dirty, leaf.dirty = true, true
	}
	p := &pod{history: h, home: leaf, id: id}
	leaf.pods = append(leaf.pods, p)
	h.index(p)
	return p
}

// index makes p the entry for its id. It takes over the time that another entry
// had covered, as when a StatefulSet's pod comes back on another node.
func (h *history) index(p *pod) {
	i, found := h.pods.search(p.id)
	if !found {
		h.pods = slices.Insert(h.pods, i, podEntry{p.id, p})
		return
	}
	old := h.pods[i].pod
	h.pods[i].pod = p
	covered := p.covered.get()
	covered.addAll(new(old.covered.get()), podSpans)
	p.covered.set(&covered)
	old.home.pods = slices.DeleteFunc(old.home.pods, func(other *pod) bool { return other == old })
	old.home = nil
}

// foldPods keeps only the covered time of the pods last seen before cutoff.
func (s *series) foldPods(cutoff instant) {
	s.retirePods(func(p *pod) bool {
		covered := p.covered.get()
		if covered.end() >= cutoff {
			return false
		}
		s.addGone(&covered)
		return true
	})
}

func (s *series) retirePods(retire func(*pod) bool) {
	h := s.history
	s.pods = slices.DeleteFunc(s.pods, func(p *pod) bool {
		if !retire(p) {
			return false
		}
		if i, found := h.pods.search(p.id); found {
			h.pods = slices.Delete(h.pods, i, i+1)
		}
		p.home = nil
		return true
	})
}

func (s *series) addGone(covered *coverages) {
	if s.gone == nil {
		s.gone = new(coverages)
	}
	s.gone.addAll(covered, goneSpans)
	s.history.goneUntil = max(s.history.goneUntil, covered.end())
	s.dirty = true
}

// goneOverlap returns how much of a window the level's gone pods covered.
func (s *series) goneOverlap(res resourceKind, window span) instant {
	if window.from >= s.history.goneUntil || s.gone == nil {
		return 0
	}
	return s.gone.usage[res].overlap(window)
}
