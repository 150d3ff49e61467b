package estimate

import "math"

const (
	// A load lasts once it has filled loadSteps steps of about stepSeconds each.
	loadSteps   = 3
	stepSeconds = 600
	// A step ends a little early, so that jitter does not make it a whole sample longer.
	shortestStep = 0.9 * stepSeconds
)

// Load finds the usage that one pod keeps up for half an hour: the lowest of three
// ten-minute means. A shorter burst is left out whole. Averaged in, it would call
// for a request that costs much and still does not cover it.
type Load struct {
	// Mean and Seconds describe the open step.
	Mean, Seconds float32
	// Before is the means of the steps before it, newest first.
	Before [loadSteps - 1]float32
}

// Add takes the usage of the next seconds. It returns the lasting load if that ends a step, or else zero.
func (l *Load) Add(value, seconds float64) (lasting float64) {
	l.Seconds += float32(seconds)
	l.Mean = max(0, l.Mean+(float32(value)-l.Mean)*(float32(seconds)/l.Seconds))
	if l.Seconds < shortestStep {
		return 0
	}
	// Samples that are far apart stand for several steps each.
	for range min(loadSteps, int(math.Round(float64(l.Seconds)/stepSeconds))) {
		lasting = float64(min(l.Mean, l.Before[0], l.Before[1]))
		l.Before = [...]float32{l.Mean, l.Before[0]}
	}
	l.Mean, l.Seconds = 0, 0
	return lasting
}
