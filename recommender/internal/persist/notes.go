package persist

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/podfit/podfit/recommender/internal/record"
	"github.com/podfit/podfit/storage"
)

// notes is the small records that are no level's: watermarks, and the notices to followers.
type notes struct {
	// mu is never held across a call to the store.
	mu    sync.Mutex
	byKey map[string]note
}

// note has two bodies, each empty for no record: the one to be stored, and the one that is.
type note struct {
	wanted, stored string
	version        storage.Version
}

func isNote(key string) bool {
	return strings.HasPrefix(key, watermarkPrefix) || strings.HasPrefix(key, noticePrefix)
}

func (n *notes) get(key string) note {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.byKey[key]
}

func (n *notes) edit(key string, change func(*note)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	one := n.byKey[key]
	if change(&one); one == (note{}) {
		delete(n.byKey, key)
	} else {
		n.byKey[key] = one
	}
}

// under returns the notes whose keys have a prefix, as they are now.
func (n *notes) under(prefix string) map[string]note {
	n.mu.Lock()
	defer n.mu.Unlock()
	some := maps.Clone(n.byKey)
	maps.DeleteFunc(some, func(key string, _ note) bool { return !strings.HasPrefix(key, prefix) })
	return some
}

// changed returns the wanted bodies that are not stored, by key.
func (n *notes) changed(prefix string) map[string]string {
	bodies := map[string]string{}
	for key, one := range n.under(prefix) {
		if one.wanted != one.stored {
			bodies[key] = one.wanted
		}
	}
	return bodies
}

// adopt takes what the store holds, but keeps a change that has not been saved. A note
// that cannot be read counts as none.
func (n *notes) adopt(found storage.Record) (err error) {
	body := ""
	if found.Version != "" {
		body, err = record.DecodeNote(found.Key, found.Value)
	}
	n.edit(found.Key, func(one *note) {
		if one.wanted == one.stored {
			one.wanted = body
		}
		one.stored, one.version = body, found.Version
	})
	return err
}

// writeNotes stores bodies, and takes those that it has stored out of the map. Whoever
// writes a note can vouch for it, so after a conflict it is written again.
func (s *save) writeNotes(ctx context.Context, bodies map[string]string) (failures faults, err error) {
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(bodies)), s.batchLength) {
		for try := 0; len(keys) > 0; try++ {
			changes := make([]storage.Change, len(keys))
			for i, key := range keys {
				changes[i] = storage.Change{
					Key: key, Value: record.AppendNote(nil, key, bodies[key], s.writer), Delete: bodies[key] == "",
					Expect: s.notes.get(key).version, UseReserve: strings.HasPrefix(key, noticePrefix),
				}
			}
			results, err := s.write(ctx, changes)
			if s.pace(len(changes), err == nil); err != nil {
				return nil, err
			}
			var conflicts []string
			for i, key := range keys {
				switch result := results[i]; {
				case result.Err == nil:
					s.notes.edit(key, func(one *note) { one.stored, one.version = bodies[key], result.Version })
					delete(bodies, key)
				case errors.Is(result.Err, storage.ErrConflict) && try == 0:
					conflicts = append(conflicts, key)
				default:
					failures.add(key, result.Err)
				}
			}
			if err := s.rereadNotes(ctx, conflicts); err != nil {
				return nil, err
			}
			keys = conflicts
		}
	}
	return failures, nil
}

func (s *save) rereadNotes(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	found, err := s.get(ctx, keys)
	for _, r := range found {
		s.notes.edit(r.Key, func(one *note) { one.version = r.Version })
	}
	return err
}

// placeNotes is writeNotes for a store that may be full.
func (s *save) placeNotes(ctx context.Context, bodies map[string]string) error {
	var failures faults
	err := s.makeRoom(ctx, func() (full bool, err error) {
		failures, err = s.writeNotes(ctx, bodies)
		return failures.has(storage.ErrFull), err
	})
	s.faults = append(s.faults, failures...)
	return err
}
