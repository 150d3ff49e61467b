package recommender

import (
	"iter"
	"time"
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
	Trend Trend
	// OOMFloor is the least memory that recent OOM kills call for, in bytes,
	// whether or not it raised Target; zero without any.
	OOMFloor float64
	// StartupPeak is the most CPU that recent starts took, in cores; zero if
	// none was seen. Target weighs it only by the little time that it lasts.
	StartupPeak float64
	// Adjustments lists the bounds that changed Target.
	Adjustments Adjustments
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
	// less than the policy's minimum history, or pods that were mostly seen
	// only once, whose peaks were probably missed. Keep the current request.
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
	return b != BasisWorkload && b != BasisClass && b != BasisNode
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
	// DriverHPA is typical usage divided by the policy's HPA target.
	DriverHPA Driver = "hpa"
	// DriverOOM is an OOM kill.
	DriverOOM Driver = "oom"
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
	return t.Intercept + t.Slope*power(size, t.Exponent)
}

// Bound is a limit that can change a target. Bounds apply in this order.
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
	boundCount
)

func (b Bound) String() string {
	if b >= boundCount {
		return "unknown"
	}
	return [boundCount]string{"oom", "floor", "min", "max", "node"}[b]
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
