package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const (
	// maxClasses bounds the node classes whose targets a summary lists.
	maxClasses = 12
	// toleratedMisses is the samples in a row that may be missing before that is a warning.
	toleratedMisses = 5
)

var noMetrics = sizer.Warning{Kind: "NoMetrics", Message: "the metrics API gives no usage for its pods; see that metrics-server runs and reaches their nodes"}

// summary is a workload's status, with the exact sums behind it.
type summary struct {
	workloadstatus.Status
	total [podspec.Resources]requests
	// advice is the first class's targets in words.
	advice string
}

// summary adds what holds for the whole controller to [workloads.summary].
func (c *controller) summary(ctx context.Context, key recommender.Workload, cutoff time.Time) (s *summary, optedOut bool) {
	if s, optedOut = c.workloads.summary(key, cutoff); s == nil {
		return nil, optedOut
	}
	s.Paused = c.paused(ctx)
	return s, false
}

// summarize keeps the last targets and warnings of a workload that has no pod now, as a CronJob between runs.
func (w *workload) summarize() *summary {
	s := &summary{Status: workloadstatus.Status{Mode: w.Mode, Policy: w.Policy, Pods: len(w.pods)}}
	if len(w.pods) == 0 {
		s.Warnings = slices.Clone(w.lastWarnings)
	}
	if w.lacksUsage() {
		s.Warnings = append(s.Warnings, workloadstatus.PodWarning{Warning: noMetrics})
	}
	inUse := map[place]bool{}
	for _, name := range slices.Sorted(maps.Keys(w.pods)) {
		pod := w.pods[name]
		if inUse[pod.place] = true; pod.readyAt.After(s.ReadyAt.Time) {
			s.ReadyAt.Time = pod.readyAt
		}
		for r := range podspec.Resources {
			s.total[r].add(pod.requests[r])
		}
		for _, warning := range pod.warnings {
			if !s.warnsOf(warning.Warning) {
				s.Warnings = append(s.Warnings, warning)
			}
		}
	}
	for _, class := range slices.SortedFunc(maps.Keys(w.targets), func(a, b place) int { return cmp.Or(cmp.Compare(a.role, b.role), cmp.Compare(a.class, b.class)) }) {
		if len(w.pods) > 0 && !inUse[class] {
			delete(w.targets, class)
		} else if len(s.Targets) < maxClasses {
			s.Targets, s.advice = append(s.Targets, w.targets[class].ClassTargets), cmp.Or(s.advice, w.targets[class].advice)
		}
	}
	s.listTotals()
	return s
}

func (s *summary) listTotals() {
	s.Template, s.Requested, s.Recommended, s.Saved = corev1.ResourceList{}, corev1.ResourceList{}, corev1.ResourceList{}, corev1.ResourceList{}
	for r := range podspec.Resources {
		// People can read memory in whole MiB.
		total, step := &s.total[r], [...]podspec.Amount{podspec.Millicore, podspec.Mebibyte}[r]
		set := func(list corev1.ResourceList, a podspec.Amount) { list[r.Name()] = *r.Quantity(a - a%step) }
		set(s.Template, total.template)
		set(s.Requested, total.granted)
		set(s.Saved, total.template-total.granted)
		if total.hasHistory {
			set(s.Recommended, total.recommended)
		}
	}
}

func (s *summary) warnsOf(warning sizer.Warning) bool {
	return slices.ContainsFunc(s.Warnings, func(w workloadstatus.PodWarning) bool { return w.Warning == warning })
}
