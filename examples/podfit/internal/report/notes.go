package report

import (
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

// explain keeps what the sizer says of the row's container, or of its whole pod.
func (r *row) explain(a *admission) {
	concerns := func(container string) bool { return container == "" || container == r.Name }
	if a.err != nil {
		r.warnings = append(r.warnings, "left as it is: "+a.err.Error())
	}
	for _, w := range a.Warnings {
		if concerns(w.Container) {
			r.warnings = append(r.warnings, w.Message)
		}
	}
	for _, reason := range a.Reasons {
		if concerns(reason.Container) {
			reason.Container = ""
			r.reasons = append(r.reasons, reason.String())
		}
	}
	// The notes on an estimate say these in fewer words.
	said := []fit.Cause{fit.CauseRounded, fit.CauseNoData, fit.CauseInsufficientData, fit.CauseUncontrolled, fit.CauseRaiseOnly}
	for _, reason := range a.Constraints {
		if !concerns(reason.Container) || slices.Contains(said, reason.Cause) {
			continue
		}
		if reason.Container = ""; r.isHeldUnderNeed(reason) {
			r.warnings = append(r.warnings, reason.String())
		} else {
			r.reasons = append(r.reasons, reason.String())
		}
	}
	for res := range resourceCount {
		for _, f := range flagsOf(res.of(&r.answer)) {
			if f.urgent {
				r.warnings = append(r.warnings, res.String()+" "+f.words)
			}
		}
	}
}

// isHeldUnderNeed takes no memory limit under the target for near enough, since it may kill.
func (r *row) isHeldUnderNeed(reason fit.Reason) bool {
	res, least := cpu, r.answer.CPU.Lower
	if reason.Resource == memory.inSpec().Name() {
		res, least = memory, r.answer.Memory.Lower
	}
	return reason.Got != nil && !reason.Limit && (r.planned.request(res) < least || (res == memory && reason.Cause == fit.CauseLimit))
}

// concerns is what needs a person.
func (r *row) concerns() []string {
	return slices.Concat(r.warnings, ofBoth(func(res resource) []string {
		if r.total.resources[res].short > 0 {
			return []string{"under-provisioned"}
		}
		return nil
	}))
}

// notes says in words what a reader could miss.
func (r *row) notes() []string {
	notes := r.concerns()
	if r.current.Ended {
		notes = append(notes, "has ended, and counts in no total")
	}
	if wait := r.youngFor(); wait > 0 {
		notes = append(notes, "young: no cut for another "+days(wait))
	}
	return slices.Concat(notes, ofBoth(r.notesOn), r.reasons)
}

// ofBoth says once what holds for both resources.
func ofBoth(notesOn func(resource) []string) (notes []string) {
	forCPU, forMemory := notesOn(cpu), notesOn(memory)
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
	return notes
}

func (r *row) observedFor() time.Duration { return max(r.answer.CPU.History, r.answer.Memory.History) }

func (r *row) notesOn(res resource) []string {
	estimate := res.of(&r.answer)
	var notes []string
	if before, after := r.template.limit(res), r.planned.limit(res); before != after {
		notes = append(notes, "limit becomes "+res.quantity(after))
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
		if isTrend(estimate.Basis) && estimate.RaiseOnly && r.youngFor() == 0 {
			words += ", but the trend is young"
		}
		notes = append(notes, words)
	}
	if estimate.Driver == recommender.DriverClock {
		notes = append(notes, "follows the clock ("+res.quantity(r.allDay.request(res))+" covers all hours)")
	}
	for _, f := range flagsOf(estimate) {
		if !f.urgent && (f.name != "raiseOnly" || r.youngFor() == 0) {
			notes = append(notes, f.words)
		}
	}
	return append(notes, boundsInWords(res, estimate)...)
}

// flag is one of an estimate's warnings, by its name in JSON and in words.
type flag struct {
	set, urgent bool
	name, words string
}

func flagsOf(e *recommender.Estimate) []flag {
	return slices.DeleteFunc([]flag{
		{e.RaiseOnly, false, "raiseOnly", "may raise a request but not lower one"},
		{e.Throttled, true, "throttled", "is throttled by its limit"},
		{e.FollowsBound, false, "followsBound", "fills whatever it is given, so it is held"},
		{e.Leaking, true, "leaking", "climbs with uptime, like a leak"},
		{e.AtCeiling, true, "atCeiling", "needs more than its ceiling"},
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
