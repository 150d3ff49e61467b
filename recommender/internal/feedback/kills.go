// Package feedback keeps what a history must know because its answers are applied: templates,
// setbacks, kills, starts, usage that follows its bound, leaks, releases and runs. Each is a
// small value with one job. Their fields are exported for the record's sake.
package feedback

import (
	"cmp"
	"math"
	"slices"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

// A kill at x calls for max(killStep x, x + leastKillStep). The request has all of that for
// a week, so that a weekly load finds it there, and then less:
//
//	days   0-7   10    13    16   30
//	share  1     0.5   0.25  0.12  0
const (
	killStep      = 1.25
	leastKillStep = 16 << 20
	killInFull    = timeline.Week
	killHalfLife  = 3 * timeline.Day
	killLifetime  = 30 * timeline.Day
	// The limit keeps the step until usage has stayed under the old one for stepLifetime, which spans a quarter.
	stepLifetime = 100 * timeline.Day
	// MaxKills is the most that Kills holds.
	MaxKills = 4
)

// StepAbove returns the memory that a kill at the given bytes calls for.
func StepAbove(bytes float64) float64 { return max(bytes*killStep, bytes+leastKillStep) }

// Kill is an OOM kill, and the memory that it calls for.
type Kill struct {
	At    timeline.Instant
	Bytes float64
	// Before is the request that the kills before it called for.
	Before float64
	// Revision, and Template as its [Size.Bound], are those of the pod; zero if unknown.
	Revision RevisionID
	Template float64
}

// replaces reports whether a kill is as late and as high as another, and counts for the same pods.
func (k Kill) replaces(other Kill) bool {
	return k.At >= other.At && k.Bytes >= other.Bytes && k.Revision == other.Revision && k.Template == other.Template
}

// Kills holds those that can still call for the most, oldest first. Taking the highest
// is why repeats do not compound.
type Kills []Kill

// Add keeps a kill, unless another replaces it.
func (k *Kills) Add(kill Kill) {
	if slices.ContainsFunc(*k, func(old Kill) bool { return old.replaces(kill) }) {
		return
	}
	list := append(slices.DeleteFunc(*k, kill.replaces), kill)
	slices.SortStableFunc(list, func(a, b Kill) int { return cmp.Compare(a.At, b.At) })
	if len(list) > MaxKills {
		// The oldest two become one that is as high and as late as either.
		if list[0].Template == list[1].Template {
			list[1].Bytes, list[1].Before = max(list[0].Bytes, list[1].Bytes), max(list[0].Before, list[1].Before)
		}
		list = slices.Delete(list, 0, 1)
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

// Floor is the least memory that kills call for. Request and Limit fade, and Step is the limit that lasts.
type Floor struct{ Request, Limit, Step float64 }

// Max returns the floor that satisfies both.
func (f Floor) Max(other Floor) Floor {
	return Floor{max(f.Request, other.Request), max(f.Limit, other.Limit), max(f.Step, other.Step)}
}

// Subject is the pod that kills are judged for. What is not known stays zero.
type Subject struct {
	Now timeline.Instant
	// Peak is the highest usage of the last two weeks, and RarePeak that of the last stepLifetime.
	Peak, RarePeak float64
	Template       float64
	Revision       RevisionID
	Releases       *Releases
	// Job is nil for a service.
	Job *Job
}

func (s *Subject) concerns(kill *Kill) bool {
	sameTemplate := kill.Template == s.Template || kill.Template == 0 || s.Template == 0
	return sameTemplate && s.Releases.Informs(kill.Revision, s.Revision)
}

// Floor returns what the kills call for. One at over three times the peak may have
// been the node's doing, so the request then only doubles that peak.
func (k Kills) Floor(s *Subject) (floor Floor) {
	for i := range k {
		kill := &k[i]
		if !s.concerns(kill) || s.settles(kill) {
			continue
		}
		// While usage passes the limit that was hit, going back to that would kill again.
		passes := func(peak float64) bool { return peak > 0 && StepAbove(peak) > kill.Bytes }
		age, borneOut := s.Now-kill.At, passes(s.Peak)
		limit, request := kill.Bytes, kill.Bytes
		if s.Job != nil {
			limit = s.retryAfter(kill)
			request = limit
		} else if s.Peak > 0 && request > StepAbove(3*s.Peak) {
			request = min(max(2*s.Peak, kill.Before), request)
		}
		if borneOut || passes(s.RarePeak) || age < stepLifetime {
			floor.Step = max(floor.Step, limit)
		}
		if borneOut {
			floor.Limit = max(floor.Limit, limit)
		} else if age >= killLifetime {
			continue
		}
		share := math.Exp2(-float64(min(max(0, age-killInFull), killLifetime)) / float64(killHalfLife))
		floor = floor.Max(Floor{Request: request * share, Limit: limit * share})
	}
	return floor
}
