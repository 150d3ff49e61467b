package estimate

const (
	// An HPA keeps usage within its tolerance of the target, which is 10% unless it is set wider, and whole
	// replicas leave it lower still. Usage from busyLow to busyHigh of the busy load thus says nothing new.
	busyLow, busyHigh = 0.7, 1.5
	// busyPeriods is eight days, which spans a weekend and a weekly load.
	busyPeriods = recentDays * dayPeriods
)

// Busy is the mean usage of a pod in the busiest hour of late. An HPA adds replicas
// until usage is back at its target, so a request that chased this figure would
// drift to an end of the replica range. It moves only when it is clearly wrong.
type Busy struct {
	// Value is zero until two periods have closed.
	Value float32
	// Previous is the mean of the last closed period.
	Previous float32
	// Quiet counts the periods since usage came near Value, and Next is their busiest hour.
	Next  float32
	Quiet uint16
}

// add takes the mean of a period that has closed.
func (b *Busy) add(mean float32) {
	// The lower of two periods leaves out the minutes in which the HPA catches up.
	hour := min(mean, b.Previous)
	b.Previous, b.Next = mean, max(b.Next, hour)
	b.Quiet++
	switch {
	case hour > b.Value*busyHigh, b.Quiet > busyPeriods:
		*b = Busy{Value: b.Next, Previous: mean}
	case hour >= b.Value*busyLow:
		b.Next, b.Quiet = 0, 0
	}
}

// busyQuantile stands in for the busy hours in a history that came without them.
const busyQuantile = 0.9

// SeedBusy takes the busy load from the histogram, for a summary or an old record.
func (t *Track) SeedBusy() { t.Busy.Value = max(t.Busy.Value, float32(t.Quantile(busyQuantile))) }

func (t *Track) busy() float64 {
	if t.Busy.Value == 0 {
		return t.Quantile(busyQuantile)
	}
	return float64(t.Busy.Value)
}
