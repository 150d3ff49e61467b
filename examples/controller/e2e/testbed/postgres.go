package testbed

import (
	"database/sql"
	"os"
	"os/exec"
	"syscall"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

// nobody is the user and group that PostgreSQL runs as when the test is root.
const nobody = 65534

// StartPostgres starts an empty PostgreSQL and returns its superuser's URL.
func StartPostgres(tb testing.TB) string {
	tb.Helper()
	const install = "PostgreSQL (on Debian, add /usr/lib/postgresql/*/bin to PATH)"
	initdb, postgres := testenv.Program(tb, "initdb", install), testenv.Program(tb, "postgres", install)

	folder, err := os.MkdirTemp("", "postgres") //nolint:usetesting // another user cannot enter tb.TempDir
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, os.RemoveAll(folder)) })
	unprivileged := func(program string, args ...string) *exec.Cmd {
		command := Command(program, args...)
		command.Dir = folder
		if os.Geteuid() == 0 {
			require.NoError(tb, os.Chown(folder, nobody, nobody))
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return command
	}

	output, err := unprivileged(initdb, "--pgdata=data", "--username=postgres", "--auth=trust",
		"--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput()
	require.NoError(tb, err, "initdb: %s", output)

	port := FreePort(tb)
	server := Start(tb, unprivileged(postgres, "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""))
	url := "postgres://postgres@127.0.0.1:" + port + "/postgres?sslmode=disable"
	server.Await(tb, OpenDatabase(tb, url).PingContext)
	return url
}

// OpenDatabase returns a pool of its own, which is closed when the test ends.
func OpenDatabase(tb testing.TB, url string) *sql.DB {
	tb.Helper()
	db, err := sql.Open("pgx", url)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, db.Close()) })
	return db
}
