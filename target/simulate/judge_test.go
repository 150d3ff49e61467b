package simulate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
)

// judge runs 24 pods that together use four nodes' worth of one resource, and request four times that.
func judge(t *testing.T, cores, bytes, cpuFactor, memoryFactor float64) (faults []string) {
	t.Helper()
	s := simulate.Scenario{Duration: 9 * day, Warmup: 8 * day, Step: time.Hour, NodeTypes: []simulate.Node{small}}
	for i := range 4 {
		s.Workloads = append(s.Workloads, replicas(6, workload(fmt.Sprint("web-", i), size{CPURequest: 4 * cores, MemoryRequest: 4 * bytes},
			func(m simulate.Moment) simulate.Need {
				return simulate.Need{CPU: cores * (0.9 + 0.2*m.Random), Memory: bytes * (0.99 + 0.02*m.Random)}
			})))
	}
	rec, err := recommender.New(recommender.Config{})
	require.NoError(t, err)
	r, err := simulate.Run(t.Context(), s, simulate.Options{Recommender: simulate.Scaled{Recommender: rec, CPU: cpuFactor, Memory: memoryFactor}})
	require.NoError(t, err)
	if r.CPUUnserved > 0.0002 {
		faults = append(faults, "starved")
	}
	if r.Kills+r.Evictions > 0 {
		faults = append(faults, "evicted")
	}
	if nodes := r.NodeHours / 24; nodes > 6 {
		faults = append(faults, "costly")
	}
	return faults
}

func judgeByCPU(t *testing.T, factor float64) []string    { return judge(t, 4.0/6, 256*mi, factor, 1) }
func judgeByMemory(t *testing.T, factor float64) []string { return judge(t, 0.1, 16.0*gi/6, 1, factor) }

func TestPodfitPacksAClusterWithoutHarm(t *testing.T) {
	assert.Empty(t, judgeByCPU(t, 1))
	assert.Empty(t, judgeByMemory(t, 1))
}

func TestTargetsThatAreFarTooLowOrTooHighAreFoundOut(t *testing.T) {
	assert.Contains(t, judgeByCPU(t, 0.1), "starved")
	assert.Contains(t, judgeByMemory(t, 0.1), "evicted")
	assert.Equal(t, []string{"costly"}, judgeByCPU(t, 3))
	assert.Equal(t, []string{"costly"}, judgeByMemory(t, 3))
}
