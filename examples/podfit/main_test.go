package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// outcome is what a user sees of one run.
type outcome struct {
	code           int
	stdout, stderr string
}

func podfit(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func succeed(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	got := podfit(t, stdin, args...)
	require.Zero(t, got.code, got.stderr)
	return got
}

// requireFailure wants no result, and one line that holds the cause.
func (o outcome) requireFailure(t *testing.T, cause string) {
	t.Helper()
	require.NotZero(t, o.code)
	require.Contains(t, o.stderr, cause)
	require.Equal(t, 1, strings.Count(o.stderr, "\n"), o.stderr)
	require.Empty(t, o.stdout)
}

type estimate struct {
	Lower, Target, Upper, Current, Request, RequestToCome float64
	Status, Basis, Driver                                 string
	HistorySeconds                                        int
	Bounds                                                []struct {
		Bound  string
		Before float64
	}
}

type recommendation struct {
	Namespace, Kind, Workload, Container, NodeClass, Node, Pod, Basis string
	Pods                                                              int
	CPU, Memory                                                       *estimate
}

type recommendations []recommendation

func (o outcome) rows(t *testing.T) recommendations {
	t.Helper()
	var decoded struct{ Recommendations recommendations }
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &decoded))
	return decoded.Recommendations
}

func (r recommendations) find(t *testing.T, workload, class string) recommendation {
	t.Helper()
	i := slices.IndexFunc(r, func(row recommendation) bool { return row.Workload == workload && row.NodeClass == class })
	require.GreaterOrEqual(t, i, 0, "no row for %s on %q", workload, class)
	return r[i]
}

func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

const (
	// monday is 2026-01-05 00:00 UTC.
	monday      = 1767571200
	fleetHeader = "time,namespace,kind,workload,pod,container,node,node_class,node_cpu,node_memory,cpu,memory,oom_limit\n"
)

// fleetRows is a synthetic trace in half hours. The need of logs follows node
// cores, and web runs on one size of node, where it is killed once.
func fleetRows(hours int) []string {
	var rows []string
	for step := range 2 * hours {
		at, wobble := monday+1800*step, 1+float64(step*7%11)/100
		for _, node := range [][2]int{{2, 16}, {8, 16}, {32, 64}} {
			cores, gib := node[0], node[1]
			rows = append(rows, fmt.Sprintf("%d,mon,DaemonSet,logs,logs-%d,agent,n%[2]d,c%[2]d,%[2]d,%dGi,%.4f,%.1fMi,\n",
				at, cores, gib, 0.05*float64(cores)*wobble, 50*float64(cores)*wobble))
		}
		kill := ""
		if step == 9 {
			kill = "300Mi"
		}
		rows = append(rows, fmt.Sprintf("%d,shop,Deployment,web,web-%d,app,n8,c8,8,16Gi,%.4f,200Mi,%s\n", at, step/20, 0.5*wobble, kill))
	}
	return rows
}

func fleet(hours int) string { return fleetHeader + strings.Join(fleetRows(hours), "") }

func TestMisuseGetsOneMessageThatNamesTheCause(t *testing.T) {
	for args, cause := range map[string]string{
		"recommend":                               "give --trace, --prometheus",
		"replay":                                  "give --trace",
		"recommenx":                               "Did you mean this? recommend",
		"recommend --trace absent.csv":            "absent.csv",
		"recommend --trace a --trace b":           "only once",
		"recommend --trace - --output xml":        "want one of table, json, csv, html",
		"recommend --trace - --prune":             "need --state",
		"recommend --trace - --retention 0":       "above zero",
		"recommend --trace - --policy absent":     "absent",
		"recommend --trace - --state absent/s":    "cannot create the state file",
		"recommend --for-node big,96":             "want CLASS,CPU,MEMORY",
		"recommend --for-node ,96,192Gi":          "needs a name",
		"recommend --for-node big,192Gi,96":       `CPU "192Gi"`,
		"recommend --for-node big,96,192":         "with its unit",
		"recommend --for-node b,1e-999999999,1":   "is not a node's cores",
		"recommend --for-node big,96,192,gpu":     `memory "192"`,
		"recommend usage.csv":                     "needs a flag before it",
		"recommend --trace - --state -":           "needs a file",
		"recommend --top 0":                       "above zero",
		"recommend --cpu-price 0,03":              "such as 0.03",
		"recommend --history 14":                  "with a unit",
		"recommend --end yesterday":               "want a time",
		"recommend --prometheus a --prometheus b": "only once",
		"recommend --prometheus a":                "must look like",
		"replay --trace - --decisions -":          "needs a file",
	} {
		t.Run(args, func(t *testing.T) {
			podfit(t, fleet(1), strings.Fields(args)...).requireFailure(t, cause)
		})
	}
}

func TestDemoSaysThatItIsSyntheticAndShowsBothSizes(t *testing.T) {
	table := succeed(t, "", "demo").stdout
	assert.Contains(t, table, "synthetic")
	assert.Regexp(t, `MEMORY ONE SIZE +MEMORY`, table)
	assert.Regexp(t, `Total memory reserved: .* -\d+%`, table)

	rows := succeed(t, "", "demo", "--output", "json").rows(t)
	small := rows.find(t, "logs", "m.large").Memory
	assert.Less(t, 2*small.Target, small.Current)
	for workload, basis := range map[string]string{"logs": "trend-cores", "profiler": "trend-memory", "storage": "flat"} {
		assert.Equal(t, basis, rows.find(t, workload, "m.24xlarge").Basis)
	}
}

func TestProgressShowsOnATerminalOnlyAndClearsItself(t *testing.T) {
	var out strings.Builder
	c := &console{out: &out}
	c.progress("%d rows", 1)
	assert.Empty(t, out.String())

	c.terminal, c.due = true, time.Time{}
	c.progress("%d rows", 2)
	c.warn("a \x1b[2J name")
	assert.Equal(t, "\r2 rows\r      \rpodfit: warning: a \\x1b[2J name\n", out.String())
}
