package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const requestsHeader = "time,namespace,kind,workload,pod,node_class,cpu,memory,cpu_request,memory_request\n"

// hourly returns a row for each hour from the first up to the last, and each of rests.
func hourly(first, last int, rests ...string) string { return every(3600, first, last, rests...) }

func every(seconds, first, last int, rests ...string) string {
	var rows strings.Builder
	for step := first; step < last; step++ {
		for _, rest := range rests {
			fmt.Fprintf(&rows, "%d,%s\n", monday+seconds*step, rest)
		}
	}
	return rows.String()
}

type totals struct{ Before, OneValue, After float64 }

func (o outcome) memoryTotals(t *testing.T) totals {
	t.Helper()
	var decoded struct{ Reserved struct{ Memory totals } }
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &decoded))
	return decoded.Reserved.Memory
}

const (
	webRow = "shop,Deployment,web,w,,0.1,200Mi,1,1Gi"
	apiRow = "pay,Deployment,api,a,,0.1,200Mi,1,2Gi"
)

func TestWorkloadsThatHaveEndedCountInNoTotalAndComeLast(t *testing.T) {
	trace := requestsHeader + hourly(0, 120, webRow) + hourly(0, 24, "batch,Job,import,i,,4,4Gi,1,2Gi")
	assert.Equal(t, 1.0*gibibyte, succeed(t, trace, "recommend", "--trace", "-", "-o", "json").memoryTotals(t).Before)
	assert.Regexp(t, `web .*\nbatch/Job/import .* has ended`, succeed(t, trace, "recommend", "--trace", "-").stdout)
}

func TestTheTotalsPartWhatAChartSavesFromWhatClassesSave(t *testing.T) {
	trace := requestsHeader + hourly(0, 8*24, "mon,DaemonSet,logs,a,small,0.1,100Mi,1,1Gi", "mon,DaemonSet,logs,b,large,0.1,1200Mi,1,1Gi")
	got := succeed(t, trace, "recommend", "--trace", "-", "-o", "json")
	target := func(class string) float64 { return got.rows(t).find(t, "logs", class).Memory.Request }
	assert.Equal(t, totals{2 * gibibyte, 2 * target(""), target("small") + target("large")}, got.memoryTotals(t))
	assert.Regexp(t, `memory reserved: 2Gi → 1.\dGi .*-\d+%; 2.\dGi with one value a workload`, succeed(t, trace, "recommend", "--trace", "-").stdout)
}

func TestTheStateKeepsTheCurrentRequests(t *testing.T) {
	old, recent := hourly(0, 24, webRow), hourly(24, 48, strings.Replace(webRow, "1Gi", "3Gi", 1))
	want := answers(t, requestsHeader+old+recent, "--trace", "-")
	require.Contains(t, want, `"current": 3221225472`)
	state := newState(t, requestsHeader+old+recent)
	assert.Equal(t, want, answers(t, "", "--state", state))
	assert.Equal(t, want, answers(t, requestsHeader+old, "--state", state, "--trace", "-"), "older requests replace no newer ones")
}

func TestTheRequestsOfThousandsOfPodsFitInTheState(t *testing.T) {
	var pods []string
	for i := range 2000 {
		pods = append(pods, fmt.Sprintf("shop,Deployment,web,%0250d,,0.1,200Mi,1,1Gi", i))
	}
	state := newState(t, requestsHeader+hourly(0, 1, pods...))
	assert.Equal(t, 2000, succeed(t, "", "recommend", "--state", state, "-o", "json").rows(t)[0].Pods)
	succeed(t, requestsHeader+hourly(5, 7, webRow), "recommend", "--state", state, "--trace", "-")
	got := succeed(t, "", "recommend", "--state", state, "-o", "json")
	assert.Equal(t, 1, got.rows(t)[0].Pods)
	assert.Empty(t, got.stderr)
}

func TestNamespaceFiltersATraceAndAStateAndHarmsNoOther(t *testing.T) {
	trace := requestsHeader + hourly(0, 24, webRow, apiRow)
	state := newState(t, trace)
	for _, source := range [][]string{{"--trace", "-"}, {"--state", state}, {"--state", state, "--trace", "-", "--prune"}} {
		got := succeed(t, trace, append([]string{"recommend", "-n", "shop", "-o", "json"}, source...)...)
		assert.NotContains(t, got.stdout, "api")
		assert.Equal(t, 1.0*gibibyte, got.memoryTotals(t).Before)
	}
	assert.Equal(t, answers(t, trace, "--trace", "-"), answers(t, "", "--state", state))
	podfit(t, trace, "recommend", "--trace", "-", "-n", "shpo").requireFailure(t, "no history in the namespace shpo")
}

