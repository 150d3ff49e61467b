package postgres

import (
	"context"
	"database/sql"
	"strconv"

	"github.com/podfit/podfit/storage"
)

// statementSize is the most bytes of keys and values in one statement.
const statementSize = 4 << 20

// Write implements [storage.Store]. It takes one round trip for each kind of
// change (create, replace, delete) and for each 4 MiB.
func (s *Store) Write(ctx context.Context, changes []storage.Change) ([]storage.Result, error) {
	results, valid := storage.Screen(changes)
	pending := map[string]*batch{}
	var batches []*batch
	for _, i := range valid {
		change := changes[i]
		// It stays a conflict unless a statement returns its key.
		results[i].Err = storage.ErrConflict
		if change.Expect != "" && storage.CheckKey(string(change.Expect)) != nil {
			continue // not a version of ours, and not fit for a list
		}
		if change.Delete {
			change.Value = nil
		}
		statement, size := statementFor(change), len(change.Key)+len(change.Value)
		b := pending[statement]
		if b == nil || b.size+size > statementSize {
			b = &batch{statement: statement, results: map[string]*storage.Result{}}
			if !change.Delete {
				b.version = storage.NewVersion()
			}
			pending[statement], batches = b, append(batches, b)
		}
		b.changes, b.results[change.Key] = append(b.changes, change), &results[i]
		b.size += size
	}

	for _, b := range batches {
		if err := s.send(ctx, b); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func statementFor(change storage.Change) string {
	switch {
	case change.Delete && change.Expect == "":
		return absentSQL
	case change.Delete:
		return deleteSQL
	case change.Expect == "":
		return insertSQL
	default:
		return updateSQL
	}
}

// batch is the changes that one statement makes.
type batch struct {
	statement string
	version   storage.Version
	changes   []storage.Change
	results   map[string]*storage.Result
	size      int
}

func (s *Store) send(ctx context.Context, b *batch) error {
	var keys, expects, starts, sizes []string
	values := make([]byte, 0, b.size)
	for _, change := range b.changes {
		keys = append(keys, change.Key)
		expects = append(expects, string(change.Expect))
		starts = append(starts, strconv.Itoa(len(values)+1)) // SQL counts from 1
		sizes = append(sizes, strconv.Itoa(len(change.Value)))
		values = append(values, change.Value...)
	}
	args := []any{list(keys), list(expects), list(starts), list(sizes), string(b.version), values}
	return s.query(ctx, b.statement, args, func(rows *sql.Rows) error {
		var key string
		if err := rows.Scan(&key); err != nil {
			return s.failure(ctx, err)
		}
		if result, ok := b.results[key]; ok {
			*result = storage.Result{Version: b.version}
		}
		return nil
	})
}
