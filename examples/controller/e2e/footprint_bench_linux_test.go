package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
)

const podsPerWorkload = 10

// lean spares the API server a copy of every pod. Without that cache, a compaction would end the watches of what is quiet.
var lean = testbed.Setup{APIServerFlags: []string{"--watch-cache=false", "--etcd-compaction-interval=0"}}

// BenchmarkFootprint weighs a whole leader, and holds its memory to the request in the manifests. The larger size takes 9 GiB in all.
func BenchmarkFootprint(b *testing.B) {
	for _, size := range []struct {
		pods      int
		manifests string
	}{{3000, "../config"}, {150_000, "../overlays/large"}} {
		b.Run(fmt.Sprint("pods=", size.pods), func(b *testing.B) {
			requests := shippedController(b, size.manifests).Resources.Requests
			c := newCrowd(b, lean.StartAPIServer(b), size.pods/podsPerWorkload, podsPerWorkload)
			assert.Less(b, c.weigh(b, c.start(b), nil), requests.Memory().AsApproximateFloat64())
		})
	}
}

// BenchmarkBesideVPA runs VPA's recommender, with its defaults and an object for each Deployment, on the same API server at the same time.
func BenchmarkBesideVPA(b *testing.B) {
	program := filepath.Join(b.TempDir(), "recommender")
	// In its own module, since it needs an older Prometheus client than podfit.
	output, err := testbed.Command("go", "-C", vpaModule(b), "build", "-o", program, "./pkg/recommender").CombinedOutput()
	require.NoError(b, err, "%s", output)
	c := newCrowd(b, lean.StartAPIServer(b), 30_000/podsPerWorkload, podsPerWorkload)
	c.addVPAs(b, "")
	r := c.start(b)
	vpa := testbed.Start(b, testbed.Command(program, "--kubeconfig="+testbed.Kubeconfig(b, c.Config), "--address=127.0.0.1:"+testbed.FreePort(b)))
	c.weigh(b, r, vpa)
	answered := vpaFor(b, c.deployments[0].Namespace, c.deployments[0].Name, "/", "")
	require.NoError(b, c.admin.Get(b.Context(), client.ObjectKeyFromObject(answered), answered))
	assert.Contains(b, answered.Object["status"], "recommendation")
}

// BenchmarkVPAObjects has podfit answer a VerticalPodAutoscaler for each Deployment, which has one pod.
func BenchmarkVPAObjects(b *testing.B) {
	c := newCrowd(b, lean.StartAPIServer(b), 5000, 1)
	c.addVPAs(b, "podfit")
	c.weigh(b, c.start(b, "--vpa-recommender=podfit"), nil)
}

func (c *crowd) addVPAs(b *testing.B, recommender string) {
	c.installVPADefinitions(b, vpaModule(b))
	var group errgroup.Group
	group.SetLimit(32)
	for _, web := range c.deployments {
		object := vpaFor(b, web.Namespace, web.Name, "Deployment/"+web.Name, recommender)
		group.Go(func() error { return c.admin.Create(b.Context(), object) })
	}
	require.NoError(b, group.Wait())
}

// weigh reports the CPU time for a minute's work and the most memory held, of a leader and of a rival, which may be nil.
// It returns the leader's bytes.
func (c *crowd) weigh(b *testing.B, r *replica, rival *testbed.Process) (bytes float64) {
	const firstRounds, timedRounds = 3, 3 // the first review every pod
	awaitRound := func(round int) {
		for r.samples() < round {
			time.Sleep(tick)
		}
	}
	processes, before := map[string]*testbed.Process{"podfit": r.Process}, map[string]float64{}
	if rival != nil {
		processes["vpa"] = rival
	}
	awaitRound(firstRounds + 1)
	for name, process := range processes {
		before[name], _ = process.Usage(b)
	}
	start := time.Now()
	require.NotEmpty(b, r.targets(b, c.deployments[0].Namespace)) // as Prometheus would
	awaitRound(firstRounds + 1 + timedRounds)
	for name, process := range processes {
		cpuSeconds, peak := process.Usage(b)
		b.ReportMetric((cpuSeconds-before[name])/timedRounds, name+"-cpu-s/round")
		b.ReportMetric(peak/(1<<20), name+"-MiB")
	}
	b.ReportMetric(time.Since(start).Seconds()/timedRounds, "s/round")
	b.ReportMetric(0, "ns/op")
	assert.NotContains(b, r.Output(), "level=ERROR")
	_, bytes = r.Usage(b)
	return bytes
}

// samples counts the rounds that have begun.
func (r *replica) samples() int {
	return len(slices.DeleteFunc(r.made(), func(request apiRequest) bool { return request.path != metricsPath+"/nodes" }))
}

// BenchmarkRolloutBesideStatuses times how long the Deployment controller takes to start
// on a new Deployment, before podfit runs and while it writes the first statuses of 3,000 others.
func BenchmarkRolloutBesideStatuses(b *testing.B) {
	c := newCrowd(b, testbed.StartCluster(b), 3000, 1)
	namespace := c.Namespace(b)
	sets, err := c.Client.AppsV1().ReplicaSets(namespace).Watch(b.Context(), metav1.ListOptions{ResourceVersion: "0"})
	require.NoError(b, err)
	rollouts := 0
	rollOut := func() time.Duration {
		rollouts++
		start, web := time.Now(), deployment(namespace, fmt.Sprint("unrelated-", rollouts), "", "", "")
		c.create(b, web)
		for event := range sets.ResultChan() {
			if event.Type == watch.Added && metav1.IsControlledBy(event.Object.(*appsv1.ReplicaSet), web) {
				return time.Since(start)
			}
		}
		b.Fatal("the watch has ended")
		return 0
	}
	slowest := func() (most time.Duration) {
		for range 20 {
			most = max(most, rollOut())
			time.Sleep(3 * time.Second)
		}
		return most
	}
	rollOut() // behind whatever the controllers have to do about the crowd
	b.ReportMetric(slowest().Seconds(), "slowest-s-before")

	r := c.start(b)
	for r.statusWrites("") == 0 {
		time.Sleep(tick)
	}
	b.ReportMetric(slowest().Seconds(), "slowest-s-beside")
	b.ReportMetric(float64(r.statusWrites("")), "statuses")
	b.ReportMetric(0, "ns/op")
}
