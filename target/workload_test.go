package target_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

var shop = owners{
	"api-1":        podtest.OwnedBy("apps/v1", "Deployment", "api"),
	"api-worker-1": podtest.OwnedBy("apps/v1", "Deployment", "api-worker"),
	"web-aaa":      podtest.OwnedBy("argoproj.io/v1alpha1", "Rollout", "web"),
	"web-bbb":      podtest.OwnedBy("argoproj.io/v1alpha1", "Rollout", "web"),
	"web-ccc":      podtest.OwnedBy("apps/v1", "Deployment", "web"),
	"backup-1":     podtest.OwnedBy("batch/v1", "CronJob", "backup"),
	"report-1":     podtest.OwnedBy("batch/v1", "CronJob", "report"),
	"launcher":     podtest.OwnedBy("kubeflow.org/v2beta1", "MPIJob", "train"),
	"migrate":      nil,
	"ping":         podtest.OwnedBy("batch/v1", "Job", "pong"),
	"pong":         podtest.OwnedBy("batch/v1", "Job", "ping"),
}

func TestWorkloadFollowsControllerReferences(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind, name, want string }{
		{"apps/v1", "ReplicaSet", "api-1", "Deployment/api"},
		{"apps/v1", "ReplicaSet", "web-aaa", "Rollout/web"},
		{"apps/v1", "ReplicaSet", "web-bbb", "Rollout/web"},
		{"apps/v1", "ReplicaSet", "web-ccc", "Deployment/web"},
		{"apps/v1", "StatefulSet", "hot", "StatefulSet/hot"},
		{"apps/v1", "DaemonSet", "logs", "DaemonSet/logs"},
		{"batch/v1", "Job", "backup-1", "CronJob/backup"},
		{"batch/v1", "Job", "migrate", "Job/migrate"},
		{"batch/v1", "Job", "launcher", "MPIJob/train"},
		{"kubeflow.org/v2beta1", "MPIJob", "train", "MPIJob/train"},
		{"batch.volcano.sh/v1alpha1", "Job", "backup-1", "Job.batch.volcano.sh/backup-1"},
	} {
		resolved := resolve(t, newResolver(shop), podOf(c.apiVersion, c.kind, c.name))
		assert.Equal(t, "shop/"+c.want, resolved.Workload.String())
		assert.Equal(t, c.name, resolved.Owners[0].Name)
		assert.Equal(t, resolved.Workload.Name, resolved.Owners[len(resolved.Owners)-1].Name)
		assert.NoError(t, resolved.Unchangeable)
	}
}

func TestEachRoleHasOneHistory(t *testing.T) {
	const lws, role, operator = "leaderworkerset.sigs.k8s.io/name", "spark-role", "sparkoperator.k8s.io/"
	type labels = map[string]string
	jobSet := podtest.OwnedBy("jobset.x-k8s.io/v1alpha2", "JobSet", "train")
	resolver := newResolver(owners{"train-driver-0": jobSet, "train-gpu-worker-12": jobSet})
	resolver.GroupBy = []string{"task"}
	for _, c := range []struct {
		kind, name string
		labels     labels
		want       string
	}{
		{"StatefulSet", "llm", labels{lws: "llm"}, "StatefulSet/llm"},
		{"StatefulSet", "llm-0", labels{lws: "llm"}, "LeaderWorkerSet/llm:worker"},
		{"StatefulSet", "llm-1", labels{lws: "llm"}, "LeaderWorkerSet/llm:worker"},
		{"Job", "train-driver-0", labels{"jobset.sigs.k8s.io/replicatedjob-name": "driver"}, "JobSet/train:driver"},
		{"Job", "train-gpu-worker-12", nil, "JobSet/train:gpu-worker"},
		{"ReplicationController", "web-7", labels{"deploymentconfig": "web"}, "DeploymentConfig/web"},
		{"ReplicationController", "copy", labels{"deploymentconfig": "web"}, "ReplicationController/copy"},
		{"Pod", "etl-1f3a-driver", labels{role: "executor", "spark-app-name": "etl"}, "SparkApplication/etl:executor"},
		{"Pod", "etl-driver", labels{role: "executor", "spark-app-name": "etl-monday", operator + "app-name": "etl"}, "SparkApplication/etl:executor"},
		{"SparkApplication", "etl-17", labels{role: "driver", operator + "app-name": "etl-17", operator + "scheduled-app-name": "etl"}, "SparkApplication/etl"},
		{"Pod", "etl-driver", labels{role: "executor"}, "Pod/etl-driver"},
		{"Pod", "etl-driver", labels{role: "executor", "spark-app-name": "etl", "task": "x"}, "Group/task=x"},
	} {
		pod := podOf("", c.kind, c.name)
		pod.Labels = c.labels
		assert.Equal(t, "shop/"+c.want, resolve(t, resolver, pod).Workload.String())
	}
}