func TestAResetOutlastsABackfillAndLetsNewUsageCount(t *testing.T) {
	old := requestsHeader + hourly(0, 48, strings.Replace(webRow, "200Mi", "4Gi", 1), apiRow)
	state := newState(t, old)
	podfit(t, "", "recommend", "--state", state, "--reset", "shop/deployment/web").requireFailure(t, "though it has of shop/Deployment/web")
	for range 2 {
		assert.NotContains(t, succeed(t, "", "recommend", "--state", state, "--reset", "shop/Deployment/web").stdout, "web")
	}
	again := succeed(t, old, "recommend", "--state", state, "--trace", "-", "--prune")
	assert.NotContains(t, again.stdout, "web")
	assert.Contains(t, again.stdout, "api")
	assert.Contains(t, again.stderr, "--reset: 48")

	rows := succeed(t, old+hourly(48, 72, webRow), "recommend", "--state", state, "--trace", "-", "-o", "json").rows(t)
	assert.Less(t, rows.find(t, "web", "").Memory.Target, 400.0*mebibyte)
}

func TestResettingTheOnlyWorkloadIsNoFailure(t *testing.T) {
	state := newState(t, "time,workload,cpu\n60,web,1\n")
	assert.Equal(t, "No workload has history.\n", succeed(t, "", "recommend", "--state", state, "--reset", "//web").stdout)
}

func TestOneRowFromTheFutureMakesNothingIdleOrEnded(t *testing.T) {
	trace := requestsHeader + hourly(0, 48, webRow, apiRow, strings.Replace(webRow, ",w,", ",w2,", 1)) + hourly(90*24, 90*24+1, webRow)
	state := newState(t, trace)
	for _, args := range [][]string{{"--trace", "-", "--prune"}, {"--prune"}, nil} {
		got := succeed(t, trace, append([]string{"recommend", "--state", state, "-o", "json"}, args...)...)
		assert.Equal(t, 4.0*gibibyte, got.memoryTotals(t).Before)
		assert.Contains(t, got.stdout, `"asOf": "2026-01-06T23:00:00Z"`)
		assert.Contains(t, got.stderr, "of shop/Deployment/web at 2026-04-05T00:00:00Z")
		assert.NotContains(t, got.stderr, "idle")
	}
}

func TestDroppedInputGetsAWarning(t *testing.T) {
	const row = "a,32Gi,300Mi"
	aboveNode := "time,workload,node_memory,memory\n" + hourly(0, 3, row) + hourly(3, 4, "a,32Gi,1P")
	for _, command := range []string{"recommend", "replay"} {
		assert.Contains(t, succeed(t, aboveNode, command, "--trace", "-").stderr, "above their node's capacity: 1")
	}

	const header = "time,workload,pod,cpu\n"
	state := newState(t, header+hourly(0, 48, "web,a,0.2")+hourly(240, 244, "web,c,0.2"))
	succeed(t, "", "recommend", "--state", state, "--prune")
	assert.Contains(t, succeed(t, header+hourly(0, 48, "web,a,0.2"), "recommend", "--state", state, "--trace", "-").stderr, "as repeats of pods")
}

func TestKeyByPodGivesEachPodARow(t *testing.T) {
	trace := requestsHeader + hourly(0, 8*24, "db,StatefulSet,pg,pg-0,m,1.5,3Gi,2,4Gi", "db,StatefulSet,pg,pg-1,m,0.3,1Gi,2,2Gi")
	args := []string{"recommend", "--state", tempFile(t, "state.db", ""), "-o", "json"}
	got := succeed(t, trace, append(args, "--trace", "-", "--policy", tempFile(t, "policy.yaml", "keyBy: pod"))...)
	rows := got.rows(t)
	require.Len(t, rows, 3)
	assert.Equal(t, []string{"", "pg-0", "pg-1", "pod"}, []string{rows[0].Pod, rows[1].Pod, rows[2].Pod, rows[2].Basis})
	assert.Equal(t, 2.0*gibibyte, rows[2].Memory.Current)
	assert.Less(t, 2*rows[2].Memory.Target, rows[1].Memory.Target)
	assert.Equal(t, rows[1].Memory.Request+rows[2].Memory.Request, got.memoryTotals(t).After)
	assert.Len(t, succeed(t, "", args...).rows(t), 1, "without the policy")
}

func TestYAMLKeepsNamesAsTextAndLowersNothingOnAShortHistory(t *testing.T) {
	trace := "time,workload,container,cpu,memory,memory_request\n" + hourly(0, 48, "no,1e3,0.25,,", "\"a: b\n#é\",on,,300Mi,")
	trace += every(60, 47*60, 47*60+3, "young,app,,40Mi,2Gi")
	got := succeed(t, trace, "recommend", "--trace", "-", "-o", "yaml").stdout
	type block struct {
		Workload, Container any
		Resources           struct{ Requests map[string]string }
	}
	var blocks []block
	for _, document := range strings.Split(got, "---\n")[1:] {
		var b block
		require.NoError(t, yaml.Unmarshal([]byte(document), &b))
		blocks = append(blocks, b)
	}
	require.Len(t, blocks, 3)
	assert.Equal(t, []any{"a: b\n#é", "on", "no", "1e3"}, []any{blocks[0].Workload, blocks[0].Container, blocks[1].Workload, blocks[1].Container})
	assert.Regexp(t, `# memory not measured\n(.*\n){4} +cpu: \d+m # covers .* of history`, got)
	assert.Equal(t, map[string]string{"memory": "2048Mi"}, blocks[2].Resources.Requests)
}
