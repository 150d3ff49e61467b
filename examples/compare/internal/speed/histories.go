package speed

import (
	"context"
	"errors"
	"runtime"
	"slices"
)

// histories is a tenth of the fleet on both sides, after the warm-up.
// Recommending and encoding handle one history at a time, and need no more.
type histories struct {
	fleet  *fleet
	vpa    *vpaHistories
	podfit *podfitSide
	minute int
}

func (b *bench) warmHistories() (*histories, error) {
	// Both sides start on a clean heap, as they do when a key is measured alone.
	b.cluster = nil
	runtime.GC()
	f := newFleet(max(1, b.Workloads/10), b.Classes)
	podfit, err := newPodfitSide(f)
	if err != nil {
		return nil, err
	}
	h := &histories{fleet: f, vpa: newVPAHistories(f), podfit: podfit, minute: warmUpMinutes}
	return h, f.warmUp(h.observe)
}

func (h *histories) observe(batch []usage) error {
	return errors.Join(h.vpa.observe(batch), h.podfit.observe(batch))
}

// recommend times one answer for each new sample, and not the sample. A batch
// has one pod of each of its workloads, so no history is asked twice unchanged.
func (b *bench) recommend(ctx context.Context) (figure, error) {
	// A batch dwarfs the cost of reading the clock, yet stays in the cache.
	const batchSize = 100
	h, err := b.warmHistories()
	if err != nil {
		return figure{}, err
	}
	samples := make([]usage, len(h.fleet.workloads))
	return timeRounds(b.Rounds, func(watch *stopwatch) error {
		for turn := range minutesPerRound * podsPerWorkload {
			pod := turn % podsPerWorkload
			if pod == 0 {
				h.minute++
			}
			for w := range samples {
				samples[w] = h.fleet.sample(w*podsPerWorkload+pod, h.minute)
			}
			for batch := range slices.Chunk(samples, batchSize) {
				if err := h.observe(batch); err != nil {
					return err
				}
				err := watch.race(ctx, len(batch), func() error { return h.vpa.recommend(batch) }, func() error { return h.podfit.recommend(batch) })
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// encode times a save of every workload, each of which has changed.
func (b *bench) encode(ctx context.Context) (figure, error) {
	h, err := b.warmHistories()
	if err != nil {
		return figure{}, err
	}
	batch := make([]usage, len(h.fleet.containers))
	return timeRounds(b.Rounds, func(watch *stopwatch) error {
		// A save is over in a millisecond or so, and a few would be mostly noise.
		for range 5 * minutesPerRound {
			h.minute++
			h.fleet.fill(batch, h.minute)
			if err := h.observe(batch); err != nil {
				return err
			}
			if err := watch.race(ctx, len(h.fleet.workloads), h.vpa.encode, func() error { return h.podfit.encode(ctx) }); err != nil {
				return err
			}
		}
		return nil
	})
}
