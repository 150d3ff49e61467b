package e2enode

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

const mebibyte = 1 << 20

// size is what the kernel gives a pod. A pod's status can say otherwise.
type size struct {
	// CPURequest and CPULimit are in millicores, and MemoryLimit in MiB. No limit is 0.
	CPURequest, CPULimit, MemoryLimit int
}

// sizeOf reads the cgroup of a pod, which bounds those of its containers.
func (c *cluster) sizeOf(t require.TestingT, pod *corev1.Pod) size {
	read := func(file string) int {
		class := strings.ToLower(string(pod.Status.QOSClass))
		if pod.Status.QOSClass == corev1.PodQOSGuaranteed {
			class = ""
		}
		controller, _, _ := strings.Cut(file, ".")
		paths, _ := filepath.Glob(filepath.Join(c.allNodes()[pod.Spec.NodeName].root,
			"sys/fs/cgroup", controller+"*", "node/kubepods", class, "pod"+string(pod.UID), file))
		require.Len(t, paths, 1, "%s of %s", file, pod.Name)
		text, err := os.ReadFile(paths[0])
		require.NoError(t, err)
		value, err := strconv.Atoi(strings.TrimSpace(string(text)))
		require.NoError(t, err)
		return value
	}
	// The kubelet rounds down when it turns millicores into shares.
	s := size{CPURequest: (read("cpu.shares")*1000 + 1023) / 1024}
	if quota := read("cpu.cfs_quota_us"); quota > 0 {
		s.CPULimit = quota * 1000 / read("cpu.cfs_period_us")
	}
	if limit := read("memory.limit_in_bytes"); limit < 1<<62 {
		s.MemoryLimit = limit / mebibyte
	}
	return s
}
