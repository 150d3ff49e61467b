// Package vpastatus turns estimates into the targets and bounds of a
// VerticalPodAutoscaler's status. The example controller publishes them, and
// examples/compare counts the evictions that they cause.
//
// VPA's updater evicts a pod whose request is outside the bounds, and also one
// that is 12 hours old and 10% off the target. Wide bounds are therefore not
// enough: the target itself must move seldom.
package vpastatus

import (
	"math"

	"github.com/podfit/podfit/recommender"
)

// Resource holds what differs between CPU and memory. Amounts are cores or bytes.
type Resource struct {
	// unit is what amounts are rounded up to.
	unit float64
	// slack is too little to evict a pod for. A raise adds half of it.
	slack float64
	// room is added to each new target, or a small container would be evicted for every megabyte that it grows.
	room float64
	// shortfall is the share of the estimate by which a target may lie under it, and lack the amount.
	shortfall, lack float64
	// lowerShare is the lower bound's share of the target.
	lowerShare float64
}

// CPU returns the rule for CPU, of which a shortage only slows a container.
func CPU() Resource {
	return Resource{unit: 0.001, slack: 0.025, shortfall: 0.2, lack: 0.005, lowerShare: 0.5}
}

// Memory returns the rule for memory, under which any raise makes a pod due at once.
func Memory() Resource {
	return Resource{unit: 1 << 20, slack: 64 << 20, room: 32 << 20, lowerShare: 0.9}
}

const (
	// leastRaise keeps a need that creeps up from evicting at every step.
	leastRaise = 1.15
	// mostExcess is how many times the estimate a target may be before it falls.
	mostExcess = 1.3
	// upperShare is the upper bound's multiple of the target.
	upperShare = 2
)

// Target returns the target that follows the published one. For both, zero means none.
func (r Resource) Target(e *recommender.Estimate, published float64) float64 {
	switch {
	case e.Status != recommender.StatusReady:
		return 0
	case published == 0, !e.RaiseOnly && published > max(e.Upper, e.Target*mostExcess+r.slack):
		return r.roundUp(e.Target + r.room)
	case published < min(e.Lower, e.Target*(1-r.shortfall), e.Target-r.lack):
		return r.roundUp(max(e.Target+r.room, published*leastRaise+r.slack/2))
	}
	return published
}

// Bounds depend on the target alone, so that a status changes only when that does.
func (r Resource) Bounds(target float64) (lower, upper float64) {
	return r.roundUp(target * r.lowerShare), r.roundUp(target * upperShare)
}

func (r Resource) roundUp(amount float64) float64 {
	const noise = 1e-6 // a float holds 70m as a little more or less
	return max(0, math.Ceil(amount/r.unit-noise)) * r.unit
}
