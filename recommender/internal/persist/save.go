package persist

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/record"
	"github.com/podfit/podfit/storage"
)

const (
	// batchBytes is about how much one write to the store carries.
	batchBytes = 4 << 20
	// recordsPerLock bounds how long encoding keeps a history from its callers.
	recordsPerLock = 16
	// usualRecordBytes is more than nearly any record takes.
	usualRecordBytes = 8 << 10
)

// Save deletes the records of deleted levels and writes those that have changed,
// apart from the faults that it returns. The next Save tries those again.
func (k *Keeper) Save(ctx context.Context) ([]Fault, error) {
	if err := k.acquire(ctx); err != nil {
		return nil, err
	}
	defer k.release()
	k.countLate()
	k.buffer = k.buffer[:0]
	s := save{Keeper: k}
	err := s.deleteRecords(ctx)
	if err == nil {
		err = s.writeChanged(ctx)
	}
	return s.failed, err
}

// save is one call to Save.
type save struct {
	*Keeper
	failed faults
	// The batch: levels[i] is encoded in changes[i], whose value lies in the buffer.
	levels  []*history.Level
	changes []storage.Change
	// retries holds levels whose conflict turned out not to be with another writer.
	retries []*history.Level
}

func (s *save) writeChanged(ctx context.Context) error {
	var levels []*history.Level
	for _, h := range s.inKeyOrder() {
		if !h.Lock() {
			continue
		}
		levels = slices.AppendSeq(levels[:0], h.Levels())
		h.Unlock()
		for some := range slices.Chunk(levels, recordsPerLock) {
			s.encode(some)
			if len(some) == recordsPerLock {
				// Or the lock would be taken again before a waiting caller has woken.
				runtime.Gosched()
			}
		}
		// A container's levels go in one batch, so most stores write them together.
		if len(s.buffer) >= batchBytes {
			if err := s.flush(ctx); err != nil {
				return err
			}
		}
	}
	if err := s.flush(ctx); err != nil {
		return err
	}
	return s.retry(ctx)
}

func (s *save) retry(ctx context.Context) error {
	s.countLate()
	retries := s.retries
	s.retries = nil
	for i := range retries {
		s.encode(retries[i : i+1])
	}
	err := s.flush(ctx)
	for _, contested := range s.retries {
		s.failed.add(keyOf(contested), storage.ErrConflict)
	}
	return err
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

// encode adds the changed ones among some levels of one history to the batch.
func (s *save) encode(levels []*history.Level) {
	// Growing copies megabytes, which no caller should wait for.
	if room := recordsPerLock * usualRecordBytes; cap(s.buffer)-len(s.buffer) < room {
		s.buffer = slices.Grow(s.buffer, room+len(s.buffer))
	}
	s.levels, s.changes = slices.Grow(s.levels, len(levels)), slices.Grow(s.changes, len(levels))
	h := levels[0].History
	if !h.Lock() {
		return
	}
	defer h.Unlock()
	deletes := s.pendingDeletes()
	for _, l := range levels {
		// A level that came back after a delete waits for its old record to go.
		if !l.Dirty && !l.Stored.Outdated || l.Removed() || deletes[keyOf(l)] != nil {
			continue
		}
		key, start := keyOf(l), len(s.buffer)
		s.buffer = record.Append(s.buffer, key, l, s.writer)
		l.Dirty, l.Stored.Unsure = false, true
		s.levels = append(s.levels, l)
		s.changes = append(s.changes, storage.Change{Key: key, Value: slices.Clip(s.buffer[start:]), Expect: l.Stored.Version})
	}
}

func (s *save) flush(ctx context.Context) error {
	written, changes := s.levels, s.changes
	if len(written) == 0 {
		return nil
	}
	s.levels, s.changes, s.buffer = written[:0], changes[:0], s.buffer[:0]
	results, err := s.write(ctx, changes)
	var conflicts []*history.Level
	for i, l := range written {
		if err == nil && results[i].Err == nil {
			setVersion(l, results[i].Version)
			continue
		}
		if l.History.Lock() {
			l.Dirty = true
			l.History.Unlock()
		}
		switch {
		case err != nil:
		case errors.Is(results[i].Err, storage.ErrConflict):
			conflicts = append(conflicts, l)
		default:
			s.failed.add(keyOf(l), results[i].Err)
		}
	}
	if len(conflicts) > 0 {
		return s.settle(ctx, conflicts)
	}
	return err
}

// settle rereads the records that were not at the version expected.
func (s *save) settle(ctx context.Context, conflicts []*history.Level) error {
	keys := make([]string, len(conflicts))
	for i, l := range conflicts {
		keys[i] = keyOf(l)
	}
	found, err := s.get(ctx, keys)
	if err != nil {
		return err
	}
	for i, l := range conflicts {
		if found[i].Version == "" {
			setVersion(l, "")
		} else if err := s.adopt(found[i]); err != nil {
			s.failed.add(keys[i], err)
			continue
		}
		s.retries = append(s.retries, l)
	}
	return nil
}
