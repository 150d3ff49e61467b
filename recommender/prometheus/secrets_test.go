package prometheus_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/common/config"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender/prometheus"
)

func TestARefusalThatRepeatsTheRequestGivesNoSecretAway(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, fmt.Sprintln("no such tenant:", password, r.Header.Get("Authorization"), r.Header.Get("X-Key"), r.URL.Query().Get("key")), http.StatusConflict)
	}))
	defer server.Close()
	for _, c := range []prometheus.Config{
		{URL: server.URL + "?key=s3cret"},
		{URL: strings.Replace(server.URL, "://", "://u:s3cret@", 1)},
		{URL: server.URL, HTTP: &config.HTTPClientConfig{BearerToken: "s3cret"}},
		{URL: server.URL, HTTP: &config.HTTPClientConfig{HTTPHeaders: &config.Headers{Headers: map[string]config.Header{"X-Key": {Secrets: []config.Secret{"s3cret"}}}}}},
	} {
		_, err := newSource(t, c).Check(t.Context(), later)
		require.ErrorContains(t, err, "no such tenant")
		assert.NotRegexp(t, "s3cret|dTpzM2NyZXQ", err.Error())
	}
}
