package simulate

import (
	"math"

	corev1 "k8s.io/api/core/v1"
)

// autoscalerScenarios are those in which a request sets the number of replicas.
func autoscalerScenarios() []Scenario {
	shared := func(m Moment) Need { return m.need(1.7/float64(m.Replicas), 300*mi) }
	return []Scenario{
		scenarioOf("hpa-memory", 21*day, "An HPA aims for 80% of memory, of which 500Mi of 1Gi is used. A release adds 14%.", Workload{
			Autoscaler: &Autoscaler{MinReplicas: 2, MaxReplicas: 20, Metrics: []Metric{{Resource: corev1.ResourceMemory, TargetPercent: 80}}},
			Releases:   []Release{{At: 14 * day, Revision: "v2"}},
			Containers: one(size{CPURequest: 0.5, MemoryRequest: gi}, byRevision(level(0.2, 500*mi), level(0.2, 570*mi))),
		}),
		scenarioOf("hpa-idle", 14*day, "An idle service uses about 10m of 100m, under an HPA at 70% with 2 to 10 replicas.", Workload{
			Autoscaler: &Autoscaler{MinReplicas: 2, MaxReplicas: 10, TargetPercent: 70},
			Containers: one(size{CPURequest: 0.1, MemoryRequest: 128 * mi}, between(12*day, never, level(0.01, 60*mi), level(0.012, 60*mi))),
		}),
		scenarioOf("hpa-tolerance", 21*day, "The policy opts in to sizing beside an HPA at 70% whose tolerance is 0.3, under a daily wave of up to 7 cores.", Workload{
			Policy: "cpu: {hpaTargetPercent: 70}", Autoscaler: &Autoscaler{MinReplicas: 1, MaxReplicas: 40, TargetPercent: 70, Tolerance: 0.3},
			Containers: one(size{CPURequest: 0.5, MemoryRequest: 512 * mi}, func(m Moment) Need {
				return m.need((4-3*math.Cos(2*math.Pi*m.Elapsed.Hours()/24))/float64(m.Replicas), 300*mi)
			}),
		}),
		scenarioOf("hpa-two-targets", 21*day, "The policy opts in to sizing beside an HPA that aims for 50% of the container's CPU and 80% of the pod's.", Workload{
			Policy: "cpu: {hpaTargetPercent: 80}",
			Autoscaler: &Autoscaler{MinReplicas: 2, MaxReplicas: 20, Metrics: []Metric{
				{Resource: corev1.ResourceCPU, Container: defaultName, TargetPercent: 50}, {Resource: corev1.ResourceCPU, TargetPercent: 80},
			}},
			Containers: one(size{CPURequest: 1, MemoryRequest: 512 * mi}, shared),
		}),
	}
}
