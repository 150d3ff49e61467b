package main

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
)

// clusterSeries is a synthetic day from monday. The need of logs follows node cores.
func clusterSeries(name string, chart promtest.Chart) []promtest.Series {
	from, constant := time.Unix(monday, 0), promtest.Constant
	cluster := promtest.Cluster{Chart: chart, From: from, To: from.Add(24 * time.Hour), Scrape: 2 * time.Minute}
	for _, cores := range []float64{2, 32} {
		node := promtest.Node{Name: fmt.Sprint("n", cores), InstanceType: fmt.Sprint("c", cores), Cores: cores, Memory: 4 * cores * gibibyte}
		cluster.Nodes = append(cluster.Nodes, node)
		cluster.Pods = append(cluster.Pods, promtest.Pod{Namespace: "shop", Name: "logs-" + node.Name, Node: node.Name, Owners: []string{"DaemonSet/logs"}, Containers: []promtest.Container{{
			Name: "app", CPU: constant(0.05 * cores), Memory: constant(50 * cores * mebibyte), CPURequest: constant(0.5), MemoryRequest: constant(gibibyte),
		}}})
	}
	cluster.Pods = append(cluster.Pods, promtest.Pod{Namespace: "blog", Name: "web-1", Node: "n2", Owners: []string{"ReplicaSet/web-a", "Deployment/web"},
		Containers: []promtest.Container{{Name: "app", CPU: constant(0.2), Memory: constant(200 * mebibyte)}}})
	cluster.Pods = append(cluster.Pods, promtest.Pod{Namespace: "data", Name: "etl-x7k2p", Node: "n2", Labels: promtest.Labels{"label_task": "etl"},
		Containers: []promtest.Container{{Name: "app", CPU: constant(0.2), Memory: constant(200 * mebibyte)}}})
	series := cluster.Series()
	for i := range series {
		series[i].Labels = series[i].Labels.With(promtest.Labels{"cluster": name})
	}
	return series
}

func fromPrometheus(address, cluster string, more ...string) []string {
	return append([]string{"recommend", "--prometheus", address, "--matcher", "cluster=" + cluster, "--end", "2026-01-06", "-o", "json"}, more...)
}

func proxyTo(t *testing.T, address string) http.Handler {
	to, err := url.Parse(address)
	assert.NoError(t, err)
	return httputil.NewSingleHostReverseProxy(to)
}

// inFrontOf returns a server that passes on to address what handle has not answered.
func inFrontOf(t *testing.T, address string, handle func(http.ResponseWriter, *http.Request) (answered bool)) *httptest.Server {
	t.Helper()
	proxy := proxyTo(t, address)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		if r.Form, _ = url.ParseQuery(string(body)); !handle(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func TestPrometheus(t *testing.T) {
	t.Parallel()
	series := append(clusterSeries("stack", promtest.Stack), clusterSeries("plain", promtest.Plain)...)
	series = append(series, promtest.Without(clusterSeries("bare", promtest.Plain), "kube_pod_owner", "container_cpu_usage_seconds_total")...)
	series = append(series, promtest.Without(clusterSeries("unowned", promtest.Plain), "kube_replicaset_owner")...)
	address := promtest.Start(t, series)
	for name, test := range map[string]func(*testing.T, string){
		"both charts give a size for each class":     testBothCharts,
		"what is missing is named with its remedy":   testMissingSeries,
		"a state catches up":                         testCatchingUp,
		"each tenant has its own watermark":          testTenants,
		"a damaged watermark is named and replaced":  testDamagedWatermark,
		"a plan uses the same keys":                  testPlanFromPrometheus,
		"credentials are sent and never shown":       testCredentials,
		"days that are only downsampled are named":   testDownsampledDays,
		"bare pods are grouped by a label":           testGroups,
		"incomplete answers are named and read anew": testIncompleteAnswers,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, address)
		})
	}
}

