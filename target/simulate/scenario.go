package simulate

import (
	"time"

	"github.com/podfit/podfit/recommender"
)

// Scenario is one workload, and what happens to it. Duration and Need are required.
// Its times count from the start, which is a Monday at midnight UTC.
type Scenario struct {
	// Name also names the workload, in the namespace "simulation". Empty means "app".
	Name string
	// Description is one sentence, for a report.
	Description string
	Duration    time.Duration
	// Step is the time between samples, from 15 seconds to an hour. Zero means 5 minutes.
	Step time.Duration
	// Need says what one container would use if nothing held it back. It is called
	// once a step, and again after a restart or a resize within the step.
	Need func(Moment) Need

	// Template is the container's size before any sizing.
	Template recommender.Resources
	// Policy is the workload's [sizer.PolicyAnnotation], which is laid over the recommender's policy.
	Policy string
	// Replicas is the number of pods at the start. Zero means one, or the Autoscaler's least.
	Replicas int
	// Autoscaler, if not nil, changes that number.
	Autoscaler *Autoscaler
	// DaemonSet runs one pod on each node, in place of replicas.
	DaemonSet bool
	// Lifetime is after how long a pod is replaced. Zero means never.
	Lifetime time.Duration
	// Releases replace the pods, a quarter of them each step. The first revision is "v1".
	Releases []Release

	// Nodes is the cluster. Nil means nodes of one class, with room to spare.
	Nodes []Node
	// Neighbours, if not nil, returns the cores that other pods want on each node. They
	// take what nobody requests, use all of it, and keep it for as long as they want it.
	Neighbours func(elapsed time.Duration) float64
	// NodeKills is when a node runs out of memory, and kills the first pod's container whatever it uses.
	NodeKills []time.Duration
	// ResizeLag is how long a resize takes to reach the kubelet. Zero means no time.
	ResizeLag time.Duration
}

// Moment is what a container's need may depend on.
type Moment struct {
	// Elapsed counts from the scenario's start, and Uptime from the container's.
	Elapsed, Uptime time.Duration
	// Replica numbers the pod from zero. A pod's successor has the same number.
	Replica int
	// Replicas is how many pods share the load.
	Replicas int
	Revision string
	Node     Node
	// Size is what the container has now, and StartSize what it had when it started.
	Size, StartSize recommender.Resources
	// Random is from 0 to 1. It depends on the seed, the replica and the step
	// alone, so that runs under different policies meet the same load.
	Random float64
}

// Need is what a container would use during one step.
type Need struct {
	// CPU is in cores, and Memory is the working set in bytes.
	CPU, Memory float64
	// MemoryPeak is a peak between two samples, in bytes. It can kill, but is never observed.
	MemoryPeak float64
}

// Autoscaler is a Horizontal Pod Autoscaler on CPU.
type Autoscaler struct {
	MinReplicas, MaxReplicas int
	// TargetPercent is the usage that it aims for, as a share of the requests.
	TargetPercent int32
}

// Release is a rollout. A revision that has run before makes it a rollback.
type Release struct {
	At       time.Duration
	Revision string
}

// Node is one node of the cluster.
type Node struct {
	// Class is its instance type. Empty means that it is classed by size.
	Class string
	// CPU and Memory are what it offers to pods, in cores and bytes.
	CPU, Memory float64
	// From and Until are when it joins and leaves. A zero Until means never.
	From, Until time.Duration
}

func (n *Node) existsAt(elapsed time.Duration) bool {
	return elapsed >= n.From && (n.Until == 0 || elapsed < n.Until)
}
