package recommender

import "time"

// Observer takes usage from a source such as a trace or Prometheus.
// A [Recommender] is one.
type Observer interface {
	Observe(c Container, s Sample) error
	ObserveOOM(c Container, kill OOMKill) error
}

// Reading is a value that may be missing. The zero Reading is missing, which
// is not the same as a measured zero. See also [Dropped.NotValid].
type Reading struct {
	Value float64
	Valid bool
}

// Measured returns a Reading that holds value.
func Measured(value float64) Reading {
	return Reading{Value: value, Valid: true}
}

func (r Reading) lacksValid() bool { return !r.Valid && r.Value != 0 }

// Sample is one container's usage over a stretch of time that ends at Time.
type Sample struct {
	Time time.Time
	// Window is the length of that stretch, and so the sample's weight. Zero
	// means the time since the pod's last sample. An hour counts at most.
	Window time.Duration
	// CPU is the mean over the window, in cores.
	CPU Reading
	// Memory is the working set in bytes, at best its peak in the window.
	Memory Reading
	// RSS is the memory in bytes without page cache, if the source has it. The working
	// set then counts only up to a little above it; see [Estimate.PageCache].
	RSS Reading
	// Uptime is how long the container had been running at Time; zero if unknown.
	// With it, CPU in the first two minutes is reported apart, as [Estimate.StartupPeak].
	Uptime time.Duration
	// CPULimit is the container's limit in cores; zero if none or unknown.
	// Usage that is pinned at the limit counts as a lower bound on the need.
	CPULimit float64
	// MemoryLimit is the container's limit in bytes; zero if none or unknown.
	// It stands in for the limit of an [OOMKill] that does not state one.
	MemoryLimit float64
	// CPURequest and MemoryRequest are the container's requests, in cores and
	// bytes; zero if none or unknown. They show usage that follows its request.
	CPURequest, MemoryRequest float64
	// CPUThrottled is the share of the window's CFS periods in which the container
	// was throttled, from 0 to 1; zero if none or unknown.
	CPUThrottled float64
	// Revision is any text that changes with a release, such as the image; empty
	// if unknown. It must not change with a resize.
	Revision string
	// Template is what the pod's own template gave the container; zero if unknown.
	Template Resources
	// Failing marks a container that is crash-looping or not ready. Its usage
	// may raise an answer, but lowers none and is not time seen.
	Failing bool
	// Failed reports a failure at Time: a kill, a crash loop, a failed start, an eviction, or
	// a pod that was refused or cannot be placed. The readings may be missing. Each resource
	// whose request or limit is under Template's goes back there; see [Estimate.Setback].
	// A repeat changes nothing, and neither does another pod that fails meanwhile.
	Failed bool
	// Starved marks a container that a busy node has held for some time to a CPU
	// request under Template's, so that its usage hides its need; see [Estimate.Starved].
	Starved bool
	// WholeRun marks a whole run of a job, which ended at Time: CPU is its mean,
	// and Memory its exact peak.
	WholeRun bool
	// Policy is laid over the workload's for this sample. Nil means no change. Only
	// KeyBy and FollowClock are read, since they decide what history is kept.
	Policy *Policy
}

// OOMKill is one death of a container for lack of memory. Its pod, container
// and time identify it, so it counts once however often it is observed.
type OOMKill struct {
	Time time.Time
	// Limit is the memory limit that the container had then, in bytes. Zero
	// means none or unknown.
	Limit float64
	// Suspected marks an exit with code 137 that was not reported as an OOM kill. It
	// counts only if the pod was sampled at 90% of its limit or more on that day.
	Suspected bool
	// Revision, Template and Policy are as in [Sample]. Without them, the kill is of the pod's
	// last sampled revision, and of the latest template.
	Revision string
	Template Resources
	Policy   *Policy
}

// Summary is history that comes as distributions, not as samples.
type Summary struct {
	// From and To are the times of the first and the last sample.
	From, To time.Time
	// CPU is the distribution of usage, in cores.
	CPU []WeightedValue
	// MemoryPeaks is the distribution of the pods' daily peaks, in bytes.
	MemoryPeaks []WeightedValue
}

// WeightedValue is one point of a distribution. Weights are relative.
type WeightedValue struct {
	Value, Weight float64
}
