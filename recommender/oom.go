package recommender

import (
	"cmp"
	"math"
	"slices"
)

// An OOM kill at limit x sets a floor of max(oomStep x, x + oomLeastStep). It holds
// for a week, so that a weekly load finds it there, and then fades:
//
//	days   0-7   10    13    16   30
//	share  1     0.5   0.25  0.12  0
const (
	oomStep      = 1.25
	oomLeastStep = 16 << 20
	oomHold      = 7 * day
	oomHalfLife  = 3 * day
	oomLifetime  = 30 * day
	maxKills     = 4
)

// ObserveOOM sets a floor under the container's memory, one step above the limit
// that it had or, without one, above its recent peak. The floor holds for the
// node's class and for the workload's own answer, or for every class if the pod's
// is not known. The pod need not have been observed before.
//
// A kill with no limit and no memory sample to step up from is ignored.
func (r *Recommender) ObserveOOM(c Container, kill OOMKill) error {
	if err := cmp.Or(r.checkTime(kill.Time), checkAmount("the memory limit", kill.Limit), checkNode(&c.Node)); err != nil {
		return err
	}
	h, err := r.lockOrCreate(&c)
	if err != nil {
		return err
	}
	defer h.mu.Unlock()
	at, id, base := instantOf(kill.Time), podIDOf(c.Pod), kill.Limit
	p, leaf := h.pods.get(id), h.find(&c.Node, c.finestDepth(h.rules.depth))
	var covered coverages
	if p != nil {
		covered = p.covered.get()
	}
	if covered.killedAt(at) {
		return nil
	}
	// Gone pods' kills cannot be told apart. A stated limit gives the same floor
	// again, which is harmless, but a peak may have grown.
	if base == 0 && (leaf.gone == nil || !leaf.gone.killedAt(at)) {
		base = leaf.usageAtKill(p, at)
	}
	if base == 0 {
		r.dropUnused(leaf)
		return nil
	}
	if p != nil && c.Node == (Node{}) {
		leaf = p.home
	} else if leaf, err = r.leafFor(h, &c); err != nil {
		return err
	}
	// A late kill does not move a pod back to the node that it has left.
	if p == nil {
		p = h.podOn(leaf, id, at)
	}
	if p != nil {
		covered.killTimes().add(moment(at), podSpans)
		p.covered.set(&covered)
		p.home.dirty = true
	}
	leaf.addKill(oomFloor{at, min(max(base*oomStep, base+oomLeastStep), maxValue)})
	return nil
}

// usageAtKill returns the best guess at what a pod used when it was killed.
func (s *series) usageAtKill(p *pod, at instant) float64 {
	// A limit that was sampled much later may have been raised because of the kill.
	if p != nil && p.memoryLimit > 0 && p.covered.get().usage[memory].last.to <= at+minute {
		return p.memoryLimit
	}
	for level := s; level != nil; level = level.parent {
		if peak := level.track(memory).days.highestAround(at.day()); peak > 0 {
			return peak
		}
	}
	return 0
}

func (s *series) addKill(floor oomFloor) {
	placed := false
	for level := s; level != nil; level = level.parent {
		level.touch(floor.at)
		level.kills.add(floor)
		placed = placed || level.depth == classDepth
	}
	if !placed {
		s.history.workload.unplacedKills.add(floor)
	}
}

type oomFloor struct {
	at    instant
	bytes float64
}

// kills holds the floors that can still be the highest: oldest first, and each
// lower than the one before. Taking the highest is why repeats do not compound.
type kills []oomFloor

func (k *kills) add(floor oomFloor) {
	outlasts := func(a, b oomFloor) bool { return a.at >= b.at && a.bytes >= b.bytes }
	if slices.ContainsFunc(*k, func(old oomFloor) bool { return outlasts(old, floor) }) {
		return
	}
	list := append(slices.DeleteFunc(*k, func(old oomFloor) bool { return outlasts(floor, old) }), floor)
	slices.SortFunc(list, func(a, b oomFloor) int { return cmp.Compare(a.at, b.at) })
	if len(list) > maxKills {
		// The newest two become one that is as high and as late as either.
		list[maxKills-1].at = list[maxKills].at
		list = list[:maxKills]
	}
	*k = list
}

// floor returns the least memory that the kills call for at the given time.
func (k kills) floor(now instant) float64 {
	var most float64
	for _, kill := range k {
		if age := now - kill.at; age < oomLifetime {
			most = max(most, kill.bytes*math.Exp2(-float64(max(0, age-oomHold))/float64(oomHalfLife)))
		}
	}
	return most
}
