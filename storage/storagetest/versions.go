package storagetest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
)

// apply checks a change's result against the contents, and then updates them.
func (c contents) apply(t *testing.T, change storage.Change, result storage.Result) {
	t.Helper()
	switch {
	case change.Expect != c[change.Key].version:
		require.ErrorIs(t, result.Err, storage.ErrConflict, "key %q", change.Key)
		require.Empty(t, result.Version, "key %q", change.Key)
	case change.Delete:
		require.Equal(t, storage.Result{}, result, "key %q", change.Key)
		delete(c, change.Key)
	default:
		require.NoError(t, result.Err, "key %q", change.Key)
		require.NotEmpty(t, result.Version, "key %q", change.Key)
		c[change.Key] = entry{string(change.Value), result.Version}
	}
}

func conflictFailsAlone(first, second client) {
	stale := first.put("a", "one", "")
	want := contents{"a": {"two", second.put("a", "two", stale)}}
	gone := first.put("gone", "one", "")
	second.mustWrite(storage.Change{Key: "gone", Delete: true, Expect: gone})

	for i, wrong := range []storage.Change{
		{Key: "a", Expect: stale},
		{Key: "a"},
		{Key: "a", Expect: "not a version\x00\xff"},
		{Key: "gone", Expect: gone},
	} {
		for _, wrong.Delete = range []bool{false, true} {
			right := storage.Change{Key: fmt.Sprint("neighbour ", i, wrong.Delete), Value: []byte("kept")}
			results := first.write(wrong, right)
			want.apply(first.t, wrong, results[0])
			want.apply(first.t, right, results[1])
		}
	}
	second.requireHolds(want)
}

func deletingAbsentSucceeds(c, _ client) {
	c.mustWrite(storage.Change{Key: "absent", Delete: true})
	c.requireHolds(nil)
}

func versionsAreNotReused(first, second client) {
	seen := map[storage.Version]bool{}
	for _, c := range []client{first, first, second, second, first} {
		created := c.put("a", "same", "")
		rewritten := c.put("a", "same", created)
		for _, version := range []storage.Version{created, rewritten} {
			require.False(c.t, seen[version], "version %q came twice", version)
			seen[version] = true
		}
		c.mustWrite(storage.Change{Key: "a", Delete: true, Expect: rewritten})
	}
}

func otherVersionsStay(first, second client) {
	const count = 200 // enough to share a page or an object with the first record
	version := first.put("first", "one", "")
	changes := make([]storage.Change, count)
	for i := range changes {
		changes[i].Key = fmt.Sprint(i)
	}
	second.mustWrite(changes...)
	first.put("first", "two", version)
}

// race sends each batch from a goroutine of its own, through the two clients in turn.
func race(first, second client, batches [][]storage.Change) [][]storage.Result {
	first.t.Helper()
	results, errs := make([][]storage.Result, len(batches)), make([]error, len(batches))
	var writers sync.WaitGroup
	for i, batch := range batches {
		c := []client{first, second}[i%2]
		writers.Go(func() { results[i], errs[i] = c.store.Write(c.t.Context(), batch) })
	}
	writers.Wait()
	require.NoError(first.t, errors.Join(errs...))
	for i, batch := range batches {
		require.Len(first.t, results[i], len(batch))
	}
	return results
}

func oneRacingWriterWins(first, second client) {
	const writers, keys = 4, 6
	t, want := first.t, contents{}
	for round := range 6 {
		// Each writer has the keys in another order, which must not deadlock.
		// Every third round races to delete them.
		batches := make([][]storage.Change, writers)
		for writer := range batches {
			for i := range keys {
				key := fmt.Sprint((i + writer) % keys)
				batches[writer] = append(batches[writer], storage.Change{
					Key: key, Value: fmt.Append(nil, round, writer), Delete: round%3 == 2, Expect: want[key].version,
				})
			}
		}
		wins := 0
		for writer, results := range race(first, second, batches) {
			for i, result := range results {
				if !errors.Is(result.Err, storage.ErrConflict) {
					want.apply(t, batches[writer][i], result) // fails for a key's second winner
					wins++
				}
			}
		}
		assert.Equal(t, keys, wins)
		second.requireHolds(want)
	}
}

func disjointWritersSucceed(first, second client) {
	const writers, keys = 4, 20
	want := contents{}
	for round := range 3 {
		batches := make([][]storage.Change, writers)
		for i := range writers * keys {
			key := fmt.Sprint(i)
			change := storage.Change{Key: key, Value: fmt.Append(nil, round), Expect: want[key].version}
			batches[i%writers] = append(batches[i%writers], change)
		}
		for writer, results := range race(first, second, batches) {
			for i, result := range results {
				want.apply(first.t, batches[writer][i], result)
			}
		}
	}
	first.requireHolds(want)
}

func randomChangesMatchModel(first, second client) {
	const keys = 12
	random := rand.New(rand.NewPCG(1, 2))
	want, previous := contents{}, map[string]storage.Version{}
	for range 40 {
		var changes []storage.Change
		for _, i := range random.Perm(keys)[:random.IntN(keys)] {
			key := fmt.Sprint(i)
			change := storage.Change{Key: key, Value: noise(random.IntN(5000)), Delete: random.IntN(4) == 0, Expect: want[key].version}
			if random.IntN(4) == 0 {
				change.Expect = previous[key]
			}
			previous[key] = want[key].version
			changes = append(changes, change)
		}
		c := []client{first, second}[random.IntN(2)]
		for i, result := range c.write(changes...) {
			want.apply(c.t, changes[i], result)
		}
	}
	first.requireHolds(want)
	second.requireHolds(want)
}
