package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

func TestEveryPodOfARealClusterResolvesOrSaysWhyNot(t *testing.T) {
	pods, nodes := testenv.Data(t, "minikube/pods.yaml"), testenv.Data(t, "minikube/nodes.yaml")
	got := succeed(t, "", "plan", "--objects", pods, nodes, "-o", "json")
	kinds := map[string]int{}
	for name, pod := range got.pods(t) {
		kinds[pod.Kind]++
		assert.NotEmpty(t, pod.Workload, name)
		assert.NotEmpty(t, pod.Reasons, name)
		assert.False(t, pod.Changed, name)
		if name != "e2e-container-pending" {
			assert.Equal(t, "14cpu-8Gi", pod.NodeClass, name)
		}
	}
	assert.Equal(t, map[string]int{"StaticPod": 4, "DaemonSet": 3, "StatefulSet": 2, "Pod": 3, "ReplicaSet": 7, "Job": 6}, kinds)
	assert.Contains(t, got.stderr, "kubectl get cronjobs,daemonsets,deployments,jobs,replicasets,statefulsets -A")
	assert.Equal(t, got, succeed(t, contentOf(t, nodes), "plan", "--objects", pods, "-o", "json", "--objects", "-"))
	assert.Equal(t, got, succeed(t, contentOf(t, pods)+contentOf(t, nodes), "plan", "--objects", "-", "-o", "json"))
	assert.Contains(t, succeed(t, "", "plan", "--objects", pods).stderr, "kubectl get cronjobs,daemonsets,deployments,jobs,nodes,replicasets,statefulsets -A")
}

func TestPlanHasOneShapeForAPodThatChangesAndOneThatDoesNot(t *testing.T) {
	trace, policy := inShop("DaemonSet,logs,app,1,1Gi"), "cpu: {max: 70m}\nmemory: {controlled: false}"
	objects := []string{node("n1", "m.large", "2", "8Gi"), pod("logs-a", "DaemonSet/logs", "nodeName: n1, "+app("requests: {cpu: 1}")), pod("bare", "", app("limits: {cpu: 2}"))}
	pods := planWith(t, trace, policy, objects).pods(t)
	assert.Contains(t, pods["bare"].Reasons, "app: cpu is left as it is: there is no history")
	assert.Empty(t, pods["bare"].Containers[0].Requests)

	table := planWith(t, trace, policy, objects, "-o", "table").stdout
	assert.Regexp(t, `shop +logs-a +DaemonSet/logs +m.large +app +1 → 70m +- `, table)
	assert.Contains(t, table, "1 of 2 pods would change")

	assert.JSONEq(t, `{"pods": [{"namespace": "shop", "pod": "logs-a", "kind": "DaemonSet", "workload": "logs", "nodeClass": "m.large", "changed": false,
		"reasons": ["there is no history"], "containers": [{"name": "app", "requests": {"cpu": "1"}, "limits": {}}]}]}`,
		succeed(t, strings.Join(objects[:2], "\n---\n"), "plan", "--objects", "-", "-o", "json").stdout)
}

func TestPodsAreKeyedByTheirControllersOrAChosenLabel(t *testing.T) {
	objects := []string{
		object("ReplicaSet", "web-aaa", "Rollout/web", ""), object("ReplicaSet", "web-bbb", "Rollout/web", ""), object("ReplicaSet", "web-old", "Deployment/web", ""),
		object("Job", "a-1", "CronJob/a", ""), object("Job", "b-1", "CronJob/b", ""), object("Job", "once", "", ""),
		object("ReplicaSet", "api-1", "Deployment/api", ""), object("ReplicaSet", "api-worker-1", "Deployment/api-worker", ""),
	}
	cases := []struct{ owner, kind, workload string }{
		{"StatefulSet/hot", "StatefulSet", "hot"}, {"StatefulSet/cold", "StatefulSet", "cold"},
		{"ReplicaSet/web-aaa", "Rollout", "web"}, {"ReplicaSet/web-bbb", "Rollout", "web"}, {"ReplicaSet/web-old", "Deployment", "web"},
		{"Job/a-1", "CronJob", "a"}, {"Job/b-1", "CronJob", "b"}, {"ReplicaSet/api-1", "Deployment", "api"}, {"ReplicaSet/api-worker-1", "Deployment", "api-worker"},
		{"", "Group", "task=etl"}, {"Job/once", "Group", "task=etl"}, {"StatefulSet/etl", "Group", "task=etl"},
	}
	var rows []string
	used := map[string]int{}
	for i, c := range cases {
		text := pod(fmt.Sprint("p", i), c.owner, app(""))
		if c.kind != "Group" {
			text = strings.Replace(text, "task: etl", "app: shared", 1)
		}
		objects = append(objects, text)
		if key := c.kind + "," + c.workload; used[key] == 0 {
			used[key] = 100 << i
			rows = append(rows, fmt.Sprintf("shop,%s,app,1,%dMi,%t", key, used[key], c.kind == "CronJob"))
		}
	}
	pods := planWith(t, steady("namespace,kind,workload,container,cpu,memory,whole_run", rows...), exact, objects, "--group-by", "task").pods(t)
	for i, c := range cases {
		got := pods[fmt.Sprint("p", i)]
		assert.Equal(t, c.kind+"/"+c.workload, got.Kind+"/"+got.Workload)
		assert.InEpsilon(t, used[c.kind+","+c.workload], got.Containers[0].mebibytes(), 0.1, c)
		assert.Empty(t, got.Reasons)
	}
}

