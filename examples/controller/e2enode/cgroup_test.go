package e2enode

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const mebibyte = 1 << 20

// size is what the kernel gives a pod. A pod's status can say otherwise.
type size struct {
	// CPURequest and CPULimit are in millicores, and MemoryLimit in MiB. No limit is 0.
	CPURequest, CPULimit, MemoryLimit int
}

// sizeOf reads the cgroup of a pod, which bounds those of its containers.
func (c *cluster) sizeOf(t require.TestingT, pod *corev1.Pod) size {
	root := c.allNodes()[pod.Spec.NodeName].root + "/sys/fs/cgroup"
	class := strings.ToLower(string(pod.Status.QOSClass))
	if pod.Status.QOSClass == corev1.PodQOSGuaranteed {
		class = ""
	}
	folder := filepath.Join("node/kubepods", class, "pod"+string(pod.UID))

	if _, err := os.Stat(root + "/cgroup.controllers"); err == nil {
		read := func(file string) []int { return readNumbers(t, root, folder, file) }
		quotaAndPeriod := read("cpu.max")
		return size{c.requestOfWeight(t, pod, read("cpu.weight")[0]), quotaAndPeriod[0] * 1000 / quotaAndPeriod[1], read("memory.max")[0] / mebibyte}
	}
	read := func(controller, file string) int {
		return readNumbers(t, root, controller+"*", folder, controller+"."+file)[0]
	}
	return size{millicoresOf(read("cpu", "shares")), read("cpu", "cfs_quota_us") * 1000 / read("cpu", "cfs_period_us"), read("memory", "limit_in_bytes") / mebibyte}
}

// readNumbers reads a file that matches the path, and gives 0 for each way of saying "no limit".
func readNumbers(t require.TestingT, path ...string) (numbers []int) {
	files, _ := filepath.Glob(filepath.Join(path...))
	require.NotEmpty(t, files, filepath.Join(path...))
	text, err := os.ReadFile(files[0])
	require.NoError(t, err)
	for field := range strings.FieldsSeq(strings.ReplaceAll(string(text), "max", "0")) {
		number, err := strconv.Atoi(field)
		require.NoError(t, err)
		if number < 0 || number > 1<<62 {
			number = 0
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// millicoresOf undoes the kubelet's rounding down to shares.
func millicoresOf(shares int) int { return (shares*1000 + 1023) / 1024 }

// requestOfWeight is for cgroup v2, where one step of weight spans 26 millicores. It returns
// what the kubelet says it has granted if that has the weight, or else the least that has.
func (c *cluster) requestOfWeight(t require.TestingT, pod *corev1.Pod, weight int) int {
	least := func(weight int) int { return millicoresOf(2 + ((weight-1)*262142+9998)/9999) }
	pod, err := c.Client.CoreV1().Pods(pod.Namespace).Get(context.Background(), pod.Name, metav1.GetOptions{})
	require.NoError(t, err)
	var granted, asked int
	for _, container := range pod.Spec.Containers {
		asked += int(container.Resources.Requests.Cpu().MilliValue())
	}
	for _, container := range pod.Status.ContainerStatuses {
		granted += int(container.AllocatedResources.Cpu().MilliValue())
	}
	// The status trails the cgroup by a moment, in which the spec has the answer.
	for _, request := range []int{granted, asked} {
		if least(weight) <= request && request < least(weight+1) {
			return request
		}
	}
	return least(weight)
}
