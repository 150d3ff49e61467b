package main

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJSONHasASortedRowForEachContainerAndClass(t *testing.T) {
	got := succeed(t, fleet(48), "recommend", "--trace", "-", "--output", "json", "--for-node", "big,96,192Gi", "--for-node", "c8,8,16Gi")
	assert.Empty(t, got.stderr)
	rows := got.rows(t)
	var names []string
	for _, r := range rows {
		names = append(names, strings.Join([]string{r.Namespace, r.Kind, r.Workload, r.Container, r.NodeClass, r.Basis}, " "))
		for _, e := range []*estimate{r.CPU, r.Memory} {
			assert.True(t, 0 < e.Lower && e.Lower <= e.Target && e.Target <= e.Upper, e)
			assert.Equal(t, "ready", e.Status)
			assert.NotEmpty(t, e.Driver)
			assert.Positive(t, e.HistorySeconds)
		}
	}
	assert.Equal(t, []string{
		"mon DaemonSet logs agent  workload",
		"mon DaemonSet logs agent big trend-cores",
		"mon DaemonSet logs agent c2 class",
		"mon DaemonSet logs agent c32 class",
		"mon DaemonSet logs agent c8 class",
		"shop Deployment web app  workload",
		"shop Deployment web app big one-size",
		"shop Deployment web app c8 class",
	}, names)
	assert.InDelta(t, 1.5, rows.find(t, "logs", "c2").Memory.Target/(100*mebibyte), 0.5)
	assert.Greater(t, rows.find(t, "logs", "big").Memory.Target, 96*50.0*mebibyte)
	assert.Greater(t, rows.find(t, "web", "").Memory.Target, 300.0*mebibyte, "the limit at which it was killed")
}

func TestAResourceWithoutDataIsLeftOut(t *testing.T) {
	got := succeed(t, "time,workload,cpu\n60,web,1\n120,web,1\n", "recommend", "--trace", "-", "-o", "json")
	assert.NotContains(t, got.stdout, "memory")
	assert.Contains(t, got.stdout, `"nodeClass": ""`)
	assert.Equal(t, "workload", got.rows(t)[0].Basis)
}

func TestNodeRowsNeedTheirFlag(t *testing.T) {
	args := []string{"recommend", "--trace", "-", "-o", "json"}
	assert.NotContains(t, succeed(t, fleet(2), args...).stdout, `"n32"`)
	assert.Contains(t, succeed(t, fleet(2), append(args, "--nodes")...).stdout, `"node": "n32"`)
}

func TestCSVAgreesWithJSON(t *testing.T) {
	rows := succeed(t, fleet(6), "recommend", "--trace", "-", "-o", "json").rows(t)
	records, err := csv.NewReader(strings.NewReader(succeed(t, fleet(6), "recommend", "--trace", "-", "-o", "csv").stdout)).ReadAll()
	require.NoError(t, err)
	require.Len(t, records, 1+len(rows))
	for i, r := range rows {
		cell := map[string]string{}
		for j, name := range records[0] {
			cell[name] = records[i+1][j]
		}
		assert.Equal(t, r.NodeClass, cell["node_class"])
		assert.Equal(t, fmt.Sprint(r.CPU.Target), cell["cpu_target"])
		assert.Equal(t, strconv.Itoa(int(r.Memory.Upper)), cell["memory_upper"])
	}
}

func TestRowOrderDoesNotChangeTheAnswer(t *testing.T) {
	rows := fleetRows(60)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	args := []string{"recommend", "--trace", "-", "-o", "json"}
	assert.Equal(t, succeed(t, fleet(60), args...), succeed(t, fleetHeader+strings.Join(rows, ""), args...))
}

func TestTheTableSaysWhereThereIsNoTrendOrTooLittleData(t *testing.T) {
	assert.Regexp(t, `web +app +big .* seen at one node size only, so no trend`,
		succeed(t, fleet(24), "recommend", "--trace", "-", "--for-node", "big,96,192Gi").stdout)

	policy := tempFile(t, "policy.yaml", "minHistorySeconds: 86400")
	assert.Contains(t, succeed(t, fleet(1), "recommend", "--trace", "-", "--policy", policy).stdout, "insufficient data: keep the current request")
}

