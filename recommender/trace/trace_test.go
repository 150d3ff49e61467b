package trace_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/trace"
)

type event struct {
	container recommender.Container
	sample    recommender.Sample
	kill      recommender.OOMKill
}

type recorder struct {
	events []event
	err    error
}

func (r *recorder) Observe(c recommender.Container, s recommender.Sample) error {
	r.events = append(r.events, event{container: c, sample: s})
	return r.err
}

func (r *recorder) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	r.events = append(r.events, event{container: c, kill: kill})
	return r.err
}

func nine() time.Time { return time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC) }

func read(t *testing.T, content string) []event {
	t.Helper()
	var got recorder
	_, err := trace.Read(t.Context(), strings.NewReader(content), &got, trace.Options{})
	require.NoError(t, err)
	return got.events
}

func zipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return out.String()
}

func longTrace(rows int) string {
	var out strings.Builder
	out.WriteString("time,workload,cpu\n")
	for i := range rows {
		fmt.Fprintf(&out, "%d,w%d,0.5\n", 1767603600+i/7*60, i%7)
	}
	return out.String()
}

func TestEveryColumnReachesTheObserver(t *testing.T) {
	const content = `time,namespace,kind,workload,pod,container,node,node_class,node_cpu,node_memory,cpu,memory,oom_limit,cpu_request,memory_request,note
1767603600,mon,DaemonSet,logs,logs-a,agent,n1,m.large,2,8Gi,250m,1.5Gi,2Gi,100m,,hello
1767603660,mon,DaemonSet,logs,logs-b,agent,n2,,4,16Gi,0,,,,,
`
	var got recorder
	var requests []recommender.Reading
	stats, err := trace.Read(t.Context(), strings.NewReader(content), &got, trace.Options{
		OnRequests: func(_ recommender.Container, _ time.Time, cpu, memory recommender.Reading) {
			requests = append(requests, cpu, memory)
		},
	})
	require.NoError(t, err)

	logs := recommender.Workload{Namespace: "mon", Kind: "DaemonSet", Name: "logs"}
	a := recommender.Container{Workload: logs, Name: "agent", Pod: "logs-a", Node: recommender.Node{Name: "n1", Class: "m.large", CPU: 2, Memory: 8 << 30}}
	b := recommender.Container{Workload: logs, Name: "agent", Pod: "logs-b", Node: recommender.Node{Name: "n2", Class: "4cpu-16Gi", CPU: 4, Memory: 16 << 30}}
	later := nine().Add(time.Minute)
	assert.Equal(t, []event{
		{container: a, sample: recommender.Sample{Time: nine(), CPU: recommender.Measured(0.25), Memory: recommender.Measured(1.5 * (1 << 30)), CPURequest: 0.1}},
		{container: a, kill: recommender.OOMKill{Time: nine(), Limit: 2 << 30}},
		{container: b, sample: recommender.Sample{Time: later, CPU: recommender.Measured(0)}},
	}, got.events)
	assert.Equal(t, []recommender.Reading{recommender.Measured(0.1), {}}, requests)
	assert.Equal(t, trace.Stats{Rows: 2, First: nine(), Last: later, IgnoredColumns: []string{"note"}}, stats)
}

func TestTheLargerOfTwoRowsForOneMomentComesFirst(t *testing.T) {
	var got recorder
	stats, err := trace.Read(t.Context(), strings.NewReader("time,workload,memory\n60,a,1Gi\n60,a,2Gi\n60,a,1Gi\n"), &got, trace.Options{})
	require.NoError(t, err)
	assert.Equal(t, recommender.Measured(2<<30), got.events[0].sample.Memory)
	assert.Equal(t, 1, stats.Conflicts)
}

