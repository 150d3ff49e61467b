package simulate

import (
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
)

// BuiltIn returns the scenarios that come with the package. All are synthetic.
func BuiltIn() []Scenario {
	ordinary := []Scenario{
		steady(), officeHours(), cache(), jvmHeap(), leak(), costlyStart(), autoscaled(),
		releases(), nodeKill(), stuckResize(), daemonSet(), followClock(), followClockOnAFullNode(),
	}
	return slices.Concat(ordinary, templateScenarios(), failureScenarios(), fullNodeScenarios(), autoscalerScenarios(), growthScenarios(), revisionScenarios())
}

// noisy returns a value that is off by at most the given share.
func (m *Moment) noisy(value, share float64) float64 { return value * (1 + share*(2*m.Random-1)) }

func (m *Moment) need(cores, bytes float64) Need {
	return Need{CPU: m.noisy(cores, 0.1), Memory: m.noisy(bytes, 0.02)}
}

func (m *Moment) inOfficeHours() bool {
	hour := m.Elapsed % day / time.Hour
	return m.Elapsed/day%7 < 5 && hour >= 9 && hour < 17
}

func steady() Scenario {
	return Scenario{
		Name:        "steady",
		Description: "Three replicas use 200m and 400Mi, under a template of 1 core and 1Gi.",
		Duration:    14 * day,
		Replicas:    3,
		Template:    recommender.Resources{CPURequest: 1, CPULimit: 2, MemoryRequest: gi, MemoryLimit: 2 * gi},
		Need:        func(m Moment) Need { return m.need(0.2, 400*mi) },
	}
}

func officeHours() Scenario {
	return Scenario{
		Name:        "office-hours",
		Description: "Three replicas use 1.5 cores and 900Mi in office hours, and otherwise 100m and 500Mi.",
		Duration:    21 * day,
		Replicas:    3,
		Template:    recommender.Resources{CPURequest: 2, CPULimit: 4, MemoryRequest: 2 * gi, MemoryLimit: 3 * gi},
		Need: func(m Moment) Need {
			if m.inOfficeHours() {
				return m.need(1.5, 900*mi)
			}
			return m.need(0.1, 500*mi)
		},
	}
}

func cache() Scenario {
	return Scenario{
		Name:        "cache",
		Description: "A cache fills 90% of whatever limit it has, at first 2Gi. It is killed once, on the fourth day.",
		Duration:    14 * day,
		Template:    recommender.Resources{CPURequest: 0.5, MemoryRequest: 2 * gi, MemoryLimit: 2 * gi},
		NodeKills:   []time.Duration{3 * day},
		Need:        func(m Moment) Need { return m.need(0.2, 0.9*m.Size.MemoryLimit) },
	}
}

func jvmHeap() Scenario {
	return Scenario{
		Name:        "jvm-heap",
		Description: "A JVM takes 200Mi and a heap of 75% of the limit that it started with, at first 4Gi. Pods live for two days.",
		Duration:    14 * day,
		Replicas:    2,
		Lifetime:    2 * day,
		Template:    recommender.Resources{CPURequest: 1, MemoryRequest: 4 * gi, MemoryLimit: 4 * gi},
		Need: func(m Moment) Need {
			const liveObjects = 600 * mi
			grown := min(1, m.Uptime.Hours()/2)
			return m.need(0.4, 200*mi+max(liveObjects, grown*0.75*m.StartSize.MemoryLimit))
		},
	}
}

func leak() Scenario {
	return Scenario{
		Name:        "leak",
		Description: "A container starts at 200Mi and leaks 40Mi an hour, under a limit of 1Gi.",
		Duration:    30 * day,
		Template:    recommender.Resources{CPURequest: 0.5, MemoryRequest: 512 * mi, MemoryLimit: gi},
		Need:        func(m Moment) Need { return Need{CPU: m.noisy(0.2, 0.1), Memory: (200 + 40*m.Uptime.Hours()) * mi} },
	}
}

func costlyStart() Scenario {
	return Scenario{
		Name:        "costly-start",
		Description: "A Guaranteed pod takes 1.2 cores and 3000Mi for ten minutes, and then 200m and 1000Mi. It is replaced every ten days.",
		Duration:    28 * day,
		Lifetime:    10 * day,
		Template:    recommender.Resources{CPURequest: 1.5, CPULimit: 1.5, MemoryRequest: 4 * gi, MemoryLimit: 4 * gi},
		Need: func(m Moment) Need {
			if m.Uptime < 10*time.Minute {
				return m.need(1.2, 3000*mi)
			}
			return m.need(0.2, 1000*mi)
		},
	}
}

