package e2e

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	neturl "net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
	"github.com/podfit/podfit/storage/configmap"
)

const webRequests, webUsage = "cpu=1 memory=1Gi", "cpu=100m memory=200Mi"

// runWeb starts a Deployment that opts in, and returns its pod and the next that it would create.
func (w *world) runWeb(t *testing.T, namespace string) (running, next *corev1.Pod) {
	w.addNode(t, namespace, 4)
	web := deployment(namespace, "web", "create", webRequests, "memory=1Gi")
	w.create(t, web)
	running = &w.running(t, namespace, 1)[0]
	return running, sibling(running, &web.Spec.Template)
}

func (s scenario) follower(t *testing.T) {
	follower := s.startReplica(t)
	namespace := s.Namespace(t)
	_, next := s.runWeb(t, namespace)
	s.metrics.play(t, namespace, steady(webUsage))
	want := resources(s.admit(t, next))

	s.routeWebhook(t, follower)
	defer s.routeWebhook(t, s.leader)
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, want, resources(s.admit(c, next))) })

	before := len(follower.made())
	require.NotZero(t, before)
	orphan := next.DeepCopy()
	orphan.OwnerReferences[0].Name = "no-such-replica-set"
	assertRequests(t, s.admit(t, orphan), webRequests)
	for range 20 {
		assertSizedFor(t, s.admit(t, next), webUsage, 1.8)
	}
	for _, request := range follower.made()[before:] {
		// What is left is the election, the refresh of history, and the cache's watches.
		assert.Regexp(t, `^(/apis/coordination.k8s.io/v1/namespaces/podfit/leases/|/api/v1/namespaces/podfit/configmaps/|.*watch=true)`, request.path)
	}
	for _, request := range follower.made() {
		assert.True(t, request.method == "GET" && !strings.HasPrefix(request.path, metricsPath), "a follower made %v", request)
	}

	// The API server now trusts only the new authority.
	follower.rotateCertificate(t)
	s.routeWebhook(t, follower)
	eventually(t, func(c *assert.CollectT) {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(follower.authority)
		connection, err := tls.Dial("tcp", follower.webhookAddress, &tls.Config{RootCAs: roots})
		require.NoError(c, err)
		assert.NoError(c, connection.Close())
		assertSizedFor(c, s.admit(c, next), webUsage, 1.8)
	})
}

func (s scenario) failover(t *testing.T) {
	// This one never refreshes, so it knows what follows only if it loads when it is elected.
	successor := s.startReplica(t, "--save-interval=1h")
	namespace := s.Namespace(t)
	pod, next := s.runWeb(t, namespace)
	s.metrics.play(t, namespace, steady(webUsage))
	answers, sized := s.leader.targets(t, "test-"), s.admit(t, next)
	assertSizedFor(t, sized, webUsage, 1.8)
	require.Empty(t, successor.targets(t, namespace))

	// The leader's next periodic save holds the last sample. It gets no chance of another.
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, steps*step, s.storedHistory(c, namespace)) })
	s.leader.Kill()
	assertRequests(t, s.admit(t, next), webRequests) // a webhook that is down blocks no pod

	s.routeWebhook(t, successor)
	successor.awaitLead(t)
	assert.Equal(t, resources(sized), resources(s.admit(t, next)))
	// A workload's policy comes back with the first look at its pods.
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, answers, successor.targets(c, "test-")) })

	s.killForMemory(t, pod)
	eventually(t, func(c *assert.CollectT) {
		assert.Greater(c, resources(s.admit(c, next)).Limits.Memory().Value(), int64(1<<30))
	})
	assert.NotContains(t, successor.Output(), "level=ERROR")
}

// storedHistory returns how much of web's usage is in the controller's ConfigMaps.
func (w *world) storedHistory(t require.TestingT, namespace string) time.Duration {
	store, err := configmap.New(w.Client.CoreV1().ConfigMaps(home), configmap.Options{})
	require.NoError(t, err)
	rec, err := recommender.New(recommender.Config{Store: store})
	require.NoError(t, err)
	require.NoError(t, rec.Load(context.Background()))
	least := time.Duration(math.MaxInt64)
	for _, series := range rec.Series() {
		if series.Container.Workload.Namespace == namespace {
			least = min(least, rec.Recommend(series.Container).CPU.History)
		}
	}
	return least
}

