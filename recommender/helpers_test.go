package recommender_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	mi   = 1 << 20
	gi   = 1 << 30
	step = 5 * time.Minute
	day  = 24 * time.Hour
	week = 7 * day
)

var (
	monday = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	web    = recommender.Container{Workload: recommender.Workload{Namespace: "shop", Kind: "Deployment", Name: "web"}, Name: "app", Pod: "web-1"}
	logs   = recommender.Container{Workload: recommender.Workload{Namespace: "kube-system", Kind: "DaemonSet", Name: "logs"}, Name: "agent"}
)

func newRecommender(t require.TestingT, config recommender.Config) *recommender.Recommender {
	r, err := recommender.New(config)
	require.NoError(t, err)
	return r
}

func loaded(t *testing.T, store storage.Store) *recommender.Recommender {
	r := newRecommender(t, recommender.Config{Store: store})
	require.NoError(t, r.Load(t.Context()))
	return r
}

// class describes nodes of a size, in cores and GiB.
func class(cores, gib float64) recommender.Node {
	return recommender.Node{Class: fmt.Sprintf("%gx%g", cores, gib), CPU: cores, Memory: gib * gi}
}

// on returns c for any pod on such a node.
func on(c recommender.Container, node recommender.Node) recommender.Container {
	c.Node = node
	return c
}

// replica returns c's pod on the nth node of a class.
func replica(c recommender.Container, node recommender.Node, n int) recommender.Container {
	node.Name = fmt.Sprint(node.Class, "-", n)
	c.Pod, c.Node = c.Workload.Name+"-"+node.Name, node
	return c
}

func sample(since time.Duration, cores, bytes float64) recommender.Sample {
	return recommender.Sample{Time: monday.Add(since), CPU: recommender.Measured(cores), Memory: recommender.Measured(bytes)}
}

// usage gives a pod's cores and bytes at a time since monday.
type usage func(since time.Duration) (cores, bytes float64)

func steady(cores, bytes float64) usage {
	return func(time.Duration) (float64, float64) { return cores, bytes }
}

type pods map[recommender.Container]usage

// feed observes every pod at each step, from one time up to but not including another.
func feed(t require.TestingT, r *recommender.Recommender, from, to time.Duration, all pods) {
	for since := from; since < to; since += step {
		for c, use := range all {
			cores, bytes := use(since)
			require.NoError(t, r.Observe(c, sample(since, cores, bytes)))
		}
	}
}

func kill(t require.TestingT, r *recommender.Recommender, c recommender.Container, since time.Duration, limit float64) {
	require.NoError(t, r.ObserveOOM(c, recommender.OOMKill{Time: monday.Add(since), Limit: limit}))
}

// assertSized checks that an estimate covers a need with no more than half again.
func assertSized(t *testing.T, need float64, e recommender.Estimate) {
	t.Helper()
	assert.Equal(t, recommender.StatusReady, e.Status)
	assert.GreaterOrEqual(t, e.Target, need)
	assert.LessOrEqual(t, e.Target, 1.5*need)
}

func requireOrdered(t require.TestingT, got recommender.Recommendation) {
	for _, e := range []recommender.Estimate{got.CPU, got.Memory} {
		ordered := 0 < e.Lower && e.Lower <= e.Target && e.Target <= e.Upper && e.Upper <= 3*e.Target
		if e.Known() && (!ordered || e.Basis == "" || e.Driver == "") {
			require.Fail(t, "the estimate is not in order", "%+v", e)
		}
	}
}

func quantity(s string) *resource.Quantity { return new(resource.MustParse(s)) }

func records(t *testing.T, store storage.Store) map[string]storage.Record {
	all := map[string]storage.Record{}
	require.NoError(t, store.Scan(t.Context(), func(r storage.Record) error {
		r.Value = append([]byte(nil), r.Value...)
		all[r.Key] = r
		return nil
	}))
	return all
}
