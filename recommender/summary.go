package recommender

import (
	"cmp"
	"fmt"
	"math"
)

// ObserveSummary adds history that another tool has kept, at the workload level.
// Time that an earlier summary of the container covered counts once. Samples
// from the same time still count, because only they can tell node classes apart.
func (r *Recommender) ObserveSummary(c Container, s Summary) error {
	distributions := [resourceCount][]WeightedValue{cpu: s.CPU, memory: s.MemoryPeaks}
	var totals [resourceCount]float64
	for res, points := range distributions {
		for _, point := range points {
			if err := cmp.Or(checkAmount("a value", point.Value), checkAmount("a weight", point.Weight)); err != nil {
				return err
			}
			totals[res] += point.Weight
		}
	}
	if err := cmp.Or(r.checkTime(s.From), r.checkTime(s.To)); err != nil {
		return err
	}
	if s.To.Before(s.From) {
		return fmt.Errorf("%w: the summary ends before it begins", ErrInvalidValue)
	}
	h, err := r.lockOrCreate(&c)
	if err != nil {
		return err
	}
	defer h.mu.Unlock()
	level := &h.workload
	defer r.dropUnused(level)

	whole := span{instantOf(s.From) - firstWindow, instantOf(s.To)}
	news := whole.length() - level.summarized.overlap(whole)
	for res := range resourceCount {
		if news > 0 && totals[res] > 0 {
			level.summarized.add(whole, goneSpans)
			level.touch(whole.to)
			level.backlog.flush()
			level.track(res).addSummary(res, distributions[res], totals[res], news, whole.to)
		}
	}
	return nil
}

func (t track) addSummary(res resourceKind, points []WeightedValue, total float64, length, end instant) {
	// This is what one pod's samples over that length would weigh at its end.
	meanLife := profiles[res].halfLife.Seconds() / math.Ln2
	weight := -meanLife * math.Expm1(-length.seconds()/meanLife)
	for _, point := range points {
		t.count(res, point.Value, point.Weight/total*weight, end.time())
	}
	t.seconds += length.seconds()
	t.samples += uint64(length / minute)
	t.pods++
	t.periods += uint32(length/period) + 1
	t.held = held{}
	t.held.reconsider(t.need(res), &profiles[res])
}
