// The conformance suite runs against a real server, in examples/controller/e2e.

package postgres_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage/postgres"
)

var errUnreachable = errors.New("connection refused")

type unreachable struct{ driver.Connector }

func (unreachable) Connect(context.Context) (driver.Conn, error) { return nil, errUnreachable }

func TestTableNameThatCouldAlterAStatementIsRefused(t *testing.T) {
	db := sql.OpenDB(unreachable{})
	defer db.Close()
	for _, table := range []string{`a"; DROP TABLE b; --`, "a b", "a\n", "Records", "1a", "a.b.c", "a.", strings.Repeat("a", 64)} {
		_, err := postgres.New(t.Context(), db, postgres.Options{Table: table})
		require.ErrorContains(t, err, "table name", table)
	}
}

func TestDatabaseThatCannotBeReachedFailsAtOnce(t *testing.T) {
	db := sql.OpenDB(unreachable{})
	defer db.Close()
	_, err := postgres.New(t.Context(), db, postgres.Options{})
	require.ErrorIs(t, err, errUnreachable)

	_, err = postgres.New(t.Context(), nil, postgres.Options{})
	require.ErrorContains(t, err, "nil")
}
