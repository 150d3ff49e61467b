package history

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/podfit/podfit/recommender/internal/estimate"
)

// ErrTooManyLevels means that the index is at its cap.
var ErrTooManyLevels = errors.New("too many series")

// Config sets up an [Index].
type Config struct {
	Profiles  estimate.Profiles
	MaxLevels int64
	// HasClock is true if times in the future are refused before they get here.
	HasClock bool
	// CheckNames may refuse a level before it is made.
	CheckNames func(Key, Path) error
	// OnDelete hears of each level that Expire or Reset removes, with its history locked.
	OnDelete func(*Level)
}

// Index holds every history. It is safe for concurrent use.
type Index struct {
	Config
	Dropped Dropped
	// Backfilled counts the samples that brought new time from before their history's present.
	Backfilled atomic.Uint64
	levels     atomic.Int64

	// mu guards the fields below. It may be taken while a history is locked, never
	// the other way round.
	mu         sync.RWMutex
	byKey      map[Key]*History
	byWorkload map[Workload][]*History
	// listed is byKey's values, or nil if that has changed since they were listed.
	listed []*History
}

// Dropped counts the input that was ignored.
type Dropped struct {
	AboveNode, BeforeReset, Unnamed, Folded, KillsWithoutSize atomic.Uint64
	// FoldedTime is the milliseconds that the Folded samples lost.
	FoldedTime atomic.Int64
}

// NewIndex returns an empty index.
func NewIndex(config Config) *Index {
	return &Index{Config: config, byKey: map[Key]*History{}, byWorkload: map[Workload][]*History{}}
}

// Lock returns a history, locked, or nil if there is none.
func (x *Index) Lock(key *Key) *History {
	for {
		x.mu.RLock()
		h := x.byKey[*key]
		x.mu.RUnlock()
		if h == nil || h.Lock() {
			return h
		}
	}
}

// LockOrCreate is Lock for a caller that is about to add to the history. If it then
// adds nothing, it must call [History.Prune].
func (x *Index) LockOrCreate(key *Key) (*History, error) {
	for {
		if h := x.Lock(key); h != nil {
			return h, nil
		}
		if err := x.admit(key, &Path{}); err != nil {
			return nil, err
		}
		h := x.newHistory(key)
		h.mu.Lock()
		if x.add(h) {
			// This comes after the add, so that a Reset under way is missed by neither.
			if key.Container != "" {
				h.ResetAt = x.resetAt(key.Workload)
			}
			return h, nil
		}
		x.levels.Add(-1)
	}
}

// add returns false if another history has taken the key meanwhile.
func (x *Index) add(h *History) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byKey[h.Key] != nil {
		return false
	}
	x.byKey[h.Key] = h
	x.byWorkload[h.Key.Workload] = append(x.byWorkload[h.Key.Workload], h)
	x.listed = nil
	return true
}

// admit makes room for one more level.
func (x *Index) admit(key *Key, path *Path) error {
	if err := x.CheckNames(*key, *path); err != nil {
		return err
	}
	if x.levels.Add(1) > x.MaxLevels {
		x.levels.Add(-1)
		return ErrTooManyLevels
	}
	return nil
}

func (x *Index) remove(h *History) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.byKey, h.Key)
	w := h.Key.Workload
	if x.byWorkload[w] = slices.DeleteFunc(x.byWorkload[w], func(other *History) bool { return other == h }); len(x.byWorkload[w]) == 0 {
		delete(x.byWorkload, w)
	}
	x.listed = nil
}

// of returns the histories that a workload has at this moment.
func (x *Index) of(w Workload) []*History {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Clone(x.byWorkload[w])
}

// All returns the histories of this moment, in no order. The caller must not change the slice.
func (x *Index) All() []*History {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.listed == nil {
		x.listed = slices.AppendSeq(make([]*History, 0, len(x.byKey)), maps.Values(x.byKey))
	}
	return x.listed
}

// Each calls visit with every history in turn, locked.
func (x *Index) Each(visit func(*History)) {
	for _, h := range x.All() {
		if h.Lock() {
			visit(h)
			h.Unlock()
		}
	}
}
