package trace_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/trace"
)

func TestWhatTheContainerHadReachesItsSample(t *testing.T) {
	got := read(t, "time,workload,node_class,node_family,memory,cpu_request,memory_request,cpu_limit,memory_limit,uptime,revision,whole_run\n"+
		"1767603600,build,g5,gpu,1Gi,500m,2Gi,2,4Gi,90,app:v2,TRUE\n")
	assert.Equal(t, "gpu", got[0].container.Node.Family)
	assert.Equal(t, recommender.Sample{
		Time: nine(), Memory: recommender.Measured(1 << 30), CPURequest: 0.5, MemoryRequest: 2 << 30, CPULimit: 2, MemoryLimit: 4 << 30,
		Uptime: 90 * time.Second, Revision: "app:v2", WholeRun: true,
	}, got[0].sample)
}

func TestAColumnInAnotherUnitIsRefusedWithTheLikelyOne(t *testing.T) {
	for content, want := range map[string]string{
		"time,workload,memory\n60,a,300.5\n120,a,0\n":            `memory "300.5" is too few bytes, as on nearly all rows; if the column is in MiB, write it like 300.5Mi`,
		"time,workload,memory\n60,a,1.5\n":                       "like 1.5Gi",
		"time,workload,memory\n60,a,307200\n":                    "like 307200Ki",
		"time,workload,memory,memory_limit\n60,a,1Gi,2048\n":     `memory_limit "2048" is too few bytes`,
		"time,workload,memory,node_memory\n60,a,1Gi,64\n":        "like 64Gi",
		"time,workload,memory,node_memory\n60,a,1Gi,16393220\n":  "like 16393220Ki",
		"time,workload,memory,node_memory\n60,a,1Gi,263000000\n": "is more than node_memory",
		"time,workload,cpu,node_cpu\n60,a,250,4\n":               "if it is in millicores",
		"time,workload,cpu,node_cpu\n60,a,1,4000\n":              "like 4000m",
		"time,workload,cpu\n60,a,250000000\n":                    "like 250000000n",
		"time;workload;cpu;memory\n60;a;0,25;300.000 Ki\n":       `memory "300.000 Ki" is ambiguous`,
		"time;workload;memory\n60;a;300.000 Ki\n":                `memory "300.000 Ki" is ambiguous`,
		"time,workload,cpu\n20260101,a,1\n20260102,a,1\n":        "a date without dashes",
		"time,workload,cpu\n2026010109,a,1\n":                    "a date without dashes",
		"time,workload,cpu\n202601010900,a,1\n":                  "a date without dashes",
		"time,workload,cpu\n20260101090000,a,1\n":                "a date without dashes",
		"time,workload,cpu,uptime\n60,a,1,5m\n":                  "is not the seconds since",
		"time,workload,cpu,uptime\n60,a,1,1767603600\n":          "is not the seconds since",
		"time,workload,cpu,whole_run\n60,a,1,maybe\n":            "neither true nor false",
		"time,workload,memory (MiB)\n60,a,1\n":                   "a unit goes with each value",
		"Top\nTIME  WORKLOAD  CPU(cores)\n60    a         1\n":   "line 2: only spaces part the columns",
	} {
		var got recorder
		_, err := trace.Read(t.Context(), strings.NewReader(content), &got, trace.Options{Now: nine()})
		require.ErrorContains(t, err, want, content)
		assert.Empty(t, got.events)
	}
}

func TestCPUFarAboveItsOwnLimitIsRefusedAsMillicores(t *testing.T) {
	for content, want := range map[string]string{
		"time,workload,cpu,cpu_limit\n60,a,250.5,500m\n":                  `line 2: invalid value: cpu "250.5" is over 20 times cpu_limit, as on most rows; if the column is in millicores, write it like 250.5m`,
		"time,workload,cpu,cpu_limit\n60,a,25,0.5\n60,b,25,\n60,c,25,0\n": "like 25m",
		"time,workload,cpu,cpu_request,cpu_limit\n60,a,0.1,200,1\n":       `cpu_request "200" is over 20 times cpu_limit`,
		"time,workload,cpu,cpu_limit\n60,a,250000000,1\n":                 "like 250000000n",
	} {
		_, err := trace.Read(t.Context(), strings.NewReader(content), &recorder{}, trace.Options{})
		require.ErrorIs(t, err, recommender.ErrInvalidValue, content)
		assert.ErrorContains(t, err, want)
	}
}

func TestCPUMayOvershootItsLimitOrDateFromBeforeACut(t *testing.T) {
	const doubt = `line 2: cpu "4" is read as cores, and is far above cpu_limit; if it is in millicores, write it like 250m (rows like it: 1)`
	for rows, want := range map[string]string{
		"60,a,0.6,500m\n":               "",
		"60,a,2,500m\n":                 "",
		"60,a,4000m,100m\n":             "",
		"60,a,4,500m\n":                 doubt,
		"60,a,4,100m\n120,a,0.1,100m\n": doubt,
	} {
		stats, err := trace.Read(t.Context(), strings.NewReader("time,workload,cpu,cpu_limit\n"+rows), &recorder{}, trace.Options{})
		require.NoError(t, err, rows)
		assert.Equal(t, want, strings.Join(stats.Doubts, "\n"), rows)
	}
}

func TestOneWrongRowDoesNotCondemnItsColumn(t *testing.T) {
	assert.Len(t, read(t, "time,workload,cpu,memory,node_cpu,node_memory\n60,a,1,1Gi,16000,64Ti\n120,a,1,1P,16,64Gi\n180,a,1,1Gi,16,64Gi\n"), 3)
}

func TestValuesThatAreOnlyJustPossibleAreReadAndNamed(t *testing.T) {
	for content, want := range map[string]string{
		"time,workload,cpu\n60,a,250\n120,a,300\n":    `line 2: cpu "250" is read as cores; if it is in millicores, write it like 250m (rows like it: 2)`,
		"time,workload,memory\n60,a,1Gi\n60,b,300\n":  `line 3: memory "300" is read as bytes, and is less than one page; if it is in MiB, write it like 300Mi (rows like it: 1)`,
		"time,workload,cpu\n60,a,250.5\n120,a,300\n":  "",
		"time,workload,cpu,node_cpu\n60,a,64,96\n":    "",
		"time,workload,memory\n60,a,300Ki\n120,a,0\n": "",
	} {
		stats, err := trace.Read(t.Context(), strings.NewReader(content), &recorder{}, trace.Options{})
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(stats.Doubts, "\n"))
	}
}
