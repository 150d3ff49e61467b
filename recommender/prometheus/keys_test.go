package prometheus_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/internal/testenv"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
	"github.com/podfit/podfit/target"
)

func TestWorkloads(t *testing.T) {
	owned := func(name string, owners ...string) promtest.Pod {
		pod := web("shop")
		pod.Name, pod.Owners, pod.To = name, owners, at(10)
		return pod
	}
	workloads := func(want map[string]string, unowned bool) func(*testing.T, prometheus.Config) {
		return func(t *testing.T, c prometheus.Config) {
			seen, result := syncAt(t, c, later)
			got := map[string]string{}
			for _, key := range keys(seen.samples) {
				got[key.Pod] = key.Workload.String()
			}
			assert.Equal(t, want, got)
			assert.Equal(t, unowned, result.Dropped.Unowned > 0)
		}
	}
	mixed := twoHours(web("shop"), owned("run-1", "Job/nightly-1", "CronJob/nightly"), owned("db-0", "StatefulSet/db")).Series()
	notControlling := relabelled(twoHours(owned("p", "ConfigMap/c")).Series(), func(s promtest.Series) labels {
		return labels{"owner_is_controller": map[string]string{"kube_pod_owner": "false"}[s.Name]}
	})
	labelled := func(pod promtest.Pod, own labels) promtest.Pod {
		pod.Labels = own
		return pod
	}
	task := labels{"label_example_com_task": "etl"}
	tasks := twoHours(
		labelled(owned("a"), task), labelled(owned("b", "Job/etl-1"), task), labelled(owned("c"), labels{}),
		labelled(owned("d", "Job/nightly-1", "CronJob/nightly"), task),
	).Series()
	db := web("shop")
	db.Owners, db.Labels = []string{"StatefulSet/db"}, labels{"label_role": "follower"}
	failover := twoHours(db).Series()
	follower := &failover[slices.IndexFunc(failover, func(s promtest.Series) bool { return s.Name == "kube_pod_labels" })]
	leader, again := *follower, *follower
	follower.To, again.From = at(40), at(81)
	leader.From, leader.To, leader.Labels = at(41), at(80), leader.Labels.With(labels{"label_role": "leader"})
	failover = append(failover, leader, again)
	runScenarios(t, []scenario{
		{"a label groups pods whatever their owner", tasks, func(t *testing.T, c prometheus.Config) {
			c.GroupBy = []string{"team", "example.com/task"}
			const group = "shop/Group/example.com/task=etl"
			workloads(map[string]string{"a": group, "b": group, "c": "shop/Pod/c", "d": group}, false)(t, c)
			findings, err := newSource(t, c).Check(t.Context(), later)
			require.NoError(t, err)
			assert.Contains(t, fmt.Sprint(findings), "no label_team label, so no pods are grouped by it; run kube-state-metrics with --metric-labels-allowlist=pods=[team,example.com/task]")
		}},
		{"usage counts for the role that a pod had then", failover, func(t *testing.T, c prometheus.Config) {
			c.RoleBy = []string{"role"}
			seen, _ := syncAt(t, c, later)
			var order []string
			for _, s := range seen.samples {
				order = append(order, s.Workload.Name)
			}
			assert.Equal(t, []string{"db:follower", "db:leader", "db:follower"}, slices.Compact(order))
		}},
		{"each role has one history", twoHours(
			owned("a", "Job/train-workers-0", "JobSet/train"), owned("b", "ReplicationController/api-7", "DeploymentConfig/api"),
			owned("c", "ReplicationController/old"),
			labelled(owned("d", "StatefulSet/llm-1"), labels{"label_leaderworkerset_sigs_k8s_io_name": "llm"}),
		).Series(), workloads(map[string]string{
			"a": "shop/JobSet/train:workers", "b": "shop/DeploymentConfig/api", "c": "shop/ReplicationController/old", "d": "shop/LeaderWorkerSet/llm:worker",
		}, false)},
		{"deleted pods resolve by controller", twoHours(
			owned("a", "ReplicaSet/web-aaa", "Rollout/web"), owned("b", "ReplicaSet/web-bbb", "Rollout/web"),
			owned("c", "ReplicaSet/web-ccc", "Deployment/web"), owned("d", "ReplicaSet/alone"),
			owned("e", "Job/nightly-1", "CronJob/nightly"), owned("f", "Job/once"), owned("g", "MPIJob/train"),
			owned("h", "Job/child", "Job/parent", "CronJob/weekly"), owned("etcd-n1", "Node/n1"),
			owned("bare"), owned("old", "<none>/<none>"),
		).Series(), workloads(map[string]string{
			"a": "shop/Rollout/web", "b": "shop/Rollout/web", "c": "shop/Deployment/web", "d": "shop/ReplicaSet/alone",
			"e": "shop/CronJob/nightly", "f": "shop/Job/once", "g": "shop/MPIJob/train", "h": "shop/CronJob/weekly",
			"etcd-n1": "shop/StaticPod/etcd", "bare": "shop/Pod/bare", "old": "shop/Pod/old",
		}, false)},
		{"an owner that is no controller does not count", notControlling, workloads(map[string]string{"p": "shop/Pod/p"}, false)},
		{"a missing link gives no key", promtest.Without(mixed, "kube_replicaset_owner", "kube_job_owner"),
			workloads(map[string]string{"db-0": "shop/StatefulSet/db"}, true)},
		{"a cycle gives no key", twoHours(owned("p", "Job/a", "Job/b", "Job/a")).Series(), workloads(map[string]string{}, true)},
	})
}