func TestALabelNamesARole(t *testing.T) {
	trace := inShop("StatefulSet,db,app,1,1Gi", "StatefulSet,db:etl,app,1,3Gi")
	got := planWith(t, trace, exact, []string{pod("db-0", "StatefulSet/db", app(""))}, "--role-by", "task").pods(t)["db-0"]
	assert.Equal(t, "db:etl", got.Workload)
	assert.InEpsilon(t, 3072, got.Containers[0].mebibytes(), 0.1)
}

func TestStaticPodsStayApartAndUnchanged(t *testing.T) {
	spec := "nodeName: n1, " + app("requests: {memory: 1Mi}")
	got := planWith(t, inShop("StaticPod,etcd,app,1,1Gi"), "{}", []string{node("n1", "m", "8", "8Gi"), pod("etcd-n1", "Node/n1", spec), pod("dns-n1", "Node/n1", spec)})
	pods := got.pods(t)
	assert.Equal(t, []string{"etcd", "dns"}, []string{pods["etcd-n1"].Workload, pods["dns-n1"].Workload})
	assert.Equal(t, 1.0, pods["etcd-n1"].Containers[0].mebibytes())
	assert.Regexp(t, `a static pod changes only.*\napp: the targets are cpu \d+m, memory \d+Mi`, pods["etcd-n1"].why())
	assert.Empty(t, got.stderr)
}

func TestADaemonSetGetsASizeForEachClassEvenANewOne(t *testing.T) {
	objects := []string{node("a", "c2", "2", "16Gi"), node("b", "c32", "32", "64Gi"), node("c", "c96", "96", "192Gi")}
	for _, name := range []string{"a", "b", "c"} {
		objects = append(objects, object("Pod", name, "DaemonSet/logs", "spec: {"+boundFor(name)+"containers: [{name: agent}]}"))
	}
	trace := strings.ReplaceAll(fleet(72), ",mon,", ",shop,")
	for prefix, args := range map[string][]string{"": nil, "pool-": {"--class-label", "pool"}} {
		pods := planWith(t, strings.ReplaceAll(trace, ",c", ","+prefix+"c"), "{}", objects, args...).pods(t)
		for name, cores := range map[string]float64{"a": 2, "b": 32, "c": 96} {
			assert.Equal(t, fmt.Sprint(prefix, "c", cores), pods[name].NodeClass)
			assert.InDelta(t, 1.5, pods[name].Containers[0].mebibytes()/(50*cores), 0.5, name)
		}
	}
	got := succeed(t, strings.Join(objects, "\n---\n"), "plan", "--objects", "-", "--state", newState(t, trace), "--class-label", "pool")
	assert.Contains(t, got.stderr, "they were made without --class-label")
}

func TestATraceWithoutSomeKeyColumnsServesWhereItFitsOneContainer(t *testing.T) {
	objects := []string{
		pod("db-0", "StatefulSet/db", app("")), pod("two-0", "StatefulSet/two", "containers: [{name: a}, {name: b}]"),
		pod("twin-0", "StatefulSet/twin", app("")), pod("twin-a", "DaemonSet/twin", app("")),
	}
	const policy = "workloads: [{namespace: shop, kind: StatefulSet, name: db, policy: {containers: [{name: app, memory: {marginPercent: 200}}]}}]"
	got := planWith(t, steady("workload,cpu,memory", "db,1,100Mi", "two,1,1Gi", "twin,1,1Gi"), policy, objects)
	pods := got.pods(t)
	assert.Greater(t, pods["db-0"].Containers[0].mebibytes(), 300.0, "the pod's own policy holds")
	assert.NotContains(t, got.stderr, "policy.yaml")
	for _, name := range []string{"two-0", "twin-0", "twin-a"} {
		assert.False(t, pods[name].Changed, name)
		assert.Contains(t, pods[name].why(), "give the trace namespace, kind and container columns")
	}

	got = planWith(t, steady("namespace,workload,cpu", "other,db,1"), "{}", objects)
	assert.False(t, got.pods(t)["db-0"].Changed)
	assert.Contains(t, got.stderr, "the history matches no pod: it has other/db, while the pods have shop/StatefulSet/db/app")
}

func TestPlanNeverWritesTheState(t *testing.T) {
	objects, state := []string{pod("db-0", "StatefulSet/db", app("")), pod("new-0", "StatefulSet/new", app(""))}, newState(t, inShop("StatefulSet,db,app,1,1Gi"))
	before := contentOf(t, state)
	pods := planWith(t, inShop("StatefulSet,new,app,1,1Gi"), "{}", objects, "--state", state).pods(t)
	require.True(t, pods["db-0"].Changed)
	require.True(t, pods["new-0"].Changed)
	assertHolds(t, state, before)

	absent := filepath.Join(t.TempDir(), "state.db")
	assert.Contains(t, planWith(t, fleet(1), "{}", objects, "--state", absent).stderr, "does not create it")
	assert.NoFileExists(t, absent)
}

func TestMisuseOfPlanNamesTheCause(t *testing.T) {
	for args, cause := range map[string]string{
		"plan":                                   "give --objects",
		"plan --objects absent.yaml":             "absent.yaml",
		"plan --objects - --trace -":             "only one input",
		"plan --objects - --state absent":        "missing or empty",
		"plan --objects - --group-by task=etl":   "not a label's key",
		"plan --objects - --matcher a=b":         "need --prometheus",
		"plan --objects - --vpa-checkpoints nil": "nil",
	} {
		podfit(t, pod("a", "", app("")), strings.Fields(args)...).requireFailure(t, cause)
	}
	podfit(t, node("n1", "m", "1", "1Gi"), "plan", "--objects", "-").requireFailure(t, "hold no pod")
	podfit(t, "NAME READY\n", "plan", "--objects", "-").requireFailure(t, "standard input: it is not a Kubernetes object")
}
