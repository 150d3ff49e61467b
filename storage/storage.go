// Package storage is the contract for saving versioned bytes under keys.
//
// Every write and delete names the version that it expects to replace, so a
// stale replica overwrites nothing. Calls are batched and values are small,
// which suits a remote store as well as a file.
//
// The back ends are in the packages below this one. To write another,
// implement [Store] with the help of [Screen] and [NewVersion], and run the
// suite in storagetest against it.
package storage

import (
	"context"
	"errors"
)

// The largest key and value, in bytes, that every Store accepts.
const (
	MaxKeySize   = 2048
	MaxValueSize = 512 << 10
)

var (
	// ErrConflict means that a record was not at the version expected.
	ErrConflict = errors.New("record has another version")
	// ErrInvalid means that a key or a value is outside this package's limits.
	ErrInvalid = errors.New("invalid key or value")
	// ErrFull means that a change found no room. Deleting other records may make some.
	ErrFull = errors.New("the store is full")
)

// Version identifies one write of one key. It is opaque, and a store never
// gives a key the same one twice, even after a delete. The empty Version
// stands for a record that does not exist.
type Version string

// Record is what a store holds under one key.
type Record struct {
	// Key is 1 to MaxKeySize printable ASCII characters.
	Key     string
	Value   []byte
	Version Version
}

// Change writes or deletes one record.
type Change struct {
	Key string
	// Value is ignored by a delete. The store keeps no reference to it.
	Value  []byte
	Delete bool
	// Expect is the version to replace; empty if the key must not exist.
	Expect Version
	// UseReserve lets a small change take any room that the store holds back, so that
	// a writer can leave word that the store is full.
	UseReserve bool
}

// Result is the outcome of one Change.
type Result struct {
	// Version is the record's new version; empty after a delete or an error.
	Version Version
	// Err is nil if the change is durable. After ErrConflict, ErrInvalid or
	// ErrFull it was not made; after any other error it may have been.
	Err error
}

// Store holds records. It is safe for concurrent use, and its methods return
// soon after their context ends.
type Store interface {
	// Scan calls visit for every record, one at a time and in no fixed order,
	// and stops at visit's first error, which it returns. A Value is valid
	// only until visit returns, and visit must not call the store.
	Scan(ctx context.Context, visit func(Record) error) error

	// Get returns one Record for each key, in order. A key that does not
	// exist has an empty Version.
	Get(ctx context.Context, keys []string) ([]Record, error)

	// Write makes each change atomically, though not the batch as a whole,
	// and returns one Result for each, in order. A key appears at most once in
	// a batch. After an error from Write itself, any change may have been made.
	Write(ctx context.Context, changes []Change) ([]Result, error)
}

// BatchSizer is a Store for which a recommender's usual batch, of about 16 MiB, is the wrong size.
type BatchSizer interface {
	// BatchSize returns about how many bytes of values one Write should carry.
	BatchSize() int
}
