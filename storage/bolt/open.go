// Package bolt is a [storage.Store] in one file, kept by bbolt. It is the
// default for a program that has a disk.
//
// A write is on the disk when it returns, and survives a crash at any moment.
// One process at a time may have the file open for writing, or several for
// reading. The file reuses freed space but never shrinks.
//
// A file that is damaged or belongs to another program gives an error and is
// left as it is. Damage inside a value is for the value's reader to find.
package bolt

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"
)

var (
	// ErrLocked means that the file is open elsewhere.
	ErrLocked = errors.New("the file is locked by another process")
	// ErrDamaged means that the file is truncated or its structure is broken.
	ErrDamaged = errors.New("the file is damaged")
	// ErrFormat means that another program, or a newer podfit, wrote the file.
	ErrFormat = errors.New("the file has an unknown format")
	// ErrGone means that the open file has been deleted, moved or replaced, so
	// that the next Open would not find what is written to it.
	ErrGone = errors.New("the file has been deleted, moved or replaced since it was opened")
)

// Options adjust [Open]. The zero value works.
type Options struct {
	// ReadOnly opens a file that must exist, shares it with other readers,
	// and makes Write fail.
	ReadOnly bool
	// LockTimeout is how long to wait for a file that is open elsewhere. Zero
	// means two seconds; a negative value, not at all.
	LockTimeout time.Duration
}

// The file has two buckets. One holds the format's number. In the other, each
// value is a record's version followed by the record's value.
const (
	formatBucket  = "podfit"
	formatKey     = "format"
	format        = "1"
	recordsBucket = "records"
)

const (
	defaultLockTimeout = 2 * time.Second
	// A page holds many typical records, so they need no runs of adjacent
	// pages, which would fragment the free space.
	pageSize = 32 << 10
)

// Open opens the file at path, after reading it through to check its
// structure. A file that is absent or empty is made a new store, readable by
// its owner alone.
func Open(path string, options Options) (*Store, error) {
	store, err := open(path, options)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // so as to name the path once
		}
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return store, nil
}

func open(path string, options Options) (*Store, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) && !options.ReadOnly:
		return create(path, options)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%w: it is a folder or a special file", ErrFormat)
	case info.Size() == 0 && options.ReadOnly:
		return nil, fmt.Errorf("%w: it is empty", ErrFormat)
	case info.Size() == 0:
		return openWriter(path, options)
	}

	// To open a file for writing, bbolt trusts its contents and may change it.
	// So it is checked as a reader first.
	reader, err := openFile(path, Options{ReadOnly: true, LockTimeout: options.LockTimeout})
	if err != nil {
		return nil, err
	}
	if err := reader.transact(false, checkFormat); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	if options.ReadOnly {
		return reader, nil
	}
	if err := reader.Close(); err != nil {
		return nil, err
	}
	return openWriter(path, options)
}

// create builds the file under another name, so that a crash or a full disk
// leaves no half-made one at path to be refused as damaged.
func create(path string, options Options) (*Store, error) {
	draft := filepath.Join(filepath.Dir(path), ".podfit-"+rand.Text())
	defer os.Remove(draft)
	store, err := openWriter(draft, options)
	if err != nil {
		return nil, err
	}
	if err := store.Close(); err != nil {
		return nil, err
	}
	// Unlike a rename, this replaces no file that another process has just
	// made. On a file system without links, the file is made in place.
	_ = os.Link(draft, path)
	return openWriter(path, options)
}

func openWriter(path string, options Options) (*Store, error) {
	store, err := openFile(path, options)
	if err != nil {
		return nil, err
	}
	if store.verified, err = store.file.Stat(); err == nil {
		err = store.transact(true, initialize)
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

func openFile(path string, options Options) (*Store, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	store := &Store{turn: make(chan struct{}, 1), path: absolute}
	store.db, err = bbolt.Open(path, 0o600, &bbolt.Options{
		ReadOnly:     options.ReadOnly,
		Timeout:      cmp.Or(options.LockTimeout, defaultLockTimeout),
		PageSize:     pageSize,
		FreelistType: bbolt.FreelistMapType,
		NoStatistics: true,
		OpenFile: func(name string, flag int, mode fs.FileMode) (file *os.File, err error) {
			store.file, err = os.OpenFile(name, flag, mode)
			return store.file, err
		},
	})
	switch {
	case err == nil:
		return store, nil
	case errors.Is(err, bbolterrors.ErrTimeout):
		return nil, ErrLocked
	case options.ReadOnly:
		// bbolt says "invalid database" for most causes.
		return nil, cmp.Or(verifyPath(path), err)
	default:
		return nil, err
	}
}

// isBlank reports whether the file has no buckets yet, as after a crash
// between its creation and its first transaction.
func isBlank(tx *bbolt.Tx) bool {
	first, _ := tx.Cursor().First()
	return first == nil
}

func checkFormat(tx *bbolt.Tx) error {
	if isBlank(tx) {
		return nil
	}
	bucket := tx.Bucket([]byte(formatBucket))
	if bucket == nil {
		return fmt.Errorf("%w: it is another program's bbolt database", ErrFormat)
	}
	if found := bucket.Get([]byte(formatKey)); string(found) != format {
		return fmt.Errorf("%w: it has format %.16q, and this version of podfit reads %q", ErrFormat, found, format)
	}
	if tx.Bucket([]byte(recordsBucket)) == nil {
		return damaged("its records are missing")
	}
	return nil
}

func initialize(tx *bbolt.Tx) error {
	if !isBlank(tx) {
		return checkFormat(tx)
	}
	bucket, err := tx.CreateBucket([]byte(formatBucket))
	if err != nil {
		return err
	}
	if err := bucket.Put([]byte(formatKey), []byte(format)); err != nil {
		return err
	}
	if _, err := tx.CreateBucket([]byte(recordsBucket)); err != nil {
		return err
	}
	return tx.Commit()
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}
