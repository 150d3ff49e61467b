package storage

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// VersionSize is the length in bytes of every version from [NewVersion].
const VersionSize = 16

// NewVersion returns 96 random bits as text. Unlike a counter's values, these
// do not come round again after a store is emptied or restored from a backup.
// One serves a whole batch, in which no key repeats.
func NewVersion() Version {
	var bits [VersionSize * 6 / 8]byte
	rand.Read(bits[:])
	return Version(base64.RawURLEncoding.EncodeToString(bits[:]))
}

// CheckKey returns an error that wraps ErrInvalid unless key is within
// the contract's limits.
func CheckKey(key string) error {
	if key == "" || len(key) > MaxKeySize {
		return fmt.Errorf("%w: the key has %d bytes, want 1 to %d", ErrInvalid, len(key), MaxKeySize)
	}
	for i := range len(key) {
		if key[i] < ' ' || key[i] > '~' {
			return fmt.Errorf("%w: byte %d of the key is not printable ASCII", ErrInvalid, i)
		}
	}
	return nil
}

// Screen starts a store's Write. It returns a result for each change, with the error
// set where the change is invalid, and the indexes of the others in key order.
// Of several changes to one key only the first is valid.
func Screen(changes []Change) (results []Result, valid []int) {
	results = make([]Result, len(changes))
	valid = make([]int, 0, len(changes))
	for i, change := range changes {
		results[i].Err = checkChange(change)
		if results[i].Err == nil {
			valid = append(valid, i)
		}
	}
	slices.SortStableFunc(valid, func(a, b int) int { return strings.Compare(changes[a].Key, changes[b].Key) })

	unique, previous := valid[:0], ""
	for _, i := range valid {
		if changes[i].Key == previous {
			results[i].Err = fmt.Errorf("%w: the key is already in this batch", ErrInvalid)
			continue
		}
		unique, previous = append(unique, i), changes[i].Key
	}
	return results, unique
}

func checkChange(change Change) error {
	if !change.Delete && len(change.Value) > MaxValueSize {
		return fmt.Errorf("%w: the value has %d bytes, want at most %d", ErrInvalid, len(change.Value), MaxValueSize)
	}
	return CheckKey(change.Key)
}
