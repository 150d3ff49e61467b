package simulate

import (
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// Result is how a scenario went, after its Warmup.
type Result struct {
	// Outcome is that of all workloads together.
	Outcome
	// NodeHours is the time of all nodes together, and Cost their price for it.
	NodeHours, Cost float64
	// PodHours is the time of all pods on nodes together.
	PodHours float64
	// Requested is how much of the nodes the workloads' pods held.
	Requested Shares
	// Workloads is in the scenario's order.
	Workloads []WorkloadResult
}

// WorkloadResult is one workload's part of a [Result].
type WorkloadResult struct {
	Workload recommender.Workload
	Outcome
}

// Outcome is how pods fared.
type Outcome struct {
	// CPU is in cores and Memory in bytes.
	CPU, Memory Totals
	// CPUUnserved is the share of the CPU that running containers needed and did not get, from 0 to 1.
	CPUUnserved float64
	// Throttled is the share of the pods' steps in which they needed more CPU than they
	// got, and Down the share at whose end they did not run. Both are from 0 to 1.
	Throttled, Down float64
	// Pending is how long the pods waited for a node, in all.
	Pending time.Duration
	Events
	// MostReplicas is the most pods that were wanted at once, summed over workloads.
	MostReplicas int
	// TimeToSettle is when a size last changed: by a resize, or by a tenth or more in a new pod.
	TimeToSettle time.Duration
	// Warnings is the kinds that the sizer gave at any time, sorted.
	Warnings []sizer.WarningKind
}

// Events counts what happened to pods.
type Events struct {
	// Kills counts OOM kills, and Crashes the other exits and the failed starts.
	Kills, Crashes int
	// Evictions counts the pods that a node evicted for lack of memory.
	Evictions int
	// Refusals counts the new pods that [Scenario.Admission] refused.
	Refusals int
	// Resizes counts the resizes that were sent.
	Resizes int
	// Moves counts the pods that were replaced by the provisioner, for a DaemonSet's pod,
	// or by the sizer. NewPods counts only the last.
	Moves, NewPods int
}

// Totals is one resource's part of an [Outcome].
type Totals struct {
	// Reserved and Used are the requests and the usage of all pods together, as means over time.
	Reserved, Used float64
	// HighestLimit is the highest that any container had; zero if none had one.
	HighestLimit float64
}

// Shares is parts of what nodes offer, each from 0 to 1.
type Shares struct{ CPU, Memory, Pods float64 }

// Binding names the largest share, which is what the nodes are needed for: "cpu", "memory" or "pods".
func (s Shares) Binding() string {
	switch max(s.CPU, s.Memory, s.Pods) {
	case s.CPU:
		return "cpu"
	case s.Memory:
		return "memory"
	}
	return "pods"
}

// MostUnserved returns the workload with the highest share of unserved CPU, or nil if all was served.
func (r *Result) MostUnserved() (worst *WorkloadResult) {
	for i := range r.Workloads {
		if w := &r.Workloads[i]; w.CPUUnserved > 0 && (worst == nil || w.CPUUnserved > worst.CPUUnserved) {
			worst = w
		}
	}
	return worst
}

// PodStep is how one step went for one container of a pod that is on a node.
type PodStep struct {
	// Elapsed is the step's end.
	Elapsed time.Duration
	// Workload is an index into [Result.Workloads].
	Workload, Replica   int
	Container, Revision string
	// Node numbers the nodes from zero: the scenario's own, and then the provisioner's.
	Node int
	// Size is what the pod's status shows.
	Size recommender.Resources
	// CPU and Memory are what was used, in cores and bytes; zero if the container is down.
	CPU, Memory float64
	// Unserved is the cores that it needed and did not get, and Throttled whether there were any.
	Unserved  float64
	Throttled bool
	Kills     int
}

// PodDecision is what the sizer decided for one pod, at its admission or later.
type PodDecision struct {
	Elapsed time.Duration
	// Workload is an index into [Result.Workloads].
	Workload, Replica int
	// Decision is valid only during the call.
	*sizer.Decision
}

// ClusterStep is how one step went for the whole cluster.
type ClusterStep struct {
	// Elapsed is the step's end.
	Elapsed time.Duration
	Nodes   int
	// Price is that of the nodes, for an hour.
	Price float64
	// CPU is the cores that were used, and Unserved those that were needed beyond them.
	CPU, Unserved float64
	// Down counts the pods that did not run at the step's end.
	Down int
	Events
}

// tally is sums over steps, from which an [Outcome] is worked out.
type tally struct {
	Outcome
	unserved float64
	podSteps int
}

func (e *Events) add(other *Events) {
	e.Kills += other.Kills
	e.Crashes += other.Crashes
	e.Evictions += other.Evictions
	e.Refusals += other.Refusals
	e.Resizes += other.Resizes
	e.Moves += other.Moves
	e.NewPods += other.NewPods
}

func (t *Totals) add(other Totals) {
	t.Reserved += other.Reserved
	t.Used += other.Used
	if other.HighestLimit > t.HighestLimit {
		t.HighestLimit = other.HighestLimit
	}
}

func (t *tally) add(other *tally) {
	t.CPU.add(other.CPU)
	t.Memory.add(other.Memory)
	t.Events.add(&other.Events)
	t.unserved += other.unserved
	t.podSteps += other.podSteps
	t.Throttled += other.Throttled
	t.Down += other.Down
	t.Pending += other.Pending
	t.TimeToSettle = max(t.TimeToSettle, other.TimeToSettle)
	for _, kind := range other.Warnings {
		t.warn(kind)
	}
}

func (t *tally) warn(kind sizer.WarningKind) {
	if i, found := slices.BinarySearch(t.Warnings, kind); !found {
		t.Warnings = slices.Insert(t.Warnings, i, kind)
	}
}

func (t *tally) outcome(steps int) Outcome {
	o := t.Outcome
	o.CPUUnserved = ratio(t.unserved, t.unserved+o.CPU.Used)
	for _, totals := range []*Totals{&o.CPU, &o.Memory} {
		totals.Reserved /= float64(steps)
		totals.Used /= float64(steps)
	}
	o.Throttled, o.Down = ratio(o.Throttled, float64(t.podSteps)), ratio(o.Down, float64(t.podSteps))
	return o
}

// ratio is zero for a part of nothing.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
