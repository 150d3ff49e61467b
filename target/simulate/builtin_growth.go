package simulate

import (
	"math"
	"time"
)

// growthScenarios are those in which usage rises, for a good reason or none.
func growthScenarios() []Scenario {
	burstable := func(limit float64) size {
		return size{CPURequest: 0.5, MemoryRequest: min(gi, limit/2), MemoryLimit: limit}
	}
	return []Scenario{
		scenarioOf("pinned-worker", 42*day, "A Guaranteed worker of 0.5 cores takes all the CPU that it can for 12 hours, once.", Workload{
			Containers: one(guaranteed(0.5, gi), between(10*day, 10*day+12*time.Hour, level(0.3, 800*mi), level(64, 800*mi))),
		}).with(func(s *Scenario) { s.Nodes = []Node{{Class: "medium", CPU: 16, Memory: 64 * gi}} }),
		scenarioOf("heap-releases", 21*day, "A Guaranteed process fills 90% of the limit that it started with, at first 2Gi. There is a release each day.", Workload{
			Releases:   releaseEvery(day, 21*day),
			Containers: one(guaranteed(0.5, 2*gi), func(m Moment) Need { return m.need(0.3, 0.9*m.StartSize.MemoryLimit) }),
		}),
		pageCache("page-cache", 8*gi, "A heap of 600Mi, and page cache that fills the limit of 8Gi, under a request of 1Gi."),
		pageCache("page-cache-no-limit", 0, "The same without a limit, on a node of 64Gi."),
		scenarioOf("falling", 60*day, "Usage ignores its request, and falls from 2000Mi to 1400Mi and then to 1000Mi, after 20 days each.", Workload{
			Containers: one(size{CPURequest: 0.5, MemoryRequest: 4 * gi}, func(m Moment) Need {
				return m.need(0.2, [...]float64{2000 * mi, 1400 * mi, 1000 * mi}[min(2, m.Elapsed/(20*day))])
			}),
		}),
		scenarioOf("warming", 21*day, "A database warms from 0.5Gi to 6Gi over five days, and stays there.", Workload{
			Containers: one(size{CPURequest: 1, MemoryLimit: 8 * gi}, func(m Moment) Need { return m.need(0.5, (0.5+5.5*min(1, m.Uptime.Hours()/120))*gi) }),
		}),
		scenarioOf("growth", 45*day, "Memory grows by 3% a day from 700Mi, under a limit of 1Gi.", Workload{
			Containers: one(burstable(gi), func(m Moment) Need { return m.need(0.2, 700*mi*math.Pow(1.03, m.Elapsed.Hours()/24)) }),
		}),
		scenarioOf("rare-peak", 84*day, "A container uses 90Mi, and every 16 days 600Mi for a moment, under a limit of 512Mi. There is a release each week.", Workload{
			Releases: releaseEvery(7*day, 84*day),
			Containers: one(burstable(512*mi), func(m Moment) Need {
				need := m.need(0.2, 90*mi)
				if m.Elapsed%(16*day) == 10*day+time.Hour {
					need.MemoryPeak = 600 * mi
				}
				return need
			}),
		}).with(func(s *Scenario) { s.Step = 30 * time.Minute }),
		exits137("exit-137", 1015*mi, "A runtime reports a kill as an error with the code 137, at 1015Mi of 1Gi."),
		exits137("exit-137-small", 20*mi, "The same exit at 20Mi, which is no kill for memory."),
		scenarioOf("unseen-peaks", 14*day, "A container is sampled at 1Gi. From the ninth day on it is killed each day, at whatever limit it has, at first 2Gi.", Workload{
			Containers: one(burstable(2*gi), func(m Moment) Need {
				need := m.need(0.2, gi)
				if m.Elapsed >= 8*day && m.Elapsed%day == 0 {
					need.MemoryPeak = 2 * m.Size.MemoryLimit
				}
				return need
			}),
		}),
		startOnAnotherClass(),
	}
}

func pageCache(name string, limit float64, description string) Scenario {
	return scenarioOf(name, 21*day, description, Workload{
		Containers: one(size{CPURequest: 0.5, MemoryRequest: gi, MemoryLimit: limit}, func(m Moment) Need {
			need := m.need(0.2, 600*mi)
			need.PageCache = m.Uptime.Hours() * 2 * gi
			return need
		}),
	}).with(func(s *Scenario) { s.Nodes = []Node{{Class: "medium", CPU: 16, Memory: 64 * gi}} })
}

// exits137 uses the given memory for one step a day, and then exits unless its limit has been raised.
func exits137(name string, bytes float64, description string) Scenario {
	return scenarioOf(name, 5*day, description, Workload{
		Containers: one(size{CPURequest: 0.25, MemoryRequest: 512 * mi, MemoryLimit: gi}, func(m Moment) Need {
			switch hour := m.Elapsed % day; {
			case hour == 12*time.Hour && m.Size.MemoryLimit <= gi:
				return Need{ExitCode: exitKilled}
			case hour >= 11*time.Hour+45*time.Minute && hour <= 12*time.Hour:
				return Need{CPU: 0.2, Memory: bytes}
			}
			return m.need(0.2, min(bytes, 400*mi))
		}),
	})
}

func startOnAnotherClass() Scenario {
	return scenarioOf("start-elsewhere", 21*day, "A start of 900Mi is seen on one class of node. The pod on another was running already. The policy sets limits to requests.", Workload{
		OptInAt: day, Policy: "memory: {limit: request}", Spans: []Span{{Until: 21 * day}, {From: 2 * day, Until: 21 * day}},
		Containers: one(size{CPURequest: 0.5, MemoryLimit: 2 * gi}, func(m Moment) Need {
			if m.Uptime < defaultStep {
				return Need{CPU: 0.2, Memory: 900 * mi}
			}
			return m.need(0.2, 200*mi)
		}),
	}).with(func(s *Scenario) {
		s.Step, s.Nodes = defaultStep, []Node{{Class: "small", CPU: 4, Memory: 16 * gi, Pods: 1}, {Class: "medium", CPU: 16, Memory: 64 * gi, From: 2 * day}}
	})
}