func TestOwnerThatIsNoControllerDoesNotCount(t *testing.T) {
	pod := podOf("apps/v1", "StatefulSet", "db")
	pod.OwnerReferences[0].Controller = nil
	assert.Equal(t, "shop/Pod/pod", resolve(t, new(target.Resolver), pod).Workload.String())
}

func TestLookalikesKeepTheirOwnHistoryInEitherOrder(t *testing.T) {
	for name, pods := range map[string][2]*corev1.Pod{
		"Deployments":              {podOf("apps/v1", "ReplicaSet", "api-1"), podOf("apps/v1", "ReplicaSet", "api-worker-1")},
		"CronJobs":                 {podOf("batch/v1", "Job", "backup-1"), podOf("batch/v1", "Job", "report-1")},
		"an operator's two halves": {podOf("apps/v1", "StatefulSet", "cold"), podOf("apps/v1", "StatefulSet", "hot")},
	} {
		t.Run(name, func(t *testing.T) {
			for first, labels := range []map[string]string{nil, {"app": "same"}} {
				rec, resolver := newRecommender(t), newResolver(shop)
				for _, i := range []int{first, 1 - first} {
					pods[i].Labels = labels
					observe(t, rec, resolver, pods[i], []string{"cpu=100m", "cpu=2"}[i])
				}
				assert.InDelta(t, 0.15, recommend(t, rec, resolver, pods[0]).CPU.Target, 0.05)
				assert.InDelta(t, 3, recommend(t, rec, resolver, pods[1]).CPU.Target, 1)
			}
		})
	}
}

func TestOwnerThatCannotBeFollowedGivesNoKeyButKeepsTheRest(t *testing.T) {
	failing := func(err error) *target.Resolver {
		return &target.Resolver{Owner: func(context.Context, string, metav1.OwnerReference) (*metav1.ObjectMeta, error) { return nil, err }}
	}
	replaced := podOf("batch/v1", "Job", "backup-1")
	replaced.OwnerReferences[0].UID = "earlier"
	down := errors.New("cache is down")
	for name, c := range map[string]struct {
		resolver *target.Resolver
		pod      *corev1.Pod
		want     error
	}{
		"missing":         {newResolver(shop), podOf("batch/v1", "Job", "gone"), target.ErrOwnerNotFound},
		"nil":             {failing(nil), podOf("batch/v1", "Job", "gone"), target.ErrOwnerNotFound},
		"replaced":        {newResolver(shop), replaced, target.ErrOwnerNotFound},
		"no function":     {new(target.Resolver), podOf("apps/v1", "ReplicaSet", "api-1"), target.ErrOwnerNotFound},
		"forbidden":       {failing(apierrors.NewForbidden(schema.GroupResource{}, "", down)), podOf("batch/v1", "Job", "a"), target.ErrOwnerForbidden},
		"cyclic":          {newResolver(shop), podOf("batch/v1", "Job", "ping"), target.ErrOwnerCycle},
		"any other fault": {failing(down), podOf("batch/v1", "Job", "a"), down},
	} {
		t.Run(name, func(t *testing.T) {
			c.pod.Spec.NodeSelector = map[string]string{instanceType: "small"}
			resolved, err := c.resolver.Resolve(t.Context(), c.pod)
			require.ErrorIs(t, err, c.want)
			assert.ErrorContains(t, err, "shop/"+c.pod.OwnerReferences[0].Name)
			assert.Zero(t, resolved.Workload)
			assert.Equal(t, c.pod.OwnerReferences[0], resolved.Owners[0])
			assert.Equal(t, "small", resolved.Node().Class)
			assert.Empty(t, resolved.Recommend(newRecommender(t), c.pod).Containers)
		})
	}
}

