package bolt

import (
	"errors"
	"io/fs"
	"os"
	"runtime/debug"

	"go.etcd.io/bbolt"
)

// transact calls use in a transaction, which use commits if it means to.
//
// bbolt trusts its file: a bad page makes it panic, fault or loop for ever.
// So the file is verified whenever something else has changed it, and a panic
// or a fault that comes all the same, as from a failing disk, becomes an error.
func (s *Store) transact(writable bool, use func(*bbolt.Tx) error) (err error) {
	if s.broken != nil {
		return s.broken
	}
	if err := s.verifyIfChanged(); err != nil {
		return err
	}

	var tx *bbolt.Tx
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if tx != nil {
			_ = tx.Rollback() // fails only after a commit
		}
		if caller, ok := cause.(callerPanic); ok {
			panic(caller.cause)
		}
		if cause != nil {
			s.broken, s.stuck = damaged("%v", cause), tx == nil
			err = s.broken
		}
	}()

	if tx, err = s.db.Begin(writable); err != nil {
		return err
	}
	if err = use(tx); err == nil && writable {
		s.verified, _ = s.file.Stat() // if this fails, the next call verifies
	}
	return err
}

func (s *Store) verifyIfChanged() error {
	now, err := s.file.Stat()
	if err != nil {
		return err
	}
	if s.verified != nil && now.Size() == s.verified.Size() && now.ModTime().Equal(s.verified.ModTime()) {
		return nil
	}
	if now.Size() == 0 {
		return damaged("it has been emptied")
	}
	if err := verify(s.file, now.Size()); err != nil {
		return err
	}
	s.verified = now
	return nil
}

// checkInPlace fails unless the path still leads to the open file. The system
// goes on taking writes to a file that has no name any more.
func (s *Store) checkInPlace() error {
	open, err := s.file.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(open, named) {
		return &fs.PathError{Op: "write", Path: s.path, Err: ErrGone}
	}
	return err
}

// callerPanic carries a panic in the caller's code through transact, which
// would take it for damage.
type callerPanic struct{ cause any }

// markCallerPanic is deferred around the caller's code.
func markCallerPanic() {
	if cause := recover(); cause != nil {
		panic(callerPanic{cause})
	}
}
