package recommender

// inheritance is the elder's recurring load, scaled by how the two have compared
// lately. It takes a level two weeks to see a weekly load return for itself.
func (s *series) inheritance(res resourceKind) float32 {
	own := s.track(res)
	if s.parent == nil || own.days.count == keptDays {
		return 0
	}
	level := s.elder(res)
	if level == nil {
		return 0
	}
	elder := level.track(res)
	var load float64
	if elder.days.count > own.days.count {
		load = max(elder.days.recurring(), float64(elder.inherited))
	} else if s.depth == nodeDepth {
		// A class as young as its node can only pass on what it has inherited.
		load = float64(elder.inherited)
	}
	if load == 0 {
		return 0
	}
	// The elder has often closed the period that this level is about to.
	ahead := elder.live.index - own.live.index
	var mine, theirs float32
	for i := int32(0); i+ahead < risePeriods && ahead >= 0 && own.live.recent[i] > 0; i++ {
		mine += own.live.recent[i]
		theirs += elder.live.recent[i+ahead]
	}
	if theirs == 0 {
		return own.inherited
	}
	return float32(min(load*float64(mine)/float64(theirs), maxValue))
}

// elder is a node's class. For a class it is the oldest other one in use, since
// the workload's figures move with its mix of classes.
func (s *series) elder(res resourceKind) (elder *series) {
	if s.depth == nodeDepth {
		return s.parent
	}
	for class := range s.history.someClasses() {
		t := class.track(res)
		if class != s && t.live.index >= s.track(res).live.index && (elder == nil || t.periods > elder.track(res).periods) {
			elder = class
		}
	}
	return elder
}
