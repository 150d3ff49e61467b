package report

import (
	"slices"
	"strings"

	"github.com/podfit/podfit/recommender"
)

// notes says in words what a reader could miss. What holds for both resources is said once.
func (r *row) notes() string {
	forCPU, forMemory := r.notesOn(cpu), r.notesOn(memory)
	var notes []string
	if r.current.Ended {
		notes = append(notes, "has ended, and counts in no total")
	}
	for _, note := range forCPU {
		if !slices.Contains(forMemory, note) {
			note = "CPU " + note
		}
		notes = append(notes, note)
	}
	for _, note := range forMemory {
		if !slices.Contains(forCPU, note) {
			notes = append(notes, "memory "+note)
		}
	}
	return strings.Join(notes, "; ")
}

func (r *row) notesOn(res resource) []string {
	estimate := res.of(&r.answer)
	var notes []string
	if r.short[res] > 0 {
		notes = append(notes, "under-provisioned")
	}
	switch estimate.Status {
	case recommender.StatusNoData:
		return []string{"not measured"}
	case recommender.StatusUncontrolled:
		return []string{"left alone by the policy"}
	case recommender.StatusInsufficient:
		notes = append(notes, "rests on insufficient data: keep the current request")
	case recommender.StatusReady:
	}
	if words := predictionInWords(estimate.Basis); words != "" {
		if isTrend(estimate.Basis) && estimate.RaiseOnly {
			words += ", but the trend is young"
		}
		notes = append(notes, words)
	}
	if estimate.Driver == recommender.DriverClock {
		notes = append(notes, "follows the clock ("+res.quantity(res.of(&r.allDay).Target)+" covers all hours)")
	}
	for _, f := range flagsOf(estimate) {
		notes = append(notes, f.words)
	}
	return append(notes, boundsInWords(res, estimate)...)
}

// flag is one of an estimate's warnings, by its name in JSON and in words.
type flag struct {
	set         bool
	name, words string
}

func flagsOf(e *recommender.Estimate) []flag {
	return slices.DeleteFunc([]flag{
		{e.RaiseOnly, "raiseOnly", "may raise a request but not lower one"},
		{e.Throttled, "throttled", "is throttled by its limit"},
		{e.FollowsBound, "followsBound", "fills whatever it is given, so it is held"},
		{e.Leaking, "leaking", "climbs with uptime, like a leak"},
		{e.AtCeiling, "atCeiling", "needs more than its ceiling"},
	}, func(f flag) bool { return !f.set })
}

func boundsInWords(res resource, estimate *recommender.Estimate) []string {
	var notes []string
	for bound, before := range estimate.Adjustments.All() {
		switch bound {
		case recommender.BoundFloor:
			notes = append(notes, "raised to podfit's floor")
		case recommender.BoundCeiling:
			notes = append(notes, "cut from "+res.quantity(before)+" to the ceiling")
		case recommender.BoundOOM:
			notes = append(notes, "raised after an OOM kill")
		case recommender.BoundMin:
			notes = append(notes, "raised from "+res.quantity(before)+" to the policy's minimum")
		case recommender.BoundMax:
			notes = append(notes, "cut from "+res.quantity(before)+" to the policy's maximum")
		default:
			notes = append(notes, "cut from "+res.quantity(before)+" to fit the node")
		}
	}
	return notes
}

func predictionInWords(basis recommender.Basis) string {
	switch basis {
	case recommender.BasisTrendCores:
		return "follows node cores"
	case recommender.BasisTrendMemory:
		return "follows node memory"
	case recommender.BasisFlat:
		return "does not follow node size"
	case recommender.BasisOneSize:
		return "seen at one node size only, so no trend"
	default:
		return ""
	}
}
