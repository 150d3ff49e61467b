package prometheus_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

// withUsage is a pod's state series, and the given usage in place of its own.
func withUsage(usage ...promtest.Series) []promtest.Series {
	return append(promtest.Without(twoHours(web("shop")).Series(), cpuMetric, memoryMetric), usage...)
}

// run labels the usage of one run of that pod's container.
func run(id string) labels {
	return promtest.Stack.KubeletLabels(small, labels{"namespace": "shop", "pod": "web-1", "container": "app", "id": id})
}

func someMemory() promtest.Series {
	return promtest.Points(memoryMetric, run("a"), at(31), time.Minute, mi)
}

func assertSteady(t *testing.T, samples []observation) {
	t.Helper()
	require.NotEmpty(t, cores(samples))
	for _, s := range samples {
		assert.Equal(t, "shop/Deployment/web/app", s.String())
		assert.Equal(t, recommender.Measured(200*mi), s.Memory)
	}
	for _, value := range cores(samples) {
		assert.InDelta(t, 0.5, value, 1e-9)
	}
	assert.InDelta(t, 2*time.Hour, weight(samples), float64(20*time.Second))
}

func TestDuplicateSeries(t *testing.T) {
	single := twoHours(web("shop")).Series()
	pseudo := web("shop")
	pseudo.Containers = append(pseudo.Containers,
		promtest.Container{Name: "", CPU: constant(0.6), Memory: constant(201 * mi)},
		promtest.Container{Name: "POD", CPU: constant(0.1), Memory: constant(mi)})
	copies := relabelled(single, func(promtest.Series) labels { return labels{"service": "other"} })
	for i := range copies {
		copies[i].From, copies[i].To = copies[i].From.Add(7*time.Second), copies[i].To.Add(7*time.Second)
	}
	withoutIDs := relabelled(single, func(promtest.Series) labels { return labels{"id": "", "metrics_path": "/metrics/resource"} })

	var once []observation
	countsOnce := func(t *testing.T, c prometheus.Config) {
		seen, _ := syncAt(t, c, later)
		assertSteady(t, seen.samples)
		if once != nil {
			assert.Len(t, seen.samples, len(once))
			assert.Equal(t, weight(once), weight(seen.samples))
		}
		once = seen.samples
	}
	runScenarios(t, []scenario{
		{"one series counts once", single, countsOnce},
		{"the pod cgroup and the pause container are left out", twoHours(pseudo).Series(), countsOnce},
		{"targets that are scraped twice count once", slices.Concat(single, copies), countsOnce},
		{"the resource endpoint beside cAdvisor counts once", slices.Concat(single, withoutIDs), countsOnce},
	})
}

