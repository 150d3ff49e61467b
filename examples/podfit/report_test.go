package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// sizedFor returns a synthetic trace in the namespace shop. A row has kind, workload, container,
// and then the usage, the requests and the limits of CPU and memory.
func sizedFor(days int, rows ...string) string {
	for i := range rows {
		rows[i] = "shop," + rows[i]
	}
	return "time,namespace,kind,workload,container,cpu,memory,cpu_request,memory_request,cpu_limit,memory_limit\n" + hourly(0, 24*days+1, rows...)
}

func recommendAs(t *testing.T, output, trace string, args ...string) outcome {
	t.Helper()
	return succeed(t, trace, append([]string{"recommend", "--trace", "-", "-o", output}, args...)...)
}

// patches returns each patch's pod by the workload's name.
func (o outcome) patches(t *testing.T) map[string]corev1.PodSpec {
	t.Helper()
	specs := map[string]corev1.PodSpec{}
	for _, document := range strings.Split(o.stdout, "---\n")[1:] {
		var patch appsv1.Deployment
		require.NoError(t, yaml.UnmarshalStrict([]byte(document), &patch))
		specs[patch.Name] = patch.Spec.Template.Spec
	}
	return specs
}

func TestWhatNeedsAPersonComesFirstAndThenTheLargestSavings(t *testing.T) {
	trace := sizedFor(8, "Deployment,a-small,app,0.1,100Mi,200m,256Mi,,", "Deployment,b-large,app,0.1,100Mi,4,8Gi,,",
		"Deployment,c-short,app,1,100Mi,100m,256Mi,,", "Deployment,d-capped,app,0.1,495Mi,1,512Mi,,512Mi")
	assert.Regexp(t, `NOTES\n.*d-capped .*\n.*c-short .*under-provisioned\n.*b-large .*\n.*a-small .*\n\n`, recommendAs(t, "table", trace).stdout)

	top := recommendAs(t, "table", trace, "--top", "3").stdout
	assert.NotContains(t, top, "a-small")
	assert.Contains(t, top, "The first 3 of 4 containers")
	assert.Contains(t, top, "Need a person: 2 of 4 ")
	assert.Len(t, recommendAs(t, "patch", trace, "--top", "3").patches(t), 3)
	assert.Equal(t, recommendAs(t, "json", trace).memoryTotals(t), recommendAs(t, "json", trace, "--top", "1").memoryTotals(t))
}

func TestALongTableEndsWithItsWarningsByKind(t *testing.T) {
	rows := []string{"Deployment,capped,app,0.1,500Mi,1,512Mi,,512Mi"}
	for i := range 30 {
		rows = append(rows, fmt.Sprintf("Deployment,bare-%d,app,%[1]d.1,100Mi,0,1Gi,,", i))
	}
	assert.Regexp(t, `(?s)count all.\n\nWARNING .*\nmemory limit is too low +1 +shop/Deployment/capped/app\n.*no CPU request +30 +shop/Deployment/bare-29/app, shop/Deployment/bare-28/app\n\nSaving`,
		recommendAs(t, "table", sizedFor(8, rows...), "--top", "1").stdout)
}

func TestSavingsAreByTheMonthAndByNamespace(t *testing.T) {
	trace := requestsHeader + hourly(0, 8*24, webRow, strings.Replace(webRow, ",w,", ",w2,", 1), apiRow)
	args := []string{"--policy", tempFile(t, "policy.yaml", "cpu: {min: 500m}\nmemory: {min: 512Mi}"), "--cpu-price", "0.1", "--memory-price", "$0.01"}
	var decoded struct {
		MonthlySaving float64
		Namespaces    []struct{ MonthlySaving float64 }
	}
	require.NoError(t, json.Unmarshal([]byte(recommendAs(t, "json", trace, args...).stdout), &decoded))
	const pay, shop = 730 * (0.5*0.1 + 1.5*0.01), 730 * 2 * (0.5*0.1 + 0.5*0.01)
	assert.InDeltaSlice(t, []float64{pay + shop, pay, shop}, []float64{decoded.MonthlySaving, decoded.Namespaces[0].MonthlySaving, decoded.Namespaces[1].MonthlySaving}, 1e-9)
	assert.Regexp(t, `\nshop +1 .* \$80.30\npay +1 .* \$47.45\n\nSaving a month: \$128 \(at \$0.1 a core-hour and \$0.01 a GiB-hour\)`, recommendAs(t, "table", trace, args...).stdout)
	assert.Contains(t, recommendAs(t, "table", trace).stdout, "at $0.03 a core-hour and $0.004 a GiB-hour, the default prices")
}

