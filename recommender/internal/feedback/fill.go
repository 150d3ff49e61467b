package feedback

import "github.com/podfit/podfit/recommender/internal/timeline"

const (
	// Bounds within sameBound of each other are one bound. A workload that ignores its
	// bound thus fills two of them to shares that differ by more than sameFill.
	sameBound = 1.08
	sameFill  = 1.03
	// Usage from nearFill to overFill times its usual share shows that it still follows.
	nearFill, overFill = 0.9, 1.06
	// followWithin is how soon after a change usage must have followed. Slow growth gets there too, later.
	followWithin = timeline.Day
	// A FilledSize lapses once no sample has renewed it for filledLifetime.
	filledLifetime = 2 * timeline.Day
)

// Fill finds memory that follows one kind of bound: when the bound changed, the peak changed with it.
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

// Knows reports whether a bound is one of the two that are being compared.
func (f *Fill) Knows(bound float32) bool {
	return within(bound, f.Latest.Bound, sameBound) || within(bound, f.Earlier.Bound, sameBound)
}

// Change starts to compare usage under a new bound with the peak just before. An older peak would not do:
// a bound that has followed usage is filled to the same share as ever. Zero is a peak that tells nothing.
func (f *Fill) Change(at timeline.Instant, bound, peakBefore float32) {
	*f = Fill{Latest: Episode{Bound: bound}, Earlier: Episode{f.Latest.Bound, min(f.Latest.Peak, peakBefore)}, Since: at}
}

// Note takes usage under a bound that it knows. If that follows the bound, it returns the most that such usage would be, and else zero.
func (f *Fill) Note(at timeline.Instant, usage, bound float32) (most float32) {
	episode := &f.Earlier
	if within(bound, f.Latest.Bound, sameBound) {
		episode = &f.Latest
	}
	if episode.Peak > 0 || episode == &f.Latest {
		// A bound that has crept is counted by the share that is used of it.
		*episode = Episode{bound, max(episode.Peak*(bound/episode.Bound), usage)}
	}
	if f.Earlier.Peak == 0 {
		return 0
	}
	share, usual, age := f.Latest.share(), f.Earlier.share(), at-f.Since
	if f.Latest.Bound < f.Earlier.Bound {
		// Any night looks like usage that has followed a cut, so a whole day must pass first.
		age -= timeline.Day
	}
	if share > usual*overFill {
		f.Follows = false
	} else if age >= 0 && age <= followWithin {
		f.Follows = f.Follows || within(share, usual, sameFill)
	}
	if !f.Follows || usage < nearFill*usual*bound {
		return 0
	}
	return overFill * usual * bound
}

// FilledSize is the request for memory that was last seen to follow its bound.
type FilledSize struct {
	At    timeline.Instant
	Bytes float32
	// Usage is the most that the bound explains. Any more ends this.
	Usage float32
	// AtMost is true where Bytes only caps the request.
	AtMost bool
}

// Renew keeps the highest of the last day, which covers every pod of a level.
func (f *FilledSize) Renew(latest FilledSize) {
	if latest.At-f.At <= timeline.Day {
		latest.Usage = max(latest.Usage, f.Usage)
	}
	if latest.Bytes >= f.Bytes || latest.At-f.At > timeline.Day {
		*f = latest
	}
	f.Usage = latest.Usage
}

// Applies reports whether it is recent.
func (f *FilledSize) Applies(now timeline.Instant) bool {
	return f.Bytes > 0 && now-f.At < filledLifetime
}
