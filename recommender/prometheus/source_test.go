package prometheus_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/common/config"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestNewNamesWhatIsWrong(t *testing.T) {
	const url = "http://127.0.0.1:9090"
	for want, c := range map[string]prometheus.Config{
		"must look like http://": {URL: "localhost:9090"},
		"history of -1s":         {URL: url, History: -time.Second},
		"step of 7m0s":           {URL: url, Step: 7 * time.Minute},
		"concurrency of -1":      {URL: url, Concurrency: -1},
		"name is empty":          {URL: url, Namespaces: []string{""}},
		`"a b" is not a label`:   {URL: url, PodLabel: "a b"},
		"at cluster":             {URL: url, Matcher: "cluster"},
		`at a="b"} or up{`:       {URL: url, Matcher: `a="b"} or up{`},
		"missing closing )":      {URL: url, Matcher: `a=~"("`},
		"missing.pem":            {URL: url, HTTP: &config.HTTPClientConfig{TLSConfig: config.TLSConfig{CAFile: "missing.pem"}}},
	} {
		_, err := prometheus.New(c)
		assert.ErrorContains(t, err, want)
	}
}

func TestSyncNeedsATime(t *testing.T) {
	_, err := newSource(t, prometheus.Config{URL: "http://127.0.0.1:9090"}).Sync(t.Context(), time.Time{}, &recorder{})
	assert.ErrorIs(t, err, recommender.ErrInvalidValue)
}

func TestCredentialsHeadersAndThePathReachTheServer(t *testing.T) {
	t.Parallel()
	url := promtest.Start(t, twoHours(web("shop")).Series())
	gateway := httptest.NewTLSServer(http.StripPrefix("/prometheus", proxyHandler(t, url, func(w http.ResponseWriter, r *http.Request, forward reply) {
		if r.Header.Get("Authorization") != "Bearer token" || r.Header.Get("X-Scope-OrgID") != "tenant" {
			http.Error(w, "no org id", http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, forward())
	})))
	defer gateway.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw})
	settings, err := config.LoadHTTPConfig(fmt.Sprintf(
		`{bearer_token: token, http_headers: {X-Scope-OrgID: {values: [tenant]}}, tls_config: {ca: %q}}`, authority))
	require.NoError(t, err)

	seen, _ := syncAt(t, prometheus.Config{URL: gateway.URL + "/prometheus/", HTTP: settings}, later)

	assertSteady(t, seen.samples)
}

func TestAServerThatCannotBeReadGivesAnErrorThatNamesTheCause(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		attempts   int32
	}{
		{http.StatusUnauthorized, "user:secret is refused", "401 (check the credentials", 1},
		{http.StatusBadRequest, `{"status":"error","errorType":"bad_data","error":"parse error"}`, "parse error", 1},
		{http.StatusOK, "<html>", "is this the address of a Prometheus API?", 4},
		{http.StatusBadGateway, "", "502", 4},
	} {
		var attempts atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			attempts.Add(1)
			http.Error(w, c.body, c.status)
		}))
		url := strings.Replace(server.URL, "//", "//user:secret@", 1)
		_, err := newSource(t, prometheus.Config{URL: url, Concurrency: 1}).Check(t.Context(), later)
		server.Close()
		require.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), "secret")
		assert.Equal(t, c.attempts, attempts.Load(), c.want)
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()

	_, err = newSource(t, prometheus.Config{URL: "http://" + silent.Addr().String(), Timeout: 10 * time.Millisecond}).Check(t.Context(), later)

	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
