package recommender

import (
	"math"
	"time"
)

// Recommend says what the container should request on c.Node, as of its newest
// sample. It does no I/O, changes nothing and allocates nothing.
//
// A zero Node asks for one size for the whole workload. A class without history
// gets a prediction if the node's size is given, so the node need not exist.
func (r *Recommender) Recommend(c Container) (answer Recommendation) {
	h := r.lock(&c)
	if h == nil {
		return r.policies.emptyAnswer(&c)
	}
	defer h.mu.Unlock()
	h.recommend(&c, h.find(&c.Node, c.finestDepth(h.rules.depth)), &answer)
	return answer
}

// recommend fills in the answer. leaf is the most specific series that exists for c.
func (h *history) recommend(c *Container, leaf *series, answer *Recommendation) {
	q := question{history: h, node: c.Node, byClass: h.rules.depth >= classDepth && c.Node.Class != ""}
	if checkNode(&q.node) != nil {
		q.node.CPU, q.node.Memory = 0, 0
	}
	for level := leaf; level.parent != nil; level = level.parent {
		if level.depth == classDepth {
			q.class = level
		} else {
			q.ownNode = level
		}
	}
	for res, e := range [resourceCount]*Estimate{cpu: &answer.CPU, memory: &answer.Memory} {
		q.res, q.rule = resourceKind(res), &h.rules.resources[res]
		if q.rule.uncontrolled {
			e.Status = StatusUncontrolled
			continue
		}
		q.estimate(e)
	}
}

// question is one resource of one call to Recommend.
type question struct {
	history *history
	node    Node
	byClass bool
	// class and ownNode are nil where that level has no series.
	class, ownNode *series
	res            resourceKind
	rule           *rule
}

// opinion is what a level, or a prediction, says that the container needs.
type opinion struct {
	need
	basis Basis
	// source is the history behind the opinion; nil for no opinion.
	source *track
	trend  Trend
}

func (q *question) estimate(e *Estimate) {
	o := q.classOpinion()
	if q.ownNode != nil {
		if trust := q.trust(q.ownNode, profiles[q.res].nodeTrust); trust > 0 {
			o = q.own(q.ownNode).leaningOn(o, trust)
		}
	}
	if o.source != nil {
		e.Status, e.Target, e.Basis, e.Driver, e.Trend = StatusReady, o.value, o.basis, o.driver, o.trend
		e.History = time.Duration(min(o.source.seconds, math.MaxInt64/2e9) * float64(time.Second))
		if o.source.glimpsed() || q.history.workload.track(q.res).observed() < q.history.rules.minHistory {
			e.Status = StatusInsufficient
		}
	}
	if q.res == memory {
		q.applyKills(e)
	} else if q.class != nil {
		e.StartupPeak = q.class.startup.cores
	} else {
		e.StartupPeak = q.history.workload.startup.cores
	}
	if e.Known() {
		q.bound(e, o.source)
	}
}

// classOpinion is the class's own if it has earned trust. Otherwise it leans on
// what the other classes predict or, failing that, on the workload.
func (q *question) classOpinion() opinion {
	var trust float64
	if q.class != nil {
		trust = q.trust(q.class, profiles[q.res].classTrust)
	}
	if trust == 1 {
		return q.own(q.class)
	}
	var above opinion
	if q.byClass {
		above = q.predict()
	}
	if above.source == nil {
		above = q.own(&q.history.workload)
	}
	if trust == 0 {
		return above
	}
	return q.own(q.class).leaningOn(above, trust)
}

// trust goes from 0 to 1 as a level is observed for enough periods, or for as
// many as the level above it, which then knows no better.
func (q *question) trust(s *series, enough float64) float64 {
	own, above := float64(s.track(q.res).periods), float64(s.parent.track(q.res).periods)
	return min(1, own/max(1, min(enough, above)))
}

func (q *question) own(s *series) opinion {
	t := s.track(q.res)
	if !t.known() {
		return opinion{}
	}
	return opinion{need: q.rule.need(t, q.res), basis: Basis(s.depth.level()), source: t}
}

// leaningOn moves an opinion towards a higher one by as much as it lacks trust.
// A lower one does not count: a short history can miss a need, but not invent one.
func (o opinion) leaningOn(above opinion, trust float64) opinion {
	if trust == 1 || above.source == nil {
		return o
	}
	blend := max(o.value, trust*o.value+(1-trust)*above.value)
	if trust < 0.5 && (above.value >= o.value || o.source.glimpsed()) {
		o = above
	}
	o.value = blend
	return o
}

// applyKills raises the estimate to the floor that OOM kills have set.
func (q *question) applyKills(e *Estimate) {
	workload := &q.history.workload
	if len(workload.kills) == 0 && (q.class == nil || len(q.class.kills) == 0) {
		return
	}
	floor, basis := workload.kills.floor(workload.lastSeen), BasisWorkload
	if q.byClass {
		floor = workload.unplacedKills.floor(workload.lastSeen)
	}
	if q.class != nil {
		if own := q.class.kills.floor(q.class.lastSeen); own > floor {
			floor, basis = own, BasisClass
		}
	}
	if e.OOMFloor = math.Ceil(floor); e.OOMFloor > e.Target {
		if !e.Known() {
			e.Basis = basis
		}
		e.adjust(BoundOOM, e.OOMFloor)
		e.Status, e.Driver = StatusReady, DriverOOM
	}
}
