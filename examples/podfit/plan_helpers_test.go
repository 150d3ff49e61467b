package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// exact makes each target the usage itself, to within the histogram's error.
const exact = "cpu: {percentile: 100}\nmemory: {percentile: 100}\n"

type plannedPod struct {
	Namespace, Pod, Kind, Workload, NodeClass string
	PossibleNodeClasses, Reasons              []string
	Changed                                   bool
	Containers                                []plannedContainer
}

type plannedContainer struct {
	Name, Basis      string
	Requests, Limits corev1.ResourceList
}

func (c plannedContainer) mebibytes() float64 {
	return c.Requests.Memory().AsApproximateFloat64() / mebibyte
}

func (p plannedPod) why() string { return strings.Join(p.Reasons, "\n") }

func (o outcome) pods(t *testing.T) map[string]plannedPod {
	t.Helper()
	require.NotContains(t, o.stdout, "null")
	var decoded struct{ Pods []plannedPod }
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &decoded))
	pods := map[string]plannedPod{}
	for _, pod := range decoded.Pods {
		pods[pod.Pod] = pod
	}
	return pods
}

func planWith(t *testing.T, trace, policy string, objects []string, args ...string) outcome {
	t.Helper()
	return succeed(t, strings.Join(objects, "\n---\n"), append([]string{
		"plan", "--objects", "-", "--trace", tempFile(t, "usage.csv", trace), "--policy", tempFile(t, "policy.yaml", policy), "-o", "json",
	}, args...)...)
}

// steady returns a synthetic trace that repeats each row hourly for eight days.
func steady(columns string, rows ...string) string {
	var trace strings.Builder
	trace.WriteString("time," + columns + "\n")
	for hour := range 8 * 24 {
		for _, row := range rows {
			fmt.Fprintf(&trace, "%d,%s\n", monday+3600*hour, row)
		}
	}
	return trace.String()
}

// inShop is steady for rows of kind, workload, container, CPU and memory.
func inShop(rows ...string) string {
	for i := range rows {
		rows[i] = "shop," + rows[i]
	}
	return steady("namespace,kind,workload,container,cpu,memory", rows...)
}

func apiVersion(kind string) string {
	switch kind {
	case "Pod", "Node", "LimitRange", "ResourceQuota":
		return "v1"
	case "Job", "CronJob":
		return "batch/v1"
	case "Rollout":
		return "argoproj.io/v1alpha1"
	}
	return "apps/v1"
}

// object returns one in the namespace shop. All have the same label. owner is
// "Kind/name" or empty, and fields is YAML in flow style.
func object(kind, name, owner, fields string) string {
	if ownerKind, ownerName, owned := strings.Cut(owner, "/"); owned {
		owner = fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, controller: true}", apiVersion(ownerKind), ownerKind, ownerName)
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: shop, name: %s, labels: {task: etl}, ownerReferences: [%s]}, %s}", apiVersion(kind), kind, name, owner, fields)
}

func pod(name, owner, spec string) string { return object("Pod", name, owner, "spec: {"+spec+"}") }

// app returns the containers of a pod that has one.
func app(resources string) string { return "containers: [{name: app, resources: {" + resources + "}}]" }

func node(name, class, cpu, memory string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {node.kubernetes.io/instance-type: %s, pool: pool-%[2]s}}, "+
		"status: {capacity: {cpu: %s, memory: %s}, allocatable: {cpu: %[3]s, memory: %[4]s}}}", name, class, cpu, memory)
}

func limitRange(rule string) string {
	return object("LimitRange", "range", "", "spec: {limits: [{"+rule+"}]}")
}

// boundFor is how a DaemonSet's pod names its node before it is scheduled.
func boundFor(node string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " +
		"[{matchFields: [{key: metadata.name, operator: In, values: [" + node + "]}]}]}}}, "
}
