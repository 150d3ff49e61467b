package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer"
)

// limitTooLow takes the place of the sizer's words, which are for a workload that the controller sizes.
const limitTooLow = "memory limit is too low"

// explain keeps what the sizer says of the row's container, or of its whole pod.
func (r *row) explain(a *admission) {
	concerns := func(container string) bool { return container == "" || container == r.Name }
	if a.err != nil {
		r.warnings = append(r.warnings, "left as it is: "+a.err.Error())
	}
	for _, w := range a.Warnings {
		if w.Kind == sizer.WarningTemplateTooSmall {
			w.Message = limitTooLow
		}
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
	constraints := slices.DeleteFunc(slices.Clone(a.Constraints), func(c fit.Reason) bool { return !concerns(c.Container) || slices.Contains(said, c.Cause) })
	for res := range resourceCount {
		explained := slices.ContainsFunc(constraints, func(c fit.Reason) bool { return c.Limit && c.Resource == res.inSpec().Name() })
		if limit := r.planned.limit(res); limit != r.template.limit(res) && !explained {
			r.reasons = append(r.reasons, res.String()+" limit becomes "+res.quantity(limit))
		}
	}
	// Values that share a cause are given together.
	var values []string
	for i, c := range constraints {
		if c.Container = ""; c.Got == nil || c.Wanted == nil {
			r.reasons = append(r.reasons, c.String())
			continue
		}
		values = append(values, valueInWords(c))
		if i+1 == len(constraints) || constraints[i+1].Cause != c.Cause || constraints[i+1].Got == nil || constraints[i+1].Wanted == nil {
			r.reasons, values = append(r.reasons, strings.Join(values, ", ")+": "+causeInWords(c.Cause)), nil
		}
	}
}

func valueInWords(c fit.Reason) string {
	res, what := memory, ""
	if c.Resource == corev1.ResourceCPU {
		res = cpu
	}
	if c.Limit {
		what = " limit"
	}
	return fmt.Sprintf("%s%s %s instead of %s", res, what, res.quantity(c.Got.AsApproximateFloat64()), res.quantity(c.Wanted.AsApproximateFloat64()))
}

func causeInWords(cause fit.Cause) string {
	words := fit.Reason{Cause: cause}.String()
	if cause == fit.CauseQoS {
		words += " (see the policy's lowerLimit)"
	}
	return words
}

// doubtRaise says where a size may differ from the controller's, which knows a changed
// template from a resized pod. The sources show only that the request rose.
func (r *row) doubtRaise(usage *UsageLog) {
	const week = 7 * 24 * time.Hour
	for res := range resourceCount {
		if since := usage.sinceRaise(r.Container, res); since > 0 && since < week && r.today.request(res) < r.template.request(res) {
			r.warnings = append(r.warnings, res.String()+" request was raised in the last week: see why before you cut it")
		}
	}
}

// concerns is what needs a person.
func (r *row) concerns() []string {
	concerns := slices.Clone(r.warnings)
	for res := range resourceCount {
		switch {
		case r.total.resources[res].short == 0, res == memory && slices.Contains(r.warnings, limitTooLow):
		case r.current.of(res).Value == 0:
			concerns = append(concerns, "no "+res.String()+" request")
		default:
			concerns = append(concerns, res.String()+" under-provisioned")
		}
	}
	return concerns
}

// notes says in words what a reader could miss.
func (r *row) notes() []string {
	notes := r.concerns()
	if r.current.Ended {
		notes = append(notes, "has ended, and counts in no total")
	}
	if wait := r.youngFor(); wait > 0 {
		notes = append(notes, youngInWords(wait))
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

func (r *row) observedFor() time.Duration {
	return max(r.answer.CPU.Observed, r.answer.Memory.Observed)
}

func (r *row) notesOn(res resource) []string {
	estimate := res.of(&r.answer)
	var notes []string
	switch estimate.Status {
	case recommender.StatusNoData:
		return []string{"not measured"}
	case recommender.StatusUncontrolled:
		return []string{"left alone by the policy"}
	case recommender.StatusInsufficient:
		notes = append(notes, "rests on insufficient data: keep the current request")
	case recommender.StatusReady:
	}
	if words := predictionInWords[estimate.Basis]; words != "" {
		if isTrend(estimate.Basis) && estimate.RaiseOnly && r.youngFor() == 0 {
			words += ", but the trend is young"
		}
		notes = append(notes, words)
	}
	if estimate.Driver == recommender.DriverClock {
		notes = append(notes, "follows the clock ("+res.quantity(r.allDay.request(res))+" covers all hours)")
	}
	return append(notes, estimateInWords(res, estimate)...)
}

func youngInWords(wait time.Duration) string { return "young: no cut for another " + days(wait) }

// estimateInWords leaves out what the sizer warns of.
func estimateInWords(res resource, estimate *recommender.Estimate) (notes []string) {
	if estimate.RaiseOnly && estimate.ReadyIn == 0 {
		notes = append(notes, "may raise a request but not lower one")
	}
	if estimate.FollowsBound {
		notes = append(notes, "fills whatever it is given, so it is held")
	}
	if estimate.PageCache > 0 {
		notes = append(notes, "leaves out "+res.quantity(estimate.PageCache)+" of page cache")
	}
	for bound, before := range estimate.Adjustments.All() {
		words := cmp.Or(boundInWords[bound], "would be %s without the bound "+bound.String())
		if bound == recommender.BoundTemplate && !estimate.NewTemplate {
			words = "stays at its limit, which is near enough to %s"
		}
		notes = append(notes, strings.Replace(words, "%s", res.quantity(before), 1))
	}
	return notes
}

// boundInWords has %s for the target before the bound.
var boundInWords = map[recommender.Bound]string{
	recommender.BoundOOM:      "raised after an OOM kill",
	recommender.BoundFloor:    "raised to podfit's floor",
	recommender.BoundMin:      "raised from %s to the policy's minimum",
	recommender.BoundMax:      "cut from %s to the policy's maximum",
	recommender.BoundNode:     "cut from %s to fit the node",
	recommender.BoundCeiling:  "cut from %s to the ceiling",
	recommender.BoundTemplate: "follows its changed template for a week, instead of %s",
	recommender.BoundSetback:  "is back at its template after a failure, instead of %s",
}

var predictionInWords = map[recommender.Basis]string{
	recommender.BasisTrendCores:  "follows node cores",
	recommender.BasisTrendMemory: "follows node memory",
	recommender.BasisFlat:        "does not follow node size",
	recommender.BasisOneSize:     "seen at one node size only, so no trend",
}
