package prometheus_test

import (
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

// fleet is 14 synthetic days of 500 containers, a fifth of which are replaced each day.
func fleet() promtest.Cluster {
	cluster := promtest.Cluster{Chart: promtest.StackWithInstanceTypes, From: start, To: start.Add(14 * day), Scrape: 5 * time.Minute, StateScrape: 30 * time.Minute}
	for i := range 20 {
		node := []promtest.Node{small, large}[i%2]
		node.Name = fmt.Sprint("node-", i)
		cluster.Nodes = append(cluster.Nodes, node)
	}
	wave := func(mean float64) promtest.Values {
		return func(t time.Time) float64 { return mean * (1 + math.Sin(unix(t)/1e4)/2) }
	}
	for i := range 500 {
		life := 14 * day
		if i%5 == 0 {
			life = day - time.Duration(i)*time.Minute
		}
		for from := start; from.Before(cluster.To); from = from.Add(life) {
			pod := web(fmt.Sprint("team-", i/50))
			pod.Name, pod.Node = fmt.Sprint("web-", i, "-", from.Unix()), cluster.Nodes[i%20].Name
			pod.Owners = []string{fmt.Sprint("ReplicaSet/web-", i/5, "-abc"), fmt.Sprint("Deployment/web-", i/5)}
			if pod.From = from; from.Add(life).Before(cluster.To) {
				pod.To = from.Add(life)
			}
			pod.Containers[0].CPU, pod.Containers[0].Memory = wave(0.5), wave(200*mi)
			cluster.Pods = append(cluster.Pods, pod)
		}
	}
	return cluster
}

// peakMemory returns the most MiB that the process holds from the system while work runs.
func peakMemory(work func()) (peak float64) {
	debug.FreeOSMemory()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for {
		metrics.Read(held)
		peak = max(peak, float64(held[0].Value.Uint64()-held[1].Value.Uint64())/mi)
		select {
		case <-done:
			return peak
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// BenchmarkBackfill reads into a recommender, whose memory counts too.
func BenchmarkBackfill(b *testing.B) {
	url := promtest.Start(b, fleet().Series())
	for _, days := range []int{2, 7, 14} {
		b.Run(fmt.Sprint(days, "days"), func(b *testing.B) {
			var peak float64
			var result prometheus.Result
			for b.Loop() {
				r, err := recommender.New(recommender.Config{})
				require.NoError(b, err)
				source := newSource(b, prometheus.Config{URL: url, History: time.Duration(days) * day})
				peak = max(peak, peakMemory(func() { result, err = source.Sync(b.Context(), start.Add(14*day), r) }))
				require.NoError(b, err)
			}
			require.InEpsilon(b, 500*288*days, result.Samples, 0.01)
			require.Less(b, peak, 200.0)
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric(float64(result.Samples), "samples")
		})
	}
}
