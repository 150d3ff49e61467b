package recording

import (
	"math"
	"slices"
	"time"

	"github.com/podfit/podfit/target/simulate"
)

// replay turns stretches into needs. first and last are the steps of the whole recording.
type replay struct{ first, last tick }

func (r replay) step(elapsed time.Duration) tick { return r.first + tick(elapsed/stepLength) }

func (r replay) span(first, last tick) simulate.Span {
	return simulate.Span{From: (first - r.first).duration(), Until: (last + 1 - r.first).duration()}
}

// asPods has each stretch run as it did. A job's run starts over after a delay or a failure.
func (r replay) asPods(w *simulate.Workload, stretches []*stretch) {
	w.Replicas, w.Autoscaler = 0, nil
	for _, s := range stretches {
		span := r.span(s.first, s.last)
		span.Revision = s.revision
		w.Spans = append(w.Spans, span)
	}
	isJob := w.Kind == simulate.CronJob
	for i := range w.Containers {
		w.Containers[i].Need = func(m simulate.Moment) simulate.Need {
			s, step := stretches[m.Replica], r.step(m.Elapsed)
			if isJob {
				step = s.first + tick(m.Uptime/stepLength)
			}
			return s.at(i, step).need(&m)
		}
	}
}

// asLoad has the autoscaler's replicas share the CPU that all pods used. Each needs their mean memory.
func (r replay) asLoad(w *simulate.Workload, stretches []*stretch) {
	pods := make([]float32, r.last-r.first+1)
	for _, s := range stretches {
		for step := s.first; step <= s.last; step++ {
			pods[step-r.first]++
		}
	}
	w.Replicas = min(max(int(pods[0]), w.Autoscaler.MinReplicas), w.Autoscaler.MaxReplicas)
	for i := range w.Containers {
		load := make([]usage, len(pods))
		for _, s := range stretches {
			for step := s.first; step <= s.last; step++ {
				u, at := s.at(i, step), step-r.first
				load[at].cpu += u.cpu
				load[at].memory += u.memory / pods[at]
			}
		}
		w.Containers[i].Need = func(m simulate.Moment) simulate.Need {
			u := load[m.Elapsed/stepLength]
			return simulate.Need{CPU: float64(u.cpu) / float64(m.Replicas), Memory: float64(u.memory)}
		}
	}
}

// daemonPool is the recorded pods of a DaemonSet on one class of node, or on one node.
type daemonPool struct {
	name  string
	cores float64
	// byHour has those that ran in each hour, or else in the nearest hour before or after.
	byHour [][]*stretch
}

// asDaemons has each pod use what a recorded one did at the time: the one on the same node if the
// nodes are the recorded ones, and otherwise one on the same class, or on the class with the nearest number of cores.
func (r replay) asDaemons(w *simulate.Workload, stretches []*stretch, nodeNames []string) {
	w.Replicas, w.Autoscaler = 0, nil
	classes := r.pools(stretches, func(s *stretch) string { return s.node.Class })
	onNode := make([]*daemonPool, len(nodeNames))
	if len(nodeNames) > 0 {
		for _, pool := range r.pools(stretches, func(s *stretch) string { return s.node.Name }) {
			if i, found := slices.BinarySearch(nodeNames, pool.name); found {
				onNode[i] = pool
			}
		}
	}
	for i := range w.Containers {
		w.Containers[i].Need = func(m simulate.Moment) simulate.Need {
			pool := nearestPool(classes, &m.Node)
			if m.Replica < len(onNode) && onNode[m.Replica] != nil {
				pool = onNode[m.Replica]
			}
			running := pool.byHour[m.Elapsed/time.Hour]
			return running[m.Replica%len(running)].at(i, r.step(m.Elapsed)).need(&m)
		}
	}
}

// pools returns the one with the most pods first.
func (r replay) pools(stretches []*stretch, nameOf func(*stretch) string) (pools []*daemonPool) {
	const hour = tick(time.Hour / stepLength)
	byName, sizes := map[string]*daemonPool{}, map[*daemonPool]int{}
	for _, s := range stretches {
		pool := byName[nameOf(s)]
		if pool == nil {
			pool = &daemonPool{name: nameOf(s), cores: s.node.CPU, byHour: make([][]*stretch, (r.last-r.first)/hour+1)}
			byName[pool.name], pools = pool, append(pools, pool)
		}
		sizes[pool]++
		for h := (s.first - r.first) / hour; h <= (s.last-r.first)/hour; h++ {
			pool.byHour[h] = append(pool.byHour[h], s)
		}
	}
	for _, pool := range pools {
		last := pool.byHour[slices.IndexFunc(pool.byHour, func(running []*stretch) bool { return running != nil })]
		for h, running := range pool.byHour {
			if running != nil {
				last = running
			}
			pool.byHour[h] = last
		}
	}
	slices.SortStableFunc(pools, func(a, b *daemonPool) int { return sizes[b] - sizes[a] })
	return pools
}

func nearestPool(pools []*daemonPool, n *simulate.Node) *daemonPool {
	best, least := pools[0], math.Inf(1)
	for _, pool := range pools {
		if pool.name == n.Class {
			return pool
		}
		if cores := n.CPU + n.SystemCPU; pool.cores > 0 && max(cores/pool.cores, pool.cores/cores) < least {
			best, least = pool, max(cores/pool.cores, pool.cores/cores)
		}
	}
	return best
}
