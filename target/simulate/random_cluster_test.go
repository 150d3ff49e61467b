package simulate_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// randomCluster is workloads whose need stays within their templates' requests. The first is steady.
type randomCluster struct {
	simulate.Scenario
	// cores and bytes are what the steady one uses.
	cores, bytes float64
}

const clusterDays = 14

func (d draw) cluster() (c randomCluster) {
	c.Scenario = simulate.Scenario{
		Name: "random", Duration: clusterDays * day, Step: 5 * time.Minute,
		NodeTypes: []simulate.Node{oneOf(d, small, large)}, Full: d.IntN(3) > 0, ResizeLag: oneOf(d, 0, 10*time.Second),
	}
	template := d.burstable()
	c.cores, c.bytes = template.CPURequest*d.between(0.05, 0.6), template.MemoryRequest*d.between(0.15, 0.6)
	c.Workloads = []simulate.Workload{replicas(1+d.IntN(3), workload("steady", template, func(m simulate.Moment) simulate.Need {
		return simulate.Need{CPU: c.cores * (0.97 + 0.06*m.Random), Memory: c.bytes * (0.99 + 0.02*m.Random)}
	}))}
	for i := range 2 + d.IntN(3) {
		c.Workloads = append(c.Workloads, d.workload(i, &c.Scenario))
	}
	var about strings.Builder
	for i, w := range c.Workloads {
		fmt.Fprintf(&about, "\nworkload %d: %s %s, %d replicas, %+v, HPA %+v", i, w.Kind, w.Name, w.Replicas, w.Containers[0].Template, w.Autoscaler)
	}
	c.Description = fmt.Sprintf("%s nodes, full: %v%s", c.NodeTypes[0].Class, c.Full, &about)
	return c
}

func (d draw) burstable() size {
	cores, bytes := math.Round(d.between(100, 3000))/1000, math.Round(d.between(128, 4096))*mi
	return size{CPURequest: cores, CPULimit: oneOf(d, 0, 2*cores), MemoryRequest: bytes, MemoryLimit: oneOf(d, 0, bytes, 2*bytes)}
}

// load returns a share of the template, from 0 to 1, and a name for its pattern.
func (d draw) load() (string, func(*simulate.Moment) float64) {
	quiet, at := d.between(0.03, 0.6), time.Duration(d.between(8, clusterDays-2)*float64(day))
	busyWhen := func(busy func(*simulate.Moment) bool) func(*simulate.Moment) float64 {
		return func(m *simulate.Moment) float64 {
			if busy(m) {
				return 1
			}
			return quiet
		}
	}
	switch d.IntN(9) {
	case 0:
		return "office", busyWhen(func(m *simulate.Moment) bool {
			return m.Elapsed/day%7 < 5 && (m.Elapsed+15*time.Hour)%day < 8*time.Hour
		})
	case 1:
		return "weekly", busyWhen(func(m *simulate.Moment) bool { return (m.Elapsed+at)%(7*day) < 3*time.Hour })
	case 2:
		return "step", busyWhen(func(m *simulate.Moment) bool { return m.Elapsed >= at })
	case 3:
		return "episode", busyWhen(func(m *simulate.Moment) bool { return m.Elapsed >= at && m.Elapsed < at+day })
	case 4:
		return "release", busyWhen(func(m *simulate.Moment) bool { return m.Revision == "v2" })
	case 5:
		return "hot-replica", busyWhen(func(m *simulate.Moment) bool { return m.Elapsed >= at && m.Replica == 0 })
	case 6:
		length := time.Duration(d.between(2, 30) * float64(time.Hour))
		return "swing", busyWhen(func(m *simulate.Moment) bool { return m.Elapsed >= at && (m.Elapsed-at)/length%2 == 0 })
	case 7:
		hours := d.between(2, 40)
		return "climb", func(m *simulate.Moment) float64 {
			return quiet + (1-quiet)*min(max((m.Elapsed-at).Hours()/hours, 0), 1)
		}
	}
	return "ramp", func(m *simulate.Moment) float64 { return quiet + (1-quiet)*m.Elapsed.Hours()/(clusterDays*24) }
}

