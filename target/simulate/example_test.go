package simulate_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// A service loads a larger index from its third day on, and outgrows its limit.
func Example() {
	scenario := simulate.Scenario{
		Duration: 7 * 24 * time.Hour,
		Template: recommender.Resources{CPURequest: 1, MemoryRequest: 1 << 30, MemoryLimit: 1 << 30},
		Need: func(m simulate.Moment) simulate.Need {
			if m.Elapsed < 48*time.Hour {
				return simulate.Need{CPU: 0.2, Memory: 600 << 20}
			}
			return simulate.Need{CPU: 0.2, Memory: 1100 << 20}
		},
	}
	for _, mode := range []sizer.Mode{sizer.ModeOff, sizer.ModeInPlace} {
		result, err := simulate.Run(context.Background(), scenario, simulate.Options{Mode: mode})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: down %.0f%% of the time\n", mode, 100*result.Down)
	}
	// Output:
	// off: down 71% of the time
	// in-place: down 0% of the time
}

// Twelve replicas use a quarter of the CPU that they request. Once podfit has seen a week, one node is enough for them.
func Example_cluster() {
	scenario := simulate.Scenario{
		Duration: 9 * 24 * time.Hour, Warmup: 8 * 24 * time.Hour,
		NodeTypes: []simulate.Node{{Class: "m.2xlarge", CPU: 8, Memory: 32 << 30, Price: 0.5}},
		Workloads: []simulate.Workload{{Name: "web", Replicas: 12, Containers: []simulate.Container{{
			Template: recommender.Resources{CPURequest: 2, MemoryRequest: 1 << 30},
			Need:     func(simulate.Moment) simulate.Need { return simulate.Need{CPU: 0.5, Memory: 800 << 20} },
		}}}},
	}
	for _, mode := range []sizer.Mode{sizer.ModeOff, sizer.ModeAuto} {
		result, err := simulate.Run(context.Background(), scenario, simulate.Options{Mode: mode})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: $%.0f a day, %.0f%% of CPU unserved\n", mode, result.Cost, 100*result.CPUUnserved)
	}
	// Output:
	// off: $36 a day, 0% of CPU unserved
	// auto: $12 a day, 0% of CPU unserved
}
