package persist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/record"
	"github.com/podfit/podfit/storage"
)

// Load brings the index up to date with the store, apart from the faults that it returns.
func (k *Keeper) Load(ctx context.Context) ([]Fault, error) {
	if err := k.acquire(ctx); err != nil {
		return nil, err
	}
	defer k.release()
	k.loads++
	var failed faults
	goneNotes := k.notes.under("")
	err := k.store.Scan(ctx, func(found storage.Record) error {
		if isNote(found.Key) {
			delete(goneNotes, found.Key)
			failed.add(found.Key, k.loadNote(found))
		}
		if !record.IsKey(found.Key) {
			return nil
		}
		if name, err := record.ParseKey(found.Key); err == nil {
			if !k.owns(name.Workload) {
				return nil
			}
			// Most of a refresh is records that have not changed.
			if l := k.levelOf(&name); l != nil && l.Stored.Version == found.Version {
				l.Stored.Load = k.loads
				return nil
			}
		}
		err := k.adopt(found)
		if errors.Is(err, history.ErrTooManyLevels) {
			return err
		}
		failed.add(found.Key, err)
		return nil
	})
	if failed.has(ErrSuperseded) {
		k.withdrawWatermarks()
	}
	if err != nil {
		return nil, err
	}
	k.countLate()
	k.removeDeleted()
	for key := range goneNotes {
		_ = k.notes.adopt(storage.Record{Key: key}) // There is nothing to decode.
	}
	return failed, nil
}

func (k *Keeper) loadNote(found storage.Record) error {
	if !strings.HasPrefix(found.Key, noticePrefix) || found.Key == k.ownNotice() {
		return k.notes.adopt(found)
	}
	body, err := record.DecodeNote(found.Key, found.Value)
	if err != nil || !k.owns(workloadOf(body)) {
		return err
	}
	return cmp.Or(k.notes.adopt(found), fmt.Errorf("%w, such as that of %s", ErrStale, body))
}

// adopt makes a stored record the content of its level, unless the level is already
// that record or a continuation of it.
func (k *Keeper) adopt(found storage.Record) error {
	rec, err := record.Decode(found.Key, found.Value)
	if err != nil {
		k.disown(found.Key)
		return err
	}
	h, err := k.index.LockOrCreate(&rec.Key)
	if err != nil {
		return err
	}
	defer h.Unlock()
	// claim takes the record's version for a level, and reports whether it was the level's own.
	claim := func(l *history.Level) bool {
		own := l.Stored.Version == found.Version || (l.Stored.Unsure && rec.Writer == k.writer)
		l.Stored = history.Stored{Key: found.Key, Version: found.Version, Load: k.loads}
		return own
	}
	if deleted := k.deletions.all()[found.Key]; deleted != nil && claim(deleted) {
		h.Prune(&h.Workload)
		return nil
	}
	k.deletions.drop(found.Key)
	l, err := h.Grow(&rec.Path)
	if err != nil || claim(l) {
		return err
	}
	if l.Dirty {
		err = ErrSuperseded
	}
	if l.Depth == history.WorkloadDepth && rec.Shared.ResetAt > h.ResetAt {
		// Saving these would bring back what another writer has reset.
		for below := range h.Levels() {
			if below.Dirty {
				below.Clear()
			}
		}
	}
	l.Replace(&rec.State, &rec.Node, &rec.Shared)
	k.late = append(k.late, rec.Late...)
	return err
}

// disown is for a record that cannot be read. Its level must not pass for deleted,
// nor the record be deleted for the level.
func (k *Keeper) disown(key string) {
	k.deletions.drop(key)
	if name, err := record.ParseKey(key); err == nil {
		if l := k.levelOf(&name); l != nil {
			setVersion(l, "")
		}
	}
}

// levelOf returns the named level, or nil. Its history is not left locked, so only
// its Stored may be used.
func (k *Keeper) levelOf(name *record.Name) *history.Level {
	h := k.index.Lock(&name.Key)
	if h == nil {
		return nil
	}
	defer h.Unlock()
	if l := h.Find(&name.Path); l.Depth == name.Depth {
		return l
	}
	return nil
}

func (k *Keeper) countLate() {
	for _, late := range k.late {
		if h := late.Pod.History; h.Lock() {
			late.Pod.CountLate(late.Seconds)
			h.Unlock()
		}
	}
	k.late = nil
}

// removeDeleted removes the levels whose records the last load did not find.
func (k *Keeper) removeDeleted() {
	k.index.Each(func(h *history.History) {
		var deleted []*history.Level
		for l := range h.Levels() {
			if l.Stored.Version != "" && l.Stored.Load != k.loads {
				setVersion(l, "")
				deleted = append(deleted, l)
			}
		}
		for _, l := range slices.Backward(deleted) {
			// One that still has levels below it goes with the last of those.
			if !l.Dirty && !l.Removed() {
				l.Clear()
				h.Prune(l)
			}
		}
	})
}
