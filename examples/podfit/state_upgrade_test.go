package main

import (
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

// releasedState copies the file that a release wrote from clusterSeries("plain"), which it read at
// releasedURL up to 2026-01-06. 8552142 then reset blog/Deployment/web. They are never rewritten.
func releasedState(t *testing.T, release string) string {
	t.Helper()
	unzipped, err := gzip.NewReader(strings.NewReader(contentOf(t, "testdata/state-"+release+".db.gz")))
	require.NoError(t, err)
	content, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	return tempFile(t, "state.db", string(content))
}

// releasedURL is only part of a key. Nothing is sent to it.
const releasedURL = "http://127.0.0.1:37671"

var releases = []string{"6dea034", "8552142"}

func TestAnEarlierReleasesStateOpensWhole(t *testing.T) {
	const later = fleetHeader + "1767657660,other,Deployment,new,new-1,app,,,,,1,1Gi,\n"
	for _, release := range releases {
		state := releasedState(t, release)
		for _, args := range [][]string{nil, {"--trace", "-", "--prune"}, nil} {
			got := succeed(t, later, append([]string{"recommend", "--state", state, "-o", "json"}, args...)...)
			assert.Empty(t, got.stderr)
			large := got.rows(t).find(t, "logs", "c32")
			assert.InDelta(t, 1.3, large.Memory.Target/(1600*mebibyte), 0.3)
			assert.InDelta(t, 24*3600, large.Memory.HistorySeconds, 300)
			assert.Equal(t, release == "6dea034", strings.Contains(got.stdout, `"web"`))
			if release == "8552142" {
				assert.Equal(t, 0.5, large.CPU.Current, "the notes")
			}
		}
	}
	got := succeed(t, "", "recommend", "--state", releasedState(t, "8552142"), "--reset", "blog/Deployment/web")
	assert.Contains(t, got.stderr, "resetting blog/Deployment/web", "the notes know of the first reset")
}

func TestAnEarlierReleasesWatermarkGoesToTheLibraryUnlessItMayBeAnotherTenants(t *testing.T) {
	watermark := func(state, address string) time.Time {
		s, err := (&historyFlags{state: fileFlag(state), prune: true}).openState(newConsole(os.Stderr))
		require.NoError(t, err)
		defer s.close()
		h := new(history)
		h.Recommender, err = recommender.New(recommender.Config{Store: s})
		require.NoError(t, err)
		require.NoError(t, s.load(t.Context(), h))
		c := &prometheus.Config{URL: address, Matcher: "cluster=plain", History: prometheus.DefaultHistory}
		require.NoError(t, s.upgradeWatermark(t.Context(), h, c, address))
		require.NoError(t, s.save(t.Context(), h))
		return h.Watermark(address)
	}
	for _, release := range releases {
		state := releasedState(t, release)
		assert.Zero(t, watermark(state, releasedURL+"?tenant=b"))
		for range 2 {
			assert.Equal(t, time.Date(2026, 1, 5, 23, 55, 0, 0, time.UTC), watermark(state, releasedURL))
			assert.Empty(t, recordsUnder(t, state, oldWatermarkPrefix))
		}
	}
}