func TestRestartsAndFalseNumbers(t *testing.T) {
	points := promtest.Points
	runScenarios(t, []scenario{
		{"a dead run adds no memory and no idle CPU", withUsage(
			points(memoryMetric, run("a"), at(31), time.Minute, slices.Repeat([]float64{900 * mi}, 9)...),
			points(cpuMetric, run("a"), at(31), time.Minute, 0, 30, 60, 90, 120, 120, 120, 120, 120),
			points(memoryMetric, run("b"), at(36), time.Minute, slices.Repeat([]float64{300 * mi}, 10)...),
			points(cpuMetric, run("b"), at(40), time.Minute, 5, 20, 35, 50, 65, 80),
		), func(t *testing.T, c prometheus.Config) {
			seen, _ := syncAt(t, c, later)
			require.Len(t, seen.samples, 3)
			assert.Equal(t, 900.0*mi, seen.samples[1].Memory.Value)
			assert.Equal(t, 300.0*mi, seen.samples[2].Memory.Value)
			assert.Equal(t, []float64{0.5, 0.25}, cores(seen.samples))
		}},
		{"an idle container uses a measured zero", withUsage(someMemory(), points(cpuMetric, run("a"), at(31), time.Minute, 7, 7, 7)),
			func(t *testing.T, c prometheus.Config) {
				seen, _ := syncAt(t, c, later)
				assert.Equal(t, []float64{0}, cores(seen.samples))
			}},
		{"a counter that resets opens a new one", withUsage(someMemory(), points(cpuMetric, run(""), at(31), time.Minute, 10, 40, 10, 40)),
			func(t *testing.T, c prometheus.Config) {
				seen, result := syncAt(t, c, later)
				assert.Equal(t, []float64{0.5}, cores(seen.samples))
				assert.Zero(t, result.Dropped)
			}},
		{"a new id opens a new counter", withUsage(someMemory(),
			points(cpuMetric, run("a"), at(31), time.Minute, 5), points(cpuMetric, run("b"), at(32), time.Minute, 20, 50),
		), func(t *testing.T, c prometheus.Config) {
			seen, _ := syncAt(t, c, later)
			assert.Equal(t, []float64{0.5}, cores(seen.samples))
		}},
		{"a counter that steps back is no spike", withUsage(someMemory(),
			points(cpuMetric, run("a"), at(31), 20*time.Second, 50000, 50010, 50009.9, 50030),
		), func(t *testing.T, c prometheus.Config) {
			seen, result := syncAt(t, c, later)
			assert.Equal(t, []float64{0.5}, cores(seen.samples))
			assert.Equal(t, prometheus.Dropped{InvalidValues: 1}, result.Dropped)
		}},
		{"a rate above the node is dropped and not clamped", withUsage(someMemory(),
			points(cpuMetric, run("a"), at(31), 20*time.Second, 100, 110, 310, 320),
		), func(t *testing.T, c prometheus.Config) {
			seen, result := syncAt(t, c, later)
			assert.Equal(t, []float64{0.5}, cores(seen.samples))
			assert.Equal(t, prometheus.Dropped{ImpossibleRates: 1}, result.Dropped)
		}},
		{"values that are no amounts are dropped", withUsage(
			points(cpuMetric, run("a"), at(31), time.Minute, 1),
			points(memoryMetric, run("a"), at(31), time.Minute, 1e8, math.NaN(), math.Inf(1), -1),
		), func(t *testing.T, c prometheus.Config) {
			seen, result := syncAt(t, c, later)
			require.Len(t, seen.samples, 1)
			assert.Equal(t, recommender.Measured(1e8), seen.samples[0].Memory)
			assert.Equal(t, prometheus.Dropped{InvalidValues: 3}, result.Dropped)
		}},
		{"a gap is not measured", withUsage(someMemory(), points(cpuMetric, run("a"), at(31), time.Hour, 100, 200)),
			func(t *testing.T, c prometheus.Config) {
				seen, _ := syncAt(t, c, later)
				assert.Empty(t, cores(seen.samples))
				assert.Less(t, weight(seen.samples), time.Minute)
			}},
	})
}

func TestWhatASampleCarries(t *testing.T) {
	resized := web("shop")
	resized.Containers[0].MemoryLimit = changing(512*mi, at(60), gi)
	resized.Containers[0].Memory = func(t time.Time) float64 {
		if t.Equal(at(42)) {
			return 3 * gi
		}
		return 200 * mi
	}
	brief := web("shop")
	brief.From, brief.To = at(34.9), at(35)
	slowStarter := web("shop")
	slowStarter.From = at(31)
	slowStarter.Containers[0].CPU = changing(2, at(32), 0.015)
	lateScrape := twoHours(slowStarter).Series()
	for i, s := range lateScrape {
		switch s.Name {
		case "kube_pod_container_state_started":
			lateScrape[i].Values = constant(float64(at(30.5).Unix()))
		case cpuMetric:
			lateScrape[i] = promtest.Points(cpuMetric, s.Labels, at(31), time.Minute, 60, 120, 120.9, 121.8, 122.7)
		}
	}

	before, after := web("shop"), web("shop")
	before.To, before.Containers[0].Image, before.Containers[0].Throttled = at(60), "web:1", changing(0.5, at(2), 0)
	after.Name, after.From, after.Containers[0].Image, after.Containers[0].Throttled = "web-2", at(60), "web:2", constant(0.25)
	after.Containers[0].CPURequest = changing(1, at(90), 0.75)
	steady := web("shop")
	steady.Containers[0].Throttled = changing(0, at(60), 0.25)

	runScenarios(t, []scenario{
		{"the image, the requests and the throttling of its own pod and time", twoHours(before, after).Series(), func(t *testing.T, c prometheus.Config) {
			seen, _ := syncAt(t, c, later)
			var got []string
			for _, s := range seen.samples {
				got = append(got, fmt.Sprint(s.Revision, " ", s.CPURequest, " ", s.CPUThrottled))
			}
			// The second pod's first point, at the hour, is a sample without CPU.
			assert.Equal(t, []string{"web:1 1 0", "web:1 1 0.5", "web:1 1 0", "web:2 1 0", "web:2 1 0.25", "web:2 0.75 0.25"}, slices.Compact(got))
		}},
		{"the throttling of a pod that is read thinned", twoHours(steady).Series(), func(t *testing.T, c prometheus.Config) {
			c.History = time.Hour
			seen, _ := syncAt(t, c, at(90))
			require.Len(t, seen.samples, 11)
			for _, s := range seen.samples {
				assert.Equal(t, changing(0, at(61), 0.25)(s.Time), s.CPUThrottled, s.Time)
			}
		}},
		{"the peak and the limits of its own time", twoHours(resized).Series(), func(t *testing.T, c prometheus.Config) {
			seen, _ := syncAt(t, c, later)
			want := recommender.Sample{
				Time: at(45), Window: 5 * time.Minute, CPU: recommender.Measured(0.5), Memory: recommender.Measured(3 * gi),
				Uptime: at(45).Sub(start), CPURequest: 1, MemoryRequest: 256 * mi, CPULimit: 2, MemoryLimit: 512 * mi,
			}
			assert.Contains(t, seen.samples, observation{seen.samples[0].Container, want})
			want.Time, want.Uptime, want.Memory.Value, want.MemoryLimit = at(65), at(65).Sub(start), 200*mi, gi
			assert.Contains(t, seen.samples, observation{seen.samples[0].Container, want})
		}},
		{"seconds of weight for a pod that lived for seconds", twoHours(brief).Series(), func(t *testing.T, c prometheus.Config) {
			c.Step = time.Minute
			seen, _ := syncAt(t, c, later)
			require.Len(t, seen.samples, 1)
			assert.Equal(t, 10*time.Second, seen.samples[0].Window)
			assert.False(t, seen.samples[0].CPU.Valid)
		}},
		{"the start-up apart and from before the first scrape", lateScrape, func(t *testing.T, c prometheus.Config) {
			seen, _ := syncAt(t, c, later)
			assert.InDeltaSlice(t, []float64{120.0 / 90, 0.015}, cores(seen.samples), 1e-9)
		}},
	})
}

