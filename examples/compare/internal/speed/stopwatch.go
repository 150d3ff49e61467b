package speed

import (
	"context"
	"fmt"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"
)

// stopwatch adds up each side's time over one round.
type stopwatch struct {
	elapsed     [2]time.Duration
	operations  int
	podfitFirst bool
}

const (
	vpaIndex = iota
	podfitIndex
)

// race times both sides on the same number of operations. They take turns to
// go first, since the second finds the input in the cache.
func (s *stopwatch) race(ctx context.Context, operations int, vpa, podfit func() error) error {
	s.operations += operations
	s.podfitFirst = !s.podfitFirst
	order := []int{vpaIndex, podfitIndex}
	if s.podfitFirst {
		slices.Reverse(order)
	}
	for _, side := range order {
		name, work := [2]string{"vpa", "podfit"}[side], [2]func() error{vpa, podfit}[side]
		var err error
		pprof.Do(ctx, pprof.Labels("timed", name), func(context.Context) {
			start := time.Now()
			err = work()
			s.elapsed[side] += time.Since(start)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// timeRounds runs one round to warm up and then count more, and returns the
// medians of each side's time and of their ratio.
func timeRounds(count int, round func(*stopwatch) error) (figure, error) {
	var vpa, podfit, ratios []float64
	for i := range 1 + count {
		// A round starts without the garbage of the last.
		runtime.GC()
		watch := stopwatch{podfitFirst: i%2 == 0}
		if err := round(&watch); err != nil {
			return figure{}, err
		}
		if i > 0 {
			theirs, ours := float64(watch.elapsed[vpaIndex]), float64(max(1, watch.elapsed[podfitIndex]))
			vpa = append(vpa, theirs/float64(watch.operations))
			podfit = append(podfit, ours/float64(watch.operations))
			ratios = append(ratios, theirs/ours)
		}
	}
	return figure{vpa: median(vpa), podfit: median(podfit), ratio: median(ratios), least: slices.Min(ratios), most: slices.Max(ratios)}, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// heapGrowth returns the bytes that build leaves reachable.
func heapGrowth(build func() error) (float64, error) {
	before := liveHeap()
	err := build()
	return liveHeap() - before, err
}

func liveHeap() float64 {
	// Pools let go of their contents in the second collection.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
