package recommender

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
)

// Recommender keeps history and answers from it. It is safe for concurrent use.
type Recommender struct {
	config   Config
	policies policies
	// seriesCount is held against Config.MaxSeries.
	seriesCount atomic.Int64

	// mu guards the fields below. It may be taken while a history is locked,
	// never the other way round.
	mu        sync.RWMutex
	histories historyIndex
	// all holds the histories too, with some that have been dropped. Elements
	// are never overwritten, so a long walk needs mu only to read the slice.
	all []*history

	persistence persistence
}

// New returns a recommender without history. It does no I/O.
func New(config Config) (*Recommender, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := config.Policy.Validate(); err != nil {
		return nil, err
	}
	r := &Recommender{
		config:    config,
		histories: historyIndex{seed: rand.Uint64(), byHash: map[uint64]*history{}},
		persistence: persistence{
			turn:   make(chan struct{}, 1),
			loaded: make(chan struct{}),
			writer: rand.Uint64(),
			doomed: map[string]*series{},
		},
	}
	r.policies.init(&config.Policy)
	return r, nil
}

// lock returns the container's history, locked, or nil if it has none.
func (r *Recommender) lock(c *Container) *history {
	for {
		r.mu.RLock()
		h := r.histories.get(&c.Workload, c.Name)
		r.mu.RUnlock()
		if h == nil {
			return nil
		}
		h.mu.Lock()
		if !h.dropped() {
			h.refreshRules()
			return h
		}
		h.mu.Unlock()
	}
}

// lockOrCreate is lock for a caller that is about to add to the history.
func (r *Recommender) lockOrCreate(c *Container) (*history, error) {
	for {
		if h := r.lock(c); h != nil {
			return h, nil
		}
		if err := checkNames(c); err != nil {
			return nil, err
		}
		if err := r.reserveSeries(c); err != nil {
			return nil, err
		}
		h := r.newHistory(c)
		r.mu.Lock()
		if r.histories.get(&c.Workload, c.Name) == nil {
			r.histories.add(h)
			r.all = append(r.all, h)
		} else {
			r.seriesCount.Add(-1)
		}
		r.mu.Unlock()
	}
}

func (r *Recommender) reserveSeries(c *Container) error {
	if r.seriesCount.Add(1) > int64(r.config.MaxSeries) {
		r.seriesCount.Add(-1)
		return fmt.Errorf("%w: %s would pass the cap of %d; call Expire, key by fewer levels or raise Config.MaxSeries",
			ErrTooManySeries, c.String(), r.config.MaxSeries)
	}
	return nil
}

// snapshot returns the histories of this moment. The caller must not change the slice.
func (r *Recommender) snapshot() []*history {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.all
}

// each calls visit with every history in turn, locked.
func (r *Recommender) each(visit func(*history)) {
	for _, h := range r.snapshot() {
		h.mu.Lock()
		if !h.dropped() {
			visit(h)
		}
		h.mu.Unlock()
	}
}

// compact lets go of dropped histories. It holds mu for a moment only.
func (r *Recommender) compact() {
	before := r.snapshot()
	kept := slices.DeleteFunc(slices.Clone(before), func(h *history) bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.dropped()
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	if n := len(before); len(kept) < n && len(r.all) >= n && r.all[n-1] == before[n-1] {
		r.all = append(kept, r.all[n:]...)
	}
}
