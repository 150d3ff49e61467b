package prometheus_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender/prometheus"
)

func TestVictoriaMetricsGivesWhatPrometheusGives(t *testing.T) {
	t.Parallel()
	now := start.Add(2*day + time.Hour)
	read := func(t *testing.T, url string) ([]observation, []prometheus.RunningContainer) {
		c := prometheus.Config{URL: url, History: 14 * time.Hour}
		seen, result := syncAt(t, c, now)
		assert.Zero(t, result.Dropped, "staleness markers are no bad values")
		assert.Empty(t, result.Partial)
		running, err := newSource(t, c).Running(t.Context(), result.Newest)
		require.NoError(t, err)
		return seen.samples, running
	}
	want, wantRunning := read(t, promtest.Start(t, busyCluster().Series()))
	require.Len(t, wantRunning, 3)

	for _, limit := range []string{
		"", "-search.maxSamplesPerQuery=6000", "-search.maxSamplesPerSeries=500", "-search.maxPointsPerTimeseries=100", "-search.maxUniqueTimeseries=7",
	} {
		t.Run("with the limit "+limit, func(t *testing.T) {
			var refusals atomic.Int32
			url := promtest.StartVictoriaMetrics(t, busyCluster().Series(), strings.Fields(limit)...)
			got, running := read(t, proxy(t, url, func(w http.ResponseWriter, _ *http.Request, forward reply) {
				body := forward()
				if strings.Contains(body, `"errorType":"422"`) {
					refusals.Add(1)
					w.WriteHeader(http.StatusUnprocessableEntity)
				}
				fmt.Fprint(w, body)
			}))
			assertSame(t, want, got)
			assert.Equal(t, wantRunning, running)
			assert.Equal(t, limit != "", refusals.Load() > 0)
		})
	}
}

