// Package promtest starts a real Prometheus or VictoriaMetrics on loopback,
// backfilled with synthetic series, for tests.
package promtest

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

const install = "Prometheus with promtool (Debian: apt-get install prometheus)"

// Start returns the URL of a Prometheus that holds the series and ends with
// the test. flags are passed on to it.
func Start(tb testing.TB, series []Series, flags ...string) string {
	tb.Helper()
	prometheus := testenv.Program(tb, "prometheus", install)
	folder := tb.TempDir()
	data, config := filepath.Join(folder, "data"), filepath.Join(folder, "prometheus.yml")
	backfill(tb, testenv.Program(tb, "promtool", install), series, data)
	require.NoError(tb, os.WriteFile(config, []byte("global: {}\n"), 0o600))

	return serve(tb, prometheus, "/-/ready", "--web.listen-address=", append([]string{
		"--config.file=" + config, "--storage.tsdb.path=" + data, "--storage.tsdb.retention.time=10y",
	}, flags...))
}

// serve runs a program until the test ends, and returns its URL once it is ready.
func serve(tb testing.TB, program, readyPath, addressFlag string, flags []string) string {
	tb.Helper()
	folder := tb.TempDir()
	// Another process may take the port before the program does.
	for attempt := 1; ; attempt++ {
		address := freeAddress(tb)
		log, err := os.Create(filepath.Join(folder, "log"))
		require.NoError(tb, err)
		server := exec.CommandContext(tb.Context(), program, append([]string{addressFlag + address}, flags...)...)
		server.Stderr = log
		require.NoError(tb, server.Start())
		require.NoError(tb, log.Close())
		exited := make(chan struct{})
		go func() {
			defer close(exited)
			_ = server.Wait() // It is killed when the test ends.
		}()
		tb.Cleanup(func() { <-exited })
		if url := "http://" + address; becomesReady(tb, url+readyPath, exited) {
			return url
		}
		output, _ := os.ReadFile(log.Name())
		require.Less(tb, attempt, 3, "%s did not start:\n%s", program, output)
	}
}

func freeAddress(tb testing.TB) string {
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	defer listener.Close()
	return listener.Addr().String()
}

func becomesReady(tb testing.TB, url string, exited <-chan struct{}) bool {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, url, nil)
	require.NoError(tb, err)
	for deadline := time.After(time.Minute); ; {
		select {
		case <-exited:
			return false
		case <-deadline:
			return false
		case <-time.After(20 * time.Millisecond):
		}
		if response, err := client.Do(request); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return true
			}
		}
	}
}
