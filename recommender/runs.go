package recommender

import (
	"cmp"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
)

// These are the stages for jobs. docs/jobs.md has the rules.

// A run gets runMargin times the highest peak, and runDoubt over the number of runs more,
// since the next of n runs is the highest yet about once in n times:
//
//	runs    3     10    30    300
//	margin  1.52  1.17  1.07  1.03
const runMargin, runDoubt = 1.02, 1.5

// provenRoom is how far over a run's peak the ceiling moves, within the limit that the run had.
const provenRoom = 1.25

func (a *answerer) isJob(restartPolicy string) bool {
	return kinds.IsJob(a.history.Key.Workload.Kind, restartPolicy) || (restartPolicy == "" && a.history.Runs.Whole.Count > 0)
}

// hasExactPeaks reports whether the resource is a job's memory, of which whole runs are known.
func (a *answerer) hasExactPeaks() bool {
	return a.job && a.profile.ByPeaks && a.history.Runs.Whole.Count > 0 && a.chosen.source != nil
}

// sizeRun sizes a job's memory from the peaks of its runs, which need no room for what samples miss.
func (a *answerer) sizeRun(e *Estimate) {
	if !a.hasExactPeaks() {
		return
	}
	whole, track := &a.history.Runs.Whole, &a.chosen.source.Tracks[a.res]
	peak := track.HighestRun()
	e.StartUnseen = false
	if a.rule.max == 0 && e.Ceiling > 0 {
		// A run that has ended proves its need. The ceiling passes no size that a run has had, so one that fills its limit cannot move it.
		e.Ceiling = max(e.Ceiling, peak, min(peak*provenRoom, float64(whole.Limit)))
	}
	if !a.rule.IsDefaultEstimator() || a.chosen.basis.predicted() {
		return
	}
	share := float64(track.Samples) / float64(max(track.Samples, a.history.Workload.Tracks[a.res].Samples, 1))
	size := peak * (runMargin + runDoubt/max(share*float64(whole.Count), feedback.EnoughRuns))
	// Doubt alone is no reason to pass what the owner has declared.
	for _, bound := range [...]float64{a.declared.Request, a.declared.Limit, e.Ceiling} {
		if bound > 0 && (bound >= peak*runMargin || (bound >= peak && bound == e.Ceiling)) {
			size = min(size, bound)
		}
	}
	e.Target, e.Driver = a.rule.OfRuns(a.profile, track, size), DriverRuns
}

// jobForKills returns nil for a service.
func (a *answerer) jobForKills(e *Estimate) *feedback.Job {
	if !a.job {
		return nil
	}
	return &feedback.Job{Exact: a.hasExactPeaks(), Ceiling: cmp.Or(e.Ceiling, estimate.MaxValue)}
}
