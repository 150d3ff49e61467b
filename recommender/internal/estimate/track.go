package estimate

import (
	"math"

	"github.com/podfit/podfit/histogram"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// Track is one resource's history at one level. Its fields are exported for the
// record's sake; only its methods change them.
type Track struct {
	// Live follows the newest samples.
	Live OpenPeriod
	// Late follows any backfill, and is nil without one.
	Late *OpenPeriod
	// Hours is nil until a sample asks for it.
	Hours *Hours
	// Seconds is the time covered, summed over pods. It does not decay.
	Seconds float64
	// Samples counts them all, and Pods those that were a pod's first.
	Samples, Pods uint64
	// Values holds usage, or each pod's daily peaks, weighted by time.
	Values histogram.Histogram
	Days   Days
	// Periods counts the periods that samples have covered. It measures trust, so a gap costs none.
	Periods    uint32
	Fall       Fall
	Hysteresis Hysteresis
	Busy       Busy
	Spikes     Spikes
}

// Sample is the part of a pod's sample that has not been counted before.
type Sample struct {
	At             timeline.Instant
	Value, Seconds float64
	// High is what the sample shows that its pod must be given: its value for a resource
	// that is sized by peaks, and for any other the [Load] that has lasted.
	High float64
	// FollowClock has the track keep its [Hours] from now on.
	FollowClock bool
	// First is true for a pod's first sample, unless that is all there is to know of the pod.
	First bool
	// Weight is what the sample puts into the histogram.
	Weight Weight
}

// Weight adds time to a histogram at Value. For a resource that is sized by peaks
// that is the pod's peak of the day, and a new one takes the day's earlier time with it.
type Weight struct {
	Value float64
	// At dates the weight for its decay.
	At timeline.Instant
	// EarlierSeconds, if any, move up from EarlierValue.
	EarlierValue, EarlierSeconds float64
}

// Add counts a sample. If it opens a period, the estimator first takes a step.
func (t *Track) Add(p *Profile, s *Sample) {
	period := s.At.Period()
	open := &t.Live
	if period < t.Live.Period-1 {
		if t.Late == nil {
			t.Late = new(OpenPeriod)
		}
		open = t.Late
	}
	if !open.takes(period) {
		t.nextPeriod(p, open, s)
	}
	t.raiseDay(s.At, s.High)
	open.add(s)
	if s.FollowClock && t.Hours == nil {
		t.Hours = new(Hours)
	}
	if t.Hours != nil {
		t.addToHours(p, open, s)
	}
	t.Seconds += s.Seconds
	t.Samples++
	if s.First {
		t.Pods++
	}
	t.Weigh(p, &s.Weight, s.Seconds)
}

// Opens reports whether a sample at the given time would move the present on to a new period.
func (t *Track) Opens(at timeline.Instant) bool { return at.Period() > t.Live.Period && t.Known() }

func (t *Track) nextPeriod(p *Profile, open *OpenPeriod, first *Sample) {
	next := first.At.Period()
	if open.Seconds > 0 {
		t.Days.notePeriod(open.start().Day(), open.High)
		if open == &t.Live {
			t.undoFall()
			t.Busy.add(open.mean())
			t.Spikes.update(&t.Days, open.start().Day())
		} else {
			t.Spikes.backfill(&t.Days, DaySummary{Day: open.start().Day(), High: open.High}, t.Now().Day())
		}
		t.reconsider(p)
	}
	if open == &t.Live && t.Hours != nil && hourOf(next) != hourOf(open.Period) {
		t.closeHour(hourOf(next))
	}
	*open = OpenPeriod{Period: next}
	// An hourly sample stands for two periods.
	t.age(p, max(1, uint32(first.Seconds/timeline.Period.Seconds())))
}

// Now is the start of the open period.
func (t *Track) Now() timeline.Instant { return t.Live.start() }

// Rewind has a track that is ahead of now go on from there, and reports whether it was.
// With redate, its weights move back as far.
func (t *Track) Rewind(p *Profile, now timeline.Instant, redate bool) bool {
	if t.Live.Period <= now.Period()+1 {
		return false
	}
	if redate {
		_ = t.Values.Redate(t.Now().Time(), timeline.PeriodStart(now.Period()).Time(), p.HalfLife) // the profile's is valid
	}
	t.Live.Period = max(0, now.Period()-1)
	return true
}

// Correct moves what a wrong clock has dated.
func (t *Track) Correct(c timeline.Correction) {
	t.Fall.Day = c.Day(t.Fall.Day)
	for d := &t.Days; d.Count > 0 && d.Entries[0].Day != c.Day(d.Entries[0].Day); {
		high := d.Entries[0].High
		d.remove(0)
		d.raise(c.Now.Day(), float64(high))
	}
}

// Weigh adds to the histogram alone.
func (t *Track) Weigh(p *Profile, w *Weight, seconds float64) {
	// The values were checked on entry, so neither call can fail.
	value, at := p.bucketed(w.Value), w.At.Time()
	if w.EarlierSeconds > 0 {
		_ = t.Values.Move(p.bucketed(w.EarlierValue), value, w.EarlierSeconds, at)
	}
	_ = t.Values.Add(value, seconds, at)
}

// RaisePeak lifts a day's peak without adding weight, and reports whether that
// changed anything. It does nothing for a resource that is sized from its mean.
func (t *Track) RaisePeak(p *Profile, at timeline.Instant, value float64) bool {
	return p.ByPeaks && t.raiseDay(at, value)
}

func (t *Track) raiseDay(at timeline.Instant, value float64) bool {
	// Zero raises nothing, yet would push out the oldest day. A day far ahead has been pulled back.
	return value > 0 && at.Day() <= t.Now().Day()+peakDays && t.Days.raise(at.Day(), value)
}

// Point is one point of a distribution. Weights are relative.
type Point struct{ Value, Weight float64 }

// AddSummary counts a distribution as one pod's history of the given length. Its weights add up to total.
func (t *Track) AddSummary(p *Profile, points []Point, total float64, length, end timeline.Instant) {
	// This is what samples over that length would weigh at its end.
	meanLife := p.HalfLife.Seconds() / math.Ln2
	seconds := -meanLife * math.Expm1(-length.Seconds()/meanLife)
	for _, point := range points {
		t.Weigh(p, &Weight{Value: point.Value, At: end}, point.Weight/total*seconds)
	}
	t.Seconds += length.Seconds()
	t.Samples += uint64(length / timeline.Minute)
	t.Pods++
	t.Periods += uint32(length/timeline.Period) + 1
	t.SeedBusy()
	t.restartHysteresis(p)
}

// Known reports whether the track has any history.
func (t *Track) Known() bool { return t.Periods > 0 }

// Young reports whether the track has yet to see a weekly load return, which takes two weeks.
func (t *Track) Young() bool { return t.Days.Count < KeptDays }

// Observed is for how many seconds any pod has been watched, to within a period.
func (t *Track) Observed() float64 {
	return min(t.Seconds, float64(t.Periods)*timeline.Period.Seconds())
}

// Undersampled reports whether most pods were seen just once, or twice within moments.
func (t *Track) Undersampled() bool {
	const moments = 90 // seconds
	return t.Samples < 2*t.Pods || t.Samples < 3*t.Pods && t.Seconds < moments*float64(t.Pods)
}

// HasUnlikePods reports whether several pods run at once, and some peak far under the highest of a usual day.
func (t *Track) HasUnlikePods() bool {
	const farUnder, leastGap, someShare = 8, 256 << 20, 0.05
	if t.Seconds < 1.5*t.Observed() || t.Days.Count == 0 {
		return false
	}
	// The highest day rules most out, and costs no sort.
	low := max(leastGap, farUnder*t.Quantile(someShare))
	return t.Days.Highest(recentDays) > low && float64(t.Days.Median()) > low
}

// Quantile returns zero for a track without history.
func (t *Track) Quantile(q float64) float64 {
	value, _ := t.Values.Quantile(q)
	return value
}
