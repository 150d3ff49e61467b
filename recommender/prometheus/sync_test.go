package prometheus_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

// busyCluster is two synthetic days of varied usage, with pods that come and go
// between the steps. Its CPU counters are whole numbers, so sums are exact.
func busyCluster() promtest.Cluster {
	random := rand.New(rand.NewPCG(1, 2))
	cluster := twoHours()
	cluster.To, cluster.StateScrape = start.Add(2*day), 5*time.Minute
	for i := range 9 {
		pod := web(fmt.Sprint("team-", i%3))
		pod.Name, pod.From = fmt.Sprint("web-", i), start.Add(time.Duration(i)*7*time.Second)
		if i >= 3 {
			pod.From = pod.From.Add(time.Duration(random.IntN(40*60)) * time.Minute)
			pod.To = pod.From.Add(time.Duration(random.IntN(8*60)) * time.Minute)
		}
		pod.Containers[0].CPU = func(time.Time) float64 { return float64(random.IntN(4)) / 4 }
		pod.Containers[0].Memory = func(time.Time) float64 { return float64(100+random.IntN(100)) * mi }
		cluster.Pods = append(cluster.Pods, pod)
	}
	return cluster
}

func TestSync(t *testing.T) {
	t.Parallel()
	url, now := promtest.Start(t, busyCluster().Series()), start.Add(2*day+time.Hour)
	config := func(url string) prometheus.Config { return prometheus.Config{URL: url, History: 3 * day} }
	whole, _ := syncAt(t, config(url), now)
	require.Len(t, keys(whole.samples), 9)
	givesTheWhole := func(t *testing.T, c prometheus.Config) {
		seen, result := syncAt(t, c, now)
		assert.Empty(t, result.Partial)
		assertSame(t, whole.samples, seen.samples)
	}
	// secondDay picks the queries for usage on 3 March.
	secondDay := func(r *http.Request) bool {
		return r.FormValue("step") != "" && r.FormValue("end") == fmt.Sprint(start.Add(39*time.Hour).Unix())
	}
	gap := prometheus.Gap{From: start.Add(15 * time.Hour), To: start.Add(39 * time.Hour), Warning: "store down"}

	t.Run("delivers oldest first and covers each moment once", func(t *testing.T) {
		assert.True(t, slices.IsSortedFunc(whole.samples, func(a, b observation) int { return a.Time.Compare(b.Time) }))
		covered := map[string]time.Time{}
		for _, s := range whole.samples {
			if before, seen := covered[s.Pod]; seen {
				require.Equal(t, before, s.Time.Add(-s.Window), s.Pod)
			}
			covered[s.Pod] = s.Time
		}
	})
	t.Run("gives the same at any concurrency", func(t *testing.T) {
		for _, limit := range []int32{1, 2} {
			var inFlight atomic.Int32
			c := config(proxy(t, url, func(w http.ResponseWriter, _ *http.Request, forward reply) {
				assert.LessOrEqual(t, inFlight.Add(1), limit)
				body := forward()
				inFlight.Add(-1)
				fmt.Fprint(w, body)
			}))
			c.Concurrency = int(limit)
			givesTheWhole(t, c)
		}
	})
	t.Run("gives the same from raw points as from thinned ones", func(t *testing.T) {
		givesTheWhole(t, config(faulty(t, url, func(r *http.Request) bool { return strings.HasPrefix(r.FormValue("query"), "timestamp(") },
			http.StatusOK, `{"status":"success","data":{"resultType":"matrix","result":[]}}`)))
	})
	t.Run("catches up from a restored watermark", func(t *testing.T) {
		var seen recorder
		var watermark time.Time
		for _, until := range []time.Time{at(9), at(9), at(14.5), at(611), at(1502), now} {
			source := newSource(t, config(url))
			source.SetWatermark(watermark)
			_, err := source.Sync(t.Context(), until, &seen)
			require.NoError(t, err)
			watermark = source.Watermark()
			if until != now {
				assert.WithinRange(t, watermark, until.Add(-8*time.Minute), until.Add(-3*time.Minute))
			}
		}
		assert.Equal(t, start.Add(2*day), watermark, "where the usage ends")
		assertSame(t, whole.samples, seen.samples)
	})
	t.Run("waits at a time without any series", func(t *testing.T) {
		source := newSource(t, config(url))
		source.SetWatermark(now.Add(day))
		result, err := source.Sync(t.Context(), now.Add(2*day), &recorder{})
		require.NoError(t, err)
		assert.Zero(t, result.Samples)
		assert.Equal(t, now.Add(day), source.Watermark())
	})
	t.Run("keeps the watermark behind the latest minutes", func(t *testing.T) {
		c := config(url)
		c.IncludeLatest = true
		source := newSource(t, c)
		result, err := source.Sync(t.Context(), at(60), &recorder{})
		require.NoError(t, err)
		assert.Equal(t, at(60), result.Newest)
		assert.Equal(t, at(55), source.Watermark())
	})
	t.Run("reports progress up to one", func(t *testing.T) {
		var shares []float64
		c := config(url)
		c.OnProgress = func(done float64) { shares = append(shares, done) }
		syncAt(t, c, now)
		require.Greater(t, len(shares), 2)
		assert.IsIncreasing(t, shares)
		assert.Equal(t, 1.0, shares[len(shares)-1])
	})
	t.Run("splits what a real server finds too large", func(t *testing.T) {
		var refusals atomic.Int32
		givesTheWhole(t, config(proxy(t, promtest.Start(t, busyCluster().Series(), "--query.max-samples=700"), func(w http.ResponseWriter, _ *http.Request, forward reply) {
			body := forward()
			if strings.Contains(body, "too many samples") {
				refusals.Add(1)
				w.WriteHeader(http.StatusUnprocessableEntity)
			}
			fmt.Fprint(w, body)
		})))
		assert.Positive(t, refusals.Load())
	})
	for status, message := range map[int]string{
		http.StatusBadRequest:         `"bad_data","error":"exceeded maximum resolution of 11,000 points per timeseries"`,
		http.StatusServiceUnavailable: `"timeout","error":"query timed out in expression evaluation"`,
	} {
		t.Run(fmt.Sprint("splits a span that is refused with ", status), func(t *testing.T) {
			givesTheWhole(t, config(faulty(t, url, func(r *http.Request) bool { return length(r) > 13*time.Hour },
				status, `{"status":"error","errorType":`+message+`}`)))
		})
	}
	t.Run("splits by namespace where time is not enough", func(t *testing.T) {
		c := config(faulty(t, url, func(r *http.Request) bool { return strings.Contains(r.FormValue("query"), "|team-") },
			http.StatusUnprocessableEntity, `{"status":"error","errorType":"execution","error":"too many samples"}`))
		seen, _ := syncAt(t, c, at(63))
		require.Len(t, keys(seen.samples), 3)
		assertSame(t, whole.samples[:len(seen.samples)], seen.samples)
	})
	for _, status := range []int{http.StatusBadGateway, http.StatusTooManyRequests, http.StatusOK} {
		t.Run(fmt.Sprint("retries after a broken reply with ", status), func(t *testing.T) {
			var asked sync.Map
			givesTheWhole(t, config(faulty(t, url, func(r *http.Request) bool {
				_, again := asked.LoadOrStore(r.Form.Encode(), true)
				return !again
			}, status, "rate exceeded")))
		})
	}
	t.Run("goes on from a failure", func(t *testing.T) {
		var mended atomic.Bool
		source := newSource(t, config(faulty(t, url, func(r *http.Request) bool { return !mended.Load() && secondDay(r) }, http.StatusInternalServerError, "disk on fire")))
		var seen recorder
		_, err := source.Sync(t.Context(), now, &seen)
		require.ErrorContains(t, err, "disk on fire")
		assert.Equal(t, gap.From, source.Watermark())

		mended.Store(true)
		_, err = source.Sync(t.Context(), now, &seen)
		require.NoError(t, err)
		assertSame(t, whole.samples, seen.samples)
	})
	t.Run("holds partial data back and reads it again", func(t *testing.T) {
		var mended atomic.Bool
		source := newSource(t, config(warning(t, url, func(r *http.Request) bool { return !mended.Load() && secondDay(r) }, gap.Warning)))
		var seen recorder
		result, err := source.Sync(t.Context(), now, &seen)
		require.NoError(t, err)
		assert.Equal(t, []prometheus.Gap{gap}, result.Partial)
		assert.Equal(t, gap.From, source.Watermark())
		assert.True(t, result.Newest.After(gap.To))

		mended.Store(true)
		result, err = source.Sync(t.Context(), now, &seen)
		require.NoError(t, err)
		assert.Empty(t, result.Partial)
		assert.True(t, source.Watermark().After(gap.To))
		slices.SortStableFunc(seen.samples, func(a, b observation) int { return a.Time.Compare(b.Time) })
		assertSame(t, whole.samples, seen.samples)
	})
	t.Run("delivers partial data if allowed to", func(t *testing.T) {
		c := config(warning(t, url, secondDay, gap.Warning))
		c.AllowPartial = true
		seen, result := syncAt(t, c, now)
		assert.Equal(t, []prometheus.Gap{gap}, result.Partial)
		assertSame(t, whole.samples, seen.samples)
	})
	t.Run("soon stops waiting for a server that always warns", func(t *testing.T) {
		var asked sync.Map
		var repeats atomic.Int32
		c := config(warning(t, url, func(r *http.Request) bool {
			if _, again := asked.LoadOrStore(r.Form.Encode(), true); again {
				repeats.Add(1)
			}
			return r.Form.Has("query")
		}, gap.Warning))
		seen, result := syncAt(t, c, now)
		assert.Empty(t, seen.samples)
		assert.Len(t, result.Partial, 1)
		assert.EqualValues(t, 3, repeats.Load())
	})
	t.Run("takes a remark on a query for no gap", func(t *testing.T) {
		givesTheWhole(t, config(warning(t, url, secondDay, "PromQL info: a remark")))
	})
	t.Run("stops when cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		c := config(url)
		c.Concurrency, c.OnProgress = 1, func(float64) { cancel() }
		source := newSource(t, c)
		_, err := source.Sync(ctx, now, &recorder{})
		require.ErrorIs(t, err, context.Canceled)
		assert.True(t, source.Watermark().Before(start.Add(day)))
	})
	t.Run("stops at the observer's error", func(t *testing.T) {
		full, err := recommender.New(recommender.Config{MaxSeries: 2})
		require.NoError(t, err)
		source := newSource(t, config(url))
		_, err = source.Sync(t.Context(), now, full)
		require.ErrorIs(t, err, recommender.ErrTooManySeries)
		assert.True(t, source.Watermark().Before(start))
	})
}

