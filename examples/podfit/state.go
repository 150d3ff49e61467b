package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
)

// stateFile is --state as a store. A new file is made only by save,
// so a run that fails or is interrupted leaves none behind.
type stateFile struct {
	// path is empty where nothing is to be kept.
	path     string
	readOnly bool
	forget   []string
	console  *console
	// store is nil while the file does not exist.
	store *bolt.Store
	// upgraded is the key of an earlier release's watermark, once the library has it.
	upgraded string
	// noteParts is the records of the notes, as they were loaded.
	noteParts []storage.Record
}

// databaseAddress matches a URL or a PostgreSQL connection string.
var databaseAddress = regexp.MustCompile(`(?i)^\s*[a-z][a-z0-9+.:-]+://|(^|\s)(host|dbname|user|password)\s*=`)

func (f *historyFlags) openState(console *console) (*stateFile, error) {
	writes := !f.dryRun && (f.hasSource() || f.editsState())
	s := &stateFile{path: string(f.state), readOnly: !writes, forget: f.forget, console: console}
	if s.path == "" {
		return s, nil
	}
	if databaseAddress.MatchString(s.path) {
		// It is not repeated, as it may hold a password.
		return nil, errors.New("--state takes the path of a file, such as history.db, and not the address of a database")
	}
	switch info, err := os.Stat(s.path); {
	case err == nil && info.Size() > 0:
		s.store, err = bolt.Open(s.path, bolt.Options{ReadOnly: s.readOnly})
		return s, err
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case !f.hasSource():
		return nil, fmt.Errorf("%s: the state file is missing or empty; podfit recommend creates it from --trace or --prometheus", s.path)
	case f.dryRun:
		console.warn("%s: the state file is missing or empty, and a dry run does not create it", s.path)
		return s, nil
	}
	if _, err := os.Stat(filepath.Dir(s.path)); err != nil {
		return nil, fmt.Errorf("%s: cannot create the state file: %w", s.path, err)
	}
	return s, nil
}

func (s *stateFile) close() error {
	if s.store == nil {
		return nil
	}
	return s.store.Close()
}

// load warns of each record that cannot be read, since the rest still answer.
func (s *stateFile) load(ctx context.Context, h *history) error {
	err := h.Load(ctx)
	unreadable, partial := errors.AsType[recommender.RecordErrors](err)
	if err != nil && !partial {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	for _, key := range s.forget {
		if !slices.ContainsFunc(unreadable, func(record *recommender.RecordError) bool { return record.Key == key }) {
			return fmt.Errorf("%s: --forget: no damaged or newer record has the key %q", s.path, key)
		}
	}
	for _, record := range unreadable {
		switch {
		case slices.Contains(s.forget, record.Key):
		case strings.HasPrefix(record.Key, "history/"):
			s.console.warn("%s: %v; it is left as it is and takes no new history, until --forget '%s' deletes it", s.path, record, record.Key)
		default:
			s.console.warn("%s: %v; it is ignored until its source has been read again, or --forget '%s' deletes it", s.path, record, record.Key)
		}
	}
	if err := s.loadNotes(ctx, h); err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	return nil
}

func (s *stateFile) save(ctx context.Context, h *history) error {
	if s.path == "" || s.readOnly {
		return nil
	}
	if err := s.create(ctx); err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(s.forget))) {
		if err := h.Forget(ctx, key); err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
	}
	err := h.Save(ctx)
	if failed, partial := errors.AsType[recommender.RecordErrors](err); err == nil || (partial && !slices.ContainsFunc(failed, isNews)) {
		err = errors.Join(s.saveNotes(ctx, h.notes), s.deleteOldWatermarks(ctx))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	return nil
}

// isNews reports whether a fault is other than those that load has warned of.
func isNews(record *recommender.RecordError) bool {
	return !errors.Is(record, recommender.ErrDamagedRecord) && !errors.Is(record, recommender.ErrNewerRecord)
}

func (s *stateFile) Scan(ctx context.Context, visit func(storage.Record) error) error {
	if s.store == nil {
		return nil
	}
	return s.store.Scan(ctx, visit)
}

// Get and Write come only during save, which has made the file.
func (s *stateFile) Get(ctx context.Context, keys []string) ([]storage.Record, error) {
	return s.store.Get(ctx, keys)
}

func (s *stateFile) Write(ctx context.Context, changes []storage.Change) ([]storage.Result, error) {
	return s.store.Write(ctx, changes)
}

// writeAll makes changes of the command's own.
func (s *stateFile) writeAll(ctx context.Context, changes []storage.Change) error {
	results, err := s.Write(ctx, changes)
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	return err
}

// create takes a file that was missing at the start, unless another run has filled it since.
func (s *stateFile) create(ctx context.Context) error {
	if s.store != nil {
		return nil
	}
	store, err := bolt.Open(s.path, bolt.Options{})
	if err != nil {
		return err
	}
	err = store.Scan(ctx, func(storage.Record) error {
		return errors.New("another run has created the file meanwhile, so this one has changed nothing; run it again")
	})
	if err != nil {
		return errors.Join(err, store.Close())
	}
	s.store = store
	return nil
}
