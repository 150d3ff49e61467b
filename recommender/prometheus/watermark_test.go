package prometheus_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/common/config"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
	"github.com/podfit/podfit/storage/memory"
)

func TestUsageThatArrivesLateIsReadNextTime(t *testing.T) {
	t.Parallel()
	const hours = 6
	late, other := web("shop"), web("blog")
	late.Containers[0].Memory = func(t time.Time) float64 {
		if t.Equal(at(340)) {
			return 800 * mi
		}
		return 200 * mi
	}
	cluster := twoHours(late, other)
	cluster.To = at(hours * 60)
	whole := promtest.Start(t, cluster.Series())
	for name, lacks := range map[string]struct {
		from, to time.Time
		// namespace is empty for all.
		namespace string
	}{
		"the last half hour":       {from: at(330), to: later},
		"the last four hours":      {from: at(120), to: later},
		"an hour in the middle":    {from: at(120), to: at(180)},
		"one pod's last half hour": {from: at(330), to: later, namespace: "shop"},
	} {
		t.Run(name, func(t *testing.T) {
			var series []promtest.Series
			for _, s := range cluster.Series() {
				if rest := s; lacks.namespace == "" || s.Labels["namespace"] == lacks.namespace {
					if s.To, rest.From = lacks.from, lacks.to; rest.From.Before(rest.To) {
						series = append(series, rest)
					}
				}
				series = append(series, s)
			}
			slices.SortStableFunc(series, func(a, b promtest.Series) int { return a.From.Compare(b.From) })
			var arrived atomic.Bool
			address, store := switching(t, promtest.Start(t, series), whole, &arrived), memory.New()
			var r *recommender.Recommender
			for range 2 {
				r = loaded(t, store)
				_, err := newSource(t, prometheus.Config{URL: address, History: day}).CatchUp(t.Context(), at(hours*60+3), r)
				require.NoError(t, err)
				require.NoError(t, r.Save(t.Context()))
				arrived.Store(true)
			}
			got := r.Recommend(recommender.Container{Workload: recommender.NewWorkload("shop", "apps", "Deployment", "web"), Name: "app"}).Memory
			assert.InDelta(t, hours*time.Hour, got.History, float64(2*time.Minute))
			assert.GreaterOrEqual(t, got.Target, 800.0*mi)
		})
	}
	t.Run("but a gap holds the watermark for a day only", func(t *testing.T) {
		cluster.Pods[0].To, cluster.Pods[1].From = at(120), at(180)
		source := newSource(t, prometheus.Config{URL: promtest.Start(t, cluster.Series())})
		for _, sync := range []struct{ now, want time.Time }{{at(400), at(120)}, {at(400).Add(day), cluster.To}} {
			_, err := source.Sync(t.Context(), sync.now, &recorder{})
			require.NoError(t, err)
			assert.Equal(t, sync.want, source.Watermark())
		}
	})
}

// switching stands before one server until a flag is set, and then before another.
func switching(t *testing.T, before, after string, flag *atomic.Bool) string {
	forward := func(w http.ResponseWriter, _ *http.Request, answer reply) { fmt.Fprint(w, answer()) }
	handlers := map[bool]http.Handler{false: proxyHandler(t, before, forward), true: proxyHandler(t, after, forward)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handlers[flag.Load()].ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	return server.URL
}

func loaded(t *testing.T, store *memory.Store) *recommender.Recommender {
	r, err := recommender.New(recommender.Config{Store: store})
	require.NoError(t, err)
	require.NoError(t, r.Load(t.Context()))
	return r
}

func TestANameDiffersWithTheTenantAndTheSelection(t *testing.T) {
	const url = "http://prometheus.invalid"
	token := filepath.Join(t.TempDir(), "token")
	fromFile := prometheus.Config{URL: url, HTTP: &config.HTTPClientConfig{Authorization: &config.Authorization{CredentialsFile: token}}}
	nameOf := func(c prometheus.Config) string {
		name, err := newSource(t, c).Name()
		require.NoError(t, err)
		return name
	}
	names := map[string]bool{}
	for _, content := range []string{"a", "b"} {
		require.NoError(t, os.WriteFile(token, []byte(content), 0o600))
		names[nameOf(fromFile)] = true
	}
	others := []prometheus.Config{
		{URL: url}, {URL: url + "/a"}, {URL: url + "?tenant=a"}, {URL: "http://a@prometheus.invalid"},
		{URL: url, Matcher: "cluster=a"}, {URL: url, Namespaces: []string{"a", "b"}}, {URL: url, History: day},
		{URL: url, HTTP: &config.HTTPClientConfig{BasicAuth: &config.BasicAuth{Username: "a"}}},
		{URL: url, HTTP: &config.HTTPClientConfig{HTTPHeaders: &config.Headers{Headers: map[string]config.Header{"X-Scope-OrgID": {Secrets: []config.Secret{"a"}}}}}},
	}
	for _, c := range others {
		names[nameOf(c)] = true
	}
	assert.Len(t, names, 2+len(others))
	assert.Contains(t, names, nameOf(prometheus.Config{URL: url + "/", Namespaces: []string{"b", "a"}, Concurrency: 1}))
}

func TestARenewedTokenKeepsItsName(t *testing.T) {
	nameOf := func(claims string) string {
		token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
		name, err := newSource(t, prometheus.Config{URL: "http://prometheus.invalid", HTTP: &config.HTTPClientConfig{BearerToken: config.Secret(token)}}).Name()
		require.NoError(t, err)
		return name
	}
	first := nameOf(`{"sub":"a","tenant":1,"exp":100,"kubernetes.io":{"pod":{"name":"x"}}}`)
	assert.Equal(t, first, nameOf(`{"sub":"a","tenant":1,"exp":200,"kubernetes.io":{"pod":{"name":"y"}}}`))
	assert.NotEqual(t, first, nameOf(`{"sub":"b","tenant":1,"exp":100}`))
	assert.NotEqual(t, first, nameOf(`{"sub":"a","tenant":2,"exp":100}`))
}

func TestSeriesPairInSpiteOfTheirTypeAndUnit(t *testing.T) {
	t.Parallel()
	url := promtest.Start(t, twoHours(web("shop")).Series())
	want, _ := syncAt(t, prometheus.Config{URL: url}, later)
	// Prometheus 3 keeps these labels wherever it keeps the name.
	got, _ := syncAt(t, prometheus.Config{URL: proxy(t, url, func(w http.ResponseWriter, _ *http.Request, forward reply) {
		fmt.Fprint(w, strings.NewReplacer(
			`"__name__":"`+cpuMetric, `"__type__":"counter","__unit__":"seconds","__name__":"`+cpuMetric,
			`"__name__":"`+memoryMetric, `"__type__":"gauge","__unit__":"bytes","__name__":"`+memoryMetric).Replace(forward()))
	})}, later)
	assertSame(t, want.samples, got.samples)
}
