package recommender

import "time"

// profile is all that differs between estimating CPU and estimating memory.
// docs/estimator.md tells how the values were chosen.
type profile struct {
	// least is the smallest answer, and unit the number of steps in a core or a byte.
	least, unit float64
	halfLife    time.Duration

	// overrunPrice weighs running over against slack, and maxOverrun bounds it; see
	// cheapestLevel. Memory needs no bound, as it never goes under its recent peak.
	overrunPrice, maxOverrun float64
	// The level gets margin, plus volatilityMargin times the root of the values'
	// relative deviation, plus youthMargin times the track's youth.
	margin, volatilityMargin, youthMargin float64
	// medianMargin times the median is what leaves a steady container room.
	medianMargin float64

	// A held answer moves to headroom times the need, and up by leastStep or more.
	headroom, leastStep float64

	// classTrust and nodeTrust are the periods after which a level stands alone.
	classTrust, nodeTrust uint32
	// An inherited load counts once it is inheritAbove times the level's own need.
	inheritAbove float64
}

var profiles = [resourceCount]profile{
	cpu: {
		least: 0.001, unit: 1000, halfLife: 48 * time.Hour,
		overrunPrice: 20, maxOverrun: 0.08,
		margin: 1, volatilityMargin: 0, youthMargin: 0,
		medianMargin: 1.25,
		headroom:     1, leastStep: 1,
		classTrust: 12, nodeTrust: 56, inheritAbove: 1.5,
	},
	memory: {
		least: 4 << 20, unit: 1, halfLife: 120 * time.Hour,
		overrunPrice: 30, maxOverrun: 1,
		margin: 1.04, volatilityMargin: 0.3, youthMargin: 0.15,
		medianMargin: 0,
		headroom:     1.02, leastStep: 1.11,
		classTrust: 12, nodeTrust: 24, inheritAbove: 1.15,
	},
}

// counted returns a value as it goes into a histogram. Those far under the least
// answer share a bucket, so that an idle container does not stretch it.
func (p *profile) counted(value float64) float64 {
	if lowest := p.least / 4; value < lowest {
		return lowest
	}
	return value
}
