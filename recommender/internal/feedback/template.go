package feedback

import (
	"cmp"
	"math"
	"slices"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

const (
	// growthFactor is how many times its template a container may be raised to.
	growthFactor = 4
	// MaxTemplates is the most that Templates holds.
	MaxTemplates = 4
	// obeyFor is how long a template must have been seen before usage may overrule it.
	obeyFor = timeline.Week
)

// Size is a container's request and limit of one resource. Zero is none or unknown.
type Size struct{ Request, Limit float64 }

// Bound is the limit or, without one, the request.
func (s Size) Bound() float64 { return cmp.Or(s.Limit, s.Request) }

// Ceiling is the most that a container of this template may be raised to.
func (s Size) Ceiling() float64 { return growthFactor * s.Bound() }

// RequestCeiling is the most that usage which has not lasted may raise its request to.
func (s Size) RequestCeiling() float64 { return growthFactor * cmp.Or(s.Request, s.Limit) }

// under reports whether the request or the limit is lower than the other's.
func (s Size) under(other Size) bool {
	return s.Request < other.Request || (s.Limit > 0 && s.Limit < cmp.Or(other.Limit, math.Inf(1)))
}

// NoteOrigin keeps the first size that a container had, to stand in for a template that nobody
// states. One that is over a step past the ceiling cannot be podfit's doing, and takes its place.
func (s *Size) NoteOrigin(had Size) {
	if had.Request > killStep*growthFactor*s.Request && (s.Limit == 0 || had.Limit == 0) {
		s.Request = had.Request
	}
	if had.Limit > killStep*growthFactor*s.Limit {
		*s = had
	}
}

// Template is what an owner has declared for one resource.
type Template struct {
	Size
	FirstSeen, LastSeen timeline.Instant
	// Seen is for how long healthy pods have run under it, up to obeyFor.
	Seen timeline.Instant
}

// Templates is those of late, oldest first.
type Templates []Template

// Note takes the template of a pod, whose sample vouches for up to the given time
// since the last one. It reports whether that is the newest template, seen for the first time.
func (t *Templates) Note(at timeline.Instant, size Size, vouched timeline.Instant) (added bool) {
	i := t.running(size)
	if i < 0 {
		if at < t.lastSeen() && slices.ContainsFunc(*t, func(old Template) bool { return old.Size == size }) {
			return false
		}
		if len(*t) == MaxTemplates {
			*t = slices.Delete(*t, 1, 2)
		}
		for i = len(*t); i > 0 && (*t)[i-1].FirstSeen > at; {
			i--
		}
		*t = slices.Insert(*t, i, Template{Size: size, FirstSeen: at, LastSeen: at})
		return i == len(*t)-1
	}
	own := &(*t)[i]
	own.Seen = min(own.Seen+min(max(0, at-own.LastSeen), vouched), obeyFor)
	own.LastSeen = max(own.LastSeen, at)
	if len(*t) > 1 && own.settled() {
		*t = slices.DeleteFunc(*t, func(old Template) bool { return old.LastSeen < at-absence })
	}
	return false
}

func (t *Template) settled() bool { return t.Seen > obeyFor-timeline.Period }

func (t Templates) lastSeen() (last timeline.Instant) {
	for i := range t {
		last = max(last, t[i].LastSeen)
	}
	return last
}

// running returns the place of a template that pods still have, or -1. To go back to any other is a change.
func (t Templates) running(size Size) int {
	last := t.lastSeen()
	return slices.IndexFunc(t, func(own Template) bool { return own.Size == size && last-own.LastSeen < absence })
}

// Latest returns the newest template that pods still have.
func (t Templates) Latest() (size Size, known bool) {
	last := t.lastSeen()
	for i := range t {
		if last-t[i].LastSeen < absence {
			size, known = t[i].Size, true
		}
	}
	return size, known
}

// Change is what an owner's edit demands of the request.
type Change struct {
	// New is true for an edit, and Unseen if no pod has run under it yet.
	New, Unseen bool
	// Floor and Cap are zero for none.
	Floor, Cap float64
}

// Change compares a template with those before it, until it has been seen for long enough.
func (t Templates) Change(size Size) (c Change) {
	own := t.running(size)
	if own >= 0 {
		if t[own].settled() {
			return c
		}
		t = t[:own]
	}
	for i := range t {
		before := t[i].Size
		if before != size {
			c.New, c.Unseen = true, own < 0
		}
		if before.under(size) {
			c.Floor = size.Request
		}
		if size.Request < before.Request {
			c.Cap = cmp.Or(size.Request, size.Limit)
		} else if size.under(before) {
			c.Cap = cmp.Or(c.Cap, size.Limit)
		}
	}
	return c
}

// Correct moves what a wrong clock has dated.
func (t Templates) Correct(c timeline.Correction) {
	for i := range t {
		c.Apply(&t[i].FirstSeen, &t[i].LastSeen)
	}
}
