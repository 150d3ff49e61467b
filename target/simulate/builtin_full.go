package simulate

import (
	"time"

	"github.com/podfit/podfit/target/sizer"
)

// fullNodeScenarios are those in which others take the room that a pod gives up.
func fullNodeScenarios() []Scenario {
	return []Scenario{
		scenarioOf("room-taken", 14*day, "Two replicas use 170Mi of 2Gi on full nodes, and after 12 days 543Mi.", Workload{
			Replicas: 2, Containers: one(size{CPURequest: 0.25, MemoryRequest: 2 * gi}, between(12*day, never, level(0.2, 170*mi), level(0.2, 543*mi))),
		}).with(onFullNodes),
		scenarioOf("cpu-triples", 16*day, "Two replicas use 0.5 of 2 cores on full nodes, and for three days 1.5.", Workload{
			Replicas: 2, Containers: one(size{CPURequest: 2, MemoryRequest: gi}, between(12*day, 15*day, level(0.5, 800*mi), level(1.5, 800*mi))),
		}).with(onFullNodes),
		scenarioOf("daemon-grows", 14*day, "A DaemonSet's pod grows from 300Mi to 3.3Gi, within its template of 4Gi, on a full node.", Workload{
			Kind: DaemonSet, Containers: one(size{CPURequest: 0.25, MemoryLimit: 4 * gi}, between(12*day, never, level(0.2, 300*mi), level(0.2, 3.3*gi))),
		}).with(func(s *Scenario) { s.Full, s.Nodes = true, []Node{smallNode()} }),
		scenarioOf("restore", 14*day, "After 12 days on full nodes, the mode becomes restore.", Workload{
			Replicas: 2, Edits: []Edit{{At: 12 * day, Mode: sizer.ModeRestore}},
			Containers: one(size{CPURequest: 2, MemoryRequest: 2 * gi}, level(0.2, 400*mi)),
		}).with(onFullNodes),
		scenarioOf("create-only", 16*day, "In mode create, a pod that was made for 200m and 400Mi comes to need five times as much.", Workload{
			Mode: sizer.ModeCreate, Replicas: 2, Lifetime: 10 * day,
			Containers: one(size{CPURequest: 2, MemoryRequest: 4 * gi}, between(12*day, never, level(0.2, 400*mi), level(1, 2000*mi))),
		}),
		scenarioOf("some-room", 2*day, "A pod of 1 core needs 3.5, on a node that has room for 1.5.", Workload{
			Containers: one(size{CPURequest: 1, MemoryRequest: gi}, level(3.5, 800*mi)),
		}).with(func(s *Scenario) {
			s.Nodes, s.Neighbours = []Node{smallNode()}, func(time.Duration) float64 { return 2.5 }
		}),
	}
}
