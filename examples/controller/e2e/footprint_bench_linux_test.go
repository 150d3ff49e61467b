package e2e

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/internal/podtest"
)

// BenchmarkFootprint weighs a whole leader beside synthetic Deployments that have all opted in,
// and holds its memory to the request in the manifests. The larger size takes half an hour and 18 GiB.
func BenchmarkFootprint(b *testing.B) {
	const podsPerWorkload = 10
	for _, size := range []struct {
		pods      int
		manifests string
	}{{3000, "../config"}, {150_000, "../overlays/large"}} {
		b.Run(fmt.Sprint("pods=", size.pods), func(b *testing.B) {
			requests := shippedController(b, size.manifests).Resources.Requests
			w, namespace := newBareWorld(b)
			w.addDeployments(b, namespace, size.pods/podsPerWorkload, podsPerWorkload)
			cpuSeconds, bytes := w.weigh(b, namespace, time.Minute)
			b.ReportMetric(cpuSeconds, "cpu-s/round")
			b.ReportMetric(bytes/(1<<20), "resident-MiB")
			assert.Less(b, bytes, requests.Memory().AsApproximateFloat64())
		})
	}
}

// BenchmarkVPAObjects gives each Deployment of one namespace a pod and a VerticalPodAutoscaler.
func BenchmarkVPAObjects(b *testing.B) {
	for _, objects := range []int{500, 5000} {
		b.Run(fmt.Sprint("objects=", objects), func(b *testing.B) {
			w, namespace := newBareWorld(b)
			w.installVPADefinitions(b, vpaModule(b))
			w.addDeployments(b, namespace, objects, 1)
			inParallel(b, objects, func(i int) error {
				return w.admin.Create(b.Context(), vpaFor(b, namespace, fmt.Sprint("web-", i), fmt.Sprint("Deployment/web-", i), "podfit"))
			})
			cpuSeconds, _ := w.weigh(b, namespace, 30*time.Second, "--vpa-recommender=podfit")
			b.ReportMetric(1e6*cpuSeconds/float64(objects), "cpu-µs/object")
		})
	}
}

// newBareWorld has no scheduler and no controllers of Kubernetes' own, which would take hours over so many pods.
func newBareWorld(b *testing.B) (w *world, namespace string) {
	w = &world{Cluster: testbed.StartAPIServer(b), args: []string{"--own-namespace=" + home}}
	var err error
	w.admin, err = client.New(w.Config, client.Options{})
	require.NoError(b, err)
	w.account, w.metrics, namespace = w.Config, startMetricsAPI(b, w, w.playKubelets(b)), w.Namespace(b)
	w.create(b, &corev1.ServiceAccount{ObjectMeta: named(namespace, "default", "")})
	return w, namespace
}

func inParallel(b *testing.B, count int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(32)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	require.NoError(b, group.Wait())
}

// addDeployments adds their ReplicaSets and running pods too, and a node for every thirty of those.
func (w *world) addDeployments(b *testing.B, namespace string, count, replicas int) {
	const podsPerNode = 30
	nodes := make([]string, count*replicas/podsPerNode+1)
	for i := range nodes {
		nodes[i] = w.addEmptyNode(b, namespace, 32<<(i%3))
	}
	ownedBy := func(owner client.Object, kind string) []metav1.OwnerReference {
		return []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
	}
	inParallel(b, count, func(i int) error {
		web := deployment(namespace, fmt.Sprint("web-", i), "report", webRequests, "memory=1Gi")
		web.Spec.Replicas, web.Spec.Template.Spec.Containers[0].Image = new(int32(replicas)), "registry.example.com/shop/"+web.Name+":1.42.0"
		each := &web.Spec.Template.ObjectMeta
		each.Labels[untendedLabel], each.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "true", "798b9f965d"
		each.Annotations = map[string]string{"prometheus.io/scrape": "true", "checksum/config": strings.Repeat("0f", 32)}
		if err := w.admin.Create(b.Context(), web); err != nil {
			return err
		}
		set := &appsv1.ReplicaSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: web.Name + "-798b9f965d", Labels: each.Labels, OwnerReferences: ownedBy(web, "Deployment")},
			Spec:       appsv1.ReplicaSetSpec{Replicas: web.Spec.Replicas, Selector: web.Spec.Selector, Template: web.Spec.Template},
		}
		err := w.admin.Create(b.Context(), set)
		for n := 0; n < replicas && err == nil; n++ {
			pod := &corev1.Pod{ObjectMeta: *each.DeepCopy(), Spec: *set.Spec.Template.Spec.DeepCopy()}
			pod.Namespace, pod.Name, pod.GenerateName = namespace, fmt.Sprintf("%s-%05d", set.Name, n), set.Name+"-"
			pod.OwnerReferences, pod.Spec.NodeName = ownedBy(set, "ReplicaSet"), nodes[(i*replicas+n)%len(nodes)]
			if err = w.admin.Create(b.Context(), pod); err == nil {
				err = w.admin.Status().Update(b.Context(), withKubeletsStatus(pod))
			}
		}
		return err
	})
}

// withKubeletsStatus fills in as much as a kubelet does.
func withKubeletsStatus(pod *corev1.Pod) *corev1.Pod {
	s, started := &pod.Status, metav1.NewTime(time.Now().Add(-48*time.Hour))
	s.Phase, s.StartTime, s.ContainerStatuses = corev1.PodRunning, &started, podtest.Run(pod.DeepCopy()).Status.ContainerStatuses
	s.HostIP, s.HostIPs, s.PodIP, s.PodIPs = "10.1.100.100", []corev1.HostIP{{IP: "10.1.100.100"}}, "10.2.100.100", []corev1.PodIP{{IP: "10.2.100.100"}}
	for _, kind := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled} {
		s.Conditions = append(s.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: started})
	}
	c := &s.ContainerStatuses[0]
	c.Ready, c.Started, c.State.Running.StartedAt, c.AllocatedResources = true, new(true), started, c.Resources.Requests
	c.Image, c.ContainerID = pod.Spec.Containers[0].Image, "containerd://"+rand.Text()+rand.Text()
	c.ImageID = c.Image + "@sha256:" + rand.Text() + rand.Text()
	return pod
}

// weigh starts a leader, and returns its CPU time for a round and the most memory that it held.
func (w *world) weigh(b *testing.B, namespace string, interval time.Duration, args ...string) (cpuSeconds, bytes float64) {
	const firstRounds, timedRounds = 3, 3 // the first fill the history, and write every event and status
	w.metrics.start(namespace, func(*corev1.Pod, int) string { return webUsage })
	r := w.startAlone(b, namespace, append(args, "--min-history=0s", fmt.Sprint("--sample-interval=", interval), fmt.Sprint("--save-interval=", interval))...)
	time.Sleep(firstRounds * interval)
	before := r.gauge(b, "process_cpu_seconds_total")
	time.Sleep(timedRounds * interval)
	cpuSeconds = (r.gauge(b, "process_cpu_seconds_total") - before) / timedRounds
	require.NotEmpty(b, r.targets(b, namespace))
	require.NotContains(b, r.Output(), "level=ERROR")
	b.ReportMetric(0, "ns/op")
	return cpuSeconds, r.PeakMemory(b)
}