func TestBadInputNamesItsCauseAndDeliversNothing(t *testing.T) {
	const good = "time,workload,cpu,memory\n1767603600,web,0.5,1Gi\n"
	long := zipped(longTrace(5000))
	for content, want := range map[string]string{
		"":                             "the file is empty",
		"time,workload,cpu\n":          "no rows below the header",
		"time,workload,cpu\n60,web,\n": "no row has a value",
		"Usage\nwhen,workload,cpu\n":   `line 2: missing column "time" in the header "when,workload,cpu"`,
		"time;cpu\n":                   `line 1: missing column "workload"`,
		"time,workload,mem\n":          `missing column "cpu" or "memory"`,
		"time,workload,cpu,CPU\n":      `column "cpu" appears twice`,
		"\x28\xb5\x2f\xfd\x00":         "neither CSV text nor gzip",
		"PK\x03\x04":                   "save the table as CSV",
		long[:len(long)/2]:             "gzip data is truncated",
		long[:len(long)-3]:             "gzip data is truncated",
		long[:5]:                       "gzip data is truncated",

		good + "1767603660,web,NaN,1\n":            `line 3: invalid value: cpu "NaN" is not a number`,
		good + "1767603660,web,+Inf,1\n":           `cpu "+Inf" is not a number`,
		good + "1767603660,web,0x1p4,1\n":          `cpu "0x1p4" is not a number`,
		good + "1767603660,web,1,-5Mi\n":           `memory "-5Mi" is negative`,
		good + "1767603660,web,1,1e999999999\n":    `memory "1e999999999" is too large`,
		good + "1767603660,web,1,9Ei\n":            `memory "9Ei" is too large`,
		good + "1767603660,web,1,512m\n":           "thousandths of a byte",
		good + "1767603660,web,1,512MB\n":          "ambiguous unit",
		good + "1767603660,web,250M,1\n":           "millicores like 250m",
		good + "1767603660,web,\"1,125\",1\n":      `line 3: invalid value: cpu "1,125" is ambiguous`,
		good + "1767603660,web,1,\"1,125Mi\"\n":    `memory "1,125Mi" is ambiguous`,
		good + "1767603660,web,0,5,\n":             "line 3: the row has 5 fields but the header has 4",
		good + "1767603660,web,0":                  "line 3: the row has 3 fields",
		good + "1767603660,\"web,1,1\n\n":          "line 3: extraneous or missing \"",
		good + "1767603660,,1,1\n":                 `workload "" is empty`,
		good + "1767603660,caf\xe9,1,1\n":          "save the file as UTF-8",
		good + "Total,,1,1\n":                      `time "Total" is not Unix seconds`,
		good + "05/01/2026 09:00,web,1,1\n":        "whether day or month comes first",
		good + "2026-01-05 09:00:00 CET,web,1,1\n": "is not Unix seconds",
		good + "1767603660000000,web,1,1\n":        "outside the years",
		good + "2026-01-05 10:00:01,web,1,1\n":     "line 3: time is in the future",

		good + "60," + strings.Repeat("x", 254) + ",1,1\n":    "over 253 bytes",
		good + "60,web," + strings.Repeat("1", 65) + ",1\n":   "too long for a number",
		good + "60,\"" + strings.Repeat("x\n", 1<<20):         "line 3: the row is over 1 MiB",
		"time,workload,cpu\n46027.375,web,1\n":                "spreadsheet's day number",
		"time,workload,cpu\n1.7676E+09,web,1\n":               "has lost digits",
		"time,workload,oom_limit\n60,a,0\n120,a,0\n180,a,0\n": "leave the cell empty where there was no kill",
		"time;workload;memory\n60;a;1,5Gi\n120;a;1.024Mi\n":   `line 3: invalid value: memory "1.024Mi" is ambiguous`,
	} {
		t.Run(want, func(t *testing.T) {
			var got recorder
			_, err := trace.Read(t.Context(), strings.NewReader(content), &got, trace.Options{Name: "usage.csv", Now: nine()})
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, "usage.csv: ")
			assert.Empty(t, got.events)
		})
	}
}

func TestErrorsKeepTheirCause(t *testing.T) {
	try := func(ctx context.Context, r io.Reader, into *recorder) error {
		_, err := trace.Read(ctx, r, into, trace.Options{Now: nine()})
		return err
	}
	rows := func(row string) io.Reader { return strings.NewReader("time,workload,cpu\n" + row) }
	fault := errors.New("fault")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()

	require.ErrorIs(t, try(t.Context(), rows("60,a,-1"), &recorder{}), recommender.ErrInvalidValue)
	require.ErrorIs(t, try(t.Context(), rows("2100-01-01,a,1"), &recorder{}), recommender.ErrFutureTime)
	require.ErrorIs(t, try(t.Context(), io.MultiReader(rows("60,a,1\n"), iotest.ErrReader(fault)), &recorder{}), fault)
	require.ErrorIs(t, try(cancelled, rows("60,a,1"), &recorder{}), context.Canceled)
	require.EqualError(t, try(t.Context(), rows("120,a,1\n60,a,1"), &recorder{err: fault}), "trace: line 3: fault")
}

func TestALongTraceReportsProgressAndLeavesNoFile(t *testing.T) {
	const rows = 70_000
	content, dir := longTrace(rows), t.TempDir()
	t.Setenv("TMPDIR", dir)
	var got counter
	var checked, delivered int
	_, err := trace.Read(t.Context(), strings.NewReader(content), &got, trace.Options{
		OnProgress: func(c, d int) { checked, delivered = c, d },
	})
	require.NoError(t, err)
	assert.Equal(t, rows, got.samples)
	assert.Equal(t, rows, checked)
	assert.InDelta(t, rows, delivered, 5000)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)

	t.Setenv("TMPDIR", filepath.Join(dir, "absent"))
	_, err = trace.Read(t.Context(), strings.NewReader(content), &got, trace.Options{})
	require.ErrorContains(t, err, "temporary directory")
}

func TestMemoryDoesNotGrowWithTheTrace(t *testing.T) {
	input := strings.NewReader(longTrace(280_000))
	var heap []uint64
	_, err := trace.Read(t.Context(), input, &counter{}, trace.Options{OnProgress: func(checked, delivered int) {
		if rows := cmp.Or(delivered, checked); rows > 0 && rows%(1<<16) == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = append(heap, stats.HeapAlloc)
		}
	}})
	require.NoError(t, err)
	require.Len(t, heap, 8)
	assert.Less(t, slices.Max(heap), heap[0]+1<<20)
}

type counter struct{ samples int }

func (c *counter) Observe(recommender.Container, recommender.Sample) error {
	c.samples++
	return nil
}

func (*counter) ObserveOOM(recommender.Container, recommender.OOMKill) error { return nil }
