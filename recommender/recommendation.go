package recommender

import (
	"iter"
	"time"

	"github.com/podfit/podfit/recommender/internal/trend"
)

// Recommendation is what one container should request.
type Recommendation struct {
	// CPU is in cores, rounded up to whole millicores.
	CPU Estimate `json:"cpu"`
	// Memory is in whole bytes.
	Memory Estimate `json:"memory"`
}

// Estimate is the answer for one resource, with its explanation. To act on it, call [Estimate.Request].
type Estimate struct {
	Status Status `json:"status"`
	// Target is the value that history calls for. A request from Lower to Upper is near
	// enough to leave alone. 0 < Lower <= Target <= Upper where [Estimate.Known].
	Lower  float64 `json:"lower,omitzero"`
	Target float64 `json:"target,omitzero"`
	Upper  float64 `json:"upper,omitzero"`
	// Basis is whose history the answer comes from.
	Basis Basis `json:"basis,omitzero"`
	// Driver is what in that history set the level.
	Driver Driver `json:"driver,omitzero"`
	// History is how much data stands behind the answer: the time that its
	// samples cover, summed over pods.
	History time.Duration `json:"-"`
	// Observed is for how long the container has been seen in any pod, to within half an hour.
	Observed time.Duration `json:"-"`
	// ReadyIn is how much more must be observed before Target may lower a request; zero if
	// nothing. A job is ready sooner if enough of its runs end.
	ReadyIn time.Duration `json:"-"`
	// Limit is the least limit that the container should have, for its kills, its starts and its
	// growth; zero for none. Raise a limit to it. One that was raised may fall to it, or to the template's.
	Limit float64 `json:"limit,omitzero"`
	// Trend is the curve that a prediction was read from; zero for other bases.
	// A young one counts only in part, so Target may lie below it, and is then RaiseOnly.
	Trend Trend `json:"trend,omitzero"`
	// OOMFloor is the least memory request that recent OOM kills call for, in
	// bytes, whether or not it raised Target; zero without any.
	OOMFloor float64 `json:"oomFloor,omitzero"`
	// OOMLimit is the least memory limit that they call for: a step above the
	// limit that was hit. It is OOMFloor or more.
	OOMLimit float64 `json:"oomLimit,omitzero"`
	// StartupPeak is the most that the latest starts took; zero if none was seen.
	// No limit should go under it. CPU's Target weighs it only by the little time that it lasts.
	StartupPeak float64 `json:"startupPeak,omitzero"`
	// Ceiling is the most that a limit or a request is raised to; zero if it is not known. Only the
	// request of a container without a limit passes it, for usage that it has on most days or on a schedule.
	Ceiling float64 `json:"ceiling,omitzero"`
	// PageCache is the bytes of the latest working set that were left out of the need
	// as page cache; zero if none were, or no sample had a [Sample.RSS].
	PageCache float64 `json:"pageCache,omitzero"`
	// Adjustments lists the bounds that changed Target.
	Adjustments Adjustments `json:"adjustments,omitzero"`

	// RaiseOnly means that Target may raise a request or a limit but must not lower
	// one: it rests on too short a history, on a young trend, or on a kill alone.
	RaiseOnly bool `json:"raiseOnly,omitzero"`
	// NewTemplate means that the template has changed, and a week has yet to be seen under it. It is a floor
	// for Lower, Target and Upper if it was raised, and a cap if it was lowered. Give the container its limit too.
	NewTemplate bool `json:"newTemplate,omitzero"`
	// Setback means that a pod has failed with less than its template, which is for now the
	// floor of Lower and Target. Give the container at least its limit too.
	Setback bool `json:"setback,omitzero"`
	// Starved means that a pod has lately been starved of CPU. The estimate is then
	// RaiseOnly, so that the pod's successor keeps its template's request.
	Starved bool `json:"starved,omitzero"`
	// StartUnseen means that no start of the container has been observed, so no limit should be lowered.
	StartUnseen bool `json:"startUnseen,omitzero"`
	// Throttled means that CPU has lately been held back by its limit.
	Throttled bool `json:"throttled,omitzero"`
	// FollowsBound means that memory fills whatever it is given, as a heap or a
	// cache does. Target then goes back towards the template, since usage says nothing of need.
	FollowsBound bool `json:"followsBound,omitzero"`
	// Leaking means that memory climbs with uptime, as a leak does.
	Leaking bool `json:"leaking,omitzero"`
	// Unlike means that the memory of the pods behind the answer differs many times over, so that one size suits few of them.
	Unlike bool `json:"unlike,omitzero"`
	// AtCeiling means that the container needs more than Ceiling, which a person should look at.
	AtCeiling bool `json:"atCeiling,omitzero"`
	// NoClockHistory means that the policy has CPU follow the clock, but no usage has been
	// observed under such a policy. Target is then one size for all hours.
	NoClockHistory bool `json:"noClockHistory,omitzero"`
}

// Request returns what a container that requests current may request, in cores or bytes. That is current
// while the estimate is not ready, may only raise, or has current in its range. Otherwise it is Target.
func (e Estimate) Request(current float64) float64 {
	if e.Status != StatusReady || (current >= e.Lower && (current <= e.Upper || e.RaiseOnly)) {
		return current
	}
	return e.Target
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
	// StatusReady means that Target can be requested, unless it is [Estimate.RaiseOnly] and lower.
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
	// DriverRuns is the highest peak of a job's latest runs.
	DriverRuns Driver = "runs"
	// DriverOOM is an OOM kill.
	DriverOOM Driver = "oom"
	// DriverClock is what the coming hours have needed on past days.
	DriverClock Driver = "clock"
	// DriverHold is the size that is kept for usage that follows its bound; see [Estimate.FollowsBound].
	DriverHold Driver = "hold"
	// DriverRelease is the size that a revision had before, now that it has come back or runs beside a newer one.
	DriverRelease Driver = "release"
)

// Trend is need as a function of node size, which is in cores or in bytes as the
// [Basis] says: Intercept + Slope × size^Exponent.
type Trend struct {
	Intercept float64 `json:"intercept,omitzero"`
	Slope     float64 `json:"slope,omitzero"`
	// Exponent is 1 for a straight line, and less where need grows ever more slowly.
	Exponent float64 `json:"exponent,omitzero"`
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
	// BoundFloor is the least that podfit recommends: 4Mi, and 10m or the template's request
	// if that is lower. For a container of no known size it is 1m.
	BoundFloor
	// BoundMin is the policy's minimum.
	BoundMin
	// BoundMax is the policy's maximum.
	BoundMax
	// BoundNode is the policy's share of the node, or else all of the node.
	BoundNode
	// BoundCeiling is [Estimate.Ceiling].
	BoundCeiling
	// BoundTemplate is a template that has changed, as in [Estimate.NewTemplate], or its memory limit where that is near enough.
	BoundTemplate
	// BoundSetback is the template, after a failure; see [Estimate.Setback].
	BoundSetback
	boundCount
)

func (b Bound) String() string {
	if b >= boundCount {
		return "unknown"
	}
	return [boundCount]string{"oom", "floor", "min", "max", "node", "ceiling", "template", "setback"}[b]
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