func TestRequestsInATraceAreShownBesideTheAnswer(t *testing.T) {
	trace := "time,workload,pod,cpu,memory,cpu_request,memory_request\n" + every(1800, 0, 48, "api,a,0.1,100Mi,1,1Gi", "api,b,0.1,100Mi,1,1Gi") +
		every(1800, 0, 40, "web,replaced,1,1Gi,100m,2Gi") + every(1800, 40, 48, "web,w,1,1Gi,100m,2Gi")
	table := succeed(t, trace, "recommend", "--trace", "-").stdout
	assert.Regexp(t, `CPU CURRENT +CPU .*\nweb +1 +100m .* CPU under-provisioned; young.*\napi +2 +1000m `, table)
	assert.Contains(t, table, "Total memory reserved: 4Gi → ")
}

func TestAPolicyAppliesToItsWorkloadsAndExplainsItsBounds(t *testing.T) {
	policy := tempFile(t, "policy.yaml", `
cpu: {max: 200m}
containers: [{name: sidecar}]
workloads:
- namespace: shop
  policy: {cpu: {controlled: false}, memory: {min: 4Gi}}
- {kind: DaemonSet, name: lgos, policy: {}}
`)
	got := succeed(t, fleet(24), "recommend", "--trace", "-", "--policy", policy, "-o", "json")
	logs, web := got.rows(t).find(t, "logs", "c32"), got.rows(t).find(t, "web", "")
	assert.Equal(t, 0.2, logs.CPU.Target)
	require.Len(t, logs.CPU.Bounds, 1)
	assert.Equal(t, "max", logs.CPU.Bounds[0].Bound)
	assert.Greater(t, logs.CPU.Bounds[0].Before, 1.6)
	assert.Nil(t, web.CPU)
	assert.Equal(t, 4.0*gibibyte, web.Memory.Target)
	assert.Contains(t, got.stderr, "policy.yaml: workloads[1] (DaemonSet/lgos) matches no workload")
	assert.Contains(t, got.stderr, "containers[0] (sidecar) matches no container")
	assert.NotContains(t, got.stderr, "workloads[0]")
}

func TestLikelyMistakesInATraceGetAWarning(t *testing.T) {
	for trace, warning := range map[string]string{
		"time,workload,cpu,mem\n60,web,1,5\n":                   "ignored the unknown columns mem",
		"time,workload,cpu\n60,web,1\n60,web,2\n":               "if they are replicas, add a pod column",
		"time,workload,cpu\n60,web,1\n120,WEB.,1\n":             `"WEB." and "web" are spelt almost alike`,
		"time,workload,cpu\n60,caf\u00e9,1\n120,cafe\u0301,1\n": "spelt almost alike",
	} {
		assert.Contains(t, succeed(t, trace, "recommend", "--trace", "-").stderr, warning)
	}
}

func TestANewClassIsPredictedFromTheFamilyThatItNames(t *testing.T) {
	trace := steady("namespace,kind,workload,container,pod,node_class,node_cpu,node_memory,node_family,memory",
		"shop,DaemonSet,logs,app,a,a,4,16Gi,,100Mi", "shop,DaemonSet,logs,app,g,g,4,16Gi,gpu,1500Mi", "shop,DaemonSet,logs,app,f,f,4,16Gi,fast,700Mi")
	logs := object("DaemonSet", "logs", "", "spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, "+app("")+"}}}")
	for family, want := range map[string]float64{"": 100, ",": 100, ",gpu": 1500, ", fast": 700, ",gup": 100} {
		got := succeed(t, trace, "recommend", "--trace", "-", "--policy", tempFile(t, "policy.yaml", exact), "--for-node", "x,y,4,16Gi"+family, "-o", "json")
		assert.InEpsilon(t, want*mebibyte, got.rows(t).find(t, "logs", "x,y").Memory.Target, 0.05, family)
		assert.Equal(t, family == ",gup", strings.Contains(got.stderr, "no history is of the family"), family)
		planned := planWith(t, trace, exact, []string{logs}, "--for-node", "x,4,16Gi"+family)
		assert.InEpsilon(t, want, planned.daemonSetOn(t).Containers[0].mebibytes(), 0.05, family)
	}
}