func TestClassesHaveRowsOnlyWhereTheSizeDiffersByClass(t *testing.T) {
	trace := requestsHeader + hourly(0, 8*24, "shop,Deployment,web,a,small,0.2,200Mi,1,1Gi", "shop,Deployment,web,b,large,0.21,210Mi,1,1Gi",
		"shop,DaemonSet,logs,c,small,0.1,100Mi,1,1Gi", "shop,DaemonSet,logs,d,large,0.1,400Mi,1,1Gi")
	for output, mention := range map[string]string{"table": "/%s ", "yaml": `workload: "%s"`} {
		got := recommendAs(t, output, trace).stdout
		assert.Equal(t, 1, strings.Count(got, fmt.Sprintf(mention, "web")), output)
		assert.Equal(t, 3, strings.Count(got, fmt.Sprintf(mention, "logs")), output)
	}
	assert.Len(t, recommendAs(t, "json", trace).rows(t), 6)
}

func TestNoRequestPassesItsLimitOrItsNodeWithoutAReason(t *testing.T) {
	got := recommendAs(t, "yaml", sizedFor(8, "Deployment,web,app,0.1,495Mi,1,512Mi,,512Mi")).stdout
	var block struct{ Resources corev1.ResourceRequirements }
	require.NoError(t, yaml.Unmarshal([]byte(got), &block))
	assert.GreaterOrEqual(t, block.Resources.Limits.Memory().Value(), block.Resources.Requests.Memory().Value())
	assert.Contains(t, got, "limit")

	aboveNode := "time,workload,node_cpu,node_memory,memory,memory_request\n" + hourly(0, 48, "a,4,8Gi,7.9Gi,7Gi")
	assert.Regexp(t, `(?s)the node has no more room.*memory: 8192Mi`, recommendAs(t, "yaml", aboveNode).stdout)
}

func TestAGuaranteedPodPromisesNoSavingUnlessItsPolicyAllowsOne(t *testing.T) {
	trace := sizedFor(8, "Deployment,web,app,0.1,100Mi,500m,1Gi,500m,1Gi")
	assert.Equal(t, totals{gibibyte, gibibyte, gibibyte}, recommendAs(t, "json", trace).memoryTotals(t))
	assert.Regexp(t, `\$0.00 .*must keep its QoS class`, recommendAs(t, "table", trace).stdout)
	assert.Empty(t, recommendAs(t, "patch", trace).stdout)

	// No limit falls before a start has been seen.
	trace = "uptime," + strings.ReplaceAll(strings.TrimSpace(trace), "\n", "\n60,")
	patches := recommendAs(t, "patch", trace, "--policy", tempFile(t, "policy.yaml", "memory: {lowerLimit: true}")).patches(t)
	require.Contains(t, patches, "web")
	lowered := patches["web"].Containers[0].Resources
	assert.Less(t, lowered.Limits.Memory().Value(), int64(gibibyte/2))
	assert.Equal(t, lowered.Limits, lowered.Requests)
}

func TestLimitsAloneDoNotMakeAPodGuaranteed(t *testing.T) {
	patch := recommendAs(t, "patch", sizedFor(8, "Deployment,web,app,0.1,100Mi,,,2,1Gi")).patches(t)["web"].Containers[0].Resources
	assert.Less(t, patch.Requests.Memory().Value(), int64(200*mebibyte))
	assert.Empty(t, patch.Limits)
}

func TestWhatCannotBePatchedIsNamedWithItsCause(t *testing.T) {
	const sizes = ",0.1,100Mi,1,1Gi,,"
	trace := sizedFor(9, "Deployment,web,app"+sizes, "Deployment,web,istio-proxy"+sizes, "Deployment,gateway,istio-proxy"+sizes, "Rollout,canary,app"+sizes, ",nameless,app"+sizes) +
		hourly(0, 8*24, "shop,Deployment,web,removed"+sizes, "shop,Deployment,deleted,app"+sizes)
	got := recommendAs(t, "patch", trace)
	require.Len(t, got.patches(t), 2)
	assert.Len(t, got.patches(t)["web"].Containers, 1)
	assert.Len(t, got.patches(t)["gateway"].Containers, 1)
	for _, warning := range []string{"web/istio-proxy: a webhook", "canary/app: their kind", "nameless/app: a patch needs", "deleted/app, shop/Deployment/web/removed: they are not running"} {
		assert.Contains(t, got.stderr, warning)
	}
}

func TestTheObjectsGiveTheTemplateAndItsPolicy(t *testing.T) {
	web := annotated(deployment("web", "initContainers: [{name: tail, restartPolicy: Always}], "+app("requests: {cpu: 2}")), `podfit.io/policy: "cpu: {min: 750m}"`)
	trace := sizedFor(8, "Deployment,web,app,0.1,100Mi,,,,", "Deployment,web,tail,0.1,100Mi,,,,", "Deployment,web,injected,0.1,100Mi,,,,")
	got := recommendAs(t, "patch", trace, "--objects", tempFile(t, "web.yaml", web))
	spec := got.patches(t)["web"]
	require.Len(t, spec.Containers, 1)
	assert.Equal(t, "750m", spec.Containers[0].Resources.Requests.Cpu().String())
	assert.Equal(t, "tail", spec.InitContainers[0].Name)
	assert.Contains(t, got.stderr, "web/injected: their workload's template does not have them")
}

