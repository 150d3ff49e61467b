package speed

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/podfit/podfit/recommender"
)

const (
	containerName   = "app"
	podsPerWorkload = 10
	podsPerNode     = 50
	historyDays     = 8
	minutesPerDay   = 24 * 60
	warmUpMinutes   = historyDays * minutesPerDay
)

var epoch = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// fleet is the synthetic input of both sides. Its containers are listed
// workload by workload, as the metrics API lists pods.
type fleet struct {
	containers []recommender.Container
	workloads  []level
	// order lists the containers as a round visits them.
	order []int
	// noise is normally distributed. It is drawn once, to keep the warm-up short.
	noise []float64
}

// level is a workload's typical usage.
type level struct{ cores, bytes float64 }

// usage is one sample of one container.
type usage struct {
	container    int
	at           time.Time
	cores, bytes float64
}

func newFleet(workloads, classes int) *fleet {
	random := rand.New(rand.NewPCG(1, 2))
	between := func(least, most float64) float64 { return least * math.Pow(most/least, random.Float64()) }
	f := &fleet{noise: make([]float64, 1<<16)}
	for i := range f.noise {
		f.noise[i] = random.NormFloat64()
	}
	for w := range workloads {
		f.workloads = append(f.workloads, level{cores: between(0.01, 4), bytes: between(32<<20, 8<<30)})
		workload := recommender.Workload{Namespace: fmt.Sprintf("team-%03d", w/100), Kind: "Deployment", Name: fmt.Sprintf("service-%05d", w)}
		for pod := range podsPerWorkload {
			c := recommender.Container{Workload: workload, Name: containerName, Pod: fmt.Sprintf("%s-798b9f965d-%05d", workload.Name, pod)}
			if classes > 0 {
				node := random.IntN(max(classes, workloads*podsPerWorkload/podsPerNode))
				cores := float64(16 * (1 + node%classes))
				c.Node = recommender.Node{Name: fmt.Sprint("node-", node), Class: fmt.Sprint("class-", node%classes), CPU: cores, Memory: cores * (4 << 30)}
			}
			f.order, f.containers = append(f.order, len(f.containers)), append(f.containers, c)
		}
	}
	return f
}

// sample returns a container's usage at a minute of the simulation: a daily
// swing of 40% in CPU and 10% in memory, times log-normal noise.
//
// Each workload's clock is set off by part of a day, and each pod's by some
// seconds. Work that falls due once an hour or a day is thus spread over all
// rounds, where a median cannot drop it.
func (f *fleet) sample(container, minute int) usage {
	w := container / podsPerWorkload
	minute += w * 61 % minutesPerDay
	swing := math.Sin(2 * math.Pi * float64(minute%minutesPerDay) / minutesPerDay)
	draw := rand.NewPCG(uint64(container), uint64(minute)).Uint64()
	return usage{
		container: container,
		at:        epoch.Add(time.Duration(minute)*time.Minute + time.Duration(container*7%60)*time.Second),
		cores:     f.workloads[w].cores * (1 + 0.4*swing) * math.Exp(0.4*f.noise[uint16(draw)]),
		bytes:     math.Round(f.workloads[w].bytes * (1 + 0.1*swing) * math.Exp(0.05*f.noise[uint16(draw>>16)])),
	}
}

// warmUp gives s eight days of hourly samples. Within a day it goes workload by
// workload, which is kinder to the caches.
func (f *fleet) warmUp(s sampler) error {
	var batch []usage
	for day := range historyDays {
		for w := range f.workloads {
			batch = batch[:0]
			for hour := range 24 {
				for pod := range podsPerWorkload {
					batch = append(batch, f.sample(w*podsPerWorkload+pod, day*minutesPerDay+(hour+1)*60))
				}
			}
			if err := s(batch); err != nil {
				return err
			}
		}
	}
	return nil
}

// sampler takes a batch of samples, so that calling it costs nothing per sample.
type sampler func(batch []usage) error

// fill sets batch to one sample of every container.
func (f *fleet) fill(batch []usage, minute int) {
	for i, container := range f.order {
		batch[i] = f.sample(container, minute)
	}
}

func (f *fleet) shuffle() { f.order = rand.New(rand.NewPCG(3, 4)).Perm(len(f.containers)) }