func TestStaticPodIsItsOwnWorkloadAcrossNodesAndIsUnchangeable(t *testing.T) {
	static := func(name, node string) *corev1.Pod {
		pod := podOf("v1", "Node", node)
		pod.Name, pod.Spec.NodeName = name+"-"+node, node
		return pod
	}
	rec, resolver := newRecommender(t), new(target.Resolver)
	observe(t, rec, resolver, static("etcd", "n1"), "cpu=100m")
	observe(t, rec, resolver, static("kube-apiserver", "n1"), "cpu=2")
	requireSizedFor(t, 0.1, recommend(t, rec, resolver, static("etcd", "n2")).CPU)

	ownerless := static("etcd", "n1")
	ownerless.OwnerReferences, ownerless.Annotations = nil, map[string]string{corev1.MirrorPodAnnotationKey: "hash"}
	for _, pod := range []*corev1.Pod{static("etcd", "n1"), ownerless} {
		resolved := resolve(t, resolver, pod)
		assert.Equal(t, "shop/StaticPod/etcd", resolved.Workload.String())
		assert.ErrorIs(t, resolved.Unchangeable, target.ErrStaticPod)
	}
}

func TestOneOffPodsShareTheKeyOfTheirGroup(t *testing.T) {
	resolver := &target.Resolver{GroupBy: []string{"dag", "task"}}
	keys := map[recommender.Workload]int{}
	for i := range 2000 {
		pod := podOf("argoproj.io/v1alpha1", "Workflow", fmt.Sprint("run-", i))
		if i%2 == 0 {
			pod.OwnerReferences = nil
		}
		pod.Name, pod.Labels = fmt.Sprint("etl-", i), map[string]string{"task": "etl"}
		keys[resolve(t, resolver, pod).Workload]++
	}
	assert.Equal(t, map[recommender.Workload]int{{Namespace: "shop", Kind: "Group", Name: "task=etl"}: 2000}, keys)
}

func TestBarePodWithoutANameHasNoWorkload(t *testing.T) {
	_, err := new(target.Resolver).Resolve(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "etl-"}})
	assert.ErrorIs(t, err, target.ErrNoWorkload)
}

func TestCheckReferenceSaysWhatWasMeant(t *testing.T) {
	pods := []corev1.Pod{*podOf("batch/v1", "Job", "backup-1"), *podOf("apps/v1", "ReplicaSet", "web-aaa")}
	for _, c := range []struct {
		apiVersion, kind, name string
		want                   error
		message                string
	}{
		{"batch/v1", "CronJob", "backup", nil, ""},
		{"", "CronJob", "backup", nil, ""},
		{"argoproj.io/v1alpha1", "Rollout", "web", nil, ""},
		{"apps/v1", "CronJob", "backup", target.ErrInvalidReference, "CronJob is in batch/v1, not apps/v1"},
		{"v1", "Deployment", "web", target.ErrInvalidReference, "Deployment is in apps/v1, not v1"},
		{"batch/v1", "cronjob", "backup", target.ErrInvalidReference, "spelt CronJob"},
		{"batch/v1", "CronJob", "", target.ErrInvalidReference, "needs a kind and a name"},
		{"batch/v1", "CronJob", "report", target.ErrNoPods, "no pod matches shop/CronJob/report"},
		{"apps/v1", "Deployment", "web", target.ErrNoPods, "did you mean shop/Rollout/web?"},
		{"batch/v1", "Job", "backup-1", target.ErrNoPods, "did you mean shop/CronJob/backup?"},
	} {
		ref := autoscalingv1.CrossVersionObjectReference{APIVersion: c.apiVersion, Kind: c.kind, Name: c.name}
		workload, err := newResolver(shop).CheckReference(t.Context(), "shop", ref, pods)
		require.ErrorIs(t, err, c.want, "%+v", ref)
		if err != nil {
			assert.ErrorContains(t, err, c.message)
		} else {
			assert.Equal(t, "shop/"+c.kind+"/"+c.name, workload.String())
		}
	}
}

func TestWorkloadAloneReadsNoNodes(t *testing.T) {
	resolver := newResolver(shop)
	resolver.Nodes = func(context.Context) ([]corev1.Node, error) { return nil, errors.New("nodes were read") }
	workload, err := resolver.Workload(t.Context(), podOf("apps/v1", "ReplicaSet", "api-1"))
	require.NoError(t, err)
	assert.Equal(t, "shop/Deployment/api", workload.String())

	workload, err = resolver.Workload(t.Context(), podOf("apps/v1", "ReplicaSet", "gone"))
	assert.ErrorIs(t, err, target.ErrOwnerNotFound)
	assert.Zero(t, workload)
}
