package estimate

// Young reports whether the track has yet to see a weekly load return, which takes two weeks.
func (t *Track) Young() bool { return t.Days.Count < KeptDays }

// Inherit takes over a donor's recurring load, scaled by how the two tracks have
// compared lately. A nil donor has none. A donor that is no older can only pass on
// what it has inherited itself, and does so if passOn is true.
func (t *Track) Inherit(donor *Track, passOn bool) {
	var load float64
	switch {
	case donor == nil:
	case donor.Days.Count > t.Days.Count:
		load = max(donor.recurring(), float64(donor.Inherited))
	case passOn:
		load = float64(donor.Inherited)
	}
	if load == 0 {
		t.Inherited = 0
		return
	}
	// The donor has often closed the period that this track is about to.
	ahead := donor.Live.Period - t.Live.Period
	var own, theirs float32
	for i := int32(0); i+ahead < recentPeriods && ahead >= 0 && t.Live.Recent[i] > 0; i++ {
		own += t.Live.Recent[i]
		theirs += donor.Live.Recent[i+ahead]
	}
	if theirs > 0 {
		t.Inherited = float32(min(load*float64(own)/float64(theirs), MaxValue))
	}
}
