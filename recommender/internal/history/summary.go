package history

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// ObserveSummary adds distributions, whose first and last samples were at from and
// to, at the workload's level. Time that an earlier summary covered counts once.
func (h *History) ObserveSummary(from, to timeline.Instant, distributions *[estimate.ResourceCount][]estimate.Point) {
	level := &h.Workload
	defer h.Prune(level)
	whole := timeline.Span{From: from - firstWindow, To: to}
	fresh := whole.Length() - h.Summarized.Overlap(whole)
	// A distribution cannot be cut at a reset.
	if fresh == 0 || h.ignores(from) {
		return
	}
	for res, points := range distributions {
		var total float64
		for _, point := range points {
			total += point.Weight
		}
		if total == 0 {
			continue
		}
		h.Summarized.Add(whole, GoneSpans)
		// Whatever kind of workload this is, the other tool has watched it run.
		h.Runs.Ended = feedback.EnoughRuns
		h.changes++
		h.noteStart(whole.From)
		level.describe(&Node{}, to)
		level.Tracks[res].AddSummary(&h.index.Profiles[res], points, total, fresh, to)
	}
}
