// Package backend holds what the storage back ends have in common: the
// contract's limits and the making of versions.
package backend

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/storage"
)

// VersionSize is the length of every version from NewVersion.
const VersionSize = 16

// NewVersion returns 96 random bits as text. Unlike a counter's values, these
// do not come round again after a store is emptied or restored from a backup.
// One serves a whole batch, in which no key repeats.
func NewVersion() storage.Version {
	var bits [VersionSize * 6 / 8]byte
	rand.Read(bits[:])
	return storage.Version(base64.RawURLEncoding.EncodeToString(bits[:]))
}

// CheckKey returns an error that wraps storage.ErrInvalid unless key is within
// the contract's limits.
func CheckKey(key string) error {
	if key == "" || len(key) > storage.MaxKeySize {
		return fmt.Errorf("%w: the key has %d bytes, want 1 to %d", storage.ErrInvalid, len(key), storage.MaxKeySize)
	}
	for i := range len(key) {
		if key[i] < ' ' || key[i] > '~' {
			return fmt.Errorf("%w: byte %d of the key is not printable ASCII", storage.ErrInvalid, i)
		}
	}
	return nil
}

// Screen starts a Write. It returns a result for each change, with the error
// set where the change is invalid, and the indexes of the others in key order.
// Of several changes to one key only the first is valid.
func Screen(changes []storage.Change) (results []storage.Result, valid []int) {
	results = make([]storage.Result, len(changes))
	valid = make([]int, 0, len(changes))
	for i, change := range changes {
		if results[i].Err = check(change); results[i].Err == nil {
			valid = append(valid, i)
		}
	}
	slices.SortStableFunc(valid, func(a, b int) int { return strings.Compare(changes[a].Key, changes[b].Key) })

	unique, previous := valid[:0], ""
	for _, i := range valid {
		if changes[i].Key == previous {
			results[i].Err = fmt.Errorf("%w: the key is already in this batch", storage.ErrInvalid)
			continue
		}
		unique, previous = append(unique, i), changes[i].Key
	}
	return results, unique
}

func check(change storage.Change) error {
	if !change.Delete && len(change.Value) > storage.MaxValueSize {
		return fmt.Errorf("%w: the value has %d bytes, want at most %d", storage.ErrInvalid, len(change.Value), storage.MaxValueSize)
	}
	return CheckKey(change.Key)
}