func testBothCharts(t *testing.T, address string) {
	for cluster, classes := range map[string][2]string{"plain": {"c2", "c32"}, "stack": {"2cpu-8Gi", "32cpu-128Gi"}} {
		got := succeed(t, "", fromPrometheus(address, cluster, "--history", "1w")...)
		for i, cores := range []float64{2, 32} {
			row := got.rows(t).find(t, "logs", classes[i])
			assert.InDelta(t, 1.3, row.CPU.Target/(0.05*cores), 0.3)
			assert.Equal(t, []float64{0.5, gibibyte}, []float64{row.CPU.Current, row.Memory.Current})
		}
		assert.Equal(t, "Deployment", got.rows(t).find(t, "web", "").Kind)
		assert.Equal(t, cluster == "stack", strings.Contains(got.stderr, "--metric-labels-allowlist=nodes=[node.kubernetes.io/instance-type]"))
	}
	got := succeed(t, "", fromPrometheus(address, "plain", "-n", "shop", "--matcher", `{job!="a"}`, "--class-label", "kubernetes.io/os")...)
	assert.Equal(t, 2, got.rows(t).find(t, "logs", "linux").Pods)
	assert.NotContains(t, got.stdout, "blog")
}

func testMissingSeries(t *testing.T, address string) {
	fails := func(args []string, cause string) {
		t.Helper()
		got := podfit(t, "", args...)
		assert.NotZero(t, got.code)
		assert.Empty(t, got.stdout)
		assert.Regexp(t, cause, got.stderr)
	}
	fails(fromPrometheus(address, "bare"), "container_cpu_usage_seconds_total has no series.*cadvisor.*kube_pod_owner has no series")
	fails([]string{"recommend", "--prometheus", address, "--end", "2026-01-06"}, "choose one with a matcher")
	fails(fromPrometheus(address, "plain", "--end", "2026-03-01"), "ask for a longer history")
	fails(fromPrometheus(address, "plain", "-n", "shoq"), `namespace "shoq"`)
	fails(fromPrometheus(address, "unowned", "-n", "blog"), "no usage could be read.*has no owner series")
	fails(fromPrometheus(address+"/graph/x", "plain"), "is this the address of a Prometheus API")
	fails(fromPrometheus(address+"/api/v1/query", "plain"), "without /api/v1/query: give "+address+"\n")
	assert.Contains(t, succeed(t, "", fromPrometheus(address, "unowned")...).stderr, "has no owner series")
	fails(append([]string{"plan", "--objects", tempFile(t, "pod.yaml", pod("a", "", app("")))}, fromPrometheus(address, "plain", "-n", "blog")[1:]...), "no pod in the namespace blog")
}

func testCatchingUp(t *testing.T, address string) {
	var queries atomic.Int64
	server := inFrontOf(t, address, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "query") {
			queries.Add(1)
		}
		return false
	})
	server.Start()
	state := filepath.Join(t.TempDir(), "state.db")
	read := func(args ...string) (recommendations, int64) {
		rows := succeed(t, "", fromPrometheus(server.URL, "plain", args...)...).rows(t)
		return rows, queries.Swap(0)
	}
	want, backfill := read("-n", "shop")
	read("-n", "shop", "--state", state, "--end", "2026-01-05 20:00")
	got, catchUp := read("-n", "shop", "--state", state)
	assert.Equal(t, want, got)
	assert.Less(t, catchUp, backfill)
	got, _ = read("-n", "shop", "--state", state)
	assert.Equal(t, want, got, "with nothing new")

	got, _ = read("--state", state)
	assert.Greater(t, got.find(t, "web", "").CPU.HistorySeconds, 23*3600, "other namespaces have a watermark of their own")

	state = filepath.Join(t.TempDir(), "state.db")
	read("--state", state, "--history", "6h")
	got, _ = read("--state", state, "--history", "6h", "--end", "2026-01-05 12:00")
	assert.Greater(t, got.find(t, "web", "").CPU.HistorySeconds, 11*3600, "an earlier end is read in full")
}

