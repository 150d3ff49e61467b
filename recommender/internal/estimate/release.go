package estimate

import (
	"cmp"
	"slices"

	"github.com/podfit/podfit/histogram"
)

// clearFall is the share of the usage before a release under which the release is
// taken to have lowered the need. A rise needs no such test: it is followed anyway.
const clearFall = 0.7

// wholeWeek is the days that a revision must have run for its quiet ones to be known.
// The last is that of the next release.
const wholeWeek = 7

// FollowRelease scales down what came before a release, if every day since has been
// clearly lower than its like before. Call it when a day has just ended. previousDay
// is that of the release before, or zero. It reports whether there was such a fall.
func (t *Track) FollowRelease(p *Profile, releaseDay, previousDay int32) bool {
	since, before := t.Days.split(releaseDay)
	// Of an old release too few days are left, and those may be the unusual ones.
	if len(since) == 0 || len(before) == 0 || (t.Days.Count == KeptDays && len(before) < wholeWeek) {
		return false
	}
	// An earlier revision that needed less says nothing of how far this release has fallen.
	compared := before
	if previous, earlier := split(before, previousDay); len(previous) >= wholeWeek || (len(previous) > 2 && lowest(previous[1:]) > highest(earlier[min(1, len(earlier)):])) {
		compared = previous
	}
	ratio := ratioOf(since, compared)
	if ratio >= clearFall || (len(compared) < wholeWeek && ratioOf(since, before) >= clearFall) || allIdle(since, compared[1:]) {
		return false
	}
	if t.Fall.Day != releaseDay || t.Fall.Scale == 0 {
		t.Fall = Fall{Day: releaseDay, Scale: 1, Returns: float32(min(clearFall*highest(since)/ratio, MaxValue))}
	}
	t.Fall.Scale *= float32(ratio)
	t.lower(p, before, ratio, max(highest(since), ratio*highest(before)))
	return true
}

// idleRange is how far the highest period of an idle day may be above the lowest.
const idleRange = 1.6

// allIdle reports whether each day has stayed at a level at which the container used to idle, as on days off.
func allIdle(since, before []DaySummary) bool {
	for _, day := range since {
		if !slices.ContainsFunc(before, func(old DaySummary) bool { return day.High <= idleRange*old.Low && day.Low >= clearFall*old.Low }) {
			return false
		}
	}
	return true
}

// Fall is the latest that was followed after a release. Scale is zero without one.
type Fall struct {
	// The days up to Day were multiplied by Scale.
	Day   int32
	Scale float32
	// Returns is the usage that shows the fall not to have lasted.
	Returns float32
}

// undoFall gives the days before a release their highs back, if usage returns before they would have ceased to count.
func (t *Track) undoFall() {
	fall := t.Fall
	if fall.Scale == 0 || t.Live.High < fall.Returns {
		return
	}
	t.Fall = Fall{}
	if t.Now().Day() > fall.Day+KeptDays {
		return
	}
	for _, days := range [...][]DaySummary{t.Days.Latest(KeptDays), t.Spikes} {
		for i := range days {
			if day := &days[i]; day.Day <= fall.Day {
				day.High, day.Low = min(day.High/fall.Scale, MaxValue), min(day.Low/fall.Scale, MaxValue)
			}
		}
	}
}

// ratioOf returns the most that any of the days since has reached of its like before.
func ratioOf(since, before []DaySummary) (ratio float64) {
	for _, day := range since {
		ratio = max(ratio, float64(day.High)/ordinaryHigh(before, day.Day))
	}
	return ratio
}

func lowest(days []DaySummary) float64 {
	return float64(slices.MinFunc(days, func(a, b DaySummary) int { return cmp.Compare(a.High, b.High) }).High)
}

// FollowRollback lowers what came before a rollback to the size that its revision
// had, if that is clearly less. Call it when a day has just ended.
func (t *Track) FollowRollback(p *Profile, rollbackDay int32, size float64) {
	since, before := t.Days.split(rollbackDay)
	// The size has a margin in it, which the estimator will add again.
	top := max(highest(since), size/Margin)
	if len(since) > 0 && top < clearFall*highest(before) {
		t.lower(p, before, 1, top)
	}
}

func (d *Days) split(day int32) (since, before []DaySummary) { return split(d.Latest(KeptDays), day) }

// split returns the days after the given one, and the rest.
func split(all []DaySummary, day int32) (since, before []DaySummary) {
	n := 0
	for n < len(all) && all[n].Day > day {
		n++
	}
	return all[:n], all[n:]
}

// ordinaryHigh is what a day would have reached without the release: no more than
// the median day, or than the same weekday. Without one, the lowest day stands in.
func ordinaryHigh(before []DaySummary, day int32) float64 {
	highs := make([]float32, 0, KeptDays)
	sameWeekday := make([]float32, 0, KeptDays)
	// The day of the release is left out where possible, as both revisions ran on it.
	for _, e := range before[min(1, len(before)-1):] {
		highs = append(highs, e.High)
		if (day-e.Day)%7 == 0 {
			sameWeekday = append(sameWeekday, e.High)
		}
	}
	slices.Sort(highs)
	if len(sameWeekday) == 0 {
		return float64(highs[0])
	}
	return float64(min(slices.Min(sameWeekday), highs[(len(highs)-1)/2]))
}

// lower scales the given days, and brings them and the histogram down to top.
func (t *Track) lower(p *Profile, days []DaySummary, scale, top float64) {
	share := float32(top / max(top, highest(days), p.Least))
	for i := range t.Spikes {
		t.Spikes[i].High *= share
	}
	t.Busy.Value *= share
	for i := range days {
		days[i].High = RoundedUp(min(float64(days[i].High)*scale, top))
		days[i].Low = min(days[i].Low*float32(scale), days[i].High)
	}
	top = p.bucketed(top)
	var above []float64
	for value := range t.Values.Descending() {
		if value > top {
			above = append(above, value)
		}
	}
	for _, value := range above {
		_ = t.Values.Move(value, top, histogram.MaxValue, t.Live.start().Time()) // all that the bucket holds
	}
	t.restartHysteresis(p)
}
