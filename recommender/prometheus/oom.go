package prometheus

import (
	"context"
	"slices"

	"github.com/prometheus/common/model"
)

// kill is one OOM kill.
type kill struct {
	// at is when it happened, or failing that, when it was seen.
	at model.Time
	// seen is the first scrape that showed it. It decides which part delivers
	// the kill, so that one part does, however long the pod's status shows it.
	seen model.Time
	// restart is the restart count that the kill leads to.
	restart float64
	// timed is set if at comes from the pod's last state.
	timed bool
}

// status is the raw points that tell of one container's deaths.
type status struct {
	ended, lastEnded, lastEndedAt, restarts points
	// scrapes and completion are the pod's.
	scrapes, completion points
}

// kills returns the times of the OOM kills that are first seen in the part.
func (r *reader) kills(ctx context.Context) (map[topic][]model.Time, error) {
	containers, pods := set[topic]{}, set[object]{}
	for _, m := range []*metric{endedByOOM, lastEndedByOOM} {
		sc := r.layout[m]
		expr := "(" + sc.summary("max", r.namespaces, r.length()+factMargin, namespaceLabel, podLabel, containerLabel) + ") > 0"
		rows, err := instant[model.Vector](ctx, r, expr, r.to)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if about := sc.topic(row.Metric); r.covers(about.object) {
				containers.add(about)
				pods.add(about.object)
			}
		}
	}
	raw := map[*metric]facts{}
	for _, m := range []*metric{endedByOOM, lastEndedByOOM, lastEndedAt, containerRestarts, podOwner, podCompletion} {
		raw[m] = facts{}
		if err := r.addRaw(ctx, raw[m], r.layout[m], nil, pods, r.widened(factMargin)); err != nil {
			return nil, err
		}
	}
	times := map[topic][]model.Time{}
	for about := range containers {
		pod := topic{object: about.object}
		for _, k := range (status{
			ended: raw[endedByOOM].values(about), lastEnded: raw[lastEndedByOOM].values(about),
			lastEndedAt: raw[lastEndedAt].values(about), restarts: raw[containerRestarts].values(about),
			scrapes: raw[podOwner].values(pod), completion: raw[podCompletion].values(pod),
		}).kills() {
			// An older kill may have been seen before the margin, and its limit is unknown.
			if r.holds(max(k.seen, k.at)) && k.seen-k.at <= factMargin {
				times[about] = append(times[about], k.at)
			}
		}
	}
	return times, nil
}

// kills reads the current state and then the last one. A kill shows in either
// or both, and in the last state before or after the restart is counted.
func (s status) kills() []kill {
	var kills []kill
	// A pod that is created again under its name counts from zero, so an equal
	// count means the same kill only if the count has not fallen in between.
	counted := func(restart float64, t model.Time) bool {
		return slices.ContainsFunc(kills, func(k kill) bool {
			return k.restart == restart && !s.restarts.fall(span{min(k.seen, t), max(k.seen, t)})
		})
	}
	for _, point := range s.ended {
		t := point.Timestamp
		restart := s.restarts.at(t) + 1
		if point.Value != 1 {
			continue
		}
		at, exact := s.completion.timeAt(t)
		if !exact {
			at = t
		}
		if !counted(restart, t) {
			kills = append(kills, kill{at: at, seen: t, restart: restart})
		}
	}
	for _, point := range s.lastEnded {
		t := point.Timestamp
		if point.Value != 1 {
			continue
		}
		if at, exact := s.lastEndedAt.timeAt(t); exact {
			kills = withTimedKill(kills, at, t)
		} else if restart, ok := s.newRestart(t); ok && !counted(restart, t) {
			kills = append(kills, kill{at: t, seen: t, restart: restart})
		}
	}
	return kills
}

// withTimedKill adds a kill of known time, or gives that time to the same
// kill as seen earlier in the current state.
func withTimedKill(kills []kill, at, seen model.Time) []kill {
	if slices.ContainsFunc(kills, func(k kill) bool { return k.at == at }) {
		return kills
	}
	if i := slices.IndexFunc(kills, func(k kill) bool { return !k.timed && at <= k.seen && k.seen < seen }); i >= 0 {
		kills[i].at, kills[i].timed = at, true
		return kills
	}
	return append(kills, kill{at: at, seen: seen, timed: true})
}

// newRestart serves where kube-state-metrics exports no finish time. It
// reports whether the last state at t shows a kill that the scrape before did not.
func (s status) newRestart(t model.Time) (restart float64, isNew bool) {
	if len(s.scrapes.upTo(t-1)) == 0 {
		return 0, false
	}
	count := s.restarts.at(t)
	if count > s.restarts.upTo(t-1).at(t) {
		return count, true
	}
	return count + 1, s.lastEnded.upTo(t-1).at(t) != 1
}

// timeAt returns the time that the point scraped at t holds.
func (p points) timeAt(t model.Time) (_ model.Time, found bool) {
	if p = p.upTo(t); len(p) == 0 || p.life().to != t || p.at(t) == 0 {
		return 0, false
	}
	return unixTime(p[len(p)-1].Value), true
}

// fall reports whether a value within the span is below the one before.
func (p points) fall(within span) bool {
	p = p.upTo(within.to)
	for i := len(p) - 1; i > 0 && within.holds(p[i].Timestamp); i-- {
		if p[i].Value < p[i-1].Value {
			return true
		}
	}
	return false
}
