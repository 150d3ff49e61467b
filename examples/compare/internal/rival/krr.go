package rival

import (
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
)

const (
	krrHistory      = 14 * 24 * time.Hour
	krrCPUQuantile  = 0.95
	krrMemoryMargin = 0.15
)

// KRR follows the rule that Robusta publishes for KRR's simple strategy: over
// 14 days, CPU is the largest of the pods' 95th percentiles, and memory is the
// maximum plus 15%. It is not KRR's code, and as for VPA the floors are off.
type KRR struct {
	groups map[series]*krrGroup
}

type krrGroup struct {
	pods map[string]*krrPod
	// answer holds for all replicas until the time moves or a sample comes.
	answer     replay.Targets
	answeredAt time.Time
}

type krrPod struct{ cpu, memory window }

// NewKRR returns a KRR without history.
func NewKRR() *KRR {
	return &KRR{groups: map[series]*krrGroup{}}
}

// Observe implements [recommender.Observer], for samples in time order.
func (k *KRR) Observe(c recommender.Container, s recommender.Sample) error {
	key := series{workload: c.Workload, container: c.Name}
	group := k.groups[key]
	if group == nil {
		group = &krrGroup{pods: map[string]*krrPod{}}
		k.groups[key] = group
	}
	pod := group.pods[c.Pod]
	if pod == nil {
		pod = &krrPod{}
		group.pods[c.Pod] = pod
	}
	pod.cpu.add(s.Time, s.CPU)
	pod.memory.add(s.Time, s.Memory)
	group.answeredAt = time.Time{}
	return nil
}

// ObserveOOM does nothing: kills are no part of the rule.
func (*KRR) ObserveOOM(recommender.Container, recommender.OOMKill) error { return nil }

// Targets implements [replay.Candidate].
func (k *KRR) Targets(c recommender.Container, at time.Time) replay.Targets {
	group := k.groups[series{workload: c.Workload, container: c.Name}]
	if group == nil {
		return replay.Targets{}
	}
	if !group.answeredAt.Equal(at) {
		group.answer, group.answeredAt = group.estimate(at), at
	}
	return group.answer
}

func (g *krrGroup) estimate(at time.Time) replay.Targets {
	var targets replay.Targets
	for _, pod := range g.pods {
		pod.cpu.dropBefore(at.Add(-krrHistory))
		pod.memory.dropBefore(at.Add(-krrHistory))
		if len(pod.cpu.sorted) > 0 {
			targets.CPU = recommender.Measured(max(targets.CPU.Value, pod.cpu.quantile(krrCPUQuantile)))
		}
		if len(pod.memory.sorted) > 0 {
			targets.Memory = recommender.Measured(max(targets.Memory.Value, pod.memory.quantile(1)))
		}
	}
	targets.Memory.Value *= 1 + krrMemoryMargin
	return targets
}

// window holds recent values both by age and by size.
type window struct {
	queue  []point
	sorted []float64
}

type point struct {
	unix  int64
	value float64
}

func (w *window) add(at time.Time, r recommender.Reading) {
	if r.Valid {
		w.queue = append(w.queue, point{at.Unix(), r.Value})
		i, _ := slices.BinarySearch(w.sorted, r.Value)
		w.sorted = slices.Insert(w.sorted, i, r.Value)
	}
}

func (w *window) dropBefore(start time.Time) {
	for ; len(w.queue) > 0 && w.queue[0].unix < start.Unix(); w.queue = w.queue[1:] {
		i, _ := slices.BinarySearch(w.sorted, w.queue[0].value)
		w.sorted = slices.Delete(w.sorted, i, i+1)
	}
}

// quantile interpolates between ranks, as Prometheus's quantile_over_time does.
func (w *window) quantile(q float64) float64 {
	rank := q * float64(len(w.sorted)-1)
	below := int(rank)
	above := min(below+1, len(w.sorted)-1)
	return w.sorted[below] + (rank-float64(below))*(w.sorted[above]-w.sorted[below])
}