func (w *world) restartWithBolt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "podfit.db")
	withHistory(t, file, func(rec *recommender.Recommender) {
		require.NoError(t, rec.Observe(recommender.Container{Workload: recommender.Workload{Name: "idle"}},
			recommender.Sample{Time: time.Now().Add(-2 * recommender.DefaultRetention), Window: time.Hour, CPU: recommender.Measured(1)}))
	})
	w.restart(t, "--storage=bolt", "--bolt-file="+file)
	withHistory(t, file, func(rec *recommender.Recommender) {
		for _, series := range rec.Series() {
			assert.Equal(t, "web", series.Container.Workload.Name, "idle history did not expire")
		}
	})
}

func (w *world) restartWithPostgres(t *testing.T) {
	t.Setenv("PODFIT_POSTGRES_URL", testbed.StartPostgres(t))
	w.restart(t, "--storage=postgres")
}

// restart relies on the save at shutdown, and watches one namespace of two.
func (w *world) restart(t *testing.T, args ...string) {
	namespace, unwatched := w.Namespace(t), w.Namespace(t)
	args = append(args, "--leader-elect=false", "--save-interval=1h", "--namespaces="+namespace)
	_, next := w.runWeb(t, namespace)
	_, outsider := w.runWeb(t, unwatched)
	first := w.startReplica(t, args...)
	w.metrics.play(t, namespace, steady(webUsage))
	answers := first.targets(t, namespace)
	require.NotEmpty(t, answers)
	first.Stop()

	second := w.startReplica(t, args...)
	w.routeWebhook(t, second)
	assert.Equal(t, answers, second.targets(t, namespace))
	assertSizedFor(t, w.admit(t, next), webUsage, 1.8)
	assertRequests(t, w.admit(t, outsider), webRequests)
	assert.Contains(t, second.Output(), "namespaces="+namespace)
	assert.NotRegexp(t, "level=(WARN|ERROR)", second.Output())
	second.Stop()
}

