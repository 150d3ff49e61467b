package recommender

import (
	"github.com/podfit/podfit/internal/kinds"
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

// answerer works out one call to Recommend or Ask, with the history locked.
type answerer struct {
	history *history.History
	rules   *rules
	// path leads to the most specific level that the rules use.
	path     history.Path
	template Resources
	revision feedback.RevisionID
	// at is the time that was asked about; zero for none.
	at timeline.Instant
	// now is the history's present.
	now timeline.Instant
	// byClass is true if the answer is for one class rather than for the whole workload.
	byClass bool
	// class, and member for the node or the pod, are nil where that level does not exist.
	class, member *history.Level

	// These are for the resource that is being worked out.
	res     estimate.Resource
	rule    *rule
	profile *estimate.Profile
	// declared is what the template gives it, and chosen what its history calls for.
	declared feedback.Size
	chosen   candidate
}

// answer fills in an empty answer. pod, if not nil, is the entry that a Handle has kept.
func (r *Recommender) answer(query *Query, pod *history.Pod, answer *Recommendation) {
	c := &query.Container
	a := answerer{template: query.Template, revision: history.RevisionIDOf(query.Revision)}
	if !query.Time.IsZero() {
		a.at = timeline.At(query.Time)
	}
	if query.Policy != nil {
		a.rules = new(newRules(query.Policy, c.Name))
	} else {
		a.rules = r.policies.match(&c.Workload).rulesFor(c.Name)
	}
	a.path = c.path(a.rules.keyBy)
	if checkNode(&c.Node) != nil {
		a.path.Node.CPU, a.path.Node.Memory = 0, 0
	}
	if pod != nil && pod.History.Lock() {
		a.history = pod.History
	} else {
		a.history, pod = r.index.Lock(new(c.key())), nil
	}
	if a.history != nil {
		defer a.history.Unlock()
		a.findLevels(pod)
		a.now = a.history.Now()
	}
	for res, e := range [...]*Estimate{estimate.CPU: &answer.CPU, estimate.Memory: &answer.Memory} {
		a.res, a.rule, a.profile = estimate.Resource(res), &a.rules.resources[res], &r.index.Profiles[res]
		if a.rule.uncontrolled {
			e.Status = StatusUncontrolled
		} else {
			a.estimate(e)
		}
	}
}

// estimate is the one list of an answer's stages. docs/estimator.md has it as a diagram.
func (a *answerer) estimate(e *Estimate) {
	a.findCeiling(e)
	if a.history == nil {
		return
	}
	a.startFromNeed(e)
	a.reportSigns(e)
	a.keepFilledSize(e)
	a.recallRevision(e)
	a.applyKills(e)
	a.applyCeiling(e)
	if e.Known() {
		a.applyBounds(e)
	}
}

// startFromNeed takes the target from the most specific history that is trusted.
func (a *answerer) startFromNeed(e *Estimate) {
	c := &a.chosen
	*c = candidate{}
	if a.chooseLevel(c); c.source != nil {
		e.Target, e.Basis, e.Driver, e.Trend = c.Value, c.basis, driverOf(c.Driver), c.trend
		e.History = duration(c.source.Tracks[a.res].Seconds)
		e.Status, e.RaiseOnly = a.readiness(c)
	}
}

// lowerAfter is for how many seconds a container must have been observed before its
// answer may lower a request, where the policy states no minimum history.
const lowerAfter = 3600

// readiness says whether there is enough history behind a candidate to act on it.
func (a *answerer) readiness(c *candidate) (status Status, raiseOnly bool) {
	h := a.history
	observed, needed := h.Workload.Tracks[a.res].Observed(), a.rules.minHistory
	if h.Runs.Enough() {
		// A job is watched for little of the time, so its minimum history counts the gaps too.
		observed = max(observed, h.Span().Seconds())
	} else if c.source.Tracks[a.res].Undersampled() {
		return StatusInsufficient, false
	}
	if observed < needed || (h.Runs.Ended == 0 && kinds.Is(h.Key.Workload.Kind, kinds.Job)) {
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
