package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlannedValuesAreOnesThatTheAPIServerAccepts(t *testing.T) {
	const (
		ratio = "cpu: {percentile: 100}\nmemory: {percentile: 100, limit: ratio}\n"
		kept  = "memory: {percentile: 100, limit: keep}"
		quota = "spec: {hard: {requests.memory: 2Gi}}, status: {hard: {requests.memory: 2Gi}, used: {requests.memory: 1Gi}}"
	)
	for name, c := range map[string]struct {
		usage, policy, resources, constraint string
		// want is the CPU request and limit, then memory's. Empty is not checked.
		want   [4]string
		reason string
	}{
		"a limit that keeps its ratio stops at the LimitRange": {
			"1,768Mi", ratio, "requests: {memory: 100Mi}, limits: {memory: 1000Mi}", limitRange("type: Container, max: {memory: 2560Mi}"),
			[4]string{3: "2560Mi"}, "a LimitRange sets a maximum",
		},
		"a ratio to a fixed limit raises the request": {
			"50m,1Gi", exact, "requests: {cpu: 1}, limits: {cpu: 2}", limitRange("type: Container, maxLimitRequestRatio: {cpu: 4}"),
			[4]string{"500m", "2"}, "ratio of limit to request",
		},
		"an idle service keeps its CPU limit": {
			"15m,1Gi", "cpu: {limit: ratio}", "requests: {cpu: 500m}, limits: {cpu: 1}", "", [4]string{1: "1"}, "does not allow a lower limit",
		},
		"a fractional limit caps at whole bytes":                                   {"1,2Gi", kept, "requests: {memory: 1Gi}, limits: {memory: 1.2Gi}", "", [4]string{2: "1288490188"}, "may not exceed its limit"},
		"a request stays within a kept limit":                                      {"1,728Mi", kept, "requests: {memory: 100Mi}, limits: {memory: 512Mi}", "", [4]string{2: "512Mi", 3: "512Mi"}, "is 512Mi, not 7"},
		"a zero limit is left alone":                                               {"100m,1Gi", exact, "requests: {cpu: 0}, limits: {cpu: 0}", "", [4]string{"0", "0"}, "its limit is zero"},
		"the policy's maximum is named":                                            {"1,2Gi", "memory: {max: 1Gi}", "", "", [4]string{2: "1Gi"}, "to the policy's maximum"},
		"the template can be the most":                                             {"1100m,1Gi", "cpu: {maxTemplate: true}", "requests: {cpu: 100m}", "", [4]string{"100m"}, "no more than the template"},
		"the pod's own share of a quota is free, and a rollout needs room for two": {"1,2Gi", exact, "requests: {memory: 500Mi}", object("ResourceQuota", "quota", "", quota), [4]string{2: "762Mi"}, "ResourceQuota"},
		"a pod that cannot be admitted stays": {
			"1,2Gi", "memory: {limit: keep}", "requests: {memory: 3Gi}, limits: {memory: 3Gi}", limitRange("type: Container, min: {memory: 2Gi}, max: {memory: 1Gi}"),
			[4]string{"0", "0", "3Gi", "3Gi"}, "cannot be met",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := planWith(t, inShop("StatefulSet,db,app,"+c.usage), c.policy, []string{pod("db-0", "StatefulSet/db", app(c.resources)), c.constraint}).pods(t)["db-0"]
			requests, limits := got.Containers[0].Requests, got.Containers[0].Limits
			for i, value := range []string{requests.Cpu().String(), limits.Cpu().String(), requests.Memory().String(), limits.Memory().String()} {
				if c.want[i] != "" {
					assert.Equal(t, c.want[i], value)
				}
			}
			assert.Contains(t, got.why(), c.reason)
			assert.NotContains(t, got.why(), "rounded")
		})
	}
}

func TestAPodIsCappedAtWhatDaemonSetsLeaveOfItsNode(t *testing.T) {
	const containers = "containers: [{name: a}, {name: b}]"
	pods := planWith(t, inShop("StatefulSet,db,a,1,4Gi", "StatefulSet,db,b,1,4Gi"), exact, []string{
		node("n1", "m", "8", "7.5Gi"), pod("logs", "DaemonSet/logs", "nodeName: n1, "+app("requests: {memory: 1Gi}")),
		pod("movable", "", "nodeName: n1, "+app("requests: {memory: 2Gi}")),
		pod("running", "StatefulSet/db", "nodeName: n1, "+containers), pod("pending", "StatefulSet/db", containers),
	}).pods(t)
	for _, got := range []plannedPod{pods["running"], pods["pending"]} {
		assert.Equal(t, 6.5*1024, got.Containers[0].mebibytes()+got.Containers[1].mebibytes())
		assert.Contains(t, got.why(), "the node has no more room")
	}
}

func TestARenamedContainerGetsTheWholePodMinimum(t *testing.T) {
	got := planWith(t, inShop("StatefulSet,db,old,1,20Mi", "StatefulSet,db,app,1,20Mi"), "podMinMemory: 250Mi", []string{pod("db-0", "StatefulSet/db", app(""))})
	containers := got.pods(t)["db-0"].Containers
	require.Len(t, containers, 1)
	assert.Equal(t, 250.0, containers[0].mebibytes())
	assert.Contains(t, got.stderr, "some history matches no pod: shop/StatefulSet/db/old")
}

func TestANativeSidecarIsSizedAndAnInitContainerOnlyCounts(t *testing.T) {
	plan := func(nodeMemory string) []plannedContainer {
		return planWith(t, inShop("StatefulSet,db,proxy,1,200Mi", "StatefulSet,db,app,1,500Mi"), exact, []string{node("n1", "m", "8", nodeMemory), pod("db-0", "StatefulSet/db",
			"nodeName: n1, initContainers: [{name: proxy, restartPolicy: Always}, {name: init, resources: {requests: {memory: 1Gi}}}], "+app(""))}).pods(t)["db-0"].Containers
	}
	roomy := plan("8Gi")
	require.Len(t, roomy, 2)
	assert.Equal(t, "proxy", roomy[0].Name)
	assert.InEpsilon(t, 200, roomy[0].mebibytes(), 0.1)
	assert.InEpsilon(t, 500, roomy[1].mebibytes(), 0.1)
	assert.LessOrEqual(t, plan("1200Mi")[0].mebibytes(), 1200.0-1024)
}

func TestAnOOMKillInAPodsStatusRaisesItsMemory(t *testing.T) {
	killed := object("Pod", "db-0", "StatefulSet/db", "spec: {"+app("limits: {memory: 256Mi}")+"}, status: {containerStatuses: "+
		"[{name: app, restartCount: 1, lastState: {terminated: {reason: OOMKilled, finishedAt: '2026-01-07T22:00:00Z'}}}]}")
	got := planWith(t, steady("workload,cpu,memory", "db,1,100Mi"), "{}", []string{killed}).pods(t)["db-0"]
	assert.Greater(t, got.Containers[0].mebibytes(), 256.0)
	assert.Positive(t, got.Containers[0].Requests.Cpu().Sign(), "the kill must not hide the trace")
	assert.Contains(t, got.why(), "OOM kill")
}