func TestAPodThatMovesCountsWhereItRan(t *testing.T) {
	moving := func(name string, chart promtest.Chart, strip labels) scenario {
		db := func(namespace string, node promtest.Node, from, to time.Time, memory float64) promtest.Pod {
			return promtest.Pod{
				Namespace: namespace, Name: "db-0", Node: node.Name, Owners: []string{"StatefulSet/db"}, From: from, To: to,
				Containers: []promtest.Container{{Name: "db", CPU: constant(1), Memory: constant(memory)}},
			}
		}
		cluster := twoHours(db("shop", small, start, at(61), gi), db("shop", large, at(62), at(120), 8*gi), db("bank", large, start, at(120), 2*gi))
		cluster.Chart = chart
		series := relabelled(cluster.Series(), func(s promtest.Series) labels {
			if s.FromKubelet() {
				return strip
			}
			return labels{"uid": ""}
		})
		// Without a uid, the two pods have some of their series in common.
		series = promtest.Without(series, "kube_pod_container_state_started", "kube_pod_container_status_restarts_total")
		for i, s := range series {
			if s.Name == "kube_pod_info" && s.To.Equal(at(61)) {
				series[i].To = at(64)
			}
		}
		return scenario{name, series, func(t *testing.T, c prometheus.Config) {
			seen, _ := syncAt(t, c, later)
			memory := map[string][]float64{}
			for _, s := range seen.samples {
				key := s.Workload.Namespace + " " + s.Node.Class
				memory[key] = slices.Compact(append(memory[key], s.Memory.Value))
			}
			assert.Equal(t, map[string][]float64{"shop m.small": {gi}, "shop m.large": {8 * gi}, "bank m.large": {2 * gi}}, memory)
		}}
	}
	runScenarios(t, []scenario{
		moving("by the node label", promtest.StackWithInstanceTypes, nil),
		moving("by the instance label", promtest.Plain, nil),
		moving("by time alone", promtest.StackWithInstanceTypes, labels{"node": "", "instance": "10.0.0.1:10250"}),
	})
}

