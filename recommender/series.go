package recommender

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// Series describes one container's history at one level.
type Series struct {
	// Container can be passed to Recommend. It names only as much of the pod and the
	// node as the level does. A class's size is the largest seen lately.
	Container Container
	Level     Level
	// LastSeen is the time of the newest sample or OOM kill.
	LastSeen time.Time
}

// Series lists all history, sorted by workload, container, class, node and pod.
func (r *Recommender) Series() []Series {
	var list seriesList
	r.index.Each(func(h *history.History) {
		for level := range h.Levels() {
			list.add(level)
		}
	})
	return list.sorted()
}

// Workloads lists those that have history, sorted. Its work does not grow with the number of nodes.
func (r *Recommender) Workloads() []Workload {
	var list []Workload
	r.index.Each(func(h *history.History) {
		if h.Workload.Known() || !h.Workload.IsLeaf() {
			list = append(list, Workload(h.Key.Workload))
		}
	})
	slices.SortFunc(list, compareWorkloads)
	return slices.Compact(list)
}

// Quantile reads the histograms of the level that c names under its policy, to within 2%:
// CPU usage in cores, and the pods' daily memory peaks in bytes. A reading is missing
// if that very level has no history of it, or q is not from 0 to 1.
func (r *Recommender) Quantile(c Container, q float64) (cpu, memory Reading) {
	h := r.index.Lock(new(c.key()))
	if h == nil {
		return cpu, memory
	}
	defer h.Unlock()
	path := c.path(r.policies.match(&c.Workload).common.keyBy)
	if level := h.Find(&path); level.Depth == path.Depth {
		cpu.Value, cpu.Valid = level.Tracks[estimate.CPU].Values.Quantile(q)
		memory.Value, memory.Valid = level.Tracks[estimate.Memory].Values.Quantile(q)
	}
	return cpu, memory
}

// Expire deletes the history that has been idle for longer than its retention as
// of now, and lists it. The next Save deletes its records.
func (r *Recommender) Expire(now time.Time) []Series {
	cutoff, nodeCutoff := timeline.At(now.Add(-r.config.Retention)), timeline.At(now.Add(-r.config.NodeRetention))
	r.keeper.ExpireWatermarks(cutoff)
	var list seriesList
	r.index.Each(func(h *history.History) { h.Expire(cutoff, nodeCutoff, list.add) })
	return list.sorted()
}

// Reset deletes all of a workload's history, and lists it. From then on, input dated
// at or before at is ignored, so that a backfill does not bring the history back. The
// next Save stores that.
//
// Resetting again with the same time, or an earlier one, does nothing and costs little.
func (r *Recommender) Reset(w Workload, at time.Time) ([]Series, error) {
	if err := r.checkTime(at); err != nil || !r.owns(w) {
		return nil, err
	}
	var list seriesList
	err := r.index.Reset(history.Workload(w), max(1, timeline.At(at)), list.add)
	return list.sorted(), r.explainCap(&Container{Workload: w}, err)
}

type seriesList []Series

func (list *seriesList) add(l *history.Level) {
	if l.Known() {
		key := &l.History.Key
		c := Container{Workload: Workload(key.Workload), Name: key.Container, Pod: l.Pod, Node: Node(l.Node)}
		*list = append(*list, Series{Container: c, Level: levelAt(l.Depth), LastSeen: l.LastSeen.Time()})
	}
}

func (list *seriesList) sorted() []Series {
	slices.SortFunc(*list, func(x, y Series) int {
		a, b := &x.Container, &y.Container
		return cmp.Or(
			compareWorkloads(a.Workload, b.Workload),
			strings.Compare(a.Name, b.Name),
			strings.Compare(a.Node.Class, b.Node.Class),
			strings.Compare(a.Node.ClassLabels, b.Node.ClassLabels),
			strings.Compare(a.Node.Name, b.Node.Name),
			strings.Compare(a.Pod, b.Pod),
		)
	})
	return *list
}

func compareWorkloads(a, b Workload) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
}
