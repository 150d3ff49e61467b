package e2enode

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
)

const (
	// make real-nodes builds these. No registry serves them, and with the tag "latest" a kubelet would try to pull them.
	workloadImage   = "podfit.test/workload:e2e"
	controllerImage = "podfit.test/controller:e2e"

	// reservedTaint is the one that node.sh gives.
	reservedTaint = "reserved"
	// neighbourLabel marks a pod that is not of the scenario's workload.
	neighbourLabel = "neighbour"
)

type node struct {
	name, address string
	// root is the node's own view of the file system.
	root    string
	process *testbed.Process
}

func (c *cluster) startNode(t *testing.T, env []string, images ...string) node {
	c.mu.Lock()
	defer c.mu.Unlock()
	number := strconv.Itoa(len(c.nodes) + 1)
	n := node{name: "node-" + number, address: "10." + number + ".0.1"}
	command := testbed.Command("./node.sh", append([]string{n.name, number, c.kubeconfig}, images...)...)
	command.Env = append(os.Environ(), env...)
	n.process = testbed.Start(t, command)
	n.root = fmt.Sprintf("/proc/%d/root", command.Process.Pid)
	c.nodes[n.name] = n
	return n
}

func (c *cluster) awaitNode(t *testing.T, n node) {
	n.process.Await(t, func(ctx context.Context) error {
		node, err := c.Client.CoreV1().Nodes().Get(ctx, n.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, taint := range node.Spec.Taints {
			if taint.Key != reservedTaint {
				return fmt.Errorf("%s has the taint %s", n.name, taint.Key)
			}
		}
		return nil
	})
}

func (c *cluster) allNodes() map[string]node {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.nodes)
}

// ownNode starts a node that the scenario may fill or saturate, and returns its name.
func (s scenario) ownNode() string {
	n := s.startNode(s.t, []string{"RESERVED=1"}, "workload")
	s.awaitNode(s.t, n)
	s.t.Cleanup(func() {
		// Containers outlive their kubelet, and metrics-server would wait for a node that is gone.
		ctx, onNode := context.Background(), client.MatchingFields{"spec.nodeName": n.name}
		for _, kind := range []client.Object{&appsv1.Deployment{}, &appsv1.ReplicaSet{}, &corev1.Pod{}} {
			assert.NoError(s.t, s.admin.DeleteAllOf(ctx, kind, client.InNamespace(s.namespace)))
		}
		eventually(s.t, func(c *assert.CollectT) {
			var left corev1.PodList
			require.NoError(c, s.admin.List(ctx, &left, onNode))
			assert.Zero(c, len(left.Items), "pods on %s", n.name) //nolint:testifylint // Empty would print them all.
		})
		assert.NoError(s.t, s.Client.CoreV1().Nodes().Delete(ctx, n.name, metav1.DeleteOptions{}))
	})
	return n.name
}

// runOn puts pods on a scenario's own node, through the scheduler, where they share one CPU.
func runOn(spec *corev1.PodSpec, node string) {
	spec.NodeSelector = map[string]string{corev1.LabelHostname: node}
	spec.Tolerations = []corev1.Toleration{{Key: reservedTaint, Operator: corev1.TolerationOpExists}}
	spec.Containers[0].Env = []corev1.EnvVar{{Name: "ONE_CPU", Value: "true"}}
}

func (s scenario) startNeighbour(node, requests, flags string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, GenerateName: "neighbour-", Labels: map[string]string{neighbourLabel: "true"}},
		Spec:       corev1.PodSpec{DNSPolicy: corev1.DNSDefault, Containers: []corev1.Container{workload("app", requests, "", flags)}},
	}
	runOn(&pod.Spec, node)
	s.create(pod)
	eventually(s.t, func(c *assert.CollectT) {
		require.NoError(c, s.admin.Get(s.t.Context(), client.ObjectKeyFromObject(pod), pod))
		assert.Equal(c, corev1.PodRunning, pod.Status.Phase)
	})
	return pod
}
