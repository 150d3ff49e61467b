// Package storagetest checks that a [storage.Store] keeps its contract.
//
// A back end needs one test, which calls [Run].
package storagetest

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
)

// Run runs the suite as subtests of t, one after another.
//
// Each subtest calls open once. It returns two clients of one new, empty store,
// as two replicas would hold them, and leaves their closing to t.Cleanup. A
// store that admits one client at a time is returned twice. The store needs
// room for 5,000 records and 2 MiB.
func Run(t *testing.T, open func(t *testing.T) (first, second storage.Store)) {
	t.Helper()
	for _, test := range []struct {
		name string
		run  func(first, second client)
	}{
		{"a new store is empty", newStoreIsEmpty},
		{"what one client writes the other reads", writesAreShared},
		{"get answers in the order asked", getKeepsOrder},
		{"every valid key is kept apart", validKeysAreDistinct},
		{"values from empty to the largest come back whole", valuesComeBackWhole},
		{"an invalid change fails alone", invalidChangeFailsAlone},
		{"the store shares no bytes with its caller", bytesAreNotShared},
		{"a large batch has its results in order", largeBatchKeepsOrder},
		{"scan stops at the visitor's error", scanStopsAtError},
		{"an ended context stops every call", endedContextStopsCalls},
		{"a change at the wrong version fails alone", conflictFailsAlone},
		{"deleting what is absent succeeds", deletingAbsentSucceeds},
		{"a version is never given twice", versionsAreNotReused},
		{"a write leaves other records' versions alone", otherVersionsStay},
		{"of racing writers exactly one wins", oneRacingWriterWins},
		{"writers of different keys do not conflict", disjointWritersSucceed},
		{"random changes agree with a map", randomChangesMatchModel},
	} {
		t.Run(test.name, func(t *testing.T) {
			first, second := open(t)
			test.run(client{t, first}, client{t, second})
		})
	}
}

// client calls a store and fails the test where a call fails.
type client struct {
	t     *testing.T
	store storage.Store
}

// contents is a store's records by key, in a form that compares with ==.
type contents map[string]entry

type entry struct {
	value   string
	version storage.Version
}

func (c client) write(changes ...storage.Change) []storage.Result {
	c.t.Helper()
	results, err := c.store.Write(c.t.Context(), changes)
	require.NoError(c.t, err)
	require.Len(c.t, results, len(changes))
	return results
}

// mustWrite makes changes that have to succeed, and returns what they wrote.
func (c client) mustWrite(changes ...storage.Change) contents {
	c.t.Helper()
	written := contents{}
	for i, result := range c.write(changes...) {
		change := changes[i]
		require.NoError(c.t, result.Err, "key %q", change.Key)
		require.Equal(c.t, change.Delete, result.Version == "", "key %q got version %q", change.Key, result.Version)
		if !change.Delete {
			written[change.Key] = entry{string(change.Value), result.Version}
		}
	}
	return written
}

func (c client) put(key, value string, expect storage.Version) storage.Version {
	c.t.Helper()
	return c.mustWrite(storage.Change{Key: key, Value: []byte(value), Expect: expect})[key].version
}

func (c client) get(keys ...string) []storage.Record {
	c.t.Helper()
	records, err := c.store.Get(c.t.Context(), keys)
	require.NoError(c.t, err)
	require.Len(c.t, records, len(keys))
	for i, record := range records {
		require.Equal(c.t, keys[i], record.Key)
	}
	return records
}

// requireHolds checks, through both Scan and Get, that the store holds want
// and nothing else.
func (c client) requireHolds(want contents) {
	c.t.Helper()
	var records []storage.Record
	require.NoError(c.t, c.store.Scan(c.t.Context(), func(record storage.Record) error {
		record.Value = bytes.Clone(record.Value)
		records = append(records, record)
		return nil
	}))
	keys := make([]string, len(records))
	seen := map[string]bool{}
	for i, record := range records {
		require.False(c.t, seen[record.Key], "key %q was visited twice", record.Key)
		keys[i], seen[record.Key] = record.Key, true
	}
	for key := range want {
		require.True(c.t, seen[key], "key %q was not visited", key)
	}
	for _, record := range append(records, c.get(keys...)...) {
		wanted, ok := want[record.Key]
		require.True(c.t, ok, "key %q should not exist", record.Key)
		require.Equal(c.t, wanted.version, record.Version, "key %q", record.Key)
		if wanted.value != string(record.Value) {
			// A diff of values this large would drown the report.
			c.t.Fatalf("key %q holds %d bytes %.32q, want %d bytes %.32q",
				record.Key, len(record.Value), record.Value, len(wanted.value), wanted.value)
		}
	}
}

// noise returns bytes that do not compress, the same for the same size.
func noise(size int) []byte {
	value := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8)}).Read(value)
	return value
}
