package e2enode

import (
	"fmt"
	"net/http"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// contender is a pod on a saturated node. Its amounts are in millicores, and zero for none.
type contender struct {
	name                              string
	need, request, limit, idleSidecar int
}

// sharingAsSimulated gives the simulator the CPU that the pods got together, and compares how it was shared.
func sharingAsSimulated(s scenario) {
	contenders := []contender{
		{name: "modest", need: 30, request: 200},
		{name: "limited", need: 1000, request: 100, limit: 100},
		{name: "small", need: 1000, request: 100},
		{name: "with-sidecar", need: 1000, request: 100, idleSidecar: 100},
		{name: "large", need: 1000, request: 300},
	}
	measured, total := s.measure(contenders), 0.0
	for _, cores := range measured {
		total += cores
	}
	simulated := simulate.Scenario{Duration: time.Hour, Nodes: []simulate.Node{{CPU: total, Memory: 1 << 30}}}
	for _, c := range contenders {
		simulated.Workloads = append(simulated.Workloads, c.simulated())
	}
	result, err := simulate.Run(s.t.Context(), simulated, simulate.Options{Mode: sizer.ModeOff})
	require.NoError(s.t, err)
	for i, c := range contenders {
		s.t.Logf("%s got %.3f cores, and in the simulator %.3f", c.name, measured[i], result.Workloads[i].CPU.Used)
		assert.InDelta(s.t, measured[i], result.Workloads[i].CPU.Used, 0.04*total, c.name)
	}
}

// measure returns the cores that each used, on a node with one CPU.
func (s scenario) measure(contenders []contender) (cores []float64) {
	node := s.ownNode()
	var pods []*corev1.Pod
	for _, c := range contenders {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: c.name}, Spec: c.spec()}
		runOn(&pod.Spec, node)
		s.create(pod)
		pods = append(pods, pod)
	}
	for _, pod := range pods {
		eventually(s.t, func(c *assert.CollectT) {
			require.NoError(c, s.admin.Get(s.t.Context(), client.ObjectKeyFromObject(pod), pod))
			assert.True(c, isReady(pod) && isServing(pod), "%s is not ready", pod.Name)
		})
	}
	var before []cpuReading
	for i, pod := range pods {
		require.NoError(s.t, tell(pod, fmt.Sprint("/cpu/", contenders[i].need)))
	}
	for _, pod := range pods {
		before = append(before, readCPU(s.t, pod))
	}
	time.Sleep(20 * time.Second)
	for i, pod := range pods {
		after := readCPU(s.t, pod)
		cores = append(cores, (after.used-before[i].used)/(after.at-before[i].at))
	}
	return cores
}

// cpuReading is in seconds, by the container's own clock.
type cpuReading struct{ used, at float64 }

func readCPU(t require.TestingT, pod *corev1.Pod) (r cpuReading) {
	response, err := http.Get("http://" + pod.Status.PodIP + ":8080/cpu")
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = fmt.Fscan(response.Body, &r.used, &r.at)
	require.NoError(t, err)
	return r
}

func (c contender) spec() corev1.PodSpec {
	cpu := func(millicores int) string {
		if millicores == 0 {
			return ""
		}
		return fmt.Sprintf("cpu=%dm", millicores)
	}
	spec := corev1.PodSpec{DNSPolicy: corev1.DNSDefault, Containers: []corev1.Container{workload("app", cpu(c.request), cpu(c.limit), "-cpu=0")}}
	if c.idleSidecar > 0 {
		spec.Containers = append(spec.Containers, workload("sidecar", cpu(c.idleSidecar), "", ""))
	}
	return spec
}

// simulated has a tenth of the requests, so that they fit however little a busy machine has left. Only their ratios count.
func (c contender) simulated() simulate.Workload {
	container := func(name string, need, request, limit int) simulate.Container {
		return simulate.Container{
			Name: name, Template: recommender.Resources{CPURequest: float64(request) / 10_000, CPULimit: float64(limit) / 1000},
			Need: func(simulate.Moment) simulate.Need { return simulate.Need{CPU: float64(need) / 1000} },
		}
	}
	return simulate.Workload{Name: c.name, Containers: []simulate.Container{container("app", c.need, c.request, c.limit), container("sidecar", 0, c.idleSidecar, 0)}}
}