func (w *world) backfill(t *testing.T) {
	w.metrics.down.Store(true)
	defer w.metrics.down.Store(false)
	namespace := w.Namespace(t)
	running, next := w.runWeb(t, namespace)
	deleted := func(workload string) promtest.Pod {
		return promtest.Pod{
			Namespace: namespace, Name: workload + "-old-x", Node: running.Spec.NodeName, Owners: []string{"ReplicaSet/" + workload + "-old", "Deployment/" + workload},
			Containers: []promtest.Container{{Name: "app", CPU: promtest.Constant(0.1), Memory: promtest.Constant(200 << 20)}},
		}
	}
	// This chart exports no instance type, so the class must come from the live node.
	url := promtest.Start(t, promtest.Cluster{
		Chart: promtest.Stack, From: time.Now().Add(-13 * time.Hour), To: time.Now(),
		Nodes: []promtest.Node{{Name: running.Spec.NodeName, Cores: 4, Memory: 16 << 30}},
		Pods:  []promtest.Pod{deleted("web"), deleted("later")},
	}.Series())
	server, err := neturl.Parse(url)
	require.NoError(t, err)
	var queries atomic.Int64
	guarded := httptest.NewServer(http.HandlerFunc(func(to http.ResponseWriter, request *http.Request) {
		if queries.Add(1); request.Header.Get("Authorization") != "Bearer token" {
			http.Error(to, "who are you?", http.StatusUnauthorized)
			return
		}
		httputil.NewSingleHostReverseProxy(server).ServeHTTP(to, request)
	}))
	t.Cleanup(guarded.Close)
	credentials := testbed.WriteFile(t, []byte("authorization: {credentials_file: "+testbed.WriteFile(t, []byte("token"))+"}"))
	file := filepath.Join(t.TempDir(), "podfit.db")
	start := func() *replica {
		return w.startOnFile(t, file, "--namespaces="+namespace, "--prometheus="+guarded.URL, "--prometheus-http-config="+credentials)
	}
	r := start()
	w.routeWebhook(t, r)
	eventually(t, func(c *assert.CollectT) { assertSizedFor(c, w.admit(c, next), webUsage, 1.8) })
	assert.NotEmpty(t, r.metricLines(t, "podfit_target", `class="c4"`))
	assert.Empty(t, r.metricLines(t, `workload="later"`))

	later := deployment(namespace, "later", "in-place", webRequests, "")
	later.Annotations[policyKey] = "keyBy: workload"
	w.create(t, later)
	w.awaitEvent(t, namespace, "Resized", "cpu request 1 -> ")
	assert.NotEmpty(t, r.metricLines(t, "podfit_target", `workload="later"`))
	assert.Empty(t, r.metricLines(t, "podfit_target", `workload="later"`, `class="c4"`), "the past is kept as the policy says")
	assert.NotEmpty(t, r.metricLines(t, `podfit_failures_total{task="sampling"}`))

	eventually(t, func(c *assert.CollectT) { assert.Equal(c, 2, strings.Count(r.Output(), "msg=backfilled")) })
	r.Stop()
	before := queries.Load()
	r = start()
	eventually(t, func(c *assert.CollectT) { assert.Len(c, r.metricLines(c, "podfit_saved{", `"cpu"`), 2) })
	assert.Never(t, func() bool { return queries.Load() > before }, time.Second, tick, "a new leader read the past again")
	r.Stop()

	// What the last release left three hours ago counts, unless the settings may name another tenant.
	behind := time.Now().Add(-3 * time.Hour).UTC().Truncate(time.Second)
	for _, upgrade := range []struct {
		url, credentials string
		from             time.Time
	}{{url, "", behind}, {guarded.URL, credentials, time.Time{}}} {
		writeReleasedWatermarks(t, file, upgrade.url, behind, namespace+"/Deployment/web", namespace+"/Deployment/later")
		r = w.startOnFile(t, file, "--namespaces="+namespace, "--prometheus="+upgrade.url, "--prometheus-http-config="+upgrade.credentials,
			"--prometheus-matcher="+fmt.Sprintf("tenant!=%q", upgrade.url))
		eventually(t, func(c *assert.CollectT) { assert.Contains(c, r.Output(), "msg=backfilled") })
		assert.Contains(t, r.Output(), "from="+upgrade.from.Format("2006-01-02T15:04:05"))
		assert.NotContains(t, r.Output(), "backfilling failed")
		r.Stop()
	}

	r = w.startOnFile(t, file, "--namespaces="+namespace)
	unknown := deployment(namespace, "unknown", "report", webRequests, "")
	w.create(t, unknown)
	w.awaitWarned(t, r, unknown, "NoMetrics", "metrics API")
	assert.Equal(t, 1.0, r.gauge(t, "podfit_metrics_missing"))
	w.awaitStatus(t, unknown, func(c *assert.CollectT, status workloadStatus) {
		assert.Empty(c, status.Recommended, "its template is no recommendation")
	})
}

// writeReleasedWatermarks writes them as 8552142 did. It fails if one of that form is left from before.
func writeReleasedWatermarks(t *testing.T, file, url string, at time.Time, workloads ...string) {
	store, err := bolt.Open(file, bolt.Options{})
	require.NoError(t, err)
	defer store.Close()
	require.NoError(t, store.Scan(t.Context(), func(record storage.Record) error {
		assert.NotContains(t, record.Key, "backfill/")
		return nil
	}))
	var changes []storage.Change
	for _, workload := range workloads {
		name := fmt.Sprintf("[%q %q] [] []%s", url, fmt.Sprintf("tenant!=%q", url), workload)
		changes = append(changes, storage.Change{Key: fmt.Sprintf("backfill/%.16x", sha256.Sum256([]byte(name))), Value: []byte(at.Format(time.RFC3339))})
	}
	rewrite(t, store, changes)
}
