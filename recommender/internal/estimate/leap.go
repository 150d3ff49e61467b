package estimate

import "github.com/podfit/podfit/recommender/internal/timeline"

const (
	// leapPeriods is the longest jump of the present that is believed at once.
	leapPeriods = 6
	// MaxDoubt is how many periods must follow a longer one before it is believed.
	MaxDoubt = 4
)

// Leap is a jump of the present that may have been a wrong clock rather than a
// gap. The first sample of all is one too.
type Leap struct {
	// From is the period that was open before; zero if none was.
	From int32
	// Doubt is how many more periods must follow. It is zero once the leap is believed.
	Doubt uint8
}

// skipped reports whether a period lies in the time that a doubted leap passed over.
// A sample from there takes the present back.
func (l Leap) skipped(period int32) bool { return l.Doubt > 0 && period >= l.From }

// Now is the start of the open period or, while a leap is in doubt, of the one before the leap.
func (t *Track) Now() timeline.Instant {
	if t.Leap.Doubt > 0 && t.Leap.From > 0 {
		return timeline.PeriodStart(t.Leap.From)
	}
	return t.Live.start()
}

func (t *Track) movePresent(p *Profile, next int32) {
	switch jump := next - t.Live.Period; {
	case jump > leapPeriods:
		t.Leap = Leap{From: t.Live.Period, Doubt: MaxDoubt}
	case jump < 0:
		t.takeBackLeap(p, timeline.PeriodStart(next))
	case t.Leap.Doubt > 0:
		t.Leap.Doubt--
	}
}

// takeBackLeap dates what was observed since the leap to now. Left in the future,
// it would pass for the latest usage until that time came.
func (t *Track) takeBackLeap(p *Profile, now timeline.Instant) {
	t.Days.pullBack(now.Day())
	if t.Leap.From == 0 {
		// After any earlier sample, the caller has kept the weight from being dated far ahead.
		_ = t.Values.Redate(t.Live.start().Time(), now.Time(), p.HalfLife)
	}
	t.Leap = Leap{}
}
