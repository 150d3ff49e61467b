package speed

import "context"

// minutesPerRound is how many times a round goes over all containers.
const minutesPerRound = 3

// cluster is the whole fleet on both sides, after the warm-up.
type cluster struct {
	fleet  *fleet
	vpa    *vpaCluster
	podfit *podfitSide
	minute int
	heap   figure
}

// warmCluster builds the cluster for the first key that needs it.
func (b *bench) warmCluster() (*cluster, error) {
	if b.cluster != nil {
		return b.cluster, nil
	}
	// The names and keys are the caller's, and count for neither side.
	f := newFleet(b.Workloads, b.Classes)
	if b.Shuffle {
		f.shuffle()
	}
	c := &cluster{fleet: f, vpa: &vpaCluster{ids: vpaIDs(f)}}
	var err error
	c.heap.vpa, err = heapGrowth(func() error {
		if err := c.vpa.addPods(f); err != nil {
			return err
		}
		return f.warmUp(c.vpa.observe)
	})
	if err != nil {
		return nil, err
	}
	c.heap.podfit, err = heapGrowth(func() (err error) {
		if c.podfit, err = newPodfitSide(f); err != nil {
			return err
		}
		return f.warmUp(c.podfit.observe)
	})
	if err != nil {
		return nil, err
	}
	c.heap.ratio = c.heap.vpa / c.heap.podfit
	c.minute, b.cluster, b.clusterHeap = warmUpMinutes, c, new(c.heap)
	return c, nil
}

func (b *bench) heap(context.Context) (figure, error) {
	if b.clusterHeap == nil {
		if _, err := b.warmCluster(); err != nil {
			return figure{}, err
		}
	}
	return *b.clusterHeap, nil
}

func (b *bench) observe(ctx context.Context) (figure, error) {
	c, err := b.warmCluster()
	if err != nil {
		return figure{}, err
	}
	return c.timeObserving(ctx, b.Rounds, c.podfit.observe)
}

func (b *bench) observeHandle(ctx context.Context) (figure, error) {
	c, err := b.warmCluster()
	if err != nil {
		return figure{}, err
	}
	if err := c.podfit.keepHandles(); err != nil {
		return figure{}, err
	}
	return c.timeObserving(ctx, b.Rounds, c.podfit.observeByHandle)
}

func (c *cluster) timeObserving(ctx context.Context, rounds int, podfit sampler) (figure, error) {
	batch := make([]usage, len(c.fleet.containers))
	return timeRounds(rounds, func(watch *stopwatch) error {
		for range minutesPerRound {
			c.minute++
			c.fleet.fill(batch, c.minute)
			err := watch.race(ctx, len(batch), func() error { return c.vpa.observe(batch) }, func() error { return podfit(batch) })
			if err != nil {
				return err
			}
		}
		return nil
	})
}
