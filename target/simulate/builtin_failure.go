package simulate

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// failureScenarios are those in which something breaks after a pod has been sized.
func failureScenarios() []Scenario {
	tooSmall := Workload{Lifetime: 3 * day, Replicas: 2, Containers: one(size{CPURequest: 0.2, MemoryLimit: 256 * mi}, level(0.1, 300*mi))}
	return []Scenario{
		scenarioOf("refused", 21*day, "An admission policy demands that the memory request equals the limit. Pods live for four days.", Workload{
			Replicas: 2, Lifetime: 4 * day, Containers: one(size{CPURequest: 0.5, MemoryLimit: gi}, level(0.2, 300*mi)),
		}).with(func(s *Scenario) { s.Admission = requestEqualsLimit }),
		scenarioOf("heap-of-request", 42*day, "A heap is half the request at each start, at first of 8Gi, and 1.5Gi of it is live. There is a release each week.", Workload{
			Replicas: 2, Releases: releaseEvery(7*day, 42*day),
			Containers: one(size{CPURequest: 1, MemoryRequest: 8 * gi}, func(m Moment) Need {
				heap := m.StartSize.MemoryRequest / 2
				if heap < 1.5*gi {
					return Need{ExitCode: 1}
				}
				return m.need(0.4, 200*mi+heap)
			}),
		}),
		scenarioOf("broken-release", 16*day, "Friday's release exits soon after each start, all weekend. Monday's needs 1.5 cores and 4Gi, as before.", Workload{
			Replicas: 2, Releases: []Release{{At: 11*day + 16*time.Hour, Revision: "broken"}, {At: 14*day + 9*time.Hour, Revision: "v3"}},
			Containers: one(size{CPURequest: 2, MemoryRequest: 6 * gi, MemoryLimit: 6 * gi}, func(m Moment) Need {
				switch {
				case m.Revision != "broken":
					return m.need(1.5, 4*gi)
				case m.Uptime < time.Minute:
					return m.need(0.05, 70*mi)
				}
				return Need{ExitCode: 1}
			}),
		}).with(func(s *Scenario) { s.Step = defaultStep }),
		scenarioOf("paused", 7*day, "A container needs 300Mi under a limit of 256Mi. On the sixth day the sizer is paused, and then the pods are replaced.", tooSmall).
			with(func(s *Scenario) { s.PauseAt = 5 * day }),
		scenarioOf("typo", 7*day, "As paused, but somebody saves a policy with a typo.", tooSmall).
			with(func(s *Scenario) { s.Workloads[0].Edits = []Edit{{At: 5 * day, Policy: "cpu: {risk: lwo}"}} }),
		scenarioOf("idle-cache", 14*day, "The policy has limits follow requests, but old page cache keeps the kubelet from lowering one.", Workload{
			Replicas: 2, Policy: "memory: {limit: ratio}",
			Containers: one(size{CPURequest: 0.25, MemoryRequest: 2 * gi, MemoryLimit: 4 * gi}, func(m Moment) Need {
				need := m.need(0.2, 300*mi)
				need.IdleCache = m.Size.MemoryLimit - need.Memory
				return need
			}),
		}),
		scenarioOf("kueue", 3*day, "Kueue has admitted a Job against a quota, and each day's run uses twice what it requests.", Workload{
			Kind: CronJob, Spans: []Span{{Until: 6 * time.Hour}, {From: day, Until: 30 * time.Hour}, {From: 2 * day, Until: 54 * time.Hour}},
			Labels: map[string]string{"kueue.x-k8s.io/podset": "main"}, Annotations: map[string]string{"kueue.x-k8s.io/workload": "job"},
			Containers: one(size{CPURequest: 1, MemoryRequest: gi}, level(2, 2*gi)),
		}),
	}
}

func requestEqualsLimit(pod *corev1.Pod) error {
	if resources := &pod.Spec.Containers[0].Resources; !resources.Requests.Memory().Equal(*resources.Limits.Memory()) {
		return errors.New("the memory request must equal the limit")
	}
	return nil
}
