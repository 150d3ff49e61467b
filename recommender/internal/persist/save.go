package persist

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/storage"
)

// change is a record that is to be written or deleted. It stays in the keeper's queue
// until that is done, and the oldest go first. So each save goes on from the last.
type change struct {
	task
	// since numbers the save that found the change, and turn the one whose changes it is sent with.
	since, turn uint64
	state       state
	// conflicted is set from a conflict until the record has been read again.
	conflicted bool
	// resent is set while it is sent without knowing whether an earlier try got through.
	resent bool
	// refusal is what the store said when it last had no room.
	refusal error
}

type task struct {
	level  *history.Level
	delete bool
}

// state is how far a change has come in the present save.
type state uint8

const (
	ready state = iota
	// postponed is for the next pass, and failed for the next save.
	postponed
	failed
	// refused changes found no room.
	refused
	// done changes leave the queue. A level that is still dirty joins it again.
	done
)

// passes allows for a delete that conflicts, a write that waits for it, and a conflict of that write.
const passes = 4

// save is one call to Save.
type save struct {
	*Keeper
	faults faults
}

// Save deletes the records of deleted levels and writes those that have changed,
// apart from the faults that it returns. The next Save tries those again.
func (k *Keeper) Save(ctx context.Context) ([]Fault, error) {
	if err := k.acquire(ctx); err != nil {
		return nil, err
	}
	defer k.release()
	k.saves++
	k.countLate()
	s := &save{Keeper: k}
	err := s.run(ctx)
	k.queue = slices.DeleteFunc(k.queue, func(c change) bool { return c.state == done })
	if len(k.queue) == 0 {
		k.queue, k.batchLength = nil, longestBatch
	}
	return s.faults, err
}

func (s *save) run(ctx context.Context) error {
	// Where no save gets to its end, watermarks would otherwise wait for ever.
	if err := s.writeDueWatermarks(ctx); err != nil {
		return err
	}
	// These vouch only for changes that were made before them, so they are taken first.
	latest := watermarksDue{s.notes.changed(watermarkPrefix), s.saves}
	if len(s.due.bodies) == 0 {
		s.due = latest
	}
	s.enqueue()
	err := s.drain(ctx)
	if err == nil {
		err = s.makeRoomForRefused(ctx)
	}
	if s.faults.has(ErrSuperseded) {
		s.withdrawWatermarks()
		latest.bodies = nil
	}
	if err != nil {
		return err
	}
	if err := s.tellFollowers(ctx); err != nil {
		return err
	}
	if !s.waitsFor(latest.since) {
		s.due = latest
	}
	return s.writeDueWatermarks(ctx)
}

// waitsFor reports whether any change that the given save or an earlier one found is still to be made.
func (k *Keeper) waitsFor(save uint64) bool {
	return slices.ContainsFunc(k.queue, func(c change) bool { return c.state != done && c.since <= save })
}

// enqueue adds what has changed to what earlier saves have left.
func (s *save) enqueue() {
	queued := make(map[task]bool, len(s.queue))
	for i := range s.queue {
		queued[s.queue[i].task], s.queue[i].state = true, ready
	}
	add := func(t task) {
		if !queued[t] {
			s.queue = append(s.queue, change{task: t, since: s.saves, turn: s.saves})
		}
	}
	deleted := s.deletions.all()
	for _, key := range slices.Sorted(maps.Keys(deleted)) {
		add(task{level: deleted[key], delete: true})
		s.nodesWaitUntil = 0
	}
	for _, h := range s.inKeyOrder() {
		if !h.Lock() {
			continue
		}
		for l := range h.Levels() {
			if l.Dirty || l.Stored.Outdated {
				add(task{level: l})
			}
		}
		h.Unlock()
	}
}

// inKeyOrder lists the histories so that a store that keeps keys in order writes
// few pages. The list is kept, since it seldom changes between saves.
func (s *save) inKeyOrder() []*history.History {
	if all := s.index.All(); !slices.Equal(all, s.unsorted) {
		s.unsorted, s.sorted = all, slices.Clone(all)
		slices.SortFunc(s.sorted, func(a, b *history.History) int { return strings.Compare(keyOf(&a.Workload), keyOf(&b.Workload)) })
	}
	return s.sorted
}

// drain tries every change that is ready.
func (s *save) drain(ctx context.Context) error {
	for range passes {
		slices.SortStableFunc(s.queue, func(a, b change) int { return cmp.Compare(a.turn, b.turn) })
		for rest := s.queue; len(rest) > 0; {
			taken, err := s.send(ctx, rest)
			if err != nil {
				return err
			}
			rest = rest[taken:]
		}
		if s.resume(postponed) == 0 {
			return nil
		}
	}
	for i := range s.queue {
		if c := &s.queue[i]; c.state == ready {
			if c.state = failed; c.conflicted {
				s.faults.add(keyOf(c.level), storage.ErrConflict)
			}
		}
	}
	return nil
}

// resume makes the changes of one state ready again, and counts them.
func (s *save) resume(from state) (count int) {
	for i := range s.queue {
		if c := &s.queue[i]; c.state == from {
			c.state = ready
			count++
		}
	}
	return count
}
