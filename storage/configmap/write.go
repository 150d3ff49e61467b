package configmap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/podfit/podfit/storage"
)

// edit is a change as the record that it leaves, and the place for its result.
type edit struct {
	expect storage.Version
	// next has no version if the change is a delete.
	next   storage.Record
	result *storage.Result
	// capacity is the size that the change may bring its ConfigMap to.
	capacity int
}

// Write implements [storage.Store]. Where one ConfigMap cannot be written, its
// changes get the error and the others go ahead.
func (s *Store) Write(ctx context.Context, changes []storage.Change) ([]storage.Result, error) {
	results, valid := storage.Screen(changes)
	if len(valid) == 0 {
		return results, nil
	}
	if err := retryRaces(ctx, func() error { return s.agree(ctx) }); err != nil {
		return nil, err
	}

	version := storage.NewVersion()
	byShard := make([][]edit, s.objects)
	for _, i := range valid {
		change := changes[i]
		next := storage.Record{Key: change.Key}
		if !change.Delete {
			next.Value, next.Version = change.Value, version
		}
		e := edit{change.Expect, next, &results[i], capacity}
		if change.UseReserve {
			e.capacity += reserve
		}
		index := s.indexOf(change.Key)
		byShard[index] = append(byShard[index], e)
	}
	for index, edits := range byShard {
		if len(edits) == 0 {
			continue
		}
		if err := retryRaces(ctx, func() error { return s.edit(ctx, index, edits) }); err != nil {
			for _, e := range edits {
				*e.result = storage.Result{Err: err}
			}
		}
	}
	return results, nil
}

// agree makes sure that the first ConfigMap exists, so that all writers spread
// keys over the same number of objects.
func (s *Store) agree(ctx context.Context) error {
	if s.agreed.Load() {
		return nil
	}
	first, err := s.read(ctx, 0)
	if err != nil || first.exists {
		return err
	}
	return s.save(ctx, first)
}

func (s *Store) edit(ctx context.Context, index int, edits []edit) error {
	shard, err := s.read(ctx, index)
	if err != nil || !shard.apply(edits) {
		return err
	}
	return s.save(ctx, shard)
}

// apply sets the result of every edit and reports whether any changed the shard.
func (s *shard) apply(edits []edit) (changed bool) {
	// Least growth first: deletes make room, and when there is little, known
	// records go on being saved and new ones are refused.
	growth := func(e edit) int { return encodedSize(e.next) - encodedSize(s.records[e.next.Key]) }
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(growth(a), growth(b)) })

	size := s.size()
	for _, e := range edits {
		*e.result = storage.Result{Version: e.next.Version}
		switch current := s.records[e.next.Key].Version; {
		case current != "" && current == e.next.Version:
			// The client sent an earlier attempt twice, and the first got through.
		case current != e.expect:
			*e.result = storage.Result{Err: storage.ErrConflict}
		case growth(e) > 0 && size+growth(e) > e.capacity:
			*e.result = storage.Result{Err: fmt.Errorf(
				"%w: ConfigMap %s has reached 1 MiB; move to a store with more objects", ErrFull, s.object.Name)}
		case e.next.Version != "":
			size += growth(e)
			s.records[e.next.Key], changed = e.next, true
		case current != "":
			size += growth(e)
			delete(s.records, e.next.Key)
			changed = true
		}
	}
	return changed
}

// retryRaces tries again after a lost race for a ConfigMap, for some three seconds in all.
func retryRaces(ctx context.Context, try func() error) error {
	backoff := wait.Backoff{Duration: 5 * time.Millisecond, Factor: 1.25, Jitter: 2, Steps: 20}
	var last error
	err := wait.ExponentialBackoffWithContext(ctx, backoff, func(context.Context) (bool, error) {
		last = try()
		return !errors.Is(last, errRaced), nil
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return last
}
