package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/internal/scale"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/postgres"
	"github.com/podfit/podfit/storage/storagetest"
)

func newPostgresStore(tb testing.TB, url, table string) *postgres.Store {
	tb.Helper()
	store, err := postgres.New(tb.Context(), testbed.OpenDatabase(tb, url), postgres.Options{Table: table})
	require.NoError(tb, err)
	return store
}

func TestPostgresStore(t *testing.T) {
	url := testbed.StartPostgres(t)
	admin := testbed.OpenDatabase(t, url)
	execute := func(t *testing.T, statements string) {
		t.Helper()
		_, err := admin.ExecContext(t.Context(), statements)
		require.NoError(t, err)
	}

	t.Run("keeps the contract", func(t *testing.T) {
		storagetest.Run(t, func(t *testing.T) (storage.Store, storage.Store) {
			execute(t, "DROP TABLE IF EXISTS podfit_records")
			// The second prepares no statements, as behind a connection pooler.
			return newPostgresStore(t, url, ""), newPostgresStore(t, url+"&default_query_exec_mode=simple_protocol", "")
		})
	})

	t.Run("keeps followers equal to the leader, or aware that they are stale", func(t *testing.T) {
		replicatest.Run(t, 3, func(t *testing.T) storage.Store {
			execute(t, "DROP TABLE IF EXISTS podfit_records")
			return newPostgresStore(t, url, "")
		})
	})

	t.Run("splits a batch that is too large for one statement", func(t *testing.T) {
		store := newPostgresStore(t, url, "large")
		changes := syntheticChanges(20, storage.MaxValueSize)
		rewrite(t, store, changes)
		rewrite(t, store, changes)
		requireStored(t, store, changes)
	})

	t.Run("lets replicas start together", func(t *testing.T) {
		var replicas errgroup.Group
		for range 8 {
			replicas.Go(func() error {
				_, err := postgres.New(t.Context(), admin, postgres.Options{Table: "together"})
				return err
			})
		}
		require.NoError(t, replicas.Wait())
	})

	t.Run("does not deadlock on batches that mix kinds of change", func(t *testing.T) {
		store := newPostgresStore(t, url, "mixed")
		var keys []string
		for _, change := range syntheticChanges(200, 0) {
			keys = append(keys, change.Key)
		}
		var writers errgroup.Group
		for writer := range 4 {
			writers.Go(func() error {
				for round := range 20 {
					records, err := store.Get(t.Context(), keys)
					if err != nil {
						return err
					}
					changes := make([]storage.Change, len(records))
					for i, record := range records {
						changes[i] = storage.Change{Key: record.Key, Expect: record.Version, Delete: (i+writer+round)%3 == 0}
					}
					if _, err := store.Write(t.Context(), changes); err != nil {
						return err
					}
				}
				return nil
			})
		}
		require.NoError(t, writers.Wait())
	})

	t.Run("needs no right to create once the table exists", func(t *testing.T) {
		execute(t, `CREATE ROLE app LOGIN; CREATE SCHEMA "user"; GRANT USAGE ON SCHEMA "user" TO app`)
		appURL := strings.Replace(url, "postgres@", "app@", 1)
		_, err := postgres.New(t.Context(), testbed.OpenDatabase(t, appURL), postgres.Options{Table: "user.order"})
		require.ErrorContains(t, err, "permission denied for schema user")

		newPostgresStore(t, url, "user.order")
		execute(t, `GRANT SELECT, INSERT, UPDATE, DELETE ON "user"."order" TO app`)
		store, changes := newPostgresStore(t, appURL, "user.order"), syntheticChanges(3, 10)
		rewrite(t, store, changes)
		rewrite(t, store, changes)
		requireStored(t, store, changes)
	})

	t.Run("reads and writes a table of the first format", func(t *testing.T) {
		execute(t, `CREATE TABLE first (key text COLLATE "C" PRIMARY KEY, version text NOT NULL, value bytea NOT NULL);
			INSERT INTO first VALUES ('a', 'v1', 'hello')`)
		store, changes := newPostgresStore(t, url, "first"), []storage.Change{{Key: "a", Value: []byte("hello"), Expect: "v1"}}
		requireStored(t, store, changes)
		rewrite(t, store, changes)
	})

	t.Run("refuses another program's table", func(t *testing.T) {
		execute(t, "CREATE TABLE settings (key text PRIMARY KEY, value text)")
		_, err := postgres.New(t.Context(), admin, postgres.Options{Table: "settings"})
		require.ErrorContains(t, err, `column "version" does not exist`)
	})

	t.Run("stops waiting for a lock when the context ends", func(t *testing.T) {
		store := newPostgresStore(t, url, "blocked")
		tx, err := admin.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		_, err = tx.ExecContext(t.Context(), "LOCK TABLE blocked")
		require.NoError(t, err)

		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err = store.Write(ctx, syntheticChanges(1, 1))
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		require.NoError(t, tx.Rollback())
	})
}

func TestAMalformedAddressOfPostgresIsNotRepeated(t *testing.T) {
	for _, address := range []string{"host=127.0.0.1 password = s3cret port=x", "postgres://u:s3cret/x@127.0.0.1/db", "postgres://127.0.0.1/db?password=s3cret&sslmode=x"} {
		_, err := postgres.New(t.Context(), testbed.OpenDatabase(t, address), postgres.Options{})
		require.ErrorContains(t, err, "cannot be parsed")
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func BenchmarkPostgresStore(b *testing.B) {
	url := testbed.StartPostgres(b)
	for _, records := range []int{2000, 20000} {
		benchmarkStore(b, newPostgresStore(b, url, fmt.Sprint("records", records)), records)
	}
}

// BenchmarkPostgresCluster saves a synthetic cluster with eight days of history, after each container has had a sample.
func BenchmarkPostgresCluster(b *testing.B) {
	for _, nodes := range []int{100, 5000} {
		b.Run(fmt.Sprint(30*nodes, "-pods"), func(b *testing.B) {
			url := testbed.StartPostgres(b)
			db := testbed.OpenDatabase(b, url)
			number := func(query string) (n float64) {
				require.NoError(b, db.QueryRowContext(b.Context(), query).Scan(&n))
				return n
			}
			const logSize = "SELECT pg_current_wal_lsn() - '0/0'"
			cluster := scale.NewCluster(b, nodes, newPostgresStore(b, url, ""))
			for range 8 * 8 {
				cluster.Round(b, 3*time.Hour, false)
			}
			require.NoError(b, cluster.Save(b.Context()))
			before := number(logSize)
			for b.Loop() {
				b.StopTimer()
				cluster.Round(b, time.Minute, false)
				b.StartTimer()
				require.NoError(b, cluster.Save(b.Context()))
			}
			b.ReportMetric((number(logSize)-before)/1e6/float64(b.N), "WAL-MB/op")
			b.ReportMetric(number("SELECT count(*) FROM podfit_records"), "records")
			b.ReportMetric(number("SELECT sum(length(key) + length(value)) FROM podfit_records")/1e6, "records-MB")
			b.ReportMetric(number("SELECT pg_total_relation_size('podfit_records')")/1e6, "table-MB")
		})
	}
}