func TestClustersThatDifferOnlyByADottedLabel(t *testing.T) {
	t.Parallel()
	in := func(cluster string, pod promtest.Pod) []promtest.Series {
		return relabelled(twoHours(pod).Series(), func(promtest.Series) labels { return labels{"k8s.cluster.name": cluster} })
	}
	url := promtest.StartVictoriaMetrics(t, slices.Concat(in("a", web("shop")), in("b", web("bank"))))
	// This fake takes such a name only in quotes, as Prometheus 3 does.
	quoting := proxy(t, url, func(w http.ResponseWriter, r *http.Request, forward reply) {
		for _, values := range r.Form {
			if strings.Contains(values[0], "k8s.cluster.name=") {
				http.Error(w, `{"status":"error","errorType":"bad_data","error":"unexpected character inside braces: '.'"}`, http.StatusBadRequest)
				return
			}
			values[0] = strings.ReplaceAll(values[0], `"k8s.cluster.name"=`, "k8s.cluster.name=")
		}
		fmt.Fprint(w, forward())
	})

	for _, url := range []string{url, quoting} {
		_, err := newSource(t, prometheus.Config{URL: url}).Sync(t.Context(), later, &recorder{})
		require.ErrorContains(t, err, `a matcher such as k8s.cluster.name="a"`)
		for _, matcher := range []string{`k8s.cluster.name="a"`, `"k8s.cluster.name"=a`} {
			seen, _ := syncAt(t, prometheus.Config{URL: url, Matcher: matcher, History: 2 * day}, later)
			assertSteady(t, seen.samples)
		}
	}
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// Each fake here adds one documented habit of another server to a real Prometheus.
func TestHabitsOfOtherServers(t *testing.T) {
	t.Parallel()
	url := promtest.Start(t, twoHours(web("shop")).Series())
	config := func(url string) prometheus.Config { return prometheus.Config{URL: url, History: 2 * day} }
	readsAll := func(t *testing.T, c prometheus.Config) {
		seen, result := syncAt(t, c, later)
		assertSteady(t, seen.samples)
		assert.Empty(t, result.Partial)
		assert.Empty(t, result.Downsampled)
	}
	partial := func(when func(*http.Request) bool) string {
		return proxy(t, url, func(w http.ResponseWriter, r *http.Request, forward reply) {
			if r.Form.Has("step") && when(r) {
				fmt.Fprint(w, `{"status":"success","isPartial":true,"data":{"resultType":"matrix","result":[]}}`)
			} else {
				fmt.Fprint(w, strings.Replace(forward(), "{", `{"isPartial":false,`, 1))
			}
		})
	}

	t.Run("a partial answer is fetched again", func(t *testing.T) {
		var asked sync.Map
		readsAll(t, config(partial(func(r *http.Request) bool {
			_, again := asked.LoadOrStore(r.Form.Encode(), true)
			return !again
		})))
	})
	t.Run("an answer that stays partial holds the watermark", func(t *testing.T) {
		source := newSource(t, config(partial(func(*http.Request) bool { return true })))
		result, err := source.Sync(t.Context(), later, &recorder{})
		require.NoError(t, err)
		require.Len(t, result.Partial, 1)
		assert.Contains(t, result.Partial[0].Warning, "isPartial")
		assert.True(t, source.Watermark().Before(start))
	})
	t.Run("a list of labels that is incomplete is reported", func(t *testing.T) {
		findings, err := newSource(t, config(warning(t, url, func(r *http.Request) bool { return r.Form.Has("match[]") }, "store down"))).Check(t.Context(), later)
		require.NoError(t, err)
		assert.Contains(t, fmt.Sprint(findings), "incomplete: store down")
	})
	t.Run("a wait that the server asks for is kept", func(t *testing.T) {
		opens := sync.OnceValue(func() time.Time { return time.Now().Add(time.Second) })
		readsAll(t, config(proxy(t, url, func(w http.ResponseWriter, _ *http.Request, forward reply) {
			if time.Now().Before(opens()) {
				w.Header().Set("Retry-After", "1")
				http.Error(w, "too many outstanding requests", http.StatusTooManyRequests)
			} else {
				fmt.Fprint(w, forward())
			}
		})))
	})
	t.Run("a wait of hours is an error", func(t *testing.T) {
		for _, wait := range []string{"7200", time.Now().Add(2 * time.Hour).UTC().Format(http.TimeFormat)} {
			busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", wait)
				w.WriteHeader(http.StatusServiceUnavailable)
			}))
			_, err := newSource(t, config(busy.URL)).Check(t.Context(), later)
			busy.Close()
			assert.ErrorContains(t, err, "asks for a wait of")
		}
	})
	t.Run("Google takes only exact names and known parameters", func(t *testing.T) {
		readsAll(t, config(faulty(t, url, func(r *http.Request) bool {
			return strings.Contains(r.Form.Encode(), "__name__") || r.Form.Has("max_source_resolution")
		}, http.StatusBadRequest, `{"status":"error","errorType":"bad_data","error":"unsupported"}`)))
	})
	t.Run("Mimir limits the length of a query", func(t *testing.T) {
		readsAll(t, config(faulty(t, url, func(r *http.Request) bool { return length(r) > 6*time.Hour }, http.StatusBadRequest,
			`{"status":"error","errorType":"bad_data","error":"the total query time range exceeds the limit (err-mimir-max-total-query-length)"}`)))
	})
	t.Run("Amazon wants each request signed", func(t *testing.T) {
		c := config(faulty(t, url, func(r *http.Request) bool { return r.Header.Get("Signature") != r.URL.Path }, http.StatusForbidden, ""))
		c.WrapTransport = func(next http.RoundTripper) (http.RoundTripper, error) {
			return roundTripFunc(func(r *http.Request) (*http.Response, error) {
				r = r.Clone(r.Context())
				r.Header.Set("Signature", r.URL.Path)
				return next.RoundTrip(r)
			}), nil
		}
		readsAll(t, c)
	})
	t.Run("Thanos keeps a day only downsampled", func(t *testing.T) {
		source := newSource(t, config(faulty(t, url, func(r *http.Request) bool { return r.Form.Has("query") && !r.Form.Has("max_source_resolution") },
			http.StatusOK, `{"status":"success","data":{"resultType":"vector","result":[]}}`)))
		result, err := source.Sync(t.Context(), later, &recorder{})
		require.NoError(t, err)
		require.Len(t, result.Downsampled, 1)
		assert.Equal(t, start.Truncate(day), result.Downsampled[0].From)
		assert.Equal(t, start.Truncate(day).Add(day), result.Downsampled[0].To)
		assert.Equal(t, result.Downsampled[0].To, source.Watermark())
	})
}
