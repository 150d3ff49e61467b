package recommender

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/storage"
)

// Load brings the history up to date with the store. Call it at start-up;
// [Recommender.Follow] calls it again and again.
//
// A record that another writer has changed replaces its series, and one that was
// deleted removes it. If the error is a [RecordErrors], all other records have
// loaded; damaged and newer ones stay in the store until [Recommender.Forget].
func (r *Recommender) Load(ctx context.Context) error {
	if err := r.takeTurn(ctx); err != nil {
		return err
	}
	defer r.endTurn()
	r.persistence.loads++
	var faults RecordErrors
	err := r.config.Store.Scan(ctx, func(found storage.Record) error {
		if !isHistoryKey(found.Key) {
			return nil
		}
		// Most of a refresh is records that have not changed.
		if s := r.seriesAt(found.Key); s != nil && s.stored.version == found.Version {
			s.stored.load = r.persistence.loads
			return nil
		}
		err := r.adopt(found)
		if errors.Is(err, ErrTooManySeries) {
			return err
		}
		faults.add(found.Key, err)
		return nil
	})
	if err != nil {
		return fmt.Errorf("loading history: %w", err)
	}
	r.dropDeleted()
	select {
	case <-r.Loaded():
	default:
		close(r.persistence.loaded)
	}
	return faults.orNil()
}

func isHistoryKey(key string) bool { return strings.HasPrefix(key, keyPrefix) }

// adopt makes a stored record the content of its series, unless the series is
// already that record or a continuation of it.
func (r *Recommender) adopt(found storage.Record) error {
	p := &r.persistence
	var rec record
	if err := rec.decode(found.Key, found.Value); err != nil {
		// The series must not pass for deleted, nor the record be deleted for it.
		delete(r.doomed(), found.Key)
		if s := r.seriesAt(found.Key); s != nil {
			s.stored = stored{}
		}
		return err
	}
	h, err := r.lockOrCreate(&rec.container)
	if err != nil {
		return err
	}
	defer h.mu.Unlock()
	// claim takes the record's version for s, and reports whether it was s's own.
	claim := func(s *series) bool {
		own := s.stored.version == found.Version || s.stored.unsure && rec.writer == p.writer
		s.stored = stored{version: found.Version, load: p.loads}
		return own
	}
	if expired := r.doomed()[found.Key]; expired != nil && claim(expired) {
		r.dropUnused(&h.workload)
		return nil
	}
	delete(p.doomed, found.Key)
	s, err := r.grow(h, &rec.container, rec.depth)
	if err != nil || claim(s) {
		return err
	}
	if s.dirty {
		err = ErrSuperseded
	}
	s.replace(&rec)
	return err
}

// seriesAt returns the series that has a key, or nil. Its history is not left
// locked, so only its stored may be used.
func (r *Recommender) seriesAt(key string) *series {
	c := splitRecordKey(key)
	h := r.lock(&c)
	if h == nil {
		return nil
	}
	defer h.mu.Unlock()
	if s := h.find(&c.Node, c.finestDepth(nodeDepth)); s.key == key {
		return s
	}
	return nil
}

func (s *series) replace(rec *record) {
	s.retirePods(func(*pod) bool { return true })
	s.content, s.meters, s.lastSeen, s.dirty = rec.content, rec.meters, rec.lastSeen, false
	*s.backlog.queue, s.backlog.period, s.backlog.length = rec.queue, rec.backlogPeriod, rec.backlogLength
	s.node.CPU, s.node.Memory = rec.nodeCPU, rec.nodeMemory
	if s.gone != nil {
		s.history.goneUntil = max(s.history.goneUntil, s.gone.end())
	}
	for _, p := range s.pods {
		p.history, p.home = s.history, s
	}
	// Indexing can take a pod off the list, if two records hold it.
	for _, p := range slices.Clone(s.pods) {
		s.history.index(p)
	}
}

// dropDeleted removes the series whose records the last load did not find.
func (r *Recommender) dropDeleted() {
	r.each(func(h *history) {
		var deleted []*series
		for s := range h.series() {
			if s.stored.version != "" && s.stored.load != r.persistence.loads {
				s.stored = stored{}
				deleted = append(deleted, s)
			}
		}
		for _, s := range slices.Backward(deleted) {
			if !s.dirty && !s.dropped && s.children == 0 {
				r.drop(s)
				r.dropUnused(s.parent)
			}
		}
	})
	r.compact()
}
