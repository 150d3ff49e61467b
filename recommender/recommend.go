package recommender

import (
	"cmp"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// Recommend says what the container should request on c.Node, as of its newest
// sample. It does no I/O and changes no history.
//
// A zero Node asks for one size for the whole workload. A class without history
// gets a prediction if the node's size is given, so the node need not exist. An invalid
// size gets no data, and [Recommender.Ask] says why.
func (r *Recommender) Recommend(c Container) (answer Recommendation) {
	if checkNode(&c.Node) == nil {
		r.answer(&Query{Container: c}, nil, &answer)
	}
	return answer
}

// Ask is [Recommender.Recommend] for a caller that knows more. It fails only for an
// invalid policy, template, node or time.
func (r *Recommender) Ask(q Query) (answer Recommendation, err error) {
	err = cmp.Or(checkResources(&q.Template), checkNode(&q.Container.Node))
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
	recall   feedback.Recall
	// at is the time that was asked about; zero for none.
	at timeline.Instant
	// now is the history's present.
	now timeline.Instant
	// job is true for pods that run to completion.
	job bool
	// byClass is true if the answer is for one class rather than for the whole workload.
	byClass bool
	// class, and member for the node or the pod, are nil where that level does not exist.
	class, member *history.Level

	// These are for the resource that is being worked out.
	res     estimate.Resource
	rule    *rule
	profile *estimate.Profile
	// declared is what the template gives it, change how that differs from before, and chosen what its history calls for.
	change   feedback.Change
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
	a.rules = r.policies.rulesFor(c, query.Policy)
	a.path = c.path(a.rules.keyBy)
	if pod != nil && pod.History.Lock() {
		a.history = pod.History
	} else {
		a.history, pod = r.index.Lock(new(c.key())), nil
	}
	if a.history != nil {
		defer a.history.Unlock()
		a.findLevels(pod)
		a.now, a.job = a.history.Now(), a.isJob(query.RestartPolicy)
		a.recall = a.history.Releases.Recall(a.revision, a.now)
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
	a.readTemplate(e)
	if a.history == nil {
		return
	}
	a.startFromNeed(e)
	a.reportSigns(e)
	a.reportUnlikePods(e)
	a.sizeRun(e)
	a.keepFilledSize(e)
	a.recallRevision(e)
	a.applyKills(e)
	a.findLimit(e)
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
	}
	a.judgeReadiness(e)
}

// defaultMinHistory is for how long a container must have been seen before its answer may lower a request.
const defaultMinHistory = timeline.Week

// judgeReadiness says whether there is enough history behind the target to act on it.
func (a *answerer) judgeReadiness(e *Estimate) {
	h, c := a.history, &a.chosen
	seen, needed := h.Seen(a.res), cmp.Or(a.rules.minHistory, defaultMinHistory)
	e.Observed = seen.Duration()
	enoughRuns := a.job && h.Runs.Enough()
	if enoughRuns {
		// A job is watched for little of the time. It counts runs, and towards a stated minimum the gaps too.
		seen, needed = h.Span(), a.rules.minHistory
	}
	// A backfill of a week lacks its first step, so a little is let off.
	if seen < needed-min(needed/20, timeline.Period) {
		e.ReadyIn = (needed - seen).Duration()
	}
	switch {
	case c.source == nil:
	case e.ReadyIn > 0 && a.rules.minHistory > 0,
		!enoughRuns && c.source.Tracks[a.res].Undersampled(),
		a.job && h.Runs.Ended == 0:
		e.Status = StatusInsufficient
	default:
		e.Status, e.RaiseOnly = StatusReady, e.ReadyIn > 0 || c.tentative || e.Starved
	}
}

func driverOf(d estimate.Driver) Driver {
	return [...]Driver{
		estimate.Usage: DriverUsage, estimate.Rise: DriverRise, estimate.Recurring: DriverRecurring,
		estimate.Percentile: DriverPercentile, estimate.HPA: DriverHPA, estimate.Clock: DriverClock,
	}[d]
}
