package recommender

// advance is the track's advance, for a sample that may open a period. A young
// level then also learns what recurs from an older one.
func (s *series) advance(res resourceKind, value float64, seen sighting) *stream {
	t := s.track(res)
	if int32(seen.at/period) > t.live.index && t.known() {
		t.inherited = s.inheritance(res)
	}
	return t.advance(res, value, seen)
}

// inheritance is the elder's recurring load, scaled by how the two have compared
// lately. It takes a level two weeks to see a weekly load return for itself.
func (s *series) inheritance(res resourceKind) float32 {
	own := &s.tracks[res]
	if s.parent == nil || own.days.count == keptDays {
		return 0
	}
	elder := s.elder(res)
	if elder == nil {
		return 0
	}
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
func (s *series) elder(res resourceKind) (elder *track) {
	if s.depth == nodeDepth {
		return s.parent.track(res)
	}
	for class := range s.history.someClasses() {
		t := class.track(res)
		if class != s && t.live.index >= s.tracks[res].live.index && (elder == nil || t.periods > elder.periods) {
			elder = t
		}
	}
	return elder
}
