package e2e

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/configmap"
	"github.com/podfit/podfit/storage/memory"
	"github.com/podfit/podfit/storage/storagetest"
)

func newConfigMapStore(tb testing.TB, client configmap.Client, options configmap.Options) *configmap.Store {
	tb.Helper()
	store, err := configmap.New(client, options)
	require.NoError(tb, err)
	return store
}

// watchedClient calls beforeUpdate ahead of each update.
type watchedClient struct {
	configmap.Client
	beforeUpdate func()
}

func (c watchedClient) Update(ctx context.Context, object *corev1.ConfigMap, options metav1.UpdateOptions) (*corev1.ConfigMap, error) {
	c.beforeUpdate()
	return c.Client.Update(ctx, object, options)
}

func TestConfigMapStore(t *testing.T) {
	cluster := testbed.StartAPIServer(t)
	newClient := func(t *testing.T) configmap.Client { return cluster.Client.CoreV1().ConfigMaps(cluster.Namespace(t)) }
	single := configmap.Options{Objects: 1}

	t.Run("keeps the contract", func(t *testing.T) {
		storagetest.Run(t, func(t *testing.T) (storage.Store, storage.Store) {
			client := newClient(t)
			return newConfigMapStore(t, client, configmap.Options{}), newConfigMapStore(t, client, configmap.Options{})
		})
	})

	t.Run("keeps followers equal to the leader, or aware that they are stale", func(t *testing.T) {
		replicatest.Run(t, 3, func(t *testing.T) storage.Store {
			return newConfigMapStore(t, newClient(t), configmap.Options{Objects: 2})
		})
	})

	t.Run("writes each object once for a batch", func(t *testing.T) {
		updates := 0
		store := newConfigMapStore(t, watchedClient{newClient(t), func() { updates++ }}, configmap.Options{})
		changes := syntheticChanges(1000, 100)
		rewrite(t, store, changes)

		updates = 0
		rewrite(t, store, changes)
		assert.Equal(t, 16, updates)
		rewrite(t, store, changes[:1])
		assert.Equal(t, 17, updates)
	})

	t.Run("a nearly full store takes a save in one write of each object, and a full one gives up nodes", func(t *testing.T) {
		fillWithNodes(t, newClient(t))
	})

	t.Run("retries when another record of the object changes under it", func(t *testing.T) {
		client, changes := newClient(t), syntheticChanges(2, 10)
		rival, interruptions := newConfigMapStore(t, client, single), 0
		store := newConfigMapStore(t, watchedClient{client, func() {
			if interruptions < 3 {
				interruptions++
				rewrite(t, rival, changes[1:])
			}
		}}, single)

		rewrite(t, store, changes[:1])
		assert.Equal(t, 3, interruptions)
		requireStored(t, store, changes)
	})

	t.Run("refuses only new records when full, until a delete makes room", func(t *testing.T) {
		store := newConfigMapStore(t, newClient(t), single)
		changes := syntheticChanges(2000, 500)
		results, err := store.Write(t.Context(), changes)
		require.NoError(t, err)
		var kept, refused []storage.Change
		for i, result := range results {
			if changes[i].Expect = result.Version; result.Err == nil {
				kept = append(kept, changes[i])
				continue
			}
			require.ErrorIs(t, result.Err, configmap.ErrFull)
			require.ErrorContains(t, result.Err, "podfit-0")
			refused = append(refused, changes[i])
		}
		require.NotEmpty(t, refused)
		rewrite(t, store, kept)
		requireStored(t, store, kept)

		last := &kept[len(kept)-1]
		rewrite(t, store, []storage.Change{refused[0], {Key: last.Key, Delete: true, Expect: last.Expect}})
		*last = refused[0]
		requireStored(t, store, kept)
	})

	t.Run("refuses another number of objects", func(t *testing.T) {
		client, changes := newClient(t), syntheticChanges(1, 10)
		store := newConfigMapStore(t, client, configmap.Options{})
		rewrite(t, store, changes)

		other := newConfigMapStore(t, client, configmap.Options{Objects: 256})
		_, err := other.Write(t.Context(), changes)
		require.ErrorContains(t, err, "made with 16 objects, not 256")
		_, err = other.Get(t.Context(), []string{changes[0].Key})
		require.ErrorContains(t, err, "made with 16 objects, not 256")
		requireStored(t, store, changes)
	})

	t.Run("names a missing namespace", func(t *testing.T) {
		store := newConfigMapStore(t, cluster.Client.CoreV1().ConfigMaps("absent"), configmap.Options{})
		_, err := store.Write(t.Context(), syntheticChanges(1, 10))
		require.ErrorContains(t, err, `namespaces "absent" not found`)
	})
}

