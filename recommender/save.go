package recommender

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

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

// Save writes the records that have changed, and deletes those of expired
// history. Observing and recommending go on meanwhile.
//
// Whatever could not be written is written by the next Save. If the error is a
// [RecordErrors], all other records were. A record that another writer has
// changed is not overwritten: it is adopted, and reported as [ErrSuperseded].
func (r *Recommender) Save(ctx context.Context) error {
	if err := r.takeTurn(ctx); err != nil {
		return err
	}
	defer r.endTurn()
	s := saver{Recommender: r, buffer: r.persistence.buffer[:0]}
	defer func() { r.persistence.buffer = s.buffer }()
	err := s.deleteDoomed(ctx)
	if err == nil {
		err = s.writeChanged(ctx)
	}
	if err != nil {
		return fmt.Errorf("saving history: %w", err)
	}
	return s.faults.orNil()
}

// saver is one call to Save.
type saver struct {
	*Recommender
	faults RecordErrors
	// The batch: series[i] is encoded in changes[i], whose value lies in buffer.
	series  []*series
	changes []storage.Change
	buffer  []byte
	// retries holds series whose conflict turned out not to be with another writer.
	retries []*series
}

func (s *saver) writeChanged(ctx context.Context) error {
	histories := s.inKeyOrder()
	s.series, s.changes = make([]*series, 0, min(len(histories), 4096)), make([]storage.Change, 0, min(len(histories), 4096))
	var levels []*series
	for _, h := range histories {
		levels = h.appendSeries(levels[:0])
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
	retries := s.retries
	s.retries = nil
	for i := range retries {
		s.encode(retries[i : i+1])
	}
	err := s.flush(ctx)
	for _, contested := range s.retries {
		s.faults.add(contested.key, storage.ErrConflict)
	}
	return err
}

// inKeyOrder lists the histories so that a store that keeps keys in order writes
// few pages. The list is kept, since it seldom changes between saves.
func (s *saver) inKeyOrder() []*history {
	p := &s.persistence
	if all := s.snapshot(); !slices.Equal(all, p.unsorted) {
		p.unsorted, p.sorted = all, slices.Clone(all)
		slices.SortFunc(p.sorted, func(a, b *history) int { return strings.Compare(a.workload.key, b.workload.key) })
	}
	return p.sorted
}

// appendSeries lists the history's series by key. It looks at none of them while
// it holds the lock, since a DaemonSet has thousands.
func (h *history) appendSeries(list []*series) []*series {
	h.mu.Lock()
	list = slices.AppendSeq(list, h.series())
	h.mu.Unlock()
	slices.SortFunc(list, func(a, b *series) int { return strings.Compare(a.key, b.key) })
	return list
}

// encode adds changed series of one history to the batch.
func (s *saver) encode(list []*series) {
	// Growing copies megabytes, which no caller should wait for.
	if room := recordsPerLock * usualRecordBytes; cap(s.buffer)-len(s.buffer) < room {
		s.buffer = slices.Grow(s.buffer, room+len(s.buffer))
	}
	s.series, s.changes = slices.Grow(s.series, len(list)), slices.Grow(s.changes, len(list))
	h := list[0].history
	h.mu.Lock()
	defer h.mu.Unlock()
	doomed := s.doomed()
	for _, one := range list {
		// A series that came back after expiry waits for its old record to go.
		if !one.dirty || one.dropped || doomed[one.key] != nil {
			continue
		}
		start := len(s.buffer)
		s.buffer = appendRecord(s.buffer, one, s.persistence.writer)
		one.dirty, one.stored.unsure = false, true
		s.series = append(s.series, one)
		s.changes = append(s.changes, storage.Change{Key: one.key, Value: slices.Clip(s.buffer[start:]), Expect: one.stored.version})
	}
}

func (s *saver) flush(ctx context.Context) error {
	written, changes := s.series, s.changes
	if len(written) == 0 {
		return nil
	}
	s.series, s.changes, s.buffer = written[:0], changes[:0], s.buffer[:0]
	results, err := s.write(ctx, changes)
	var conflicts []*series
	for i, one := range written {
		if err == nil && results[i].Err == nil {
			one.stored = stored{version: results[i].Version}
			continue
		}
		one.history.mu.Lock()
		one.dirty = true
		one.history.mu.Unlock()
		switch {
		case err != nil:
		case errors.Is(results[i].Err, storage.ErrConflict):
			conflicts = append(conflicts, one)
		default:
			s.faults.add(one.key, results[i].Err)
		}
	}
	if len(conflicts) > 0 {
		return s.settle(ctx, conflicts)
	}
	return err
}

// settle rereads the records that were not at the version expected.
func (s *saver) settle(ctx context.Context, conflicts []*series) error {
	keys := make([]string, len(conflicts))
	for i, one := range conflicts {
		keys[i] = one.key
	}
	found, err := s.get(ctx, keys)
	if err != nil {
		return err
	}
	for i, one := range conflicts {
		if found[i].Version == "" {
			one.stored = stored{}
		} else if err := s.adopt(found[i]); err != nil {
			s.faults.add(one.key, err)
			continue
		}
		s.retries = append(s.retries, one)
	}
	return nil
}

// deleteDoomed deletes the records of expired series. The second pass is for
// those whose version a lost reply had hidden.
func (s *saver) deleteDoomed(ctx context.Context) error {
	doomed := s.doomed()
	keys := slices.Sorted(maps.Keys(doomed))
	for pass := 0; pass < 2 && len(keys) > 0; pass++ {
		changes := make([]storage.Change, len(keys))
		for i, key := range keys {
			changes[i] = storage.Change{Key: key, Delete: true, Expect: doomed[key].stored.version}
		}
		results, err := s.write(ctx, changes)
		if err != nil {
			return err
		}
		var conflicts []string
		for i, result := range results {
			switch {
			case result.Err == nil:
				delete(doomed, keys[i])
			case errors.Is(result.Err, storage.ErrConflict):
				conflicts = append(conflicts, keys[i])
			default:
				s.faults.add(keys[i], result.Err)
			}
		}
		if keys, err = s.settleDeletes(ctx, conflicts); err != nil {
			return err
		}
	}
	return nil
}

// settleDeletes rereads the records, and returns the keys that are still to be deleted.
func (s *saver) settleDeletes(ctx context.Context, keys []string) (again []string, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	found, err := s.get(ctx, keys)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		if found[i].Version == "" {
			delete(s.persistence.doomed, key)
			continue
		}
		err := s.adopt(found[i])
		if s.persistence.doomed[key] != nil {
			again = append(again, key)
		} else if err == nil {
			err = ErrSuperseded
		}
		s.faults.add(key, err)
	}
	return again, nil
}
