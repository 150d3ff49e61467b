package controller

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// urgency is why a status is worth a write. Each write also wakes the workload's own controller.
type urgency int

const (
	notDue urgency = iota
	newNumbers
	newSettings
	newWarnings
)

func (s *summary) urgencyAfter(old *summary) urgency {
	switch {
	case len(s.warningsNotIn(old))+len(old.warningsNotIn(s)) > 0:
		return newWarnings
	case s.Mode != old.Mode || s.Paused != old.Paused || !equality.Semantic.DeepEqual(s.Policy, old.Policy):
		return newSettings
	case s.hasTargetsNotIn(old) || (s.Pods > 0 && s.wasResizedSince(old)):
		return newNumbers
	// History is counted in half hours, so the estimate drifts.
	case s.Pods > 0 && s.ReadyAt.Sub(old.ReadyAt.Time).Abs() > 2*time.Hour:
		return newNumbers
	}
	return notDue
}

func (s *summary) warningsNotIn(other *summary) []workloadstatus.PodWarning {
	return slices.DeleteFunc(slices.Clone(s.Warnings), func(w workloadstatus.PodWarning) bool { return other.warnsOf(w.Warning) })
}

// hasTargetsNotIn reports whether some target is new, or the old one is outside its range.
func (s *summary) hasTargetsNotIn(old *summary) bool {
	return slices.ContainsFunc(s.Targets, func(class workloadstatus.ClassTargets) bool {
		i := slices.IndexFunc(old.Targets, func(o workloadstatus.ClassTargets) bool { return o.Role == class.Role && o.Class == class.Class })
		return i < 0 || !slices.EqualFunc(old.Targets[i].Containers, class.Containers, func(was, is sizer.ContainerStatus) bool {
			return was.Name == is.Name && stillHolds(&was.CPU, &is.CPU) && stillHolds(&was.Memory, &is.Memory)
		})
	})
}

func stillHolds(was, is *sizer.ResourceStatus) bool {
	if was.State != is.State || is.State != recommender.StatusReady.String() {
		return was.State == is.State
	}
	return amountOf(is.Lower) <= amountOf(was.Target) && amountOf(was.Target) <= amountOf(is.Upper)
}

// wasResizedSince takes a change in the number of pods for none, unless that has doubled or halved. An autoscaler makes those all day.
func (s *summary) wasResizedSince(old *summary) bool {
	if s.Pods >= 2*old.Pods || old.Pods >= 2*s.Pods {
		return true
	}
	tolerance := 0.0
	if s.Pods != old.Pods {
		tolerance = 0.1 // pods differ, so their mean moves with their number
	}
	differ := func(was, is corev1.ResourceList) bool {
		for name, total := range is {
			before := was[name]
			mean, meanBefore := total.AsApproximateFloat64()/float64(s.Pods), before.AsApproximateFloat64()/float64(old.Pods)
			if max(mean, meanBefore) > (1+tolerance+1e-9)*min(mean, meanBefore) {
				return true
			}
		}
		return false
	}
	if differ(old.Template, s.Template) || differ(old.Requested, s.Requested) {
		return true
	}
	// What new pods would get drifts with the targets, but jumps when a constraint or a week's wait ends.
	tolerance = 0.25
	return differ(old.Recommended, s.Recommended)
}
