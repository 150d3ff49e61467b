package storagetest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
)

func newStoreIsEmpty(c, _ client) {
	c.write()
	c.get()
	assert.Empty(c.t, c.get("absent")[0].Version)
	c.requireHolds(nil)
}

func writesAreShared(first, second client) {
	created := first.put("a", "one", "")
	second.requireHolds(contents{"a": {"one", created}})

	updated := second.put("a", "two", created)
	first.requireHolds(contents{"a": {"two", updated}})

	first.mustWrite(storage.Change{Key: "a", Delete: true, Expect: updated})
	assert.Empty(second.t, second.get("a")[0].Version)
	second.requireHolds(nil)
}

func getKeepsOrder(c, _ client) {
	a, b := c.put("a", "one", ""), c.put("b", "two", "")

	var got []entry
	for _, record := range c.get("b", "absent", "a", "b", "", "\x00\xff") {
		got = append(got, entry{string(record.Value), record.Version})
	}
	assert.Equal(c.t, []entry{{"two", b}, {}, {"one", a}, {"two", b}, {}, {}}, got)
}

func validKeysAreDistinct(first, second client) {
	long := string(noise(storage.MaxKeySize - 1))
	printable := make([]byte, len(long))
	for i := range printable {
		printable[i] = ' ' + long[i]%('~'-' '+1)
	}
	keys := []string{"..", "a/b", "a//b", "a/b/", "a_b", "a%2Fb", "a ", " a", "NULL", `{"a",'b'}\`,
		string(printable) + "a", string(printable) + "b"}
	for char := ' '; char <= '~'; char++ {
		keys = append(keys, string(char))
	}
	var changes []storage.Change
	for _, key := range keys {
		changes = append(changes, storage.Change{Key: key, Value: []byte(key)})
	}
	second.requireHolds(first.mustWrite(changes...))
}

func valuesComeBackWhole(first, second client) {
	var version storage.Version
	for _, value := range [][]byte{nil, {0}, noise(4096), noise(storage.MaxValueSize), {}} {
		written := first.mustWrite(storage.Change{Key: "a", Value: value, Expect: version})
		second.requireHolds(written)
		version = written["a"].version
	}
}

func invalidChangeFailsAlone(c, _ client) {
	tooLarge := make([]byte, storage.MaxValueSize+1)
	results := c.write(
		storage.Change{Key: "good", Value: []byte("kept")},
		storage.Change{Key: "a delete ignores its value", Value: tooLarge, Delete: true},
		storage.Change{Key: ""},
		storage.Change{Key: "", Delete: true},
		storage.Change{Key: strings.Repeat("k", storage.MaxKeySize+1)},
		storage.Change{Key: "nul\x00"},
		storage.Change{Key: "line\n"},
		storage.Change{Key: "del\x7f"},
		storage.Change{Key: "é"},
		storage.Change{Key: "large", Value: tooLarge},
	)
	require.NoError(c.t, results[0].Err)
	require.NoError(c.t, results[1].Err)
	for i := 2; i < len(results); i++ {
		require.ErrorIs(c.t, results[i].Err, storage.ErrInvalid, "change %d", i)
		assert.Empty(c.t, results[i].Version, "change %d", i)
	}
	c.requireHolds(contents{"good": {"kept", results[0].Version}})
}

func bytesAreNotShared(c, _ client) {
	value := []byte("one")
	want := c.mustWrite(storage.Change{Key: "a", Value: value})
	clear(value)
	clear(c.get("a")[0].Value)
	c.requireHolds(want)

	held := c.get("a")[0]
	c.put("a", "new", c.put("a", "two", held.Version))
	assert.Equal(c.t, "one", string(held.Value))
}

func largeBatchKeepsOrder(first, second client) {
	const count, stride = 5000, 2999 // coprime, so each key comes once and out of order
	changes := make([]storage.Change, count)
	for i := range changes {
		changes[i] = storage.Change{Key: fmt.Sprintf("key/%04d", i*stride%count), Value: noise(i % 600)}
	}
	want := first.mustWrite(changes...)
	second.requireHolds(want)

	// Delete two records in three; every seventh change is stale.
	for i := range changes {
		changes[i].Delete = i%3 != 0
		if i%7 != 0 {
			changes[i].Expect = want[changes[i].Key].version
		}
	}
	for i, result := range second.write(changes...) {
		want.apply(second.t, changes[i], result)
	}
	first.requireHolds(want)
}

func scanStopsAtError(c, _ client) {
	want := c.mustWrite(storage.Change{Key: "a"}, storage.Change{Key: "b"})
	stop, visits := errors.New("stop"), 0

	err := c.store.Scan(c.t.Context(), func(storage.Record) error {
		visits++
		return stop
	})
	require.ErrorIs(c.t, err, stop)
	assert.Equal(c.t, 1, visits)
	c.requireHolds(want)
}

func endedContextStopsCalls(c, _ client) {
	version := c.put("a", "one", "")
	ctx, cancel := context.WithCancel(c.t.Context())
	cancel()

	require.ErrorIs(c.t, c.store.Scan(ctx, func(storage.Record) error { return nil }), context.Canceled)
	_, err := c.store.Get(ctx, []string{"a"})
	require.ErrorIs(c.t, err, context.Canceled)
	results, err := c.store.Write(ctx, []storage.Change{{Key: "b"}})
	if err == nil {
		require.Len(c.t, results, 1)
		err = results[0].Err
	}
	require.ErrorIs(c.t, err, context.Canceled)

	c.put("a", "the store still works", version)
}
