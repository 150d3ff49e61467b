// Package upgrade opens what each release stored, in each real store.
package upgrade

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
	"github.com/podfit/podfit/storage/configmap"
	"github.com/podfit/podfit/storage/postgres"
)

// observe is the synthetic history that each release was given before it wrote its testdata,
// which is never rewritten. It leaves CPU samples in the backlog of format 1, and
// most of the long runs' time still to be weighed.
func observe(t *testing.T, r *recommender.Recommender) {
	start := time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	for run := range 48 {
		minutes, cores, memory := 2, 0.1, 100.0*(1<<20)
		if run%24 == 3 || run == 47 {
			minutes, cores, memory = 25, 1, 1<<30
		}
		c := recommender.Container{
			Workload: recommender.Workload{Namespace: "shop", Kind: "CronJob", Name: "report"}, Name: "main", Pod: fmt.Sprint("run-", run),
			Node: recommender.Node{Class: fmt.Sprint("class-", run%2), CPU: float64(4 + 4*(run%2)), Memory: 32 << 30},
		}
		for minute := range minutes {
			at := start.Add(time.Duration(run)*time.Hour + time.Duration(minute)*time.Minute)
			require.NoError(t, r.Observe(c, recommender.Sample{Time: at, CPU: recommender.Measured(cores), Memory: recommender.Measured(memory)}))
		}
	}
}

// requireWhole checks that the store gives what observing afresh does, also after
// the history is read again, and after it has been saved in today's format.
func requireWhole(t *testing.T, store storage.Store) {
	want, err := recommender.New(recommender.Config{})
	require.NoError(t, err)
	observe(t, want)
	for range 3 {
		got, err := recommender.New(recommender.Config{Store: store})
		require.NoError(t, err)
		require.NoError(t, got.Load(t.Context()))
		require.Equal(t, want.Series(), got.Series())
		observe(t, got)
		for _, series := range want.Series() {
			c := series.Container
			assert.Equal(t, want.Recommend(c).Memory.History, got.Recommend(c).Memory.History)
			assert.Equal(t, recommender.StatusReady, got.Recommend(c).Memory.Status)
			for q := 0.05; q < 1; q += 0.05 {
				wantCPU, wantMemory := want.Quantile(c, q)
				gotCPU, gotMemory := got.Quantile(c, q)
				assert.Equal(t, wantCPU, gotCPU, "%s at %.2f", series.Level, q)
				assert.Equal(t, wantMemory, gotMemory, "%s at %.2f", series.Level, q)
			}
		}
		require.NoError(t, got.Save(t.Context()))
	}
}

// eachRelease runs a test on the file of one name from each release.
func eachRelease(t *testing.T, name string, test func(t *testing.T, stored []byte)) {
	for _, release := range []string{"6dea034", "8552142"} {
		t.Run(release, func(t *testing.T) {
			stored, err := os.ReadFile(filepath.Join("testdata", release, name))
			require.NoError(t, err)
			test(t, stored)
		})
	}
}

func TestEachReleasesFileOpensWhole(t *testing.T) {
	eachRelease(t, "history.db.gz", func(t *testing.T, stored []byte) {
		unzipped, err := gzip.NewReader(bytes.NewReader(stored))
		require.NoError(t, err)
		content, err := io.ReadAll(unzipped)
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "history.db")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		store, err := bolt.Open(path, bolt.Options{})
		require.NoError(t, err)
		defer store.Close()
		requireWhole(t, store)
	})
}

func TestEachReleasesConfigMapOpensWhole(t *testing.T) {
	cluster := testbed.StartAPIServer(t)
	eachRelease(t, "configmap.json", func(t *testing.T, stored []byte) {
		client := cluster.Client.CoreV1().ConfigMaps(cluster.Namespace(t))
		var object corev1.ConfigMap
		require.NoError(t, json.Unmarshal(stored, &object))
		_, err := client.Create(t.Context(), &object, metav1.CreateOptions{})
		require.NoError(t, err)
		store, err := configmap.New(client, configmap.Options{Objects: 1})
		require.NoError(t, err)
		requireWhole(t, store)
	})
}

func TestEachReleasesTableOpensWhole(t *testing.T) {
	db := testbed.OpenDatabase(t, testbed.StartPostgres(t))
	eachRelease(t, "postgres.sql", func(t *testing.T, stored []byte) {
		_, err := db.ExecContext(t.Context(), "DROP TABLE IF EXISTS podfit_records;"+string(stored))
		require.NoError(t, err)
		store, err := postgres.New(t.Context(), db, postgres.Options{})
		require.NoError(t, err)
		requireWhole(t, store)
	})
}