func TestPodsThatLagBehindTheirTemplateCountAtItsSize(t *testing.T) {
	guaranteed := tempFile(t, "web.yaml", deployment("web", app("limits: {cpu: 500m, memory: 2Gi}")))
	got := recommendAs(t, "json", sizedFor(8, "Deployment,web,app,0.1,100Mi,500m,1Gi,500m,1Gi"), "--objects", guaranteed)
	assert.Equal(t, totals{gibibyte, 2 * gibibyte, 2 * gibibyte}, got.memoryTotals(t))
}

func TestAFinalPolicyBoundsTheObjectsOwn(t *testing.T) {
	web := annotated(deployment("web", app("requests: {cpu: 2}")), `podfit.io/policy: "cpu: {min: 750m, max: 1}"`)
	patches := recommendAs(t, "patch", sizedFor(8, "Deployment,web,app,0.1,100Mi,,,,"),
		"--objects", tempFile(t, "web.yaml", web), "--policy", tempFile(t, "policy.yaml", "final: true\ncpu: {max: 500m}")).patches(t)
	assert.Equal(t, "500m", patches["web"].Containers[0].Resources.Requests.Cpu().String())
}

func TestAReportSaysThatItHasSeenNoLimitsOrAutoscalers(t *testing.T) {
	bare, limited := sizedFor(1, "Deployment,web,app,0.1,100Mi,1,1Gi,,"), sizedFor(1, "Deployment,web,app,0.1,100Mi,1,1Gi,,2Gi")
	assert.Contains(t, recommendAs(t, "table", bare).stdout, "shows no limits or HPAs.")
	assert.Contains(t, recommendAs(t, "html", limited).stdout, "shows no HPAs.")
	assert.NotContains(t, recommendAs(t, "table", bare, "--objects", tempFile(t, "web.yaml", deployment("web", app("")))).stdout, "shows no")
}

func TestThePageOfAStateDrawsTheUsageThatWasImported(t *testing.T) {
	trace := sizedFor(8, "Deployment,web,app,0.1,100Mi,1,1Gi,,2Gi")
	page := recommendAs(t, "html", trace).stdout
	assert.Equal(t, 2, strings.Count(page, "<svg"))
	assert.NotContains(t, page, "Need against node size")
	assert.Equal(t, page, succeed(t, "", "recommend", "--state", newState(t, trace), "-o", "html").stdout)
}

func TestAYoungWorkloadShowsItsSizeAndTheSavingToComeButIsNotCut(t *testing.T) {
	trace := requestsHeader + hourly(0, 73, webRow, strings.Replace(webRow, ",w,", ",w2,", 1), strings.Replace(webRow, ",w,", ",w3,", 1))
	table := recommendAs(t, "table", trace).stdout
	assert.Regexp(t, `web +3 +1000m +1\d\dm +1024Mi +2\d\dMi +\$6\d.\d\d +3d +young: no cut for another 4d\n`, table)
	assert.Regexp(t, `Of that, still to come: \$6\d.\d\d .*1 young container`, table)
	assert.Regexp(t, `memory: 1024Mi # will be 2\d\dMi`, recommendAs(t, "yaml", trace).stdout)
	assert.Empty(t, recommendAs(t, "patch", trace).stdout)
	memory := recommendAs(t, "json", trace).rows(t)[0].Memory
	assert.Equal(t, 1.0*gibibyte, memory.Request)
	assert.InEpsilon(t, memory.Target, memory.RequestToCome, 0.01)

	unknown := recommendAs(t, "patch", sizedFor(3, "Deployment,web,app,0.1,100Mi,,,,"))
	assert.Empty(t, unknown.stdout)
	assert.Contains(t, unknown.stderr, "may only raise a request, and the current one is not known")
}

func TestACutOfARequestThatWasJustRaisedNeedsAPerson(t *testing.T) {
	raisedFor := func(days int) string {
		return requestsHeader + hourly(0, 24*(12-days), webRow) + hourly(24*(12-days), 24*12, strings.Replace(webRow, "1Gi", "6Gi", 1))
	}
	assert.Regexp(t, `(?s)memory request was raised in the last week.*Need a person: 1 of`, recommendAs(t, "table", raisedFor(1)).stdout)
	assert.NotContains(t, recommendAs(t, "table", raisedFor(8)).stdout, "raised")
}
