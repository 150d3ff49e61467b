package scale

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
)

const (
	classes    = 8
	daemonSets = 10
	replicas   = 10
)

// Cluster is synthetic. Each node brings 60 containers: one of each DaemonSet,
// and two Deployments' worth, whose pods have two or three and land anywhere.
type Cluster struct {
	*recommender.Recommender
	now        time.Time
	nodes      []recommender.Node
	containers []container
	random     *rand.Rand
	// made numbers nodes and pods, so that no name is used twice.
	made int
}

type container struct {
	recommender.Container
	node         int
	cores, bytes float64
}

// NewCluster returns one that has no history yet, with 30 pods for each node.
func NewCluster(tb testing.TB, nodes int, store storage.Store) *Cluster {
	c := &Cluster{
		now:    time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC),
		nodes:  make([]recommender.Node, nodes),
		random: rand.New(rand.NewPCG(1, 2)),
	}
	var err error
	c.Recommender, err = recommender.New(recommender.Config{Store: store})
	require.NoError(tb, err)

	for n := range nodes {
		c.replaceNode(n)
	}
	for d := range daemonSets {
		c.addWorkload("DaemonSet", d, nodes, 1, func(pod int) int { return pod })
	}
	for d := range 2 * nodes {
		c.addWorkload("Deployment", d, replicas, 2+d%2, func(int) int { return c.random.IntN(nodes) })
	}
	return c
}

func (c *Cluster) addWorkload(kind string, n, pods, containers int, nodeOf func(pod int) int) {
	w := recommender.Workload{Namespace: fmt.Sprint("team-", n/100), Kind: kind, Name: fmt.Sprint("service-", n)}
	cores, bytes := 0.01*math.Pow(100, c.random.Float64()), 32e6*math.Pow(100, c.random.Float64())
	for pod := range pods {
		name, node := c.newName(w.Name), nodeOf(pod)
		for _, own := range []string{"app", "proxy", "shipper"}[:containers] {
			c.containers = append(c.containers, container{recommender.Container{Workload: w, Name: own, Pod: name, Node: c.nodes[node]}, node, cores, bytes})
		}
	}
}

func (c *Cluster) newName(prefix string) string {
	c.made++
	return fmt.Sprintf("%s-%07d", prefix, c.made)
}

// replaceNode puts a new node of the same class, with new pods, in the nth one's place.
func (c *Cluster) replaceNode(n int) {
	cores := float64(8 * (1 + n%classes))
	c.nodes[n] = recommender.Node{Name: c.newName("node"), Class: fmt.Sprint("class-", n%classes), CPU: cores, Memory: cores * 4e9}
	for i := range c.containers {
		if own := &c.containers[i]; own.node == n {
			own.Node, own.Pod = c.nodes[n], c.newName(own.Workload.Name)
		}
	}
}

// Round moves time on, and observes every container on two goroutines. If ask is
// set it then recommends for each.
func (c *Cluster) Round(tb testing.TB, step time.Duration, ask bool) {
	c.now = c.now.Add(step)
	var errs [2]error
	var workers sync.WaitGroup
	for half, part := range slices.Collect(slices.Chunk(c.containers, (len(c.containers)+1)/2)) {
		random := rand.New(rand.NewPCG(c.random.Uint64(), 0))
		workers.Go(func() {
			for i := 0; i < len(part) && errs[half] == nil; i++ {
				own, noise := &part[i], random.Float64()
				errs[half] = c.Observe(own.Container, recommender.Sample{
					Time:   c.now,
					CPU:    recommender.Measured(own.cores * (0.4 + 2*noise*noise)),
					Memory: recommender.Measured(own.bytes * (1 + noise/5)),
				})
				if ask && !c.Recommend(own.Container).Memory.Known() {
					errs[half] = fmt.Errorf("no answer for %s", own)
				}
			}
		})
	}
	workers.Wait()
	require.NoError(tb, errors.Join(errs[:]...))
}
