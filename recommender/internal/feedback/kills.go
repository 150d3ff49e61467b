// Package feedback keeps what a history must know because its answers are applied:
// kills, starts, usage that follows its bound, leaks, releases and runs. Each is a
// small value with one job. Their fields are exported for the record's sake.
package feedback

import (
	"cmp"
	"math"
	"slices"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

// A kill at x calls for max(killStep x, x + leastKillStep). That holds for a week,
// so that a weekly load finds it there, and then fades:
//
//	days   0-7   10    13    16   30
//	share  1     0.5   0.25  0.12  0
const (
	killStep      = 1.25
	leastKillStep = 16 << 20
	killInFull    = 7 * timeline.Day
	killHalfLife  = 3 * timeline.Day
	killLifetime  = 30 * timeline.Day
	// MaxKills is the most that Kills holds.
	MaxKills = 4
)

// StepAbove returns the memory that a kill at the given bytes calls for.
func StepAbove(bytes float64) float64 { return max(bytes*killStep, bytes+leastKillStep) }

// Kill is an OOM kill, and the memory that it calls for.
type Kill struct {
	At    timeline.Instant
	Bytes float64
}

// Kills holds those that can still call for the most: oldest first, and each lower
// than the one before. Taking the highest is why repeats do not compound.
type Kills []Kill

// Add keeps a kill, unless another outlasts it.
func (k *Kills) Add(kill Kill) {
	outlasts := func(a, b Kill) bool { return a.At >= b.At && a.Bytes >= b.Bytes }
	if slices.ContainsFunc(*k, func(old Kill) bool { return outlasts(old, kill) }) {
		return
	}
	list := append(slices.DeleteFunc(*k, func(old Kill) bool { return outlasts(kill, old) }), kill)
	slices.SortFunc(list, func(a, b Kill) int { return cmp.Compare(a.At, b.At) })
	if len(list) > MaxKills {
		// The newest two become one that is as high and as late as either.
		list[MaxKills-1].At = list[MaxKills].At
		list = list[:MaxKills]
	}
	*k = list
}

// Correct moves the kills that a wrong clock has dated.
func (k *Kills) Correct(c timeline.Correction) {
	all := *k
	*k = nil
	for _, kill := range all {
		c.Apply(&kill.At)
		k.Add(kill)
	}
}

// Floor is the least memory request and limit that kills call for.
type Floor struct{ Request, Limit float64 }

// Max returns the floor that satisfies both.
func (f Floor) Max(other Floor) Floor {
	return Floor{max(f.Request, other.Request), max(f.Limit, other.Limit)}
}

// Floor returns what the kills call for at the given time. A kill at over three times
// any peak seen may have been the node's doing, so the request then only doubles that
// peak. A peak of zero is unknown.
func (k Kills) Floor(now timeline.Instant, peak float64) (floor Floor) {
	for _, kill := range k {
		// While usage stays above the limit that was hit, going back to that would kill again.
		age, borneOut := now-kill.At, peak > 0 && StepAbove(peak) > kill.Bytes
		if borneOut {
			floor.Limit = max(floor.Limit, kill.Bytes)
		} else if age >= killLifetime {
			continue
		}
		request := kill.Bytes
		if peak > 0 && request > StepAbove(3*peak) {
			request = 2 * peak
		}
		share := math.Exp2(-float64(min(max(0, age-killInFull), killLifetime)) / float64(killHalfLife))
		floor = floor.Max(Floor{request * share, kill.Bytes * share})
	}
	return floor
}