func (d draw) workload(index int, s *simulate.Scenario) simulate.Workload {
	pattern, load := d.load()
	w := simulate.Workload{Name: fmt.Sprint(pattern, "-", index), Replicas: oneOf(d, 1, 2, 2, 3, 4, 6), Lifetime: oneOf(d, 0, 0, 5*day)}
	template, shared := d.burstable(), 0.0
	switch d.IntN(8) {
	case 0:
		template = guaranteed(template.CPURequest, template.MemoryRequest)
	case 1:
		w.Kind, w.MaxUnavailable = simulate.StatefulSet, new(1)
	case 2:
		w.Kind, w.Replicas, template.CPURequest, template.CPULimit = simulate.DaemonSet, 0, min(template.CPURequest, 0.4), 0
		template.MemoryRequest, template.MemoryLimit = min(template.MemoryRequest, gi), gi
	case 3, 4:
		w.Replicas, shared = 0, 3
		w.Autoscaler = &simulate.Autoscaler{MinReplicas: 2, MaxReplicas: 8, TargetPercent: oneOf[int32](d, 50, 70)}
	}
	w.Containers = []simulate.Container{{Template: template, Need: func(m simulate.Moment) simulate.Need {
		share := load(&m) * (0.85 + 0.1*m.Random)
		need := simulate.Need{CPU: share * template.CPURequest, Memory: share * template.MemoryRequest}
		if shared > 0 {
			need.CPU = min(need.CPU*shared/float64(m.Replicas), template.CPURequest)
		}
		return need
	}}}
	if d.IntN(4) == 0 {
		w.Containers = append(w.Containers, simulate.Container{Name: "proxy", Template: size{CPURequest: 0.1, MemoryLimit: 128 * mi}, Need: constant(0.02, 40*mi)})
	}
	for _, at := range d.times(s, 3) {
		w.Releases = append(w.Releases, simulate.Release{At: at, Revision: oneOf(d, "v1", "v2", "v3")})
	}
	return w
}

func mayBeReplaced(w *simulate.Workload) bool { return w.Replicas > 1 || w.Autoscaler != nil }

func TestInARandomClusterAWorkloadWithinItsTemplateComesToNoHarm(t *testing.T) {
	forSeeds(t, 8, func(t *testing.T, d draw) {
		c := d.cluster()
		templates, err := simulate.Run(t.Context(), c.Scenario, simulate.Options{Mode: sizer.ModeOff})
		require.NoError(t, err)
		p := play(t, c.Scenario, simulate.Options{Mode: sizer.ModeAuto})
		for i, w := range p.Workloads {
			assert.Zero(t, w.Kills, "kills of %v", w.Workload)
			if c.Workloads[i].Kind != simulate.DaemonSet {
				assert.LessOrEqual(t, w.MostReplicas, templates.Workloads[i].MostReplicas, "replicas of %v", w.Workload)
			}
			if longest, end := p.steps.longestStarved(i); mayBeReplaced(&c.Workloads[i]) {
				assert.LessOrEqual(t, longest, time.Hour, "%v was starved until day %.3f", w.Workload, end.Hours()/24)
			}
		}
		steady := p.steps.where(func(step *simulate.PodStep) bool { return step.Workload == 0 && step.Elapsed == c.Duration }).most()
		assert.LessOrEqual(t, steady.CPURequest, max(1.3*c.cores, 0.01), "the steady workload's CPU")
		assert.LessOrEqual(t, steady.MemoryRequest, 1.3*c.bytes, "the steady workload's memory")
	})
}

// Each round of evictions gives such pods only a little more, and doubles the wait for the next.
func TestASlowClimbOnFullNodesStarvesNoPodForAnHour(t *testing.T) {
	template := size{CPURequest: 1.3, MemoryRequest: gi}
	climb := workload("climb", template, func(m simulate.Moment) simulate.Need {
		share := min(max((m.Elapsed-8*day).Hours()/36, 0.1), 0.95)
		return simulate.Need{CPU: share * template.CPURequest, Memory: 500 * mi}
	})
	p := play(t, simulate.Scenario{Duration: 10 * day, Full: true, NodeTypes: []simulate.Node{small}, Workloads: []simulate.Workload{replicas(6, climb)}}, simulate.Options{})
	longest, _ := p.steps.longestStarved(0)
	assert.LessOrEqual(t, longest, time.Hour)
	assert.LessOrEqual(t, p.NewPods, 6*8, "evictions must not loop")
}
