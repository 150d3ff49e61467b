package recommender

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/persist"
)

// Recommender keeps history and answers from it. It is safe for concurrent use.
type Recommender struct {
	config   Config
	policies policies
	index    *history.Index
	// notOwned counts the input that Config.Owns turned away.
	notOwned atomic.Uint64
	notValid atomic.Uint64

	keeper *persist.Keeper
	// loaded is closed after the first whole load.
	loaded     chan struct{}
	loadedOnce sync.Once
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
	r := &Recommender{config: config, loaded: make(chan struct{})}
	r.policies.fallback = compile(&config.Policy)
	r.index = history.NewIndex(history.Config{
		Profiles:   config.profiles(),
		MaxLevels:  int64(config.MaxSeries),
		HasClock:   config.Now != nil,
		CheckNames: checkNames,
	})
	r.keeper = persist.New(config.Store, r.index, func(w history.Workload) bool { return r.owns(Workload(w)) })
	r.index.OnDelete = r.keeper.Delete
	return r, nil
}

func (r *Recommender) owns(w Workload) bool { return r.config.Owns == nil || r.config.Owns(w) }

// lockToAdd returns the container's history, locked and made if need be. It returns
// neither a history nor an error for a workload that is another replica's.
func (r *Recommender) lockToAdd(c *Container) (*history.History, error) {
	key := c.key()
	if h := r.index.Lock(&key); h != nil {
		return h, nil
	}
	if !r.owns(c.Workload) {
		r.notOwned.Add(1)
		return nil, nil
	}
	h, err := r.index.LockOrCreate(&key)
	return h, r.explainCap(c, err)
}

func (r *Recommender) explainCap(c *Container, err error) error {
	if err == nil || !errors.Is(err, ErrTooManySeries) {
		return err
	}
	return fmt.Errorf("%w: %s would pass the cap of %d; call Expire, key by fewer levels or raise Config.MaxSeries",
		err, c.String(), r.config.MaxSeries)
}

// Dropped counts the input that was valid, and yet was ignored. Repeats of what a pod
// has already covered are not among it.
type Dropped struct {
	// AboveNode is the readings that were well above their node's capacity.
	AboveNode uint64
	// BeforeReset is the samples, kills and summaries from before a [Recommender.Reset].
	BeforeReset uint64
	// NotOwned is those of workloads that [Config.Owns] turned away.
	NotOwned uint64
	// KillsWithoutSize is the OOM kills that had neither a limit nor a memory sample to step up from.
	KillsWithoutSize uint64
	// NotValid is the samples with a [Reading] that has a Value but is not Valid. [Measured] sets both.
	NotValid uint64
	// Unnamed is the samples without a [Container.Pod] that lay mostly in time which was covered already,
	// or came within five seconds of the last. Unless they were repeats, they are those of other replicas, and count for too little.
	Unnamed uint64
	// Folded is the samples that lost weight because they lay in time that ended pods
	// had covered, and FoldedTime how much. They are nearly always repeats, but only the
	// latest few hundred of a level's ended pods can be told from a pod that is new.
	Folded     uint64
	FoldedTime time.Duration
}

// Dropped returns the counts since New.
func (r *Recommender) Dropped() Dropped {
	d := &r.index.Dropped
	return Dropped{
		AboveNode:        d.AboveNode.Load(),
		BeforeReset:      d.BeforeReset.Load(),
		NotOwned:         r.notOwned.Load(),
		KillsWithoutSize: d.KillsWithoutSize.Load(),
		NotValid:         r.notValid.Load(),
		Unnamed:          d.Unnamed.Load(),
		Folded:           d.Folded.Load(),
		FoldedTime:       duration(float64(d.FoldedTime.Load()) / 1000),
	}
}

// Backfilled counts the samples since New that were no repeats, and came when their
// container had samples that are newer by half an hour to an hour, or more. They count as
// usage, but not towards what only order shows, such as a load that returns each month.
func (r *Recommender) Backfilled() uint64 { return r.index.Backfilled.Load() }

// duration converts seconds, of which a sum over pods can be more than a Duration holds.
func duration(seconds float64) time.Duration {
	const longest = 1 << 62
	return time.Duration(min(seconds*float64(time.Second), longest))
}
