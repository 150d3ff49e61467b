// Package postgres is a [storage.Store] in one PostgreSQL table, for several
// replicas or more history than the Kubernetes API should hold.
//
// It works through database/sql, with the driver and the pool that the caller
// chose. Its statements expect PostgreSQL's default isolation, read committed.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/storage"
)

// Options adjust [New]. The zero value works.
type Options struct {
	// Table is "table" or "schema.table", in lower-case letters, digits and
	// underscores. Empty means "podfit_records".
	Table string
}

// Store keeps records in a table. Make one with [New].
type Store struct {
	db *sql.DB
	// table is quoted for use in a statement.
	table string
}

var _ storage.Store = (*Store)(nil)

var tableName = regexp.MustCompile(`^([a-z_][a-z0-9_]{0,62}\.)?[a-z_][a-z0-9_]{0,62}$`)

// New returns a store on db, which stays the caller's to close. It creates
// the table if there is none; otherwise it needs only the rights to select,
// insert, update and delete.
func New(ctx context.Context, db *sql.DB, options Options) (*Store, error) {
	if db == nil {
		return nil, errors.New("the database is nil")
	}
	table := cmp.Or(options.Table, "podfit_records")
	if !tableName.MatchString(table) {
		return nil, fmt.Errorf("table name %q: want table or schema.table, each up to 63 of a-z, 0-9 and _, and not a digit first", table)
	}
	switch err := db.PingContext(ctx); {
	case err != nil && strings.HasPrefix(err.Error(), "cannot parse"):
		// pgx quotes the address, and finds the password only in one that is well formed.
		return nil, errors.New("the address of PostgreSQL cannot be parsed, or names a file that cannot be read; " +
			"want postgres://USER:PASSWORD@HOST:5432/DATABASE?sslmode=require, with special characters percent-encoded")
	case err != nil:
		return nil, fmt.Errorf("reach PostgreSQL: %w", err)
	}
	store := &Store{db: db, table: `"` + strings.ReplaceAll(table, ".", `"."`) + `"`}
	if store.exec(ctx, probeSQL) == nil {
		return store, nil
	}
	// Creating fails if another replica does so at the same moment, and does
	// nothing if the name is taken by some other table. The probe decides.
	createErr := store.exec(ctx, createSQL)
	if err := store.exec(ctx, probeSQL); err != nil {
		return nil, fmt.Errorf("prepare table %s: %w", table, cmp.Or(createErr, err))
	}
	return store, nil
}

// Scan implements [storage.Store].
func (s *Store) Scan(ctx context.Context, visit func(storage.Record) error) error {
	return s.readRecords(ctx, visit, scanSQL)
}

// Get implements [storage.Store].
func (s *Store) Get(ctx context.Context, keys []string) ([]storage.Record, error) {
	// An invalid key cannot exist, and may not be text that PostgreSQL accepts.
	valid := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return storage.CheckKey(key) != nil })
	found := map[string]storage.Record{}
	err := s.readRecords(ctx, func(record storage.Record) error {
		record.Value = slices.Clone(record.Value)
		found[record.Key] = record
		return nil
	}, getSQL, list(valid))
	if err != nil {
		return nil, err
	}
	records := make([]storage.Record, len(keys))
	for i, key := range keys {
		records[i] = found[key]
		records[i].Key = key
	}
	return records, nil
}

func (s *Store) readRecords(ctx context.Context, visit func(storage.Record) error, statement string, args ...any) error {
	return s.query(ctx, statement, args, func(rows *sql.Rows) error {
		var record storage.Record
		if err := rows.Scan(&record.Key, &record.Version, (*sql.RawBytes)(&record.Value)); err != nil {
			return s.failure(ctx, err)
		}
		return visit(record)
	})
}

func (s *Store) exec(ctx context.Context, statement string) error {
	_, err := s.db.ExecContext(ctx, fmt.Sprintf(statement, s.table))
	return err
}

// query calls each for every row, and returns each's first error as it is.
func (s *Store) query(ctx context.Context, statement string, args []any, each func(*sql.Rows) error) error {
	rows, err := s.db.QueryContext(ctx, fmt.Sprintf(statement, s.table), args...)
	if err != nil {
		return s.failure(ctx, err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := each(rows); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return s.failure(ctx, err)
	}
	return nil
}

// failure prefers the context's error, which drivers report in various ways.
func (s *Store) failure(ctx context.Context, err error) error {
	return fmt.Errorf("table %s: %w", s.table, cmp.Or(ctx.Err(), err))
}