func TestScrapeIntervals(t *testing.T) {
	spaced := func(name string, usage, state time.Duration) scenario {
		cluster := twoHours(web("shop"))
		cluster.Scrape, cluster.StateScrape = usage, state
		return scenario{name, cluster.Series(), func(t *testing.T, c prometheus.Config) {
			seen, result := syncAt(t, c, later)
			assertSteady(t, seen.samples)
			assert.Zero(t, result.Dropped)
			assert.Equal(t, at(120), result.Newest)
			assert.Equal(t, "m.small", seen.samples[len(seen.samples)-1].Node.Class)
			running, err := newSource(t, c).Running(t.Context(), result.Newest)
			require.NoError(t, err)
			require.Len(t, running, 1)
			assert.Equal(t, recommender.Measured(1), running[0].CPURequest)
		}}
	}
	runScenarios(t, []scenario{
		spaced("ten seconds", 10*time.Second, 30*time.Second),
		spaced("five minutes", 5*time.Minute, 5*time.Minute),
		spaced("a quarter of an hour", 15*time.Minute, time.Hour),
		spaced("state only once", time.Minute, day),
	})
}

func TestAJobOfSecondsIsReadyAfterAFewRuns(t *testing.T) {
	runs := func(scrape time.Duration, count int, want recommender.Status) scenario {
		cluster := twoHours()
		cluster.To, cluster.Scrape = at(300), scrape
		for i := range count {
			pod := web("shop")
			pod.Name, pod.Owners = fmt.Sprint("report-", i), []string{fmt.Sprint("Job/report-", i), "CronJob/report"}
			pod.From = at(float64(60*i) + 0.2)
			pod.To = pod.From.Add(100 * time.Second)
			cluster.Pods = append(cluster.Pods, pod)
		}
		return scenario{fmt.Sprint(count, " runs scraped every ", scrape), cluster.Series(), func(t *testing.T, c prometheus.Config) {
			r, err := recommender.New(recommender.Config{})
			require.NoError(t, err)
			_, err = newSource(t, c).Sync(t.Context(), later, r)
			require.NoError(t, err)
			answer := r.Recommend(recommender.Container{Workload: recommender.NewWorkload("shop", "batch", "CronJob", "report"), Name: "app"})
			assert.Equal(t, []recommender.Status{want, want}, []recommender.Status{answer.CPU.Status, answer.Memory.Status})
			assert.GreaterOrEqual(t, answer.CPU.Target, 0.5)
		}}
	}
	runScenarios(t, []scenario{
		runs(10*time.Second, 5, recommender.StatusReady),
		runs(time.Minute, 5, recommender.StatusReady),
		runs(10*time.Second, 1, recommender.StatusInsufficient),
	})
}
