package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
)

func newState(t *testing.T, trace string) string {
	t.Helper()
	state := filepath.Join(t.TempDir(), "state.db")
	succeed(t, trace, "recommend", "--trace", "-", "--state", state)
	return state
}

// assertHolds compares digests, so that a failure does not print two databases.
func assertHolds(t *testing.T, path, content string) {
	t.Helper()
	assert.Equal(t, sha256.Sum256([]byte(content)), sha256.Sum256([]byte(contentOf(t, path))), "the file was changed")
}

func answers(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	return succeed(t, stdin, append([]string{"recommend", "--nodes", "--for-node", "big,96,192Gi", "-o", "json"}, args...)...).stdout
}

func TestStoppingAtAnyPointChangesNoAnswer(t *testing.T) {
	rows := fleetRows(100)
	want := answers(t, fleetHeader+strings.Join(rows, ""), "--trace", "-")
	// A stride prime to the four rows of a step also stops between those.
	for stop := 1; stop < len(rows); stop += 13 {
		state := newState(t, fleetHeader+strings.Join(rows[:stop], ""))
		require.Equal(t, want, answers(t, fleetHeader+strings.Join(rows[stop:], ""), "--trace", "-", "--state", state), "stopped after row %d", stop)
	}

	state := filepath.Join(t.TempDir(), "state.db")
	for some := range slices.Chunk(rows, 37) {
		answers(t, fleetHeader+strings.Join(some, ""), "--trace", "-", "--state", state)
	}
	assert.Equal(t, want, answers(t, "", "--state", state), "stopped again and again")
}

func TestImportingATraceTwiceChangesNothing(t *testing.T) {
	state := newState(t, fleet(100))
	want, before := answers(t, "", "--state", state), contentOf(t, state)
	assert.Equal(t, want, answers(t, fleet(100), "--trace", "-", "--state", state))
	assert.Equal(t, want, answers(t, fleet(30), "--trace", "-", "--state", state))
	assertHolds(t, state, before)
}

func TestBadInputHarmsNoStateAndLeavesNoNewOne(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := io.WriteString(w, fleet(50))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	lastRow := func(at int64, usage string) string {
		return fleet(50) + fmt.Sprintf("%d,shop,Deployment,web,web-9,app,,,,,%s,\n", at, usage)
	}

	state := newState(t, fleet(2))
	before := contentOf(t, state)
	for name, bad := range map[string]struct{ trace, policy, cause string }{
		"future time":    {lastRow(time.Now().Add(2*time.Hour).Unix(), "1,1Gi"), "{}", "usage.csv: line 402: time is in the future"},
		"NaN":            {lastRow(monday, "NaN,1Gi"), "{}", `usage.csv: line 402: invalid value: cpu "NaN"`},
		"negative value": {lastRow(monday, "1,-1Gi"), "{}", `usage.csv: line 402: invalid value: memory "-1Gi" is negative`},
		"missing column": {"time,cpu\n60,1\n", "{}", `usage.csv: line 1: missing column "workload"`},
		"truncated gzip": {zipped.String()[:zipped.Len()-20], "{}", "gzip data is truncated"},
		"misspelt field": {fleet(50), "cpu:\n  maxx: 1\n", `policy.yaml: line 2: unknown field "cpu.maxx"`},
	} {
		t.Run(name, func(t *testing.T) {
			args := []string{"recommend", "--trace", tempFile(t, "usage.csv", bad.trace), "--policy", tempFile(t, "policy.yaml", bad.policy), "--state"}
			podfit(t, "", append(args, state)...).requireFailure(t, bad.cause)
			assertHolds(t, state, before)

			fresh := filepath.Join(t.TempDir(), "new.db")
			podfit(t, "", append(args, fresh)...).requireFailure(t, bad.cause)
			assert.NoFileExists(t, fresh)
		})
	}
}

func TestAStateAloneMustExist(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state.db")
	podfit(t, "", "recommend", "--state", state).requireFailure(t, state+": the state file is missing")
	assert.NoFileExists(t, state)
}

