package simulate

import (
	"time"

	"github.com/podfit/podfit/target/sizer"
)

// templateScenarios are those in which the template knows better than the usage so far.
func templateScenarios() []Scenario {
	return []Scenario{
		scenarioOf("saturday", 12*day, "A service with office hours at 1.5 of 2 cores opts in on a Saturday, on full nodes.", Workload{
			OptInAt: 5 * day,
			Containers: one(size{CPURequest: 2, MemoryRequest: gi}, func(m Moment) Need {
				if m.inOfficeHours() {
					return m.need(1.5, 800*mi)
				}
				return m.need(0.1, 800*mi)
			}),
		}).with(onFullNodes),
		scenarioOf("first-hours", 90*time.Minute, "A container uses 300Mi of 8Gi in its first 90 minutes.", Workload{
			Containers: one(size{CPURequest: 1, MemoryRequest: 8 * gi}, level(0.2, 300*mi)),
		}),
		scenarioOf("raised-template", 16*day, "The template goes from 0.5 cores and 1Gi to 2 and 6Gi, for a release that needs it.", Workload{
			Replicas:   2,
			Containers: one(size{CPURequest: 0.5, MemoryRequest: gi, MemoryLimit: gi}, byRevision(level(0.2, 600*mi), level(1.6, 5*gi))),
			Releases:   []Release{{At: 10 * day, Revision: "v2", Templates: map[string]size{"app": {CPURequest: 2, MemoryLimit: 6 * gi}}}},
		}),
		scenarioOf("lowered-template", 16*day, "A Guaranteed template is lowered from 4Gi to 1Gi, with a release that needs 600Mi.", Workload{
			Containers: one(guaranteed(1, 4*gi), byRevision(level(0.5, 3100*mi), level(0.5, 600*mi))),
			Releases:   []Release{{At: 10 * day, Revision: "v2", Templates: map[string]size{"app": guaranteed(1, gi)}}},
		}),
		readsItsSize("reads-limit", "limits.memory", "A runtime takes its memory limit at the start, and after 12 days lets its heap grow to it. The policy has limits follow requests."),
		readsItsSize("reads-request", "requests.memory", "The same with its memory request."),
		scenarioOf("memory-volume", 21*day, "A container of 20Mi has written 150Mi to a memory-backed volume, and restarts before it opts in.", Workload{
			OptInAt: day,
			Containers: []Container{{Template: size{CPURequest: 0.1, MemoryRequest: 256 * mi, MemoryLimit: 512 * mi}, MemoryVolume: 150 * mi, Need: func(m Moment) Need {
				if m.Elapsed == time.Hour {
					return Need{ExitCode: 1}
				}
				return m.need(0.05, 20*mi)
			}}},
		}),
		scenarioOf("slow-start", 21*day, "An idle service needs half a second of CPU to start, on a saturated node. Its pod lives for ten days.", Workload{
			Lifetime:   10 * day,
			Containers: []Container{{Template: size{CPURequest: 0.1, MemoryRequest: 64 * mi}, StartCPU: time.Second / 2, Need: level(0.001, 30*mi)}},
		}).with(func(s *Scenario) {
			s.NodeTypes, s.Neighbours = []Node{smallNode()}, func(time.Duration) float64 { return 4 }
		}),
		scenarioOf("unseen-start", 21*day, "A running pod opts in, and uses 4m of its 100m and 400m. The policy lets its CPU limit fall, and its next start needs 3 seconds of CPU.", Workload{
			OptInAt: day, Lifetime: 14 * day, Policy: "cpu: {limit: ratio, lowerLimit: true}",
			Containers: []Container{{Template: size{CPURequest: 0.1, CPULimit: 0.4, MemoryRequest: 64 * mi}, StartCPU: 3 * time.Second, Need: level(0.004, 30*mi)}},
		}),
		scenarioOf("copied-state", 10*day, "A pod template was copied from a small running pod, with the sizer's own annotation, and then given 1Gi.", Workload{
			Lifetime: 4 * day, Annotations: map[string]string{sizer.StateAnnotation: copiedState},
			Containers: one(size{CPURequest: 0.5, MemoryRequest: gi, MemoryLimit: gi}, level(0.2, 600*mi)),
		}),
	}
}

// copiedState says that a container with a template of 16Mi was given 1Gi.
const copiedState = "app.template=500m/0,16Mi/16Mi app.given=500m/0,1024Mi/1024Mi"

func readsItsSize(name, field, description string) Scenario {
	grown := func(m Moment) Need {
		if field == "requests.memory" {
			return m.need(0.2, 0.9*m.StartSize.MemoryRequest)
		}
		return m.need(0.2, 0.9*m.StartSize.MemoryLimit)
	}
	return scenarioOf(name, 14*day, description, Workload{
		Policy: "memory: {limit: ratio}",
		Containers: []Container{{
			Template: size{CPURequest: 0.5, MemoryRequest: gi, MemoryLimit: 2 * gi}, Reads: []string{field},
			Need: between(12*day, 12*day+time.Hour, level(0.2, 200*mi), grown),
		}},
	})
}