func TestNodes(t *testing.T) {
	under := func(chart promtest.Chart) []promtest.Series {
		cluster := twoHours(web("shop"))
		cluster.Chart = chart
		return cluster.Series()
	}
	state := func(name string, own labels) promtest.Series {
		return promtest.Points(name, promtest.Stack.StateLabels(own), start, time.Minute, 1)
	}
	kubelet := func(name string, value float64) promtest.Series {
		return promtest.Points(name, promtest.Plain.KubeletLabels(small, nil), start, time.Minute, value)
	}
	is := func(want recommender.Node, adjust func(*prometheus.Config)) func(*testing.T, prometheus.Config) {
		return func(t *testing.T, c prometheus.Config) {
			if adjust != nil {
				adjust(&c)
			}
			seen, _ := syncAt(t, c, later)
			assertSteady(t, seen.samples)
			require.Len(t, keys(seen.samples), 1)
			assert.Equal(t, want, seen.samples[0].Node)
		}
	}
	node := func(class string, cores, bytes float64) recommender.Node {
		return recommender.Node{Name: "n1", Class: class, CPU: cores, Memory: bytes}
	}
	inFamily := func(node recommender.Node, family string) recommender.Node {
		node.Family = family
		return node
	}
	typed, sized := node("m.small", 8, 16*gi), node("8cpu-16Gi", 8, 16*gi)
	pooled := recommender.Node{Name: "n1", Class: "batch", ClassLabels: "example.com/nodePool", CPU: 8, Memory: 16 * gi}
	noSizes := promtest.Without(under(promtest.Stack), "kube_node_status_capacity", "kube_node_status_allocatable")

	runScenarios(t, []scenario{
		{"type from kube-state-metrics", under(promtest.StackWithInstanceTypes), is(typed, nil)},
		{"type from the usage series", under(promtest.Plain), is(typed, nil)},
		{"node from the instance label alone", promtest.Without(under(promtest.Plain), "kube_pod_info"), is(typed, nil)},
		{"size where labels are absent", under(promtest.Stack), is(sized, nil)},
		{"size where labels lack the type", append(under(promtest.Stack), state("kube_node_labels", labels{"node": "n1"})), is(sized, nil)},
		{"capacity from cAdvisor", append(promtest.Without(under(promtest.Plain), "kube_node_status_capacity"),
			kubelet("machine_cpu_cores", 8), kubelet("machine_memory_bytes", 16*gi)), is(typed, nil)},
		{"allocatable as the last resort", promtest.Without(under(promtest.Stack), "kube_node_status_capacity"), is(node("7.5cpu-12Gi", 7.5, 12*gi), nil)},
		{"no class where nothing is known", noSizes, is(node("", 0, 0), nil)},
		{"type from the live node", under(promtest.Stack), is(typed, func(c *prometheus.Config) {
			c.LiveNode = func(name string) (recommender.Node, bool) { return typed, name == "n1" }
		})},
		{"family from a label", append(under(promtest.Stack), state("kube_node_labels", labels{"node": "n1", "label_kubernetes_io_arch": "arm64"})),
			is(inFamily(sized, "arm64"), nil)},
		{"family from a GPU in the capacity", append(under(promtest.Stack), state("kube_node_status_capacity", labels{"node": "n1", "resource": "nvidia_com_gpu"})),
			is(inFamily(sized, "gpu"), nil)},
		{"family from the live node", under(promtest.StackWithInstanceTypes), is(inFamily(typed, "arm64"), func(c *prometheus.Config) {
			c.LiveNode = func(string) (recommender.Node, bool) { return inFamily(typed, "arm64"), true }
		})},
		{"class from a label of choice", append(under(promtest.Stack),
			state("kube_node_labels", labels{"node": "n1", "label_example_com_node_pool": "batch"}),
		), is(pooled, func(c *prometheus.Config) { c.Classifier.Labels = []string{"example.com/nodePool"} })},
	})
}