func autoscaled() Scenario {
	return Scenario{
		Name:        "hpa",
		Description: "An HPA at 70% spreads 4 cores in office hours, and otherwise 200m, over 4 to 10 replicas.",
		Duration:    21 * day,
		Autoscaler:  &Autoscaler{MinReplicas: 4, MaxReplicas: 10, TargetPercent: 70},
		Template:    recommender.Resources{CPURequest: 1, CPULimit: 2, MemoryRequest: 512 * mi, MemoryLimit: gi},
		Need: func(m Moment) Need {
			cores := 0.2
			if m.inOfficeHours() {
				cores = 4
			}
			return m.need(cores/float64(m.Replicas), 300*mi)
		},
	}
}

func releases() Scenario {
	bytes := map[string]float64{"v1": 1000 * mi, "v2": 1800 * mi, "v3": 500 * mi}
	return Scenario{
		Name:        "releases",
		Description: "Weekly releases take memory from 1000Mi up to 1800Mi and down to 500Mi, and the last is rolled back.",
		Duration:    28 * day,
		Replicas:    3,
		Releases:    []Release{{At: 7 * day, Revision: "v2"}, {At: 14 * day, Revision: "v3"}, {At: 21 * day, Revision: "v2"}},
		Template:    recommender.Resources{CPURequest: 1, MemoryRequest: 2 * gi, MemoryLimit: 3 * gi},
		Need:        func(m Moment) Need { return m.need(0.3, bytes[m.Revision]) },
	}
}

func nodeKill() Scenario {
	return Scenario{
		Name:        "node-kill",
		Description: "A node of 8Gi runs out of memory, and kills a container that uses 300Mi under a limit of 16Gi.",
		Duration:    14 * day,
		Nodes:       []Node{{Class: "small", CPU: 4, Memory: 8 * gi}},
		NodeKills:   []time.Duration{3 * day},
		Template:    recommender.Resources{CPURequest: 0.5, MemoryRequest: 512 * mi, MemoryLimit: 16 * gi},
		Need:        func(m Moment) Need { return m.need(0.2, 300*mi) },
	}
}

func stuckResize() Scenario {
	return Scenario{
		Name:        "stuck-resize",
		Description: "The need grows from 60Mi to 110Mi, over a limit of 100Mi. The resize lands while the container is down, and does not take.",
		Duration:    4 * day,
		ResizeLag:   10 * time.Second,
		Template:    recommender.Resources{CPURequest: 0.1, MemoryRequest: 100 * mi, MemoryLimit: 100 * mi},
		Need: func(m Moment) Need {
			if m.Elapsed < day {
				return m.need(0.05, 60*mi)
			}
			return m.need(0.05, 110*mi)
		},
	}
}

func daemonSet() Scenario {
	small := Node{Class: "small", CPU: 2, Memory: 8 * gi}
	medium := Node{Class: "medium", CPU: 16, Memory: 64 * gi}
	large := Node{Class: "large", CPU: 64, Memory: 256 * gi}
	nodes := []Node{small, small, small, medium}
	for start := time.Duration(0); start < 14*day; start += day {
		visitor := medium
		if start >= 7*day {
			visitor = large
		}
		visitor.From, visitor.Until = start+8*time.Hour, start+20*time.Hour
		nodes = append(nodes, visitor)
	}
	return Scenario{
		Name:        "daemonset",
		Description: "An agent's need follows its node's cores. A node joins for each day, and in the second week it is of a larger class.",
		Duration:    14 * day,
		DaemonSet:   true,
		Nodes:       nodes,
		Template:    recommender.Resources{CPURequest: 0.5, MemoryRequest: gi, MemoryLimit: gi},
		Need:        func(m Moment) Need { return m.need(0.02+0.005*m.Node.CPU, (100+10*m.Node.CPU)*mi) },
	}
}

func followClock() Scenario {
	s := officeHours()
	s.Name = "clock"
	s.Description = "One pod with office hours lets its CPU follow the clock, on a node of 4 cores."
	s.Policy = "cpu: {followClock: true}"
	s.Replicas = 1
	s.Nodes = []Node{{Class: "small", CPU: 4, Memory: 16 * gi}}
	return s
}

func followClockOnAFullNode() Scenario {
	s := followClock()
	s.Name = "clock-full-node"
	s.Description = "As clock, but from the second week batch jobs take the node's free CPU from 22:00 to noon. Room that is given up at night is gone by morning."
	s.Neighbours = func(elapsed time.Duration) float64 {
		if hour := elapsed % day / time.Hour; elapsed >= 7*day && (hour >= 22 || hour < 12) {
			return 4
		}
		return 0
	}
	return s
}
