package e2e

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/tools/cache"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/podfit/podfit/internal/podtest"
)

const (
	metricsPath = "/apis/metrics.k8s.io/v1beta1"
	// The metrics API plays the last twelve hours over and over, one step to a request.
	step, steps = 30 * time.Minute, 24
)

// metricsAPI serves synthetic usage through the real API server's aggregation, and so under its RBAC.
type metricsAPI struct {
	pods cache.Store
	end  time.Time
	down atomic.Bool

	mu    sync.Mutex
	usage map[string]*playback // by namespace
}

type playback struct {
	// usage is empty for a pod that does not run at that step.
	usage  func(pod *corev1.Pod, step int) string
	served int
	// live gives each reading the present time, as metrics-server does.
	live bool
}

func startMetricsAPI(t testing.TB, w *world, pods cache.Store) *metricsAPI {
	m := &metricsAPI{pods: pods, end: time.Now(), usage: map[string]*playback{}}
	mux := http.NewServeMux()
	mux.HandleFunc(metricsPath, func(to http.ResponseWriter, _ *http.Request) {
		writeJSON(to, metav1.APIResourceList{GroupVersion: metricsv1.SchemeGroupVersion.String(), APIResources: []metav1.APIResource{
			{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"list"}},
		}})
	})
	mux.HandleFunc(metricsPath+"/nodes", func(to http.ResponseWriter, _ *http.Request) { writeJSON(to, metricsv1.NodeMetricsList{}) })
	mux.HandleFunc(metricsPath+"/pods", m.list)
	mux.HandleFunc(metricsPath+"/namespaces/{namespace}/pods", m.list)
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)

	w.create(t, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "metrics"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"},
	}, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": map[string]any{"name": "v1beta1.metrics.k8s.io"},
		"spec": map[string]any{
			"group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 100, "versionPriority": 100, "insecureSkipTLSVerify": true,
			"service": map[string]any{"namespace": metav1.NamespaceSystem, "name": "metrics", "port": server.Listener.Addr().(*net.TCPAddr).Port},
		},
	}})
	eventually(t, func(c *assert.CollectT) {
		assert.NoError(c, w.Client.Discovery().RESTClient().Get().AbsPath(metricsPath, "pods").Do(t.Context()).Error())
	})
	return m
}

func writeJSON[T any](to http.ResponseWriter, value T) {
	to.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(to).Encode(value)
}

func (m *metricsAPI) list(to http.ResponseWriter, request *http.Request) {
	if m.down.Load() {
		http.Error(to, "down", http.StatusServiceUnavailable)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	asked := func(namespace string) bool {
		only := request.PathValue("namespace")
		return only == "" || only == namespace
	}
	list := metricsv1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: metricsv1.SchemeGroupVersion.String(), Kind: "PodMetricsList"}}
	for _, object := range m.pods.List() {
		pod := object.(*corev1.Pod)
		play := m.usage[pod.Namespace]
		if !asked(pod.Namespace) || pod.Status.Phase != corev1.PodRunning {
			continue
		}
		// A pod that has no usage to play is listed without containers, so that it does not count as missing.
		item := metricsv1.PodMetrics{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, Timestamp: metav1.NewTime(m.end)}
		if play != nil && play.usage(pod, play.served%steps) != "" {
			item.Timestamp.Time, item.Window.Duration = m.end.Add(time.Duration(play.served%steps+1-steps)*step), step
			if item.Labels = pod.Labels; play.live {
				item.Timestamp, item.Window.Duration = metav1.Now(), 15*time.Second
			}
			for _, container := range pod.Spec.Containers {
				item.Containers = append(item.Containers, metricsv1.ContainerMetrics{Name: container.Name, Usage: podtest.List(play.usage(pod, play.served%steps))})
			}
		}
		list.Items = append(list.Items, item)
	}
	for namespace, play := range m.usage {
		if asked(namespace) {
			play.served++
		}
	}
	if strings.HasPrefix(request.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		to.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		_ = protobuf.NewSerializer(nil, nil).Encode(&list, to)
		return
	}
	writeJSON(to, list)
}

// play gives each running pod of a namespace twelve hours of steady usage, and
// returns when the controller has read all of it. Nothing is served afterwards.
func (m *metricsAPI) play(t testing.TB, namespace string, usage func(*corev1.Pod) string) {
	t.Helper()
	m.playSteps(t, namespace, func(pod *corev1.Pod, _ int) string { return usage(pod) })
}

func (m *metricsAPI) playSteps(t testing.TB, namespace string, usage func(pod *corev1.Pod, step int) string) {
	t.Helper()
	play := m.start(namespace, usage)
	eventually(t, func(c *assert.CollectT) {
		m.mu.Lock()
		defer m.mu.Unlock()
		// Half a round more makes up for answers that came before the caches had the pods.
		if assert.Greater(c, play.served, steps*3/2) {
			delete(m.usage, namespace)
		}
	})
}

// start serves a namespace's usage from now on.
func (m *metricsAPI) start(namespace string, usage func(pod *corev1.Pod, step int) string) *playback {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.usage[namespace] = &playback{usage: usage}
	return m.usage[namespace]
}

func steady(usage string) func(*corev1.Pod) string { return func(*corev1.Pod) string { return usage } }
