package ablate

// Rule is one rule of the recommender, and how to do without it.
type Rule struct {
	Name string
	// file is relative to package recommender. instead runs at the top of its function.
	file, function, instead string
}

// Rules lists those of docs/estimator.md, and then those of docs/loop.md.
func Rules() []Rule {
	const estimate, history, feedback, trend = "internal/estimate/", "internal/history/", "internal/feedback/", "internal/trend/"
	return []Rule{
		{"shared-node", estimate + "need.go", "sharedLevel", "return MaxValue"},
		{"old-peaks", estimate + "need.go", "usage", "if p.ByPeaks { return t.Quantile(p.Quantile) }"},
		{"frequent", estimate + "days.go", "recurring", "return float64(d.weekly())"},
		{"weekly", estimate + "days.go", "weekly", "return 0"},
		{"schedule", estimate + "spikes.go", "scheduled", "return 0"},
		{"rise", estimate + "need.go", "present", "return 0"},
		{"hysteresis", estimate + "hysteresis.go", "follow", "if need < t.Hysteresis.Value { return need }"},
		{"least-step", estimate + "hysteresis.go", "follow", "smooth := *p; smooth.LeastStep = 1; p = &smooth"},
		{"warm-up", estimate + "need.go", "WarmUp", "return 0"},
		{"trust", history + "predict.go", "Trust", "enough = 1"},
		{"prediction", "levels.go", "predict", "return false"},
		{"bend", trend + "curve.go", "fitCurve", "if !seen.oneSize() { return fitPower(points, d, seen, 1) }"},
		{"odd-class", trend + "choose.go", "fitTypical", "return fitAll(points)"},
		{"odd-node", history + "predict.go", "typicalTrack", "return &l.Tracks[res]"},

		{"edited-template", feedback + "template.go", "Change", "return c"},
		{"setback", feedback + "setback.go", "Active", "return false"},
		{"ceiling", "loop.go", "applyCeiling", "return"},
		{"follows-bound", "loop.go", "keepFilledSize", "return"},
		{"limit-will-do", "loop.go", "limitWillDo", "return false"},
		{"leak", history + "memory.go", "climbIsHarmful", "return false"},
		{"kills", "loop.go", "applyKills", "return"},
		{"limit-ahead", "loop.go", "findLimit", "return"},
		{"release-fall", estimate + "release.go", "FollowRelease", "return false"},
		{"days-off", estimate + "release.go", "allIdle", "return false"},
		{"undo-fall", estimate + "release.go", "undoFall", "return"},
		{"rollback-fall", estimate + "release.go", "FollowRollback", "return"},
		{"recall", "loop.go", "forRevision", "return need"},
	}
}
