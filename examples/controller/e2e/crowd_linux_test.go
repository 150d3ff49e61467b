package e2e

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

const crowdNamespaces, podsPerNode, crowdClasses = 40, 30, 3

// crowd is a large synthetic cluster. A third of its Deployments are in mode report and a third in mode create, with pods that are
// several times too large. The rest are in mode in-place, and have their size. One in ten has an HPA.
type crowd struct {
	*world
	deployments []*appsv1.Deployment
	// history is a bbolt file with eight days for each Deployment on each class.
	history string
}

func newCrowd(b *testing.B, cluster *testbed.Cluster, deployments, replicas int) *crowd {
	c := &crowd{world: &world{Cluster: cluster, account: cluster.Config, args: []string{"--own-namespace=" + home}}, history: filepath.Join(b.TempDir(), "podfit.db")}
	var err error
	c.admin, err = client.New(c.Config, client.Options{})
	require.NoError(b, err)
	pods := cache.NewStore(cache.MetaNamespaceKeyFunc)
	c.metrics = startMetricsAPI(b, c.world, pods)
	var namespaces []string
	for range crowdNamespaces {
		namespaces = append(namespaces, c.Namespace(b))
		c.metrics.start(namespaces[len(namespaces)-1], func(*corev1.Pod, int) string {
			return fmt.Sprintf("cpu=%dn memory=%dKi", int(1e8*noise()), int(200<<10*noise()))
		}).live = true
	}
	nodes := c.seedNodes(b, deployments*replicas/podsPerNode+1)
	for i := range deployments {
		objects := c.newDeployment(namespaces[i%len(namespaces)], i, replicas)
		for n := range replicas {
			pod := podOf(objects[1].(*appsv1.ReplicaSet), n, nodes[(i*replicas+n)%len(nodes)].Name)
			objects = append(objects, pod)
			require.NoError(b, pods.Add(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
				Spec:       corev1.PodSpec{Containers: pod.Spec.Containers}, Status: corev1.PodStatus{Phase: corev1.PodRunning},
			}))
		}
		c.Seed(b, objects...)
	}
	c.writeHistory(b, nodes[:crowdClasses])
	return c
}

// noise is within 5% of one.
func noise() float64 { return 0.95 + mathrand.Float64()/10 }

func seeded(meta metav1.ObjectMeta) metav1.ObjectMeta {
	meta.UID, meta.Generation, meta.CreationTimestamp = uuid.NewUUID(), 1, metav1.NewTime(time.Now().Add(-48*time.Hour))
	return meta
}

func (c *crowd) seedNodes(b *testing.B, count int) (nodes []*corev1.Node) {
	for i := range count {
		cores := 32 << (i % crowdClasses)
		size := podtest.List(fmt.Sprintf("cpu=%d memory=%dGi pods=110", cores, 4*cores))
		nodes = append(nodes, &corev1.Node{
			ObjectMeta: seeded(metav1.ObjectMeta{Name: fmt.Sprint("node-", i), Labels: map[string]string{corev1.LabelInstanceTypeStable: fmt.Sprint("c", cores)}}),
			Status:     corev1.NodeStatus{Capacity: size, Allocatable: size},
		})
		c.Seed(b, nodes[i])
	}
	return nodes
}

func ownedBy(owner client.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
}

// newDeployment returns it with its ReplicaSet and any HPA, as their controllers leave them.
func (c *crowd) newDeployment(namespace string, i, replicas int) []client.Object {
	const hash = "798b9f965d"
	count := int32(replicas)
	web := deployment(namespace, fmt.Sprint("web-", i), [...]string{"report", "create", "in-place"}[i%3], [...]string{webRequests, webRequests, "cpu=115m memory=230Mi"}[i%3], "memory=1Gi")
	web.ObjectMeta, web.Annotations["deployment.kubernetes.io/revision"] = seeded(web.ObjectMeta), "1"
	web.Spec.Replicas, web.Spec.Template.Spec.NodeSelector = &count, nil
	web.Spec.Template.Spec.Containers[0].Image = "registry.example.com/shop/" + web.Name + ":1.42.0"
	web.Spec.Template.Annotations = map[string]string{"prometheus.io/scrape": "true", "checksum/config": strings.Repeat("0f", 32)}
	web.Status = appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: count, UpdatedReplicas: count, ReadyReplicas: count, AvailableReplicas: count, Conditions: []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
		{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
	}}
	c.deployments = append(c.deployments, web)

	set := &appsv1.ReplicaSet{
		ObjectMeta: seeded(*web.ObjectMeta.DeepCopy()),
		Spec:       appsv1.ReplicaSetSpec{Replicas: &count, Selector: web.Spec.Selector, Template: *web.Spec.Template.DeepCopy()},
		Status:     appsv1.ReplicaSetStatus{ObservedGeneration: 1, Replicas: count, FullyLabeledReplicas: count, ReadyReplicas: count, AvailableReplicas: count},
	}
	set.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	set.Name, set.Labels, set.OwnerReferences = web.Name+"-"+hash, set.Spec.Template.Labels, ownedBy(web, "Deployment")
	set.Annotations["deployment.kubernetes.io/desired-replicas"] = fmt.Sprint(count)
	set.Annotations["deployment.kubernetes.io/max-replicas"] = fmt.Sprint(count + (count+3)/4)
	if i/crowdNamespaces%10 != 0 {
		return []client.Object{web, set}
	}
	return []client.Object{web, set, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: seeded(named(namespace, web.Name, "")), Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: web.Name}, MaxReplicas: 2 * count,
	}}}
}

// podOf fills in as much of the status as a kubelet does.
func podOf(set *appsv1.ReplicaSet, n int, node string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: seeded(set.Spec.Template.ObjectMeta), Spec: set.Spec.Template.Spec}
	pod.Namespace, pod.Name, pod.GenerateName = set.Namespace, fmt.Sprintf("%s-%05d", set.Name, n), set.Name+"-"
	pod.OwnerReferences, pod.Spec.NodeName = ownedBy(set, "ReplicaSet"), node
	s, started := &pod.Status, pod.CreationTimestamp
	s.Phase, s.QOSClass, s.StartTime, s.ContainerStatuses = corev1.PodRunning, corev1.PodQOSBurstable, &started, podtest.Run(pod.DeepCopy()).Status.ContainerStatuses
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

func (c *crowd) writeHistory(b *testing.B, classes []*corev1.Node) {
	const window, past = 2 * time.Hour, 8 * 24 * time.Hour
	now := time.Now()
	withHistory(b, c.history, func(rec *recommender.Recommender) {
		for _, web := range c.deployments {
			for _, node := range classes {
				key := recommender.Container{
					Workload: recommender.Workload{Namespace: web.Namespace, Kind: "Deployment", Name: web.Name}, Name: "app", Pod: node.Name,
					Node: new(target.Resolver).Describe(node),
				}
				for ago := past; ago > 0; ago -= window {
					if err := rec.Observe(key, recommender.Sample{
						Time: now.Add(window - ago), Window: window, CPU: recommender.Measured(0.1 * noise()), Memory: recommender.Measured(200 << 20 * noise()),
					}); err != nil {
						b.Fatal(err)
					}
				}
			}
		}
	})
}

// start runs a leader with the default timing and the default collector.
func (c *crowd) start(b *testing.B, args ...string) *replica {
	b.Setenv("GOGC", "")
	return c.startOnFile(b, c.history, append([]string{"--min-history=0", "--sample-interval=1m", "--save-interval=1m", "--cool-down=30m"}, args...)...)
}
