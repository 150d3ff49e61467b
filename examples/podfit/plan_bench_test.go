package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

// BenchmarkPlan plans for copies of a real cluster's DaemonSet and StatefulSet pods, thirty to
// a node. Its sys-MB is all that the process has taken from the system, so run one size at a time.
func BenchmarkPlan(b *testing.B) {
	text, err := os.ReadFile(testenv.Data(b, "minikube/pods.yaml"))
	require.NoError(b, err)
	items, _, _ := strings.Cut(string(text), "\nkind: List")
	var pods []string
	for item := range strings.SplitSeq(items, "\n- ") {
		if strings.Contains(item, "kind: DaemonSet") || strings.Contains(item, "kind: StatefulSet") {
			pods = append(pods, item)
		}
	}
	for _, count := range []int{2000, 20000} {
		b.Run(fmt.Sprint(count, "-pods"), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "cluster.yaml")
			b.SetBytes(writeDump(b, path, pods, count))
			for b.Loop() {
				require.Zero(b, run(b.Context(), []string{"plan", "--objects", path, "-o", "json"}, nil, io.Discard, io.Discard))
			}
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			b.ReportMetric(float64(stats.Sys)/1e6, "sys-MB")
		})
	}
}

func writeDump(b *testing.B, path string, pods []string, count int) (size int64) {
	b.Helper()
	file, err := os.Create(path)
	require.NoError(b, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "apiVersion: v1\nkind: List\nitems:")
	for i := range count {
		nodeName := fmt.Sprint("n", i/30)
		if i%30 == 0 {
			fmt.Fprintln(out, "-", node(nodeName, "m", "8", "32Gi"))
		}
		copied := strings.Replace(pods[i%len(pods)], "\n    name: ", fmt.Sprintf("\n    name: p%d-", i), 1)
		fmt.Fprintln(out, "-", strings.Replace(copied, "nodeName: ", "nodeName: "+nodeName+"\n    formerNode: ", 1))
	}
	require.NoError(b, out.Flush())
	size, err = file.Seek(0, io.SeekCurrent)
	require.NoError(b, err)
	return size
}
