//go:build unix

package controller

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const benchPods, podsPerWorkload, podsPerNode = 150_000, 10, 30

// snapshotReader stands in for the cache, which also copies an object shallowly.
type snapshotReader struct {
	client.Reader
	objects *sizer.Snapshot
}

func (r snapshotReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	return r.objects.Get(ctx, key.Namespace, key.Name, into)
}

func liveMiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// syntheticCluster decodes and trims each pod, as the cache does.
func syntheticCluster(b *testing.B) *sizer.Snapshot {
	objects, trimmer := new(sizer.Snapshot), new(trimmer)
	text, err := json.Marshal(podtest.Run(podtest.Pod(podtest.Container("app", "cpu=1 memory=1Gi", "memory=1Gi"))))
	require.NoError(b, err)
	for i := range benchPods {
		pod, workload := new(corev1.Pod), fmt.Sprint("web-", i/podsPerWorkload)
		require.NoError(b, json.Unmarshal(text, pod))
		pod.ObjectMeta = metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("pod-", i), OwnerReferences: podtest.OwnedBy("apps/v1", "StatefulSet", workload)}
		pod.Labels, pod.Spec.NodeName = map[string]string{"app": workload}, fmt.Sprint("node-", i/podsPerNode)
		_, err = trimmer.trim(pod)
		require.NoError(b, err)
		objects.Set(pod)
		if i%podsPerWorkload == 0 {
			objects.Set(&appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: workload, Annotations: map[string]string{sizer.ModeAnnotation: "report"}}})
		}
		if i%podsPerNode == 0 {
			objects.Set(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: pod.Spec.NodeName, Labels: map[string]string{corev1.LabelInstanceTypeStable: "m5"}}})
		}
	}
	return objects
}

// BenchmarkSample reads the usage of 150,000 synthetic pods, which have all opted in.
// Its time includes the server's. It reports the live heap of the cached objects, of
// the history and the last usage, and what a round adds to those just before its end.
func BenchmarkSample(b *testing.B) {
	var during float64
	var weigh atomic.Bool
	now := time.Now().Add(-time.Hour)
	server := httptest.NewServer(http.HandlerFunc(func(to http.ResponseWriter, _ *http.Request) {
		now = now.Add(time.Minute)
		out := bufio.NewWriter(to)
		defer out.Flush()
		fmt.Fprint(out, `{"items":[{}`)
		for i := range benchPods {
			fmt.Fprintf(out, `,{"metadata":{"namespace":"shop","name":"pod-%d","labels":{"app":"web"}},"timestamp":%q,"window":"15s",`+
				`"containers":[{"name":"app","usage":{"cpu":"123456789n","memory":"204800Ki"}}]}`, i, now.Format(time.RFC3339))
		}
		if weigh.Swap(false) {
			// What the client allocates during a collection counts as live, so let it catch up first.
			out.Flush()
			time.Sleep(5 * time.Second)
			during = liveMiB()
		}
		fmt.Fprint(out, "]}")
	}))
	defer server.Close()

	empty := liveMiB()
	c := &controller{
		options: options{sampleInterval: time.Minute}, cluster: &cluster{cache: snapshotReader{objects: syntheticCluster(b)}},
		podMetrics: metricsclient.NewForConfigOrDie(&rest.Config{Host: server.URL}).RESTClient(),
		handedOver: func(context.Context, *corev1.Pod) bool { return false },
	}
	var err error
	c.rec, err = recommender.New(recommender.Config{})
	require.NoError(b, err)
	c.sizer, err = sizer.New(sizer.Config{Recommender: c.rec, Cluster: c.cluster})
	require.NoError(b, err)
	cached := liveMiB()
	c.sample(b.Context())
	weigh.Store(true)
	c.sample(b.Context())
	kept, start := liveMiB(), cpuSeconds(b)
	for b.Loop() {
		c.sample(b.Context())
	}
	require.Len(b, *c.usage.Load(), benchPods)
	b.ReportMetric((cpuSeconds(b)-start)/float64(b.N), "cpu-s/op")
	b.ReportMetric(cached-empty, "cache-MiB")
	b.ReportMetric(kept-cached, "history-MiB")
	b.ReportMetric(during-kept, "round-MiB")
}
