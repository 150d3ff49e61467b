package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const (
	// maxClasses bounds the node classes whose targets a summary lists.
	maxClasses = 12
	// toleratedMisses is the samples in a row that may fail before every workload is warned.
	toleratedMisses = 5
)

var noMetrics = sizer.Warning{Kind: "NoMetrics", Message: "the metrics API does not answer, so no usage is read from it; see that metrics-server runs"}

// summary is a workload's status, with the exact sums behind it.
type summary struct {
	workloadstatus.Status
	total [podspec.Resources]requests
}

// summary adds what holds for the whole controller to [workloads.summary].
func (c *controller) summary(ctx context.Context, key recommender.Workload, cutoff time.Time) (s *summary, optedOut bool) {
	if s, optedOut = c.workloads.summary(key, cutoff); s == nil {
		return nil, optedOut
	}
	s.Paused = c.paused(ctx)
	if c.missedSamples.Load() > toleratedMisses {
		s.Warnings = append(s.Warnings, workloadstatus.PodWarning{Warning: noMetrics})
	}
	return s, false
}

// summarize keeps the last targets and warnings of a workload that has no pod now, as a CronJob between runs.
func (w *workload) summarize() *summary {
	s := &summary{Status: workloadstatus.Status{Mode: w.Mode, Policy: w.Policy, Pods: len(w.pods)}}
	if len(w.pods) == 0 {
		s.Warnings = slices.Clone(w.lastWarnings)
	}
	inUse, readyIn := map[string]bool{}, time.Duration(0)
	for _, name := range slices.Sorted(maps.Keys(w.pods)) {
		pod := w.pods[name]
		inUse[pod.class], readyIn = true, max(readyIn, pod.readyIn)
		for r := range podspec.Resources {
			s.total[r].add(pod.requests[r])
		}
		for _, warning := range pod.warnings {
			if !s.warnsOf(warning.Warning) {
				s.Warnings = append(s.Warnings, warning)
			}
		}
	}
	if readyIn > 0 {
		s.ReadyAt = metav1.NewTime(time.Now().Add(readyIn))
	}
	for _, class := range slices.Sorted(maps.Keys(w.targets)) {
		if len(w.pods) > 0 && !inUse[class] {
			delete(w.targets, class)
		} else if len(s.Targets) < maxClasses {
			s.Targets = append(s.Targets, w.targets[class])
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
