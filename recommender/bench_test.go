package recommender_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/memory"
)

// busy is synthetic: workloads of ten pods each, on three classes of node, with a day of noisy history.
type busy struct {
	*recommender.Recommender
	containers []recommender.Container
	noise      [1 << 12]float64
	// turn counts samples, which go round the containers a minute apart.
	turn int
}

func newBusy(b *testing.B, workloads int) *busy {
	f := &busy{Recommender: newRecommender(b, recommender.Config{Store: memory.New()})}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range f.noise {
		f.noise[i] = math.Exp(0.4 * random.NormFloat64())
	}
	classes := []recommender.Node{class(16, 64), class(32, 128), class(48, 192)}
	for n := range 10 * workloads {
		c := web
		c.Workload.Name = fmt.Sprintf("service-%05d", n/10)
		c.Pod = fmt.Sprintf("%s-798b9f965d-%05d", c.Workload.Name, n%10)
		c.Node = classes[random.IntN(len(classes))]
		f.containers = append(f.containers, c)
		for since := -day / 2; since < day/2; since += time.Hour {
			require.NoError(b, f.Observe(c, sample(since, f.noise[random.IntN(len(f.noise))], gi*(1+f.noise[random.IntN(len(f.noise))]/10))))
		}
	}
	return f
}

func (f *busy) next() (container int, s recommender.Sample) {
	f.turn++
	minutes, noise := f.turn/len(f.containers), f.noise[f.turn%len(f.noise)]
	return f.turn % len(f.containers), recommender.Sample{
		Time: time.Unix(monday.Unix()+int64(12*3600+60*minutes), 0),
		CPU:  recommender.Measured(noise), Memory: recommender.Measured(gi * (1 + noise/10)),
	}
}

func BenchmarkObserve(b *testing.B) {
	f := newBusy(b, 10_000)
	b.Run("key", func(b *testing.B) {
		for b.Loop() {
			if i, s := f.next(); f.Observe(f.containers[i], s) != nil {
				b.Fatal("refused")
			}
		}
	})
	b.Run("handle", func(b *testing.B) {
		var handles []*recommender.Handle
		for _, c := range f.containers {
			handle, err := f.Handle(c)
			require.NoError(b, err)
			handles = append(handles, handle)
		}
		for b.Loop() {
			if i, s := f.next(); handles[i].Observe(s) != nil {
				b.Fatal("refused")
			}
		}
	})
}

func BenchmarkObserveThenRecommend(b *testing.B) {
	f := newBusy(b, 100)
	for b.Loop() {
		if i, s := f.next(); f.Observe(f.containers[i], s) != nil || !f.Recommend(f.containers[i]).CPU.Known() {
			b.Fatal("no answer")
		}
	}
}

func BenchmarkPredict(b *testing.B) {
	r, all := newRecommender(b, recommender.Config{}), pods{}
	for cores := 1.0; cores <= 64; cores *= 2 {
		all[replica(logs, class(cores, 4*cores), 1)] = steady(cores/20, math.Sqrt(cores)*gi)
	}
	feed(b, r, 0, day, all)
	for name, c := range map[string]recommender.Container{"known": on(logs, class(8, 32)), "predicted": on(logs, class(96, 192))} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if !r.Recommend(c).CPU.Known() {
					b.Fatal("no answer")
				}
			}
		})
	}
	since, pod := day, replica(logs, class(1, 4), 1)
	b.Run("predicted after each sample", func(b *testing.B) {
		for b.Loop() {
			since += time.Second
			if r.Observe(pod, sample(since, 0.05, gi)) != nil || !r.Recommend(on(logs, class(96, 192))).CPU.Known() {
				b.Fatal("no answer")
			}
		}
	})
}

func BenchmarkObserveOneWorkload(b *testing.B) {
	for _, replicas := range []int{600, 6000} {
		b.Run(fmt.Sprint(replicas, " pods"), func(b *testing.B) {
			r, all := newRecommender(b, recommender.Config{}), make([]recommender.Container, replicas)
			for n := range all {
				all[n] = replica(web, class(4, 16), n)
			}
			for turn := 0; b.Loop(); turn++ {
				if r.Observe(all[turn%replicas], sample(time.Duration(turn/replicas)*time.Minute, 1, gi)) != nil {
					b.Fatal("refused")
				}
			}
		})
	}
}

func BenchmarkSave(b *testing.B) {
	const workloads = 1000
	f := newBusy(b, workloads)
	for b.Loop() {
		b.StopTimer()
		for range f.containers {
			i, s := f.next()
			require.NoError(b, f.Observe(f.containers[i], s))
		}
		b.StartTimer()
		require.NoError(b, f.Save(b.Context()))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*workloads), "ns/workload")
}
