package recommender

import (
	"iter"
	"time"

	"github.com/podfit/podfit/recommender/internal/trend"
)

// Recommendation is what one container should request.
type Recommendation struct {
	// CPU is in cores, rounded up to whole millicores.
	CPU Estimate
	// Memory is in whole bytes.
	Memory Estimate
}

// Estimate is the answer for one resource, with its explanation.
type Estimate struct {
	Status Status
	// Target is the value to request. A request from Lower to Upper is near
	// enough to leave alone. 0 < Lower <= Target <= Upper where [Estimate.Known].
	Lower, Target, Upper float64
	// Basis is whose history the answer comes from.
	Basis Basis
	// Driver is what in that history set the level.
	Driver Driver
	// History is how much data stands behind the answer: the time that its
	// samples cover, summed over pods.
	History time.Duration
	// Trend is the curve that a prediction was read from; zero for other bases.
	// A young one counts only in part, so Target may lie below it, and is then RaiseOnly.
	Trend Trend
	// OOMFloor is the least memory request that recent OOM kills call for, in
	// bytes, whether or not it raised Target; zero without any.
	OOMFloor float64
	// OOMLimit is the least memory limit that they call for: a step above the
	// limit that was hit. It is OOMFloor or more.
	OOMLimit float64
	// StartupPeak is the most that the latest starts took; zero if none was seen.
	// No limit should go under it. CPU's Target weighs it only by the little time that it lasts.
	StartupPeak float64
	// Ceiling is the most that a memory limit may be raised to, or without a limit
	// the most that kills raise the request to; zero if it is not known.
	Ceiling float64
	// Adjustments lists the bounds that changed Target.
	Adjustments Adjustments

	// RaiseOnly means that Target may raise a request or a limit but must not lower
	// one: it rests on too short a history, on a young trend, or on a kill alone.
	RaiseOnly bool
	// Throttled means that CPU has lately been held back by its limit.
	Throttled bool
	// FollowsBound means that memory fills whatever it is given, as a heap or a
	// cache does. Target then holds its value, since usage says nothing of need.
	FollowsBound bool
	// Leaking means that memory climbs with uptime, as a leak does.
	Leaking bool
	// AtCeiling means that the container needs more than Ceiling, which a person should look at.
	AtCeiling bool
	// NoClockHistory means that the policy has CPU follow the clock, but no usage has been
	// observed under such a policy. Target is then one size for all hours.
	NoClockHistory bool
}

// Known reports whether Lower, Target and Upper hold values.
func (e Estimate) Known() bool {
	return e.Status == StatusReady || e.Status == StatusInsufficient
}

// Status says whether an [Estimate] can be acted on.
type Status uint8

const (
	// StatusNoData means that nothing is known. Keep the current request.
	StatusNoData Status = iota
	// StatusUncontrolled means that the policy leaves this resource alone.
	StatusUncontrolled
	// StatusInsufficient means that the values rest on too little to act on:
	// less than the policy's minimum history, a job of which no run has ended, or pods
	// that were mostly seen only once, whose peaks were probably missed. Keep the current request.
	StatusInsufficient
	// StatusReady means that Target can be requested.
	StatusReady
)

func (s Status) String() string {
	switch s {
	case StatusUncontrolled:
		return "uncontrolled"
	case StatusInsufficient:
		return "insufficient-data"
	case StatusReady:
		return "ready"
	default:
		return "no-data"
	}
}

// Basis names the history that an [Estimate] comes from.
type Basis string

const (
	// BasisWorkload is all the workload's pods together.
	BasisWorkload Basis = "workload"
	// BasisClass is the pods on nodes of the same class.
	BasisClass Basis = "class"
	// BasisNode is the pods on the same node.
	BasisNode Basis = "node"
	// BasisPod is the pods of the same name, in a StatefulSet that is keyed by pod.
	BasisPod Basis = "pod"
	// BasisTrendCores is a prediction: in other classes, need follows node cores.
	BasisTrendCores Basis = "trend-cores"
	// BasisTrendMemory is a prediction: in other classes, need follows node memory.
	BasisTrendMemory Basis = "trend-memory"
	// BasisFlat is a prediction: in other classes, need follows neither.
	BasisFlat Basis = "flat"
	// BasisOneSize is a prediction without a trend, because the container has
	// been seen on nodes of one size only, or of one number of cores or one amount of
	// memory that this node exceeds.
	BasisOneSize Basis = "one-size"
)

func (b Basis) predicted() bool {
	return b != BasisWorkload && b != BasisClass && b != BasisNode && b != BasisPod
}

// Driver names the part of the history that set an [Estimate]'s level.
type Driver string

const (
	// DriverUsage is the distribution of usage, or for memory of its peaks.
	DriverUsage Driver = "usage"
	// DriverRise is the last few hours, which were above that distribution.
	DriverRise Driver = "rise"
	// DriverRecurring is a load that returns on most days or every week.
	DriverRecurring Driver = "recurring"
	// DriverPercentile is the policy's plain percentile.
	DriverPercentile Driver = "percentile"
	// DriverHPA is a pod's usage in the busy hours, divided by the policy's HPA target.
	DriverHPA Driver = "hpa"
	// DriverOOM is an OOM kill.
	DriverOOM Driver = "oom"
	// DriverClock is what the coming hours have needed on past days.
	DriverClock Driver = "clock"
	// DriverHold is the request that usage was found to follow; see [Estimate.FollowsBound].
	DriverHold Driver = "hold"
	// DriverRelease is the size that a revision had before, now that it has come back.
	DriverRelease Driver = "release"
)

// Trend is need as a function of node size, which is in cores or in bytes as the
// [Basis] says: Intercept + Slope × size^Exponent.
type Trend struct {
	Intercept, Slope float64
	// Exponent is 1 for a straight line, and less where need grows ever more slowly.
	Exponent float64
}

// At returns the need on a node of the given size, without a margin for doubt.
func (t Trend) At(size float64) float64 {
	return trend.Curve(t).At(size)
}

// Bound is a limit that can change a target.
type Bound uint8

const (
	// BoundOOM is the floor that OOM kills set.
	BoundOOM Bound = iota
	// BoundFloor is the least that podfit recommends: 1m or 4Mi.
	BoundFloor
	// BoundMin is the policy's minimum.
	BoundMin
	// BoundMax is the policy's maximum.
	BoundMax
	// BoundNode is the policy's share of the node, or else all of the node.
	BoundNode
	// BoundCeiling is [Estimate.Ceiling].
	BoundCeiling
	boundCount
)

func (b Bound) String() string {
	if b >= boundCount {
		return "unknown"
	}
	return [boundCount]string{"oom", "floor", "min", "max", "node", "ceiling"}[b]
}

// Adjustments is the bounds that changed a target. It has a fixed size, so
// that recommending allocates nothing.
type Adjustments struct {
	before  [boundCount]float64
	applied [boundCount]bool
}

// All yields each bound that changed the target, with the target before it.
func (a Adjustments) All() iter.Seq2[Bound, float64] {
	return func(yield func(Bound, float64) bool) {
		for bound := range boundCount {
			if a.applied[bound] && !yield(bound, a.before[bound]) {
				return
			}
		}
	}
}
