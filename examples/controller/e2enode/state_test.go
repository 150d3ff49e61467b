package e2enode

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
)

// startStateMetrics returns the address of kube-state-metrics, or of a stand-in where that is not on PATH.
func (c *cluster) startStateMetrics(t *testing.T) string {
	program, err := exec.LookPath("kube-state-metrics")
	if err != nil {
		t.Log("kube-state-metrics is not on PATH, so the test stands in for it")
		server := httptest.NewServer(http.HandlerFunc(c.serveState))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	port := testbed.FreePort(t)
	testbed.Start(t, testbed.Command(program, "--kubeconfig="+c.kubeconfig, "--host=127.0.0.1", "--port="+port,
		"--telemetry-host=127.0.0.1", "--telemetry-port="+testbed.FreePort(t), "--metric-labels-allowlist=nodes=["+corev1.LabelInstanceTypeStable+"]"))
	return "127.0.0.1:" + port
}

// serveState stands in for kube-state-metrics. It has the series that name a
// pod's workload and say when it ran, from the cluster's real objects.
func (c *cluster) serveState(w http.ResponseWriter, r *http.Request) {
	var (
		pods        corev1.PodList
		replicaSets appsv1.ReplicaSetList
		jobs        batchv1.JobList
	)
	ctx := r.Context()
	if err := errors.Join(c.admin.List(ctx, &pods), c.admin.List(ctx, &replicaSets), c.admin.List(ctx, &jobs)); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	for _, replicaSet := range replicaSets.Items {
		writeOwner(w, "kube_replicaset_owner", "replicaset", &replicaSet)
	}
	for _, job := range jobs.Items {
		writeOwner(w, "kube_job_owner", "job_name", &job)
	}
	for _, pod := range pods.Items {
		writeOwner(w, "kube_pod_owner", "pod", &pod)
		writePod(w, &pod)
	}
}

func writeOwner(w io.Writer, metric, label string, object metav1.Object) {
	if owner := metav1.GetControllerOf(object); owner != nil {
		fmt.Fprintf(w, "%s{namespace=%q,%s=%q,owner_kind=%q,owner_name=%q,owner_is_controller=\"true\"} 1\n",
			metric, object.GetNamespace(), label, object.GetName(), owner.Kind, owner.Name)
	}
}

func writePod(w io.Writer, pod *corev1.Pod) {
	labels := fmt.Sprintf("namespace=%q,pod=%q,uid=%q", pod.Namespace, pod.Name, pod.UID)
	fmt.Fprintf(w, "kube_pod_info{%s,node=%q} 1\n", labels, pod.Spec.NodeName)
	fmt.Fprintf(w, "kube_pod_status_phase{%s,phase=%q} 1\n", labels, pod.Status.Phase)
	for _, status := range pod.Status.ContainerStatuses {
		container := fmt.Sprintf("%s,container=%q", labels, status.Name)
		fmt.Fprintf(w, "kube_pod_container_status_restarts_total{%s} %d\n", container, status.RestartCount)
		if running := status.State.Running; running != nil {
			fmt.Fprintf(w, "kube_pod_container_state_started{%s} %d\n", container, running.StartedAt.Unix())
		}
		if ended := status.State.Terminated; ended != nil {
			fmt.Fprintf(w, "kube_pod_container_state_started{%s} %d\n", container, ended.StartedAt.Unix())
			fmt.Fprintf(w, "kube_pod_container_status_terminated_reason{%s,reason=%q} 1\n", container, ended.Reason)
			fmt.Fprintf(w, "kube_pod_completion_time{%s} %d\n", labels, ended.FinishedAt.Unix())
		}
	}
}
