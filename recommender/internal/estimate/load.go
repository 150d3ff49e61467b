package estimate

// A load lasts once it has filled loadSteps steps. Any hour holds that many whole ones.
const loadSteps, stepSeconds = 3, 900

// Load finds the usage that one pod keeps up for 45 minutes: the lowest of three
// quarter-hour means. A shorter burst is left out whole. Averaged in, it would call
// for a request that costs much and still does not cover it.
type Load struct {
	// Mean and Seconds describe the open step.
	Mean, Seconds float32
	// Before is the means of the steps before it, newest first.
	Before [loadSteps - 1]float32
}

// Add takes the usage of the next seconds. It returns the highest lasting load of the steps that this ends, or else zero.
func (l *Load) Add(value, seconds float64) (lasting float64) {
	for left := float32(seconds); left > 0; {
		if room := stepSeconds - l.Seconds; left < room {
			l.fill(float32(value), left)
			break
		} else if room > 0 {
			l.fill(float32(value), room)
			left -= room
		}
		lasting = max(lasting, float64(min(l.Mean, l.Before[0], l.Before[1])))
		*l = Load{Before: [...]float32{l.Mean, l.Before[0]}}
	}
	return lasting
}

func (l *Load) fill(value, seconds float32) {
	l.Seconds += seconds
	l.Mean = max(0, l.Mean+(value-l.Mean)*(seconds/l.Seconds))
}
