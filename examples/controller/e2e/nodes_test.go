package e2e

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/podtest"
)

// poolLabel keeps each scenario on nodes of its own.
const poolLabel = "pool"

// A pod with slowLabel is not granted a resize until it has the annotation grantKey.
const slowLabel, grantKey = "slow", "example.com/grant"

// A pod with untendedLabel has its status left to the test.
const untendedLabel = "untended"

// addNode adds a node of the instance type "c<cores>", with 4Gi to a core, to a namespace's pool.
func (w *world) addNode(t testing.TB, namespace string, cores int) string {
	name := w.addEmptyNode(t, namespace, cores)
	w.openNode(t, name)
	return name
}

// addEmptyNode leaves the API server's not-ready taint on, which keeps even DaemonSets off.
func (w *world) addEmptyNode(t testing.TB, namespace string, cores int) string {
	size := podtest.List(fmt.Sprintf("cpu=%d memory=%dGi pods=110", cores, 4*cores))
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: fmt.Sprintf("c%d-", cores),
			Labels:       map[string]string{poolLabel: namespace, corev1.LabelInstanceTypeStable: fmt.Sprint("c", cores)},
		},
		Status: corev1.NodeStatus{Capacity: size, Allocatable: size, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	server, err := w.Client.Discovery().ServerVersion()
	require.NoError(t, err)
	node.Status.NodeInfo.KubeletVersion = server.GitVersion
	w.create(t, node)
	return node.Name
}

func (w *world) openNode(t testing.TB, name string) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	require.NoError(t, w.admin.Patch(t.Context(), node, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"taints":null}}`))))
}

// coresOf reads the size of a pod's node from its name.
func coresOf(pod *corev1.Pod) (cores int) {
	_, _ = fmt.Sscanf(pod.Spec.NodeName, "c%d-", &cores)
	return cores
}

// playKubelets runs the pods on addNode's nodes, grants their resizes, and ends deleted ones.
// It returns the pods that it knows of.
func (w *world) playKubelets(t testing.TB) cache.Store {
	started := metav1.NewTime(time.Now().Add(-48 * time.Hour).Truncate(time.Second))
	// A write that fails has lost to another, whose event brings the pod back here.
	play := func(object any) {
		pod := object.(*corev1.Pod).DeepCopy()
		if coresOf(pod) == 0 {
			return
		}
		if pod.DeletionTimestamp != nil {
			_ = w.admin.Delete(t.Context(), pod, client.GracePeriodSeconds(0))
			return
		}
		if pod.Labels[untendedLabel] != "" || pod.Status.Phase == corev1.PodRunning && pod.Labels[slowLabel] != "" && pod.Annotations[grantKey] == "" {
			return
		}
		statuses := podtest.Run(pod.DeepCopy()).Status.ContainerStatuses
		for i := range statuses {
			statuses[i].State.Running.StartedAt = started
			if i < len(pod.Status.ContainerStatuses) {
				statuses[i].LastTerminationState = pod.Status.ContainerStatuses[i].LastTerminationState
			}
		}
		if !equality.Semantic.DeepEqual(statuses, pod.Status.ContainerStatuses) {
			pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, statuses
			if podspec.Condition(pod, corev1.PodReady) == nil {
				pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: started})
			}
			_ = w.admin.Status().Update(t.Context(), pod)
		}
	}
	pods := informers.NewSharedInformerFactory(w.Client, 0).Core().V1().Pods().Informer()
	_, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: play, UpdateFunc: func(_, pod any) { play(pod) }})
	require.NoError(t, err)
	var group sync.WaitGroup
	group.Go(func() { pods.RunWithContext(t.Context()) })
	t.Cleanup(group.Wait)
	return pods.GetStore()
}

// killForMemory says that a running pod's container has just been restarted after an OOM kill.
func (w *world) killForMemory(t testing.TB, pod *corev1.Pod) {
	require.NoError(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		require.NoError(t, w.admin.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
		// Times are whole seconds, and the kill must not share one with an earlier resize.
		at := metav1.NewTime(time.Now().Add(time.Second))
		pod.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137, FinishedAt: at}
		return w.admin.Status().Update(t.Context(), pod)
	}))
}
