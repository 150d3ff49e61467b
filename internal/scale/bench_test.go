package scale

import (
	"fmt"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
)

// BenchmarkCluster runs Kubernetes' largest supported cluster, and a tenth of it,
// after eight days of samples three hours apart.
func BenchmarkCluster(b *testing.B) {
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			c := newCluster(b, nodes)
			empty := heapMB()
			for range 8 * 8 {
				c.Round(b, 3*time.Hour, false)
			}
			b.Run("round", c.benchmarkRound)
			first := timed(func() { require.NoError(b, c.Save(b.Context())) })
			heap, file := heapMB()-empty, c.fileMB(b)
			b.Run("save", func(b *testing.B) {
				c.benchmarkSave(b, func() func() { return func() {} })
				b.ReportMetric(first.Seconds(), "first-save-s")
				b.ReportMetric(heap, "heap-MB")
				b.ReportMetric(file, "file-MB")
				b.ReportMetric(float64(len(c.Series())), "series")
			})
			b.Run("recommend-during-save", c.benchmarkStall)
			b.Run("load", c.benchmarkLoad)
		})
	}
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// benchmarkRound runs half an hour at a time. In one round of it, the slowest,
// the estimator takes a step for every series.
func (c *cluster) benchmarkRound(b *testing.B) {
	var rounds []time.Duration
	for b.Loop() {
		for range 30 {
			rounds = append(rounds, timed(func() { c.Round(b, time.Minute, true) }))
		}
	}
	slices.Sort(rounds)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rounds[len(rounds)/2].Seconds(), "median-s")
	b.ReportMetric(rounds[len(rounds)-1].Seconds(), "slowest-s")
}

// benchmarkSave saves after every series has changed, with something going on beside.
func (c *cluster) benchmarkSave(b *testing.B, beside func() (stop func())) {
	for b.Loop() {
		b.StopTimer()
		c.Round(b, time.Minute, false)
		stop := beside()
		b.StartTimer()
		require.NoError(b, c.Save(b.Context()))
		stop()
	}
}

// benchmarkStall asks, as a busy webhook would, about the DaemonSets, whose
// thousands of records share a lock.
func (c *cluster) benchmarkStall(b *testing.B) {
	var waits []time.Duration
	c.benchmarkSave(b, func() func() {
		quit, done := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(done)
			for {
				select {
				case <-quit:
					return
				case <-time.After(100 * time.Microsecond):
					own := &c.containers[c.random.IntN(daemonSets*len(c.nodes))]
					waits = append(waits, timed(func() { c.Recommend(own.Container) }))
				}
			}
		}()
		return func() { close(quit); <-done }
	})
	slices.Sort(waits)
	b.ReportMetric(waits[len(waits)*999/1000].Seconds()*1e3, "p99.9-ms")
	b.ReportMetric(waits[len(waits)-1].Seconds()*1e3, "longest-ms")
}

// benchmarkLoad starts as a new process does: with no other history, and no
// memory from the system yet.
func (c *cluster) benchmarkLoad(b *testing.B) {
	c.Recommender = nil
	for b.Loop() {
		b.StopTimer()
		debug.FreeOSMemory()
		b.StartTimer()
		r, err := recommender.New(recommender.Config{Store: c.store})
		require.NoError(b, err)
		require.NoError(b, r.Load(b.Context()))
	}
}
