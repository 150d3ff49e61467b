package recommender

import (
	"cmp"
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
	// Read together, these bring in most of what follows for one wait on memory.
	startup := cmp.Or(q.class, &h.workload).startup.cores
	observed := [...]float64{cpu: h.workload.track(cpu).observed(), memory: h.workload.track(memory).observed()}
	for res, e := range [resourceCount]*Estimate{cpu: &answer.CPU, memory: &answer.Memory} {
		q.res, q.rule = resourceKind(res), &h.rules.resources[res]
		if q.rule.uncontrolled {
			e.Status = StatusUncontrolled
			continue
		}
		q.estimate(e, observed[res])
	}
	if answer.CPU.Status != StatusUncontrolled {
		answer.CPU.StartupPeak = startup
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
	source *series
	trend  Trend
	// periods is those of the oldest class behind a prediction.
	periods uint32
}

// estimate fills in e. observed is for how many seconds the workload has been watched.
func (q *question) estimate(e *Estimate, observed float64) {
	var o opinion
	q.consult(&o)
	if o.source != nil {
		source := o.source.track(q.res)
		e.Status, e.Target, e.Basis, e.Driver, e.Trend = StatusReady, o.value, o.basis, o.driver, o.trend
		e.History = time.Duration(min(source.seconds, math.MaxInt64/2e9) * float64(time.Second))
		if source.glimpsed() || observed < q.history.rules.minHistory {
			e.Status = StatusInsufficient
		}
	}
	if q.res == memory {
		q.applyKills(e)
	}
	if e.Known() {
		q.bound(e, o.source)
	}
}

// consult starts from the most specific level that is fully trusted, or else
// from a prediction or the workload, and lets each level below lean on it.
func (q *question) consult(o *opinion) {
	p := &profiles[q.res]
	nodeTrust := q.trust(q.ownNode, p.nodeTrust)
	if nodeTrust < 1 {
		classTrust := q.trust(q.class, p.classTrust)
		if classTrust < 1 && q.byClass {
			*o = q.predict()
			if o.source != nil && q.class != nil {
				// The workload may be much older than any class that the prediction rests on.
				classTrust = q.trust(q.class, min(p.classTrust, o.periods))
			}
		}
		if classTrust < 1 && o.source == nil {
			q.hear(o, &q.history.workload, 1)
		}
		q.hear(o, q.class, classTrust)
	}
	q.hear(o, q.ownNode, nodeTrust)
}

// trust goes from 0 to 1 as a level is observed for enough periods, or for as
// many as the level above it, which then knows no better.
func (q *question) trust(s *series, enough uint32) float64 {
	if s == nil {
		return 0
	}
	own, above := s.track(q.res).periods, s.parent.track(q.res).periods
	if needed := min(enough, above); own < needed {
		return float64(own) / float64(needed)
	}
	return float64(min(own, 1))
}

// hear replaces the opinion from above with a level's own, moved towards it by as
// much as the level lacks trust. It is moved up only: a short history can miss a
// need, but not invent one.
func (q *question) hear(o *opinion, s *series, trust float64) {
	if trust == 0 || !s.track(q.res).known() {
		return
	}
	t, above := s.track(q.res), o.value
	own := q.rule.need(s, q.res)
	if trust >= 0.5 || own.value > above && !t.glimpsed() || o.source == nil {
		o.driver, o.basis, o.source, o.trend = own.driver, Basis(s.depth.level()), s, Trend{}
	}
	if o.value = own.value; above > own.value {
		o.value += (1 - trust) * (above - own.value)
	}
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
		if own := q.class.kills.floor(workload.lastSeen); own > floor {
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
