package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// annotated adds annotations, in flow style, to what [object] returns.
func annotated(object, annotations string) string {
	return strings.Replace(object, "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1)
}

func unevenPods() string {
	return steady("namespace,kind,workload,container,pod,cpu,memory", "shop,StatefulSet,db,app,db-0,1.5,3Gi", "shop,StatefulSet,db,app,db-1,0.3,1Gi")
}

// officeHours is ten days of 2 cores from 9 to 17 and else 0.1. It ends at 1 at night.
func officeHours() string {
	var trace strings.Builder
	trace.WriteString("time,namespace,kind,workload,container,cpu\n")
	for step := range 10*48 + 2 {
		cores := 0.1
		if hour := step / 2 % 24; hour >= 9 && hour < 17 {
			cores = 2
		}
		fmt.Fprintf(&trace, "%d,shop,StatefulSet,db,app,%v\n", monday+1800*step, cores)
	}
	return trace.String()
}

func TestKeyByPodInAnAnnotationSizesEachPod(t *testing.T) {
	const byPod = `podfit.io/policy: "keyBy: pod"`
	first, second := pod("db-0", "StatefulSet/db", app("")), pod("db-1", "StatefulSet/db", app(""))
	want := planWith(t, unevenPods(), "keyBy: pod", []string{first, second}).pods(t)
	assert.InDelta(t, 1200, want["db-1"].Containers[0].mebibytes(), 100)

	onPods := []string{annotated(first, byPod), annotated(second, byPod)}
	assert.Equal(t, want, planWith(t, unevenPods(), "{}", onPods).pods(t))
	assert.Equal(t, want, planWith(t, strings.ReplaceAll(unevenPods(), "shop", ""), "{}", onPods).pods(t), "without the namespace")
	assert.Equal(t, want, planWith(t, unevenPods(), "{}", []string{first, second, annotated(object("StatefulSet", "db", "", ""), byPod)}).pods(t))

	plain := planWith(t, unevenPods(), "{}", []string{onPods[0], second}).pods(t)["db-1"]
	assert.Equal(t, "workload", plain.Containers[0].Basis, "one pod's annotation is not another's")
}

func TestFollowClockInAnAnnotationCountsForAPodThatIsResizedInPlace(t *testing.T) {
	cores := func(mode, policy string) float64 {
		db := annotated(pod("db-0", "StatefulSet/db", app("requests: {cpu: 4}")), fmt.Sprintf("podfit.io/mode: %s, podfit.io/policy: %q", mode, policy))
		return planWith(t, officeHours(), "{}", []string{db}).pods(t)["db-0"].Containers[0].Requests.Cpu().AsApproximateFloat64()
	}
	flat := cores("create", "cpu: {followClock: true}")
	assert.Greater(t, flat, 2.0)
	assert.InEpsilon(t, flat/4, cores("in-place", "cpu: {followClock: true}"), 0.05)
	assert.InEpsilon(t, flat/4, cores("in-place", "containers: [{name: app, cpu: {followClock: true}}]"), 0.05)
}

func TestPlanCutsNothingOnAYoungHistoryAndSaysForHowLong(t *testing.T) {
	usage := "time,namespace,kind,workload,container,cpu,memory\n" + hourly(0, 73, "shop,DaemonSet,logs,app,0.1,40Mi")
	objects := []string{pod("logs-a", "DaemonSet/logs", app("requests: {cpu: 1, memory: 2Gi}"))}
	got := planWith(t, usage, "{}", objects, "--for-node", "big,64,256Gi")
	assert.False(t, got.pods(t)["logs-a"].Changed)
	assert.Contains(t, got.pods(t)["logs-a"].Reasons, "app: young: no cut for another 4d")
	assert.Contains(t, got.daemonSetOn(t).Reasons, "app: young: no cut for another 4d")
	assert.True(t, planWith(t, usage, "minHistorySeconds: 3600", objects).pods(t)["logs-a"].Changed)
}