func testTenants(t *testing.T, address string) {
	// Each tenant has one namespace.
	server := inFrontOf(t, address, func(_ http.ResponseWriter, r *http.Request) bool {
		user, _, _ := r.BasicAuth()
		tenant := cmp.Or(user, r.URL.Query().Get("tenant"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if query := r.Form.Get("query"); query != "" {
			r.Form.Set("query", strings.ReplaceAll(query, `{cluster=`, `{namespace="`+tenant+`",cluster=`))
			body := r.Form.Encode()
			r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
		}
		return false
	})
	server.Start()
	for name, as := range map[string]func(tenant string) []string{
		"user": func(tenant string) []string {
			return fromPrometheus(strings.Replace(server.URL, "//", "//"+tenant+":x@", 1), "plain")
		},
		"query": func(tenant string) []string { return fromPrometheus(server.URL+"?tenant="+tenant, "plain") },
		"token": func(tenant string) []string {
			return fromPrometheus(server.URL, "plain", "--http-config", tempFile(t, "http.yaml", "authorization: {credentials: "+tenant+"}"))
		},
	} {
		more := []string{"--history", "6h", "--state", filepath.Join(t.TempDir(), "state.db")}
		require.NotContains(t, succeed(t, "", append(as("data"), more...)...).stdout, `"web"`, name)
		got := succeed(t, "", append(as("blog"), more...)...)
		assert.Greater(t, got.rows(t).find(t, "web", "").CPU.HistorySeconds, 5*3600, name)
	}
}

func testDamagedWatermark(t *testing.T, address string) {
	state := filepath.Join(t.TempDir(), "state.db")
	args := fromPrometheus(address, "plain", "--history", "6h", "--state", state)
	want := succeed(t, "", args...)
	flipBit(t, state, "watermark/", "1767")
	got := succeed(t, "", args...)
	assert.Regexp(t, "record watermark/.* is damaged", got.stderr)
	assert.Equal(t, want.stdout, got.stdout)
	assert.Equal(t, want, succeed(t, "", args...))
}

func testPlanFromPrometheus(t *testing.T, address string) {
	objects := strings.Join([]string{node("n32", "c32", "32", "128Gi"), pod("logs-new", "DaemonSet/logs", boundFor("n32")+app(""))}, "\n---\n")
	for _, cluster := range []string{"plain", "stack"} {
		got := succeed(t, objects, append([]string{"plan", "--objects", "-"}, fromPrometheus(address, cluster)[1:]...)...).pods(t)["logs-new"].Containers[0]
		assert.InDelta(t, 1.3, got.mebibytes()/1600, 0.3)
		assert.Contains(t, []string{"class", "node"}, got.Basis, "the objects give the instance type where Prometheus has none")
	}
}

func testCredentials(t *testing.T, address string) {
	server := inFrontOf(t, address, func(w http.ResponseWriter, r *http.Request) bool {
		_, password, _ := r.BasicAuth()
		if (password == "s3cret" || r.Header.Get("Authorization") == "Bearer s3cret") && r.Header.Get("X-Scope-OrgID") == "a" {
			return false
		}
		http.Error(w, "refused: "+password+r.Header.Get("Authorization"), http.StatusUnauthorized)
		return true
	})
	server.StartTLS()
	ca := tempFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	with := func(settings string) outcome {
		file := filepath.Join(filepath.Dir(ca), "http.yaml")
		require.NoError(t, os.WriteFile(file, []byte("tls_config: {ca_file: ca.pem}\n"+settings), 0o600))
		got := podfit(t, "", fromPrometheus(server.URL, "plain", "--http-config", file, "--history", "1h")...)
		assert.NotContains(t, got.stderr, "s3cret")
		return got
	}
	const tenant = "\nhttp_headers: {X-Scope-OrgID: {values: [a]}}"
	assert.NotEmpty(t, with("authorization: {credentials: s3cret}"+tenant).rows(t))
	assert.NotEmpty(t, with("basic_auth: {username: u, password: s3cret}"+tenant).rows(t))
	with("authorization: {credentials: s3cret}").requireFailure(t, "check the credentials")
	with("authorization: s3cret").requireFailure(t, "http.yaml: ")
	with("authorization: {credentials: *s3cret}").requireFailure(t, "http.yaml: ")
}

func testIncompleteAnswers(t *testing.T, address string) {
	var broken atomic.Bool
	server := inFrontOf(t, address, func(w http.ResponseWriter, r *http.Request) bool {
		switch query := r.Form.Get("query"); {
		case !broken.Load():
			return false
		case strings.Contains(query, "status_phase"):
			http.Error(w, `{"status":"error","errorType":"bad_data","error":"no requests"}`, http.StatusBadRequest)
		case strings.Contains(query, "state_started"):
			answer := httptest.NewRecorder()
			r.Header.Set("Accept-Encoding", "identity")
			proxyTo(t, address).ServeHTTP(answer, r)
			fmt.Fprint(w, strings.Replace(answer.Body.String(), "{", `{"warnings":["a store is down"],`, 1))
		default:
			return false
		}
		return true
	})
	server.Start()
	args := fromPrometheus(server.URL, "plain", "--history", "2h", "--state", filepath.Join(t.TempDir(), "state.db"))
	broken.Store(true)
	got := succeed(t, "", append(args, "--allow-partial")...)
	assert.Contains(t, got.stderr, "are incomplete (a store is down)")
	assert.Contains(t, got.stderr, "the current requests are unknown")
	assert.Contains(t, succeed(t, "", args...).stderr, "the answers from 2026-01-05T22:00:00Z", "the watermark has waited")
}

func testDownsampledDays(t *testing.T, address string) {
	server := inFrontOf(t, address, func(w http.ResponseWriter, r *http.Request) bool {
		rawIsGone := r.Form.Get("time") == fmt.Sprint(monday) && !r.Form.Has("max_source_resolution")
		if rawIsGone {
			fmt.Fprint(w, `{"status":"success","data":{"resultType":"vector","result":[]}}`)
		}
		return rawIsGone
	})
	server.Start()
	got := succeed(t, "", fromPrometheus(server.URL, "plain", "--history", "2d")...)
	assert.Contains(t, got.stderr, "left out the time from 2026-01-04T00:00:00Z to 2026-01-05T00:00:00Z: the server keeps only downsampled data")
}

func testGroups(t *testing.T, address string) {
	got := succeed(t, "", fromPrometheus(address, "plain", "--history", "2h", "--group-by", "task")...)
	assert.Equal(t, "Group", got.rows(t).find(t, "task=etl", "").Kind)
}

func TestRequestsAreSignedForAmazon(t *testing.T) {
	// Static credentials, and no other source of them.
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "s3cret")
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_DEFAULTS_MODE", "standard")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	signed := regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/\d{8}/eu-west-1/aps/aws4_request, SignedHeaders=\S*host\S*, Signature=[0-9a-f]{64}$`)
	server := inFrontOf(t, promtest.Start(t, clusterSeries("plain", promtest.Plain)), func(w http.ResponseWriter, r *http.Request) bool {
		refused := !signed.MatchString(r.Header.Get("Authorization"))
		if refused {
			http.Error(w, `{"message":"Missing Authentication Token"}`, http.StatusForbidden)
		}
		return refused
	})
	server.Start()
	args := fromPrometheus(server.URL, "plain", "--history", "1h")

	podfit(t, "", args...).requireFailure(t, "check the credentials")
	assert.NotEmpty(t, succeed(t, "", append(args, "--sigv4-region", "eu-west-1")...).rows(t))
}

func TestAServerThatHangsUpIsNamedWithoutTheSecretsInItsURL(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	address := strings.Replace(server.URL, "//", "//s3cret:s3cret@", 1) + "?token=s3cret"
	got := podfit(t, "", "recommend", "--prometheus", address)
	got.requireFailure(t, "querying "+server.URL)
	assert.NotContains(t, got.stderr, "s3cret")
	assert.NotContains(t, podfit(t, "", "recommend", address).stderr, "s3cret")
}