func TestALockedStateIsAnError(t *testing.T) {
	t.Parallel()
	state := newState(t, fleet(2))
	holder, err := bolt.Open(state, bolt.Options{})
	require.NoError(t, err)
	defer holder.Close()
	got := podfit(t, fleet(3), "recommend", "--trace", "-", "--state", state)
	got.requireFailure(t, "locked by another process")
	assert.Contains(t, got.stderr, state)
}

func TestADamagedStateIsAnErrorAndIsLeftAlone(t *testing.T) {
	whole := contentOf(t, newState(t, fleet(50)))
	for _, content := range []string{whole[:3*os.Getpagesize()], fleet(50)} {
		state := tempFile(t, "state.db", content)
		podfit(t, fleet(3), "recommend", "--trace", "-", "--state", state).requireFailure(t, state)
		assertHolds(t, state, content)
	}
}

func TestADamagedRecordIsNamedUntilItIsForgotten(t *testing.T) {
	const key = "history/shop/Deployment/web/app"
	state := newState(t, fleet(24))
	want := succeed(t, "", "recommend", "--state", state, "-o", "json").rows(t).find(t, "logs", "c8")
	store, err := bolt.Open(state, bolt.Options{})
	require.NoError(t, err)
	found, err := store.Get(t.Context(), []string{key})
	require.NoError(t, err)
	found[0].Value[len(found[0].Value)/2] ^= 1
	_, err = store.Write(t.Context(), []storage.Change{{Key: key, Value: found[0].Value, Expect: found[0].Version}})
	require.NoError(t, err)
	require.NoError(t, store.Close())

	for _, args := range [][]string{nil, {"--trace", "-"}, nil} {
		got := succeed(t, fleet(24), append([]string{"recommend", "--state", state, "-o", "json"}, args...)...)
		assert.Contains(t, got.stderr, "record "+key+": record is damaged")
		assert.Equal(t, want, got.rows(t).find(t, "logs", "c8"))
	}
	podfit(t, "", "recommend", "--state", state, "--forget", "history/mon/DaemonSet/logs/agent").requireFailure(t, "no damaged or newer record")
	assert.Empty(t, succeed(t, fleet(25), "recommend", "--state", state, "--trace", "-", "--forget", key).stderr)
	got := succeed(t, "", "recommend", "--state", state, "-o", "json")
	assert.Empty(t, got.stderr)
	assert.NotNil(t, got.rows(t).find(t, "web", "").Memory)
}

func TestIdleHistoryIsNamedAndKeptUntilPruned(t *testing.T) {
	state := newState(t, fleet(2))
	const row = "%d,mon,DaemonSet,logs,logs-2,agent,n2,c2,2,16Gi,0.1,100Mi,\n"
	later := fleetHeader + fmt.Sprintf(row+row, monday+40*86400, monday+40*86400+60)
	got := succeed(t, later, "recommend", "--trace", "-", "--state", state)
	assert.Contains(t, got.stderr, "mon/DaemonSet/logs/agent on c32, mon/DaemonSet/logs/agent on c8, shop/Deployment/web/app\n")
	assert.NotContains(t, got.stdout, "web")
	assert.Contains(t, succeed(t, "", "recommend", "--state", state, "--retention", "60d").stdout, "web")

	pruned := succeed(t, "", "recommend", "--state", state, "--prune")
	assert.Contains(t, pruned.stderr, "deleted from the state")
	assert.Equal(t, got.stdout, pruned.stdout)
	assert.NotContains(t, succeed(t, "", "recommend", "--state", state, "--retention", "60d").stdout, "web")
}