// assertSame names the first difference, as a whole diff would run to megabytes.
func assertSame(t *testing.T, want, got []observation) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		require.Equal(t, want[i], got[i], "sample %d", i)
	}
	assert.Equal(t, len(want), len(got), "number of samples") //nolint:testifylint // Len would print them all.
}

func TestBackfillAfterLiveSamplesCountsOnceAndKeepsThePeak(t *testing.T) {
	t.Parallel()
	deleted := web("shop")
	deleted.Name, deleted.Owners[0], deleted.To = "web-0", "ReplicaSet/web-old", at(60)
	deleted.Containers[0].Memory = changing(800*mi, at(1), 200*mi)
	current := web("shop")
	current.From = at(60)
	c := prometheus.Config{URL: promtest.Start(t, twoHours(deleted, current).Series())}
	r, err := recommender.New(recommender.Config{})
	require.NoError(t, err)
	key := recommender.Container{
		Workload: recommender.NewWorkload("shop", "apps", "Deployment", "web"), Name: "app", Pod: current.Name,
		Node: recommender.Node{Name: small.Name, Class: small.InstanceType, CPU: small.Cores, Memory: small.Memory},
	}
	for minute := 91.0; minute <= 120; minute++ {
		require.NoError(t, r.Observe(key, recommender.Sample{Time: at(minute), Window: time.Minute, CPU: recommender.Measured(0.5)}))
	}

	for range 2 {
		_, err := newSource(t, c).Sync(t.Context(), later, r)
		require.NoError(t, err)
		answer := r.Recommend(key)
		assert.InDelta(t, 2*time.Hour, answer.CPU.History, float64(time.Minute))
		assert.GreaterOrEqual(t, answer.Memory.Target, 800.0*mi)
	}
}
