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
		"time,workload,memory\n60,a,300.5\n120,a,0\n":            `memory "300.5" is very few bytes, as on most rows; if the column is in MiB, write it like 300.5Mi`,
		"time,workload,memory\n60,a,1.5\n":                       "like 1.5Gi",
		"time,workload,memory\n60,a,307200\n":                    "like 307200Ki",
		"time,workload,memory,memory_limit\n60,a,1Gi,2048\n":     `memory_limit "2048" is very few bytes`,
		"time,workload,memory,node_memory\n60,a,1Gi,64\n":        "like 64Gi",
		"time,workload,memory,node_memory\n60,a,1Gi,16393220\n":  "like 16393220Ki",
		"time,workload,memory,node_memory\n60,a,1Gi,263000000\n": "is far above its node_memory, as on most rows; check the units of both",
		"time,workload,cpu,node_cpu\n60,a,250,4\n":               "if the column is in millicores",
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

func TestAColumnThatItsOwnRowsContradictIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		"cpu,cpu_request\n60,a,250.5,500m\n":                    `line 2: invalid value: cpu "250.5" is far above its cpu_request, as on most rows; if the column is in millicores, write it like 250.5m`,
		"cpu,cpu_request\n60,a,1000.25,0.5\n120,a,1030.5,0.5\n": "if it is a counter of CPU seconds, export its rate",
		"cpu,cpu_limit\n60,a,25,0.5\n":                          "like 25m",
		"cpu,cpu_limit\n60,a,250000000,1\n":                     "like 250000000n",
		"cpu,cpu_request,cpu_limit\n60,a,0.1,200,1\n":           `cpu_request "200" is far above its cpu_limit`,
		"memory,memory_request\n60,a,2097152,4Gi\n":             `memory "2097152" is far below its memory_request, as on most rows; if the column is in KiB, write it like 2097152Ki`,
		"memory,memory_limit\n60,a,12,16Mi\n":                   "like 12Mi",
		"memory,memory_limit\n60,a,12,16Gi\n":                   "like 12Gi",
	} {
		_, err := trace.Read(t.Context(), strings.NewReader("time,workload,"+content), &recorder{}, trace.Options{})
		require.ErrorIs(t, err, recommender.ErrInvalidValue, content)
		assert.ErrorContains(t, err, want)
	}
}

func TestOneMessageHasTheWholeRemedy(t *testing.T) {
	for content, wants := range map[string][]string{
		"timestamp,service,mem\n60,a,1Gi\n":                           {`"time" and "workload" and "cpu" or "memory"`, "rename the unknown columns (timestamp, service, mem)"},
		"Time,app,proxy\n60,1Gi,2Gi\n":                                {"one row for each container and time"},
		"time,workload,cpu,memory,memory_request\n60,a,2e8,300,512\n": {"2e8n", "300Mi", "512Mi"},
		"time,workload,memory\n46027.375,a,300\n":                     {"day number", "300Mi"},
	} {
		_, err := trace.Read(t.Context(), strings.NewReader(content), &recorder{}, trace.Options{})
		for _, want := range wants {
			assert.ErrorContains(t, err, want)
		}
	}
}

func doubtsOf(t *testing.T, content string) string {
	t.Helper()
	stats, err := trace.Read(t.Context(), strings.NewReader("time,workload,"+content), &recorder{}, trace.Options{})
	require.NoError(t, err, content)
	return strings.Join(stats.Doubts, "\n")
}

func TestOddValuesThatTheirRowVouchesForAreReadWithoutAWord(t *testing.T) {
	for _, content := range []string{
		"memory,memory_request,memory_limit\n60,pause,507904,1Mi,4Mi\n",
		"cpu,cpu_limit,node_cpu\n60,unenforced,2.25,0.1,16\n",
		"cpu,node_cpu\n60,whole-node,2.003,2\n",
		"cpu,node_cpu\n60,large,64,96\n",
		"cpu,cpu_request\n60,large,64,48000m\n",
		"cpu,cpu_request,cpu_limit\n60,burst,3,50m,4\n",
		"cpu,cpu_request\n60,idle,0.00001,4\n",
		"cpu,cpu_limit\n60,a,4000m,100m\n",
		"cpu,cpu_request\n60,burst,1,100m\n120,burst,0.1,100m\n",
		"memory,memory_request\n60,idle,30000000,1Gi\n",
		"memory\n60,a,300Ki\n120,a,0\n",
		"memory\n60,a,300000000\n60,b,200000000\n60,sleeper,475136\n",
	} {
		assert.Empty(t, doubtsOf(t, content), content)
	}
}

func TestAKillOnMostRowsOfAWorkloadIsNotReadInSilence(t *testing.T) {
	const others = "60,b,1Gi,\n120,b,1Gi,\n180,b,1Gi,\n240,b,1Gi,\n"
	rows := func(cells string) string {
		return "memory,oom_limit\n60,a," + cells + "\n120,a," + cells + "\n180,a," + cells + "\n" + others
	}
	_, err := trace.Read(t.Context(), strings.NewReader("time,workload,"+rows("300Mi,2Gi")), &recorder{}, trace.Options{})
	require.ErrorContains(t, err, `line 2: invalid value: oom_limit "2Gi" means an OOM kill, yet most rows of its workload have one`)
	assert.Contains(t, doubtsOf(t, rows("1.9Gi,2Gi")), "name the column memory_limit")
	assert.Empty(t, doubtsOf(t, rows(",2Gi")), "a list of kills")
}

func TestOneWrongRowDoesNotCondemnItsColumn(t *testing.T) {
	assert.Len(t, read(t, "time,workload,cpu,memory,node_cpu,node_memory\n60,a,1,1Gi,16000,64Ti\n120,a,1,1P,16,64Gi\n180,a,1,1Gi,16,64Gi\n"), 3)
}

func TestValuesThatAreOnlyJustPossibleAreReadAndNamed(t *testing.T) {
	for content, want := range map[string]string{
		"cpu\n60,a,250.5\n120,a,300\n":                `line 2: cpu "250.5" is read as written, yet is very many cores; if the column is in millicores, write it like 250.5m`,
		"memory\n60,a,1Gi\n60,b,300\n":                `line 3: memory "300" is read as written, yet is very few bytes; if the column is in MiB, write it like 300Mi (rows like it: 1)`,
		"memory\n60,a,2097152\n":                      "like 2097152Ki",
		"cpu,cpu_request\n60,a,50,2\n":                "like 50m",
		"cpu,cpu_limit\n60,a,10,1\n":                  "is far above its cpu_limit",
		"memory,memory_request\n60,a,400000,64Mi\n":   "like 400000Ki",
		"cpu,cpu_request\n60,a,2,10m\n":               "is far above its cpu_request",
		"cpu,cpu_request,node_cpu\n60,a,50,100m,96\n": "like 50m",
		"memory,memory_limit\n60,a,300Gi,512Mi\n":     "check the units of both memory and memory_limit",
	} {
		assert.Contains(t, doubtsOf(t, content), want)
	}
}