func TestAPolicyThatTheStateWasNotObservedUnderGetsAWarning(t *testing.T) {
	for text, trace := range map[string]string{"keyBy: pod": unevenPods(), "cpu: {followClock: true}": officeHours()} {
		const want = "has no effect on shop/StatefulSet/db: it needs usage observed under that policy"
		state, policy := newState(t, trace), tempFile(t, "policy.yaml", text)
		assert.Empty(t, succeed(t, "", "recommend", "--state", state).stderr, text)
		assert.Contains(t, succeed(t, "", "recommend", "--state", state, "--policy", policy).stderr, want, text)
		assert.Contains(t, succeed(t, trace, "recommend", "--state", state, "--policy", policy, "--trace", "-").stderr, want, "the same usage again, under %s", text)
		db := annotated(pod("db-0", "StatefulSet/db", app("")), `podfit.io/policy: "`+text+`"`)
		assert.Contains(t, succeed(t, db, "plan", "--objects", "-", "--state", state).stderr, want, text)

		fresh := tempFile(t, "state.db", "")
		assert.Empty(t, succeed(t, trace, "recommend", "--state", fresh, "--policy", policy, "--trace", "-").stderr, text)
		assert.Empty(t, succeed(t, "", "recommend", "--state", fresh, "--policy", policy).stderr, text)
	}
}

func recordsUnder(t *testing.T, state, prefix string) (found []storage.Record) {
	t.Helper()
	store, err := bolt.Open(state, bolt.Options{ReadOnly: true})
	require.NoError(t, err)
	defer store.Close()
	require.NoError(t, store.Scan(t.Context(), func(r storage.Record) error {
		if strings.HasPrefix(r.Key, prefix) {
			found = append(found, storage.Record{Key: r.Key, Value: bytes.Clone(r.Value), Version: r.Version})
		}
		return nil
	}))
	return found
}

// flipBit damages the one record under a prefix: the last byte of the text after turns from 2 to 3, for instance.
func flipBit(t *testing.T, state, prefix, after string) {
	t.Helper()
	record := recordsUnder(t, state, prefix)[0]
	require.Contains(t, string(record.Value), after)
	record.Value[bytes.Index(record.Value, []byte(after))+len(after)-1] ^= 1
	store, err := bolt.Open(state, bolt.Options{})
	require.NoError(t, err)
	defer store.Close()
	results, err := store.Write(t.Context(), []storage.Change{{Key: record.Key, Value: record.Value, Expect: record.Version}})
	require.NoError(t, err)
	require.NoError(t, results[0].Err)
}

func TestADamagedDateInTheNotesIsReportedAndPrunesNothing(t *testing.T) {
	for _, date := range []string{`"confirmed":"202`, `"newest":"202`} {
		own := newState(t, fleet(24))
		for _, state := range []string{own, releasedState(t, "8552142")} {
			before := recordsUnder(t, state, "history/")
			flipBit(t, state, "notes/", date)
			got := succeed(t, "", "recommend", "--state", state, "--prune")
			// Without a checksum, a newest sample that the history lacks may be one that was reset.
			if state == own || strings.Contains(date, "confirmed") {
				assert.Contains(t, got.stderr, "the stored notes are damaged")
			}
			assert.Empty(t, succeed(t, "", "recommend", "--state", state, "--prune").stderr)
			assert.Equal(t, before, recordsUnder(t, state, "history/"))
		}
	}
}

// podRows is one pod's synthetic usage over some days since monday.
func podRows(pod string, fromDay, toDay int, cores float64) string {
	var rows strings.Builder
	for step := 48 * fromDay; step < 48*toDay; step++ {
		fmt.Fprintf(&rows, "%d,shop,Deployment,web,%s,app,,,,,%g,300Mi,\n", monday+1800*step, pod, cores)
	}
	return rows.String()
}

