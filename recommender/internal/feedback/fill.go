package feedback

import "github.com/podfit/podfit/recommender/internal/timeline"

const (
	// Bounds within sameBound of each other are one bound. A workload that ignores its
	// bound thus fills two of them to shares that differ by more than sameFill.
	sameBound = 1.08
	sameFill  = 1.03
	// followWithin is how soon after a change usage must have followed. Slow growth gets there too, later.
	followWithin = timeline.Day
	// nearFill is the share of its usual fill at which a sample shows that it still follows.
	nearFill = 0.9
	// A FilledSize lapses once no sample has renewed it for filledLifetime.
	filledLifetime = 2 * timeline.Day
)

// Fill finds memory that follows one kind of bound, the request or the limit: under
// two different bounds, it has peaked at the same share of each.
type Fill struct {
	// Latest and Earlier are both kept up, since pods have either during a rollout.
	Latest, Earlier Episode
	// Since is when the latest bound was first seen.
	Since   timeline.Instant
	Follows bool
}

// Episode is the highest usage under one bound, in bytes.
type Episode struct{ Bound, Peak float32 }

func (e *Episode) share() float32 { return e.Peak / e.Bound }

func within(a, b, factor float32) bool { return a <= b*factor && b <= a*factor }

// Note takes a sample, and reports whether it shows usage that follows its bound.
// A bound of zero is none.
func (f *Fill) Note(at timeline.Instant, usage, bound float32) bool {
	episode := &f.Latest
	switch {
	case bound == 0:
		return false
	case within(bound, f.Latest.Bound, sameBound):
	case within(bound, f.Earlier.Bound, sameBound):
		episode = &f.Earlier
	default:
		*f = Fill{Latest: Episode{Bound: bound}, Earlier: f.Latest, Since: at}
	}
	// A bound that has crept is counted by the share that is used of it.
	episode.Peak = max(episode.Peak, usage*episode.Bound/bound)
	if f.Latest.Peak > f.Latest.Bound || f.Earlier.Bound == 0 {
		// Usage above a request is not held in by it.
		f.Follows = false
	} else if at-f.Since <= followWithin {
		f.Follows = within(f.Latest.share(), f.Earlier.share(), sameFill)
	}
	return f.Follows && usage >= nearFill*f.Latest.share()*bound
}

// FilledSize is the size at which memory was last seen to follow its bound.
type FilledSize struct {
	At    timeline.Instant
	Bytes float32
	// AtMost is true where the request is unknown, and Bytes is the limit.
	AtMost bool
}

// FilledSizeOf returns what to hold for a sample that follows its request or its limit.
func FilledSizeOf(at timeline.Instant, usage, request, limit float32) FilledSize {
	if request == 0 {
		return FilledSize{At: at, Bytes: limit, AtMost: true}
	}
	return FilledSize{At: at, Bytes: max(request, usage)}
}

// Renew keeps the highest hold of the last day, which covers every pod of a level.
func (h *FilledSize) Renew(latest FilledSize) {
	if latest.Bytes >= h.Bytes || latest.At-h.At > timeline.Day {
		*h = latest
	}
}

// Applies reports whether the hold is recent, and covers the level's recent peak.
func (h *FilledSize) Applies(now timeline.Instant, recentPeak float64) bool {
	return h.Bytes > 0 && now-h.At < filledLifetime && recentPeak <= float64(h.Bytes)
}
