package simulate

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
)

// Scenario is a cluster, and what happens to it. It needs a Duration, and either
// Workloads or a Need. Its times count from Start.
type Scenario struct {
	// Name is for reports and errors. Empty means "app".
	Name string
	// Description is one sentence, for a report.
	Description string
	// Start is the date at which it begins. Zero means a Monday at midnight UTC.
	Start    time.Time
	Duration time.Duration
	// Step is the time between samples, from 15 seconds to an hour. Zero means 5 minutes.
	Step time.Duration
	// Warmup is the time at the start that the [Result] leaves out.
	Warmup time.Duration

	Workloads []Workload

	// Need and the fields down to Releases are short for a first workload that has the
	// scenario's name and one container. [Workload] and [Container] describe them.
	Need       func(Moment) Need
	Template   recommender.Resources
	Policy     string
	Replicas   int
	Autoscaler *Autoscaler
	DaemonSet  bool
	Lifetime   time.Duration
	Releases   []Release

	// Nodes come and go at their own times, whatever the pods need. Without Nodes
	// and NodeTypes there are nodes of one class, with room to spare.
	Nodes []Node
	// NodeTypes is what a provisioner may add for pods that fit nowhere.
	NodeTypes []Node
	// ConsolidateAfter is for how long no pod must have come to or left one of the
	// provisioner's nodes before it tries to do without it. Zero means an hour.
	ConsolidateAfter time.Duration
	// Full stands for a busy cluster. Each hour, other pods take all the CPU and memory
	// that nobody requests. They keep it, and use 80 to 85% of it.
	Full bool
	// Neighbours, if not nil, returns the cores that other pods want on each node. They
	// take what nobody requests, use all of it, and keep it for as long as they want it.
	Neighbours func(elapsed time.Duration) float64
	// NodeKills is when the kernel kills the first workload's first container, whatever it uses.
	NodeKills []time.Duration
	// ResizeLag is how long a resize takes to reach the kubelet. Zero means no time.
	ResizeLag time.Duration
	// Admission, if not nil, is a validating policy. It sees each new pod after the
	// sizer, and refuses it with an error. It must not change the pod.
	Admission func(*corev1.Pod) error
	// PauseAt is when the sizer is paused for good. Zero means never.
	PauseAt time.Duration
}

// Node is one node, or a type of node.
type Node struct {
	// Class is its instance type. Empty means that it is classed by size.
	Class string
	// CPU and Memory are what it offers to pods, in cores and bytes.
	CPU, Memory float64
	// SystemCPU and SystemMemory are the rest of its capacity, which pods cannot have.
	SystemCPU, SystemMemory float64
	// Pods is the most pods that it runs. Zero means 110.
	Pods int
	// Price is for an hour, in any currency.
	Price float64
	// From and Until are when it joins and leaves. A zero Until means never. A type has neither.
	From, Until time.Duration
}

// Moment is what a container's need may depend on.
type Moment struct {
	// Elapsed counts from the scenario's start, and Uptime from the container's.
	Elapsed, Uptime time.Duration
	// Replica numbers the pod from zero, or is the index of its [Span] or, in a
	// DaemonSet, of its node. A pod's successor has the same number.
	Replica int
	// Replicas is how many pods share the load.
	Replicas int
	Revision string
	Node     Node
	// Size is what the container has now, and StartSize what it had when it started.
	Size, StartSize recommender.Resources
	// Random is from 0 to 1. It depends on the seed, the workload, the replica and the
	// step alone, so that runs under different policies meet the same load.
	Random float64
}

// Need is what a container would use during one step.
type Need struct {
	// CPU is in cores. Memory is in bytes, and is what the kernel cannot take back.
	CPU, Memory float64
	// MemoryPeak is a peak between two samples, in bytes. It can kill, but is never observed.
	MemoryPeak float64
	// PageCache is how many bytes of files it would keep in memory. It gets what its limit
	// and its node leave free. That shows in the working set, and never kills or evicts.
	PageCache float64
	// IdleCache is page cache that it has stopped reading. That is outside the working
	// set, and only keeps the kubelet from lowering the limit.
	IdleCache float64
	// ExitCode, unless zero, makes the container crash with it.
	ExitCode int32
}
