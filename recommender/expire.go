package recommender

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Series describes one container's history at one level.
type Series struct {
	// Container can be passed to Recommend. It names no pod, and of the node only
	// what the level does. A class's size is the largest seen.
	Container Container
	Level     Level
	// LastSeen is the time of the newest sample or OOM kill.
	LastSeen time.Time
}

// Series lists all history, sorted by workload, container, class and node.
func (r *Recommender) Series() []Series {
	var list []Series
	r.each(func(h *history) {
		for s := range h.series() {
			if s.known() {
				list = append(list, s.describe())
			}
		}
	})
	return sortSeries(list)
}

// Expire drops the history that has been idle for longer than its retention as
// of now, and lists it. The next Save deletes its records.
func (r *Recommender) Expire(now time.Time) []Series {
	cutoff, nodeCutoff := instantOf(now.Add(-r.config.Retention)), instantOf(now.Add(-r.config.NodeRetention))
	var list []Series
	r.each(func(h *history) {
		// The order is fixed because covered time is merged, and nodes go first.
		all := slices.SortedFunc(h.series(), func(a, b *series) int { return strings.Compare(b.key, a.key) })
		for _, s := range all {
			s.foldPods(nodeCutoff)
			idle := s.lastSeen < cutoff || s.depth == nodeDepth && s.lastSeen < nodeCutoff
			if idle && s.children == 0 {
				if s.known() {
					list = append(list, s.describe())
				}
				r.expire(s)
			}
		}
	})
	r.compact()
	return sortSeries(list)
}

func (r *Recommender) expire(s *series) {
	// The level above keeps the weight, so it must know that the time is covered.
	if s.foldPods(s.lastSeen + 1); s.parent != nil && s.gone != nil {
		s.parent.addGone(s.gone)
	}
	if p := &r.persistence; r.config.Store != nil {
		p.expiredMu.Lock()
		p.expired = append(p.expired, s)
		p.expiredMu.Unlock()
	}
	r.drop(s)
}

func (s *series) describe() Series {
	key := &s.history.key
	return Series{
		Container: Container{Workload: key.workload, Name: key.container, Node: s.node},
		Level:     s.depth.level(),
		LastSeen:  s.lastSeen.time(),
	}
}

func sortSeries(list []Series) []Series {
	slices.SortFunc(list, func(x, y Series) int {
		a, b := &x.Container, &y.Container
		return cmp.Or(
			strings.Compare(a.Workload.Namespace, b.Workload.Namespace),
			strings.Compare(a.Workload.Kind, b.Workload.Kind),
			strings.Compare(a.Workload.Name, b.Workload.Name),
			strings.Compare(a.Name, b.Name),
			strings.Compare(a.Node.Class, b.Node.Class),
			strings.Compare(a.Node.ClassLabels, b.Node.ClassLabels),
			strings.Compare(a.Node.Name, b.Node.Name),
		)
	})
	return list
}