func TestLabelLayouts(t *testing.T) {
	cluster := twoHours(web("shop"), web("bank")).Series()
	renamed := func(fromKubelet bool, names map[string]string, others labels) []promtest.Series {
		return relabelled(cluster, func(s promtest.Series) labels {
			changes := labels{}
			for from, to := range names {
				if s.FromKubelet() == fromKubelet && s.Labels[from] != promtest.Stack.StateLabels(nil)[from] {
					changes[to], changes[from] = s.Labels[from], others[from]
				}
			}
			return changes
		})
	}
	works := func(adjust func(*prometheus.Config)) func(*testing.T, prometheus.Config) {
		return func(t *testing.T, c prometheus.Config) {
			c.Namespaces = []string{"shop"}
			if adjust != nil {
				adjust(&c)
			}
			seen, _ := syncAt(t, c, later)
			assertSteady(t, seen.samples)
			assert.Equal(t, "m.small", seen.samples[0].Node.Class)
			assert.Equal(t, 512.0*mi, seen.samples[0].MemoryLimit)
		}
	}
	exported := map[string]string{"namespace": "exported_namespace", "pod": "exported_pod", "container": "exported_container", "node": "exported_node"}
	runScenarios(t, []scenario{
		{"an old kubelet", renamed(true, map[string]string{"pod": "pod_name", "container": "container_name"}, nil), works(nil)},
		{"any job", relabelled(cluster, func(promtest.Series) labels { return labels{"job": "kubernetes-cadvisor"} }), works(nil)},
		{"labels that were not honoured", renamed(false, exported, labels{"namespace": "mon", "pod": "ksm-x", "container": "ksm", "node": "n2"}), works(nil)},
		{"names of choice", renamed(true, map[string]string{"namespace": "ns", "pod": "p", "container": "c"}, nil),
			works(func(c *prometheus.Config) { c.NamespaceLabel, c.PodLabel, c.ContainerLabel = "ns", "p", "c" })},
	})
}

func readItems[T any](t *testing.T, name string) []T {
	text, err := os.ReadFile(testenv.Data(t, name))
	require.NoError(t, err)
	var list struct{ Items []T }
	require.NoError(t, yaml.Unmarshal(text, &list))
	return list.Items
}

func TestKeysAndRequestsEqualThoseOfTheLivePods(t *testing.T) {
	pods, nodes := readItems[corev1.Pod](t, "minikube/pods.yaml"), readItems[corev1.Node](t, "minikube/nodes.yaml")
	resolver := target.Resolver{
		Node: func(context.Context, string) (*corev1.Node, error) { return &nodes[0], nil },
		// The dump has no ReplicaSets or Jobs. Each that has a controller is named after it.
		Owner: func(_ context.Context, _ string, ref metav1.OwnerReference) (*metav1.ObjectMeta, error) {
			owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: "Deployment", Name: ref.Name[:strings.LastIndex(ref.Name, "-")], Controller: new(true)}
			if ref.Kind == "Job" {
				return &metav1.ObjectMeta{}, nil
			}
			return &metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{owner}}, nil
		},
	}
	check := func(t *testing.T, c prometheus.Config) {
		seen, result := syncAt(t, c, later)
		assert.Zero(t, result.Dropped)
		running, err := newSource(t, c).Running(t.Context(), result.Newest)
		require.NoError(t, err)
		require.Len(t, running, 17)
		assert.Len(t, keys(seen.samples), 17)
		for _, r := range running {
			i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == r.Container.Pod })
			require.GreaterOrEqual(t, i, 0, r.Container.Pod)
			live, err := resolver.Resolve(t.Context(), &pods[i])
			require.NoError(t, err)
			spec, node := pods[i].Spec.Containers[0], live.Node()
			node.Family = "" // The scrape has none of the node's labels.
			assert.Equal(t, recommender.Container{Workload: live.Workload, Name: spec.Name, Pod: pods[i].Name, Node: node}, r.Container)
			sample := seen.samples[slices.IndexFunc(seen.samples, func(s observation) bool { return s.Container == r.Container })]
			assert.Equal(t, target.NewSample(&pods[i], spec.Name, later, 0, nil).Revision, sample.Revision)
			assert.NotEmpty(t, sample.Revision)
			assert.InDelta(t, spec.Resources.Requests.Cpu().AsApproximateFloat64(), r.CPURequest.Value, 1e-9)
			assert.Equal(t, recommender.Measured(float64(spec.Resources.Requests.Memory().Value())), r.MemoryRequest)
		}
	}
	runScenarios(t, []scenario{
		{"kube-prometheus-stack", promtest.Minikube(t, promtest.Stack, start, at(10)), check},
		{"prometheus chart", promtest.Minikube(t, promtest.Plain, start, at(10)), check},
	})
}
