package persist

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/podfit/podfit/storage"
)

// deleteRecords deletes the records of deleted levels. The second pass is for those
// whose version a lost reply had hidden.
func (s *save) deleteRecords(ctx context.Context) error {
	pending := s.pendingDeletes()
	keys := slices.Sorted(maps.Keys(pending))
	for pass := 0; pass < 2 && len(keys) > 0; pass++ {
		changes := make([]storage.Change, len(keys))
		for i, key := range keys {
			changes[i] = storage.Change{Key: key, Delete: true, Expect: pending[key].Stored.Version}
		}
		results, err := s.write(ctx, changes)
		if err != nil {
			return err
		}
		var conflicts []string
		for i, result := range results {
			switch {
			case result.Err == nil:
				delete(pending, keys[i])
			case errors.Is(result.Err, storage.ErrConflict):
				conflicts = append(conflicts, keys[i])
			default:
				s.failed.add(keys[i], result.Err)
			}
		}
		if keys, err = s.settleDeletes(ctx, conflicts); err != nil {
			return err
		}
	}
	return nil
}

// settleDeletes rereads the records, and returns the keys that are still to be deleted.
func (s *save) settleDeletes(ctx context.Context, keys []string) (again []string, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	found, err := s.get(ctx, keys)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		if found[i].Version == "" {
			delete(s.deletes, key)
			continue
		}
		err := s.adopt(found[i])
		if s.deletes[key] != nil {
			again = append(again, key)
		} else if err == nil {
			err = ErrSuperseded
		}
		s.failed.add(key, err)
	}
	return again, nil
}
