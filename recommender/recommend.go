package recommender

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// Recommend says what the container should request on c.Node, as of its newest
// sample. It does no I/O and changes no history.
//
// A zero Node asks for one size for the whole workload. A class without history
// gets a prediction if the node's size is given, so the node need not exist.
func (r *Recommender) Recommend(c Container) (answer Recommendation) {
	r.answer(&Query{Container: c}, nil, &answer)
	return answer
}

// Ask is [Recommender.Recommend] for a caller that knows more. It fails only for an
// invalid policy, template or time.
func (r *Recommender) Ask(q Query) (answer Recommendation, err error) {
	err = checkResources(&q.Template)
	if err == nil && !q.Time.IsZero() {
		err = checkCalendar(q.Time)
	}
	if err == nil && q.Policy != nil {
		err = q.Policy.Validate()
	}
	if err == nil {
		r.answer(&q, nil, &answer)
	}
	return answer, err
}

// question is one call to Recommend or Ask, with the history locked.
type question struct {
	history *history.History
	rules   *rules
	// path leads to the most specific level that the rules use.
	path     history.Path
	template Resources
	revision feedback.RevisionID
	// at is the time that was asked about; zero for none.
	at timeline.Instant
	// byClass is true if the answer is for one class rather than for the whole workload.
	byClass bool
	// class, and member for the node or the pod, are nil where that level does not exist.
	class, member *history.Level

	// These are for the resource that is being worked out.
	res     estimate.Resource
	rule    *rule
	profile *estimate.Profile
}

// answer fills in an empty answer. pod, if not nil, is the entry that a Handle has kept.
func (r *Recommender) answer(query *Query, pod *history.Pod, answer *Recommendation) {
	c := &query.Container
	q := question{template: query.Template, revision: history.RevisionIDOf(query.Revision)}
	if !query.Time.IsZero() {
		q.at = timeline.At(query.Time)
	}
	if query.Policy != nil {
		q.rules = new(newRules(query.Policy, c.Name))
	} else {
		q.rules = r.policies.match(&c.Workload).rulesFor(c.Name)
	}
	q.path = c.path(q.rules.keyBy)
	if checkNode(&c.Node) != nil {
		q.path.Node.CPU, q.path.Node.Memory = 0, 0
	}
	if pod != nil && pod.History.Lock() {
		q.history = pod.History
	} else {
		q.history, pod = r.index.Lock(new(c.key())), nil
	}
	if q.history != nil {
		defer q.history.Unlock()
		q.findLevels(pod)
	}
	for res, e := range [...]*Estimate{estimate.CPU: &answer.CPU, estimate.Memory: &answer.Memory} {
		q.res, q.rule, q.profile = estimate.Resource(res), &q.rules.resources[res], &r.index.Profiles[res]
		if q.rule.uncontrolled {
			e.Status = StatusUncontrolled
		} else if q.history != nil {
			q.estimate(e)
		}
	}
}

func (q *question) estimate(e *Estimate) {
	var c candidate
	q.chooseLevel(&c)
	if c.source != nil {
		e.Target, e.Basis, e.Driver, e.Trend = c.Value, c.basis, driverOf(c.Driver), c.trend
		e.History = duration(c.source.Tracks[q.res].Seconds)
		e.Status, e.RaiseOnly = q.readiness(&c)
	}
	q.applyLoop(e, &c)
	if e.Known() {
		q.applyBounds(e, &c)
	}
}

// lowerAfter is for how many seconds a container must have been observed before its
// answer may lower a request, where the policy states no minimum history.
const lowerAfter = 3600

// readiness says whether there is enough history behind a candidate to act on it.
func (q *question) readiness(c *candidate) (status Status, raiseOnly bool) {
	h := q.history
	observed, needed := h.Workload.Tracks[q.res].Observed(), q.rules.minHistory
	if h.Runs.Enough() {
		// A job is watched for little of the time, so its minimum history counts the gaps too.
		observed = max(observed, h.Span().Seconds())
	} else if c.source.Tracks[q.res].Undersampled() {
		return StatusInsufficient, false
	}
	if observed < needed || h.Runs.Ended == 0 && feedback.RunsToCompletion(h.Key.Workload.Kind) {
		return StatusInsufficient, false
	}
	// Observed counts whole periods, which many pods can fill within minutes.
	young := needed == 0 && min(observed, h.Span().Seconds()) < lowerAfter && !h.Runs.Enough()
	return StatusReady, young || c.tentative
}

func driverOf(d estimate.Driver) Driver {
	return [...]Driver{
		estimate.Usage: DriverUsage, estimate.Rise: DriverRise, estimate.Recurring: DriverRecurring,
		estimate.Percentile: DriverPercentile, estimate.HPA: DriverHPA, estimate.Clock: DriverClock,
	}[d]
}
