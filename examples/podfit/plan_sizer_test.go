package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/document"
)

func TestAnAutoscalerAndAWorkloadsPolicyAmongTheObjectsCount(t *testing.T) {
	trace, db := inShop("StatefulSet,db,app,1,1Gi"), pod("db-0", "StatefulSet/db", app("requests: {cpu: 4}"))
	cores := func(objects ...string) float64 {
		return planWith(t, trace, "{}", append(objects, db)).pods(t)["db-0"].Containers[0].Requests.Cpu().AsApproximateFloat64()
	}
	assert.Less(t, cores(), 1.5)
	assert.Equal(t, 4.0, cores(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: shop, name: db}, spec: {maxReplicas: 5,
		scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 40}}}]}}`))
	assert.Equal(t, 3.0, cores(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: shop, name: db, annotations: {podfit.io/policy: "cpu: {min: 3}"}}}`))
}

func TestAPodThatMustStayOnItsNodeMakesRoomForAllOthers(t *testing.T) {
	got := planWith(t, inShop("DaemonSet,logs,app,1,7Gi"), exact, []string{
		node("n1", "m", "8", "8Gi"), pod("logs", "DaemonSet/logs", "nodeName: n1, "+app("")), pod("other", "", "nodeName: n1, "+app("requests: {memory: 2Gi}")),
	}).pods(t)["logs"]
	assert.Equal(t, 6.0*1024, got.Containers[0].mebibytes())
}

func TestANodeTypeGetsWhatAPodOnSuchANodeWould(t *testing.T) {
	const spec = "nodeSelector: {kubernetes.io/os: linux}, containers: [{name: agent, resources: {requests: {cpu: 1}}}]"
	trace := strings.ReplaceAll(fleet(72), ",mon,", ",shop,")
	want := planWith(t, trace, "{}", []string{node("n", "c96", "96", "192Gi"), pod("p", "DaemonSet/logs", boundFor("n")+spec)}).pods(t)["p"].Containers[0]
	require.Greater(t, want.mebibytes(), 4000.0)

	gpu := object("DaemonSet", "gpu", "", "spec: {template: {spec: {nodeSelector: {gpu: a100}, "+app("")+"}}}")
	for name, logs := range map[string]string{
		"from its object": object("DaemonSet", "logs", "", "spec: {template: {spec: {"+spec+"}}}"),
		"from its pod":    pod("p", "DaemonSet/logs", "nodeName: a, "+boundFor("a")+spec),
	} {
		objects := []string{node("a", "c2", "2", "16Gi"), logs, gpu}
		var got struct {
			NodeTypes []struct {
				Requests   corev1.ResourceList
				DaemonSets []plannedPod
				Absent     []string
			}
		}
		require.NoError(t, json.Unmarshal([]byte(planWith(t, trace, "{}", objects, "--for-node", "c96,96,192Gi").stdout), &got))
		require.Len(t, got.NodeTypes[0].DaemonSets, 1, name)
		assert.Equal(t, want.Requests, got.NodeTypes[0].DaemonSets[0].Containers[0].Requests, name)
		assert.Equal(t, want.Requests, got.NodeTypes[0].Requests, name)
		assert.Equal(t, []string{"shop/gpu"}, got.NodeTypes[0].Absent, name)
		assert.Regexp(t, `c96 +shop/logs +agent +`+want.Requests.Cpu().String(), planWith(t, trace, "{}", objects, "--for-node", "c96,96,192Gi", "-o", "table").stdout)
	}
	podfit(t, pod("a", "", app("")), "plan", "--objects", "-", "--for-node", "c96,96,192Gi").requireFailure(t, "the objects hold none")
}

func TestAFileOverTheLimitIsRefusedUnread(t *testing.T) {
	path := tempFile(t, "cluster.yaml", "")
	require.NoError(t, os.Truncate(path, document.MaxSize+1))
	podfit(t, "", "plan", "--objects", path).requireFailure(t, "it is over 1 GiB")
}

// daemonSetOn returns what the first DaemonSet would get on the first type of node.
func (o outcome) daemonSetOn(t *testing.T) plannedPod {
	t.Helper()
	var decoded struct {
		NodeTypes []struct{ DaemonSets []plannedPod }
	}
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &decoded))
	return decoded.NodeTypes[0].DaemonSets[0]
}

func TestANodeTypeSaysWhereADaemonSetNeedsMoreThanItsLimit(t *testing.T) {
	const policy, want = "memory: {min: 2Gi, limit: keep}", "app: memory request is 1Gi, not 2Gi: a request may not exceed its limit"
	trace := inShop("DaemonSet,logs,app,1,1Gi")
	objects := []string{object("DaemonSet", "logs", "", "spec: {template: {spec: {"+app("requests: {memory: 128Mi}, limits: {memory: 1Gi}")+"}}}")}
	assert.Contains(t, planWith(t, trace, policy, objects, "--for-node", "big,64,256Gi").daemonSetOn(t).Reasons, want)
	assert.Contains(t, planWith(t, trace, policy, objects, "--for-node", "big,64,256Gi", "-o", "table").stdout, want)
}

func TestANewTypeOfNodeHasTheLabelsOfItsFamily(t *testing.T) {
	gpuNode := strings.Replace(node("g", "g", "4", "16Gi"), "pool: ", "nvidia.com/gpu.product: a100, pool: ", 1)
	for family, selector := range map[string]string{"gpu": "pool: pool-g", "arm64": "kubernetes.io/arch: arm64"} {
		objects := []string{node("a", "a", "4", "16Gi"), gpuNode, object("DaemonSet", "driver", "", "spec: {template: {spec: {nodeSelector: {"+selector+"}, "+app("")+"}}}")}
		assert.Contains(t, planWith(t, fleet(1), "{}", objects, "--for-node", "x,8,32Gi").stdout, "absent", family)
		assert.NotContains(t, planWith(t, fleet(1), "{}", objects, "--for-node", "x,8,32Gi,"+family).stdout, "absent", family)
	}
}