// fillWithNodes grows a synthetic DaemonSet to 14 MiB of a default store, and then past its end.
func fillWithNodes(t *testing.T, client configmap.Client) {
	updates := 0
	store := newConfigMapStore(t, watchedClient{client, func() { updates++ }}, configmap.Options{})
	newReplica := func() *recommender.Recommender {
		r, err := recommender.New(recommender.Config{Store: store})
		require.NoError(t, err)
		return r
	}
	leader, follower, now := newReplica(), newReplica(), time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	// Long names fill the store with few records.
	agent := recommender.Container{Workload: recommender.Workload{Kind: "DaemonSet", Name: strings.Repeat("x", 1500)}}
	save := func(nodes int) error {
		now, updates = now.Add(time.Minute), 0
		for node := range nodes {
			agent.Pod, agent.Node = strconv.Itoa(node), recommender.Node{Name: strconv.Itoa(node), Class: "c4"}
			require.NoError(t, leader.Observe(agent, recommender.Sample{Time: now, CPU: recommender.Measured(0.1), Memory: recommender.Measured(1e8)}))
		}
		return leader.Save(t.Context())
	}
	stored := func() (size int) {
		require.NoError(t, store.Scan(t.Context(), func(r storage.Record) error {
			size += len(r.Key) + len(r.Value)
			return nil
		}))
		return size
	}
	require.NoError(t, save(200))
	fitting := 14 << 20 * 200 / stored()
	require.NoError(t, save(fitting))
	require.NoError(t, save(fitting))
	assert.InEpsilon(t, 14<<20, stored(), 0.05)
	assert.Equal(t, 16, updates)

	require.ErrorIs(t, save(fitting*3/2), storage.ErrFull)
	var killed []recommender.Container
	for i := range 100 {
		killed = append(killed, recommender.Container{Workload: recommender.Workload{Kind: "Deployment", Name: fmt.Sprint(agent.Workload.Name, i)}})
		require.NoError(t, leader.ObserveOOM(killed[i], recommender.OOMKill{Time: now, Limit: 1 << 30}))
	}
	require.ErrorIs(t, save(fitting*3/2), storage.ErrFull)
	require.ErrorIs(t, save(fitting*3/2), storage.ErrFull)
	assert.Equal(t, 16, updates)
	require.ErrorIs(t, follower.Load(t.Context()), recommender.ErrStale)
	for _, c := range killed {
		require.Greater(t, follower.Recommend(c).Memory.Target, float64(1<<30))
	}
}

func BenchmarkConfigMapStore(b *testing.B) {
	cluster := testbed.StartAPIServer(b)
	newStore := func() storage.Store {
		return newConfigMapStore(b, cluster.Client.CoreV1().ConfigMaps(cluster.Namespace(b)), configmap.Options{})
	}
	for _, records := range []int{500, 5000} {
		benchmarkStore(b, newStore(), records)
	}

	// How many workloads a default store takes before it first refuses a record.
	for _, shape := range []struct{ containers, classes int }{{1, 1}, {2, 3}} {
		b.Run(fmt.Sprintf("capacity/containers=%d,classes=%d", shape.containers, shape.classes), func(b *testing.B) {
			records, size := syntheticWorkload(b, shape.containers, shape.classes)
			var changes []storage.Change
			for workload := range 17 << 20 / size {
				for _, record := range records {
					changes = append(changes, storage.Change{Key: fmt.Sprintf("%06d/%s", workload, record.Key), Value: record.Value})
				}
			}
			for b.Loop() {
				b.ReportMetric(float64(recordsUntilFull(b, newStore(), changes)/len(records)), "workloads")
			}
			b.ReportMetric(float64(size), "B/workload")
		})
	}
}

// recordsUntilFull writes ever smaller batches, as the store nears its limit.
func recordsUntilFull(b *testing.B, store storage.Store, changes []storage.Change) (stored int) {
	b.Helper()
	for {
		batch := changes[stored : stored+max(1, (len(changes)-stored)/8)]
		results, err := store.Write(b.Context(), batch)
		require.NoError(b, err)
		for _, result := range results {
			if result.Err != nil {
				require.ErrorIs(b, result.Err, configmap.ErrFull)
				return stored
			}
		}
		stored += len(batch)
	}
}

// syntheticWorkload returns the records, and their total size, of a Deployment
// that has run one pod on each node class for 30 days.
func syntheticWorkload(b *testing.B, containers, classes int) (records []storage.Record, size int) {
	b.Helper()
	const step = 5 * time.Minute
	store, random := memory.New(), rand.New(rand.NewPCG(1, 2))
	r, err := recommender.New(recommender.Config{Store: store})
	require.NoError(b, err)
	start := time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	for age := step; age <= 30*24*time.Hour; age += step {
		for i := range containers * classes {
			class := strconv.Itoa(i % classes)
			require.NoError(b, r.Observe(recommender.Container{
				Workload: recommender.NewWorkload("shop", "apps", "Deployment", "checkout"),
				Name:     fmt.Sprint("app-", i/classes),
				Pod:      "checkout-798b9f965d-67rl" + class,
				Node:     recommender.Node{Class: "m5.xlarge-" + class, ClassLabels: corev1.LabelInstanceTypeStable, CPU: 4, Memory: 16 << 30},
			}, recommender.Sample{
				Time:   start.Add(age),
				Window: step,
				CPU:    recommender.Measured(0.2 * math.Exp(0.7*random.NormFloat64())),
				Memory: recommender.Measured(3e8 * math.Exp(0.1*random.NormFloat64())),
			}))
		}
	}
	require.NoError(b, r.Save(b.Context()))
	require.NoError(b, store.Scan(b.Context(), func(record storage.Record) error {
		record.Value = slices.Clone(record.Value)
		records, size = append(records, record), size+len(record.Key)+len(record.Value)
		return nil
	}))
	return records, size
}
