package main

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlanTakesAChartsWorkloadsWithoutPods(t *testing.T) {
	chart := []string{
		"# Source: web/templates/service.yaml\n{apiVersion: v1, kind: Service, metadata: {name: web}}",
		strings.Replace(deployment("web", app("requests: {cpu: 2, memory: 2Gi}")), "namespace: shop, ", "", 1),
	}
	got := planWith(t, inShop("Deployment,web,app,1,100Mi"), exact, chart, "-n", "shop")
	web := got.pods(t)[""]
	assert.Equal(t, "shop/Deployment/web", web.Namespace+"/"+web.Kind+"/"+web.Workload)
	assert.InEpsilon(t, 100, web.Containers[0].mebibytes(), 0.05)
	assert.Empty(t, got.stderr)
}

func TestAWorkloadIsPlannedByItsPodsWhereItHasAny(t *testing.T) {
	pods := planWith(t, inShop("Deployment,web,app,1,100Mi"), exact, []string{
		deployment("web", app("")), object("ReplicaSet", "web-0", "Deployment/web", ""), object("ReplicaSet", "web-1", "Deployment/web", ""),
		pod("web-1-a", "ReplicaSet/web-1", app("")), object("Job", "done", "", "status: {startTime: '2026-01-05T00:00:00Z'}"),
	}).pods(t)
	assert.Len(t, pods, 1)
	assert.True(t, pods["web-1-a"].Changed)
}

func TestPlanWarnsWhereAWorkloadsPolicyCannotBeSeen(t *testing.T) {
	objects := []string{object("ReplicaSet", "web-1", "Deployment/web", ""), pod("web-1-a", "ReplicaSet/web-1", app(""))}
	assert.Regexp(t, "policy on those is not followed.*kubectl get deployments -A", planWith(t, inShop("Deployment,web,app,1,1Gi"), exact, objects).stderr)
}

func TestAPendingPodIsSizedForTheLargestNodeThatItSelects(t *testing.T) {
	inZone := func(node, zone string) string { return strings.Replace(node, "pool: ", "zone: "+zone+", pool: ", 1) }
	pods := planWith(t, inShop("StatefulSet,db,app,1,7Gi"), exact, []string{
		inZone(node("a", "m", "8", "4Gi"), "east"), inZone(node("b", "m", "8", "5Gi"), "east"), inZone(node("c", "m", "8", "6Gi"), "west"),
		pod("any", "StatefulSet/db", app("")), pod("east", "StatefulSet/db", "nodeSelector: {zone: east}, "+app("")),
	}).pods(t)
	assert.Equal(t, 6.0*1024, pods["any"].Containers[0].mebibytes())
	assert.Equal(t, 5.0*1024, pods["east"].Containers[0].mebibytes())
}

func TestAPodWithAMillionEmptyContainersIsRefused(t *testing.T) {
	for count, cause := range map[int]string{1_000_000: "over 100000 values", 2000: "over 1000 containers"} {
		huge := `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [` + strings.Repeat("{},", count) + "{}]}}"
		podfit(t, huge, "plan", "--objects", "-").requireFailure(t, cause)
	}
}

// BenchmarkPlanWithPendingPods has ten pods a node, of which a third have no node yet.
func BenchmarkPlanWithPendingPods(b *testing.B) {
	for _, count := range []int{3000, 30000} {
		var objects []string
		for i := range count {
			if i%10 == 0 {
				objects = append(objects, node(fmt.Sprint("n", i/10), fmt.Sprint("m", i%7), "8", fmt.Sprint(32<<20+i, "Ki")))
			}
			spec := app("requests: {cpu: 100m}")
			if i%3 > 0 {
				spec += fmt.Sprint(", nodeName: n", i/10)
			}
			objects = append(objects, pod(fmt.Sprint("p", i), fmt.Sprint("StatefulSet/s", i/3), spec))
		}
		dump := strings.Join(objects, "\n---\n")
		b.Run(fmt.Sprint(count, "-pods"), func(b *testing.B) {
			for b.Loop() {
				require.Zero(b, run(b.Context(), []string{"plan", "--objects", "-", "-o", "json"}, strings.NewReader(dump), io.Discard, io.Discard))
			}
		})
	}
}