func TestUsageThatComesOutOfOrderIsRefusedWithNothingChanged(t *testing.T) {
	stored := fleetHeader + podRows("a", 5, 10, 0.2) + podRows("c", 10, 15, 0.2)
	for name, older := range map[string]string{
		"earlier days":                  podRows("a", 0, 5, 2),
		"a pod beside a pruned one":     podRows("b", 5, 10, 2),
		"all of it again, and that pod": podRows("a", 5, 10, 0.2) + podRows("b", 5, 10, 2) + podRows("c", 10, 16, 0.2),
	} {
		t.Run(name, func(t *testing.T) {
			state := newState(t, stored)
			args := []string{"recommend", "--state", state, "--trace", "-", "--prune", "-o", "json"}
			succeed(t, stored, args...)
			succeed(t, stored, args...) // Repeats are in order, of pruned pods too.
			before := contentOf(t, state)
			podfit(t, fleetHeader+older, args...).requireFailure(t, "is new, but older than what has been imported")
			assertHolds(t, state, before)

			got := succeed(t, fleetHeader+older, append(args, "--allow-older")...)
			assert.Greater(t, got.rows(t).find(t, "web", "").CPU.HistorySeconds, 14*86400)
		})
	}
}

func TestAnotherWorkloadsUsageMayBeOlder(t *testing.T) {
	state := newState(t, fleetHeader+podRows("a", 5, 10, 0.2))
	older := strings.ReplaceAll(podRows("a", 0, 5, 0.2), "web", "api")
	assert.Empty(t, succeed(t, fleetHeader+older, "recommend", "--state", state, "--trace", "-").stderr)
}

// onFirstRead is an input that lets something happen while a run is under way.
type onFirstRead struct {
	io.Reader
	happen func()
}

func (r *onFirstRead) Read(p []byte) (int, error) {
	if r.happen != nil {
		r.happen()
		r.happen = nil
	}
	return r.Reader.Read(p)
}

func TestOfTwoRunsThatCreateOneStateTheLaterIsRefusedWhole(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state.db")
	args := []string{"recommend", "--trace", "-", "--state", state}
	var first string
	input := &onFirstRead{strings.NewReader(fleet(3)), func() {
		succeed(t, "time,workload,cpu,cpu_request\n1767571200,api,1,2\n", args...)
		first = contentOf(t, state)
	}}
	var stdout, stderr strings.Builder
	code := run(t.Context(), args, input, &stdout, &stderr)
	outcome{code, stdout.String(), stderr.String()}.requireFailure(t, "another run has created the file")
	assertHolds(t, state, first)
}

func TestAKillThatNothingGivesASizeIsNamed(t *testing.T) {
	got := succeed(t, "time,workload,cpu,oom_limit\n60,web,1,\n120,web,1,0\n", "recommend", "--trace", "-")
	assert.Contains(t, got.stderr, "dropped the OOM kills that have no limit")
}

func TestNoErrorRepeatsAPassword(t *testing.T) {
	t.Chdir(t.TempDir())
	refused := func(cause string, args ...string) {
		t.Helper()
		got := podfit(t, fleet(1), append([]string{"recommend", "--trace", "-"}, args...)...)
		got.requireFailure(t, cause)
		assert.NotContains(t, got.stderr, "s3cret")
	}
	for _, address := range []string{"postgres://u:s3cret@db/podfit", "postgresql://db/x?password=s3cret", "postgres://u:a s3cret@db", "host=db password = s3cret"} {
		refused("takes the path of a file", "--state", address)
	}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for text, cause := range map[string]string{
		"basic_auth: {username: u, password:s3cret}":         "line 1 is misspelt",
		"basic_auth:\n  username: u\n  password = s3cret: x": "line 3 is misspelt",
		"password = s3cret":                                     "line 1 is misspelt",
		"basic_auth:\n  pasword: s3cret":                        "line 2 is misspelt",
		"proxy_url: http://u:s3cret^@proxy":                     "is misspelt",
		"tls_config: {min_version: s3cret}":                     "is misspelt",
		"basic_auth: {username: u, password_file: s3cret}":      "cannot read a file",
		"basic_auth: {password: s3cret, password_file: s3cret}": "at most one of",
	} {
		refused(cause, "--prometheus", server.URL, "--http-config", tempFile(t, "http.yaml", text))
	}
	refused("takes the path of a YAML file", "--prometheus", server.URL, "--http-config", "{bearer_token: s3cret}")
}
